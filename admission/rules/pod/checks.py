"""Rules for a new pod that one of Volcano's schedulers will schedule."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from admission.cluster import POD_GROUPS, QUEUE_NAME, QUEUES, Cluster
from admission.findings import Finding, key_path, quoted
from admission.request import Request
from admission.rule import ENFORCE, OFF, WARN, rule
from admission.rules.accounts import is_controller
from admission.rules.pod.model import Pod
from admission.rules.submission import open_queue_findings
from admission.volcano.gosyntax import numbers

_GROUP_NAME = "scheduling.k8s.io/group-name"
_GROUP_PATH = key_path("metadata.annotations", _GROUP_NAME)
_QUEUE_PATH = key_path("metadata.annotations", QUEUE_NAME)
_MIN_AVAILABLE = "volcano.sh/jdb-min-available"
_MAX_UNAVAILABLE = "volcano.sh/jdb-max-unavailable"


def for_another_scheduler(request: Request[Pod], cluster: Cluster) -> bool:
    return request.obj.spec.scheduler_name not in cluster.settings.scheduler_names


@rule("pod-budget", ENFORCE)
def budget(request: Request[Pod], cluster: Cluster) -> Iterator[Finding]:
    """Bad disruption-budget annotations on a pod that names no PodGroup.

    The scheduler could not tell how many pods it may evict. Set one of the two annotations, to a whole number
    above 0 or a percentage from 1% to 99%.
    """
    annotations = request.obj.metadata.annotations
    return iter(()) if annotations.get(_GROUP_NAME) else _budget_findings(annotations)


@rule("pod-budget-in-group", ENFORCE, until={(1, 11): OFF})
def budget_in_group(request: Request[Pod], cluster: Cluster) -> Iterator[Finding]:
    """Bad disruption-budget annotations on a pod that names a PodGroup.

    This is pod-budget for the pods that Volcano checks only from 1.12 on. Set one of the two annotations, to
    a whole number above 0 or a percentage from 1% to 99%.
    """
    annotations = request.obj.metadata.annotations
    return _budget_findings(annotations) if annotations.get(_GROUP_NAME) else iter(())


def _budget_findings(annotations: dict[str, str]) -> Iterator[Finding]:
    if _MIN_AVAILABLE in annotations and _MAX_UNAVAILABLE in annotations:
        yield Finding("metadata.annotations", f"has both {_MIN_AVAILABLE} and {_MAX_UNAVAILABLE}; keep one")
    for key in (_MIN_AVAILABLE, _MAX_UNAVAILABLE):
        if (text := annotations.get(key)) is not None:
            # Volcano takes any number of percent signs, anywhere.
            highest = 99 if "%" in text else 2**31 - 1
            if not 1 <= (numbers.decimal(text.replace("%", "")) or 0) <= highest:
                message = f"{quoted(text)} is neither a whole number above 0 nor a percentage from 1% to 99%"
                yield Finding(key_path("metadata.annotations", key), message)


@rule("pod-group-exists", OFF, added=True, until={(1, 11): ENFORCE}, reads=[POD_GROUPS])
def group_exists(request: Request[Pod], cluster: Cluster) -> Iterator[Finding]:
    """A pod that names a PodGroup that doesn't exist.

    The pod waits until the group does. Create the PodGroup first. Up to Volcano 1.11 this is enforced,
    because such a pod could slip into a closed queue.
    """
    name = request.obj.metadata.annotations.get(_GROUP_NAME)
    if name and cluster.pod_groups.get(f"{request.namespace}/{name}") is None and cluster.complete:
        message = (
            f"there is no PodGroup {quoted(name)} in namespace {quoted(request.namespace)}; create it first"
        )
        yield Finding(_GROUP_PATH, message)


@rule("pod-queue-open", WARN, added=True, until={(1, 11): ENFORCE}, reads=[POD_GROUPS, QUEUES])
def queue_open(request: Request[Pod], cluster: Cluster) -> Iterator[Finding]:
    """A pod whose queue is missing or not open.

    The pod waits until the queue opens. Use another queue, or have this one opened. Up to Volcano 1.11 this
    is enforced, because nothing else keeps plain pods out of a closed queue.
    """
    annotations = request.obj.metadata.annotations
    if name := annotations.get(_GROUP_NAME):
        if (group := cluster.pod_groups.get(f"{request.namespace}/{name}")) is not None:
            findings = open_queue_findings(group.queue, _GROUP_PATH, request.namespace, cluster)
            # Only warn the controller: its pods belong to a Job that was admitted, and a refusal would end
            # it.
            if is_controller(request.user, cluster):
                return (replace(finding, advisory=True) for finding in findings)
            return findings
    elif queue := annotations.get(QUEUE_NAME):
        return open_queue_findings(queue, _QUEUE_PATH, request.namespace, cluster)
    return iter(())
