"""Why work waits or has stopped: the `explain` command.

Work passes through steps: the controller makes its PodGroup, the scheduler admits that to the queue, the
controller makes the pods, the scheduler gives them nodes, and kubelets start them. `diagnosis` finds the step
that the work has not passed, and only what can stop that step counts as a cause. A cause needs evidence: a
report from one of those programs, or the scheduler's model applied to what the cluster holds now.
"""
