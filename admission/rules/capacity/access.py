"""Who may submit to a Queue, and how much, by the annotations that an administrator put on it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from admission.cluster import Cluster
from admission.cluster.queues import (
    ALLOWED_NAMESPACES,
    MAX_JOBS,
    OUR_ANNOTATIONS,
    job_limit,
    namespace_patterns,
)
from admission.findings import Finding, key_path, listed, quoted
from admission.request import Request
from admission.rules.capacity.gang import JobGang, Work, gang_of, is_jobs_own, queue_of, submission
from admission.rules.podgroup.model import PodGroup
from admission.rules.queue.model import Queue

_PATTERN = re.compile(r"(?:[-a-z0-9*?]|\[!?[-a-z0-9]+\]){1,63}")
_MOST_PATTERNS = 1000


def access(request: Request[Work], cluster: Cluster) -> Iterator[Finding]:
    queue, namespace = cluster.queues.get(queue_of(request, cluster)), request.namespace
    if queue is None or not (allowed := queue.allowed_namespaces) or namespace in allowed:
        return
    globs = (pattern for pattern in allowed if not set(pattern).isdisjoint("*?["))
    if not any(fnmatchcase(namespace, glob) for glob in globs):
        message = (
            f"queue {quoted(queue.name)} takes work from {listed(allowed)} only, not from {quoted(namespace)}"
        )
        yield Finding("spec.queue", f"{message}; use another, or ask its administrator")


def stays_in_its_queue(request: Request[PodGroup], cluster: Cluster) -> bool:
    return request.old is not None and request.old.queue == request.obj.queue


def max_jobs(request: Request[Work], cluster: Cluster) -> Iterator[Finding]:
    queue = cluster.queues.get(queue_of(request, cluster))
    if queue is None or queue.max_jobs is None or is_jobs_own(request, cluster):
        return
    if (unfinished := cluster.ledger.unfinished(queue.name, besides=submission(request))) >= queue.max_jobs:
        noun = "submission" if unfinished == 1 else "submissions"
        message = f"queue {quoted(queue.name)} has {unfinished} unfinished {noun}, and takes {queue.max_jobs}"
        yield Finding("spec.queue", f"{message}; wait for one to end, or use another")


def tally(request: Request[Work], cluster: Cluster) -> None:
    """Note admitted work wherever a job cap or a quota could ask about it before the watch shows it."""
    name = queue_of(request, cluster)
    queue = cluster.queues.get(name)
    under_quota = bool(cluster.quotas.by("namespace", request.namespace))
    if (under_quota or (queue is not None and queue.max_jobs is not None)) and not is_jobs_own(
        request, cluster
    ):
        gang = gang_of(request, cluster) if under_quota else None
        demand = gang.demand if isinstance(gang, JobGang) else {}
        cluster.ledger.admitted(
            submission(request), request.obj.metadata.uid, request.namespace, name, demand
        )


def access_annotation(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    annotations = request.obj.metadata.annotations
    for key in annotations:
        if key.startswith(OUR_ANNOTATIONS) and key not in (ALLOWED_NAMESPACES, MAX_JOBS):
            message = f"has no effect; those that do are {ALLOWED_NAMESPACES} and {MAX_JOBS}"
            yield Finding(key_path("metadata.annotations", key), message, advisory=True)
    if ALLOWED_NAMESPACES not in annotations:
        return
    path = key_path("metadata.annotations", ALLOWED_NAMESPACES)
    patterns = namespace_patterns(annotations[ALLOWED_NAMESPACES])
    if not patterns:
        yield Finding(path, "is empty; list namespaces, or remove it to allow all")
    if len(patterns) > _MOST_PATTERNS:
        yield Finding(path, f"has {len(patterns)} entries; use globs to keep to {_MOST_PATTERNS}")
    for pattern in patterns:
        if not _PATTERN.fullmatch(pattern):
            yield Finding(path, f"{quoted(pattern)} is no namespace or glob; write a list such as ml,team-*")


def max_jobs_annotation(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    if (text := request.obj.metadata.annotations.get(MAX_JOBS)) is not None and job_limit(text) is None:
        yield Finding(
            key_path("metadata.annotations", MAX_JOBS), f"{quoted(text)} is not a whole number from 0 up"
        )
