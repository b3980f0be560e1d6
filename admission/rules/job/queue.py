"""Rules for the Queue that a Job is submitted to."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from admission.cluster import DEFAULT_QUEUE, NAMESPACES, QUEUE_NAME, QUEUES, SCHEDULER_CONFIGS, Cluster
from admission.cluster.disclosure import shows_own_names
from admission.engine import ENFORCE, OFF, Check, Request, rule
from admission.findings import Finding, Findings, about_queues, quoted
from admission.rules.submission import leaf_queue_findings, open_queue_findings, with_doubt
from admission.volcano.job import Job


@rule("job-queue-open", ENFORCE, added=False, reads=[QUEUES])
def queue_open(request: Request[Job], cluster: Cluster) -> Findings:
    """A queue that is missing or not open.

    The Job would never be scheduled. Submit it to an open queue, or have this one created or opened. A Job
    for `default` is judged by the queue that its namespace routes it to.
    """
    written = request.obj.spec.queue
    routed = _routed_queue(request, cluster)
    # The controller needs the queue that the Job names to exist, wherever its PodGroup goes.
    if not routed or cluster.queues.get(written) is None:
        yield from open_queue_findings(written, "spec.queue", request.namespace, cluster)
    if routed:
        findings = open_queue_findings(routed, "spec.queue", request.namespace, cluster)
        yield from _explain_routing(findings, request, routed, cluster)


@rule("job-leaf-queue", ENFORCE, added=False, until={(1, 10): OFF}, reads=[QUEUES])
def leaf_queue(request: Request[Job], cluster: Cluster) -> Findings:
    """A Job for root, or for a queue with children.

    The scheduler gives resources only to leaves. Submit to a queue that has no children.
    """
    if routed := _routed_queue(request, cluster):
        return _explain_routing(
            leaf_queue_findings(routed, "spec.queue", cluster, request.namespace), request, routed, cluster
        )
    return leaf_queue_findings(request.obj.spec.queue, "spec.queue", cluster, request.namespace)


@leaf_queue.also(reads=[QUEUES], consults=[SCHEDULER_CONFIGS], follows=[SCHEDULER_CONFIGS], best_effort=True)
def falls_into_parent(request: Request[Job], cluster: Cluster) -> Findings:
    """A routed Job while `default` has children. During an outage its PodGroup would be stored there."""
    if cluster.children(DEFAULT_QUEUE) and _routed_queue(request, cluster) and cluster.scheduler.may_inherit:
        problem = (
            'queue "default" has children, and this Job would stop scheduling in every queue if it missed'
            " its namespace's routing"
        )
        finding = Finding(
            "spec.queue", problem, "name its queue yourself", subject=about_queues(DEFAULT_QUEUE)
        )
        yield with_doubt(finding, cluster)


def _routed_queue(request: Request[Job], cluster: Cluster) -> str:
    """The queue that the Job's namespace routes it to; empty if the Job runs in the queue that it names."""
    written = request.obj.spec.queue
    queue = cluster.queue_for(request.namespace, written)
    return "" if queue == (written or DEFAULT_QUEUE) else queue


def _explain_routing(
    findings: Iterable[Finding], request: Request[Job], queue: str, cluster: Cluster
) -> Findings:
    sent = "these pods" if request.is_for_workload else "this Job"
    routing = f"the annotation {QUEUE_NAME} of namespace {quoted(request.namespace)} sends {sent} to"
    for finding in findings:
        if cluster.queues.get(queue) is None and not shows_own_names(cluster):
            way_out = "`kubectl describe namespace` shows which"
            yield replace(finding, problem=f"{routing} a queue that does not exist", way_out=way_out)
        else:
            yield replace(finding, problem=f"{routing} {quoted(queue)}, and {finding.problem}")


def following_routes(*checks: Check[Any]) -> list[Check[Any]]:
    """The checks, adapted for Jobs: each that reads Queues also reads Namespaces if those can route a Job."""
    return [variant for check in checks for variant in _with_and_without_routing(check)]


def _with_and_without_routing(check: Check[Any]) -> list[Check[Any]]:
    if QUEUES not in check.reads:
        return [check]
    routed = check.reading(consults=[NAMESPACES], follows=[NAMESPACES])
    return [
        dataclasses.replace(routed, applies=lambda s: s.namespace_queues and check.applies(s)),
        dataclasses.replace(check, applies=lambda s: not s.namespace_queues and check.applies(s)),
    ]
