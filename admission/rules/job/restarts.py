"""What a task's restartPolicy rules out: the end of its Job, and some of its lifecycle policies.

The kubelet restarts containers in place, and the controller acts only on a pod's phase and restart counts.
"""

from collections.abc import Sequence

from admission.cluster import Cluster
from admission.engine import WARN, Request, rule
from admission.findings import Finding, Findings, Wording
from admission.rules.job.policies import policy_lists
from admission.volcano import versions
from admission.volcano.job import Job, JobSpec, LifecyclePolicy, Task

_ENDING_ACTIONS = ("CompleteJob", "TerminateJob", "AbortJob")
# The exit codes of a container that the kubelet kills, as when it evicts the pod. That pod does fail.
_KILLED = (137, 143)


def _restarts_always(task: Task) -> bool:
    return task.template.spec.restart_policy in ("", "Always")


def _events(policy: LifecyclePolicy) -> set[str]:
    return {policy.event, *policy.events} - {""}


@rule("job-never-completes", WARN)
def never_completes(request: Request[Job], cluster: Cluster) -> Findings:
    """A task without a restartPolicy, in a Job that nothing else ends.

    The default is `Always`, so a container that exits is started again and the Job runs for ever. Use `Never`
    or `OnFailure`. For a service, write `Always`, which draws no warning.
    """
    spec = request.obj.spec
    omitted = [
        i for i, task in enumerate(spec.tasks) if task.replicas and not task.template.spec.restart_policy
    ]
    # The ray plugin starts a cluster, which is meant to stay.
    if not omitted or "ray" in spec.plugins or _ends_otherwise(spec):
        return
    if any(task.template.spec.restart_policy == "Always" for task in spec.tasks):
        return
    for index in omitted:
        yield Finding(
            f"spec.tasks[{index}].template.spec.restartPolicy",
            "is left out and so is Always: the pods restart whenever they exit, and the Job never completes",
            "use Never or OnFailure, or write Always for a service",
        )


def _ends_otherwise(spec: JobSpec) -> bool:
    """Whether the tasks whose pods can succeed are enough to end the Job."""
    finite = [task for task in spec.tasks if task.replicas > 0 and not _restarts_always(task)]
    if finite and spec.min_success is not None and spec.min_success <= sum(task.replicas for task in finite):
        return True
    policies = [*spec.policies, *(policy for task in finite for policy in task.policies)] if finite else []
    return any(p.action in _ENDING_ACTIONS and _events(p) & {"TaskCompleted", "*"} for p in policies)


@rule("job-policy-never-fires", WARN)
def never_fires(request: Request[Job], cluster: Cluster) -> Findings:
    """A lifecycle policy whose event can't come from its pods.

    `PodFailed` and exit codes need `restartPolicy: Never`, since otherwise the kubelet restarts the
    container and the pod doesn't fail. `TaskFailed` counts those restarts, so it needs the opposite.
    `TaskCompleted` needs pods that can end, `PodPending` needs a `timeout`, and `JobUpdated` is never sent.
    """
    spec = request.obj.spec
    for path, entries, tasks in policy_lists(spec):
        for index, policy in enumerate(entries):
            if tasks and (reason := _why_never(policy, tasks, cluster.settings.volcano)):
                yield Finding(f"{path}[{index}]", *reason)


def _why_never(policy: LifecyclePolicy, tasks: Sequence[Task], release: versions.Release) -> Wording | None:
    """Why the policy can't fire for these tasks, with the way out; None if it can."""
    events = _events(policy)
    if events == {"PodFailed"} or (not events and policy.exit_code not in (None, 0, *_KILLED)):
        if not any(map(_can_fail, tasks)):
            trigger = "PodFailed" if events else f"exit code {policy.exit_code}"
            return (
                f"a container that fails never sets off {trigger} here, because the kubelet restarts it in"
                " place",
                "write restartPolicy: Never, or use the event TaskFailed",
            )
    elif events == {"TaskFailed"}:
        if not any(map(_can_restart, tasks)):
            return (
                "TaskFailed counts containers' restarts, and under restartPolicy Never there are none",
                "use the event PodFailed",
            )
    elif events == {"TaskCompleted"}:
        # Where the restartPolicy is left out, job-never-completes says it.
        if all(task.template.spec.restart_policy == "Always" for task in tasks):
            return "no pod succeeds under restartPolicy Always, so this never fires", "use Never or OnFailure"
    elif release.is_newer:
        return None
    elif "PodPending" in events and policy.timeout is None and release.has(versions.EVENTS["PodPending"]):
        return "the controller ignores PodPending without a timeout", "add one, such as timeout: 10m"
    elif events == {"JobUpdated"}:
        return "the controller never sends JobUpdated, so this does nothing", "remove it"
    return None


def _can_fail(task: Task) -> bool:
    """Whether a pod of the task can fail for a reason of its own."""
    pod = task.template.spec
    overridden = any(container.restart_policy for container in pod.containers)
    return pod.restart_policy == "Never" or pod.active_deadline_seconds is not None or overridden


def _can_restart(task: Task) -> bool:
    pod = task.template.spec
    containers = (*pod.init_containers, *pod.containers)
    return pod.restart_policy != "Never" or any(container.restart_policy for container in containers)
