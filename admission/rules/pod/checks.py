"""Rules for a new pod of one of our schedulers."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from admission.cluster import QUEUE_NAME, Cluster
from admission.findings import Finding, key_path, quoted
from admission.gosyntax import numbers
from admission.request import Request
from admission.rules.accounts import is_controller
from admission.rules.pod.model import Pod
from admission.rules.submission import open_queue_findings

_GROUP_NAME = "scheduling.k8s.io/group-name"
_GROUP_PATH = key_path("metadata.annotations", _GROUP_NAME)
_QUEUE_PATH = key_path("metadata.annotations", QUEUE_NAME)
_MIN_AVAILABLE = "volcano.sh/jdb-min-available"
_MAX_UNAVAILABLE = "volcano.sh/jdb-max-unavailable"


def for_another_scheduler(request: Request[Pod], cluster: Cluster) -> bool:
    return request.obj.spec.scheduler_name not in cluster.settings.scheduler_names


def budget(request: Request[Pod], cluster: Cluster) -> Iterator[Finding]:
    annotations = request.obj.metadata.annotations
    return iter(()) if annotations.get(_GROUP_NAME) else _budget_findings(annotations)


def budget_in_group(request: Request[Pod], cluster: Cluster) -> Iterator[Finding]:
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


def group_exists(request: Request[Pod], cluster: Cluster) -> Iterator[Finding]:
    name = request.obj.metadata.annotations.get(_GROUP_NAME)
    if name and cluster.pod_groups.get(f"{request.namespace}/{name}") is None and cluster.complete:
        message = (
            f"there is no PodGroup {quoted(name)} in namespace {quoted(request.namespace)}; create it first"
        )
        yield Finding(_GROUP_PATH, message)


def queue_open(request: Request[Pod], cluster: Cluster) -> Iterator[Finding]:
    annotations = request.obj.metadata.annotations
    if name := annotations.get(_GROUP_NAME):
        if (group := cluster.pod_groups.get(f"{request.namespace}/{name}")) is not None:
            findings = open_queue_findings(group.queue, _GROUP_PATH, request.namespace, cluster)
            # The controller makes pods only for a Job that was admitted, which a refusal would end.
            if is_controller(request.user, cluster):
                return (replace(finding, advisory=True) for finding in findings)
            return findings
    elif queue := annotations.get(QUEUE_NAME):
        return open_queue_findings(queue, _QUEUE_PATH, request.namespace, cluster)
    return iter(())
