"""Why a Job, PodGroup, pod or JobFlow is pending: the `explain` command.

Work passes through steps: the controller makes its PodGroup, the scheduler admits that to the queue, the
controller makes the pods, the scheduler gives them nodes, and kubelets start them. `diagnosis` finds the step
that the work has not passed, and only what can stop that step counts as a cause.
"""
