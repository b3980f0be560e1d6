"""Rules for a Queue's annotations: the drf plugin's hierarchy, and those of our own."""

from __future__ import annotations

import re
from collections.abc import Iterator

from admission.cluster import HIERARCHY, QUEUES, Cluster
from admission.cluster.queues import (
    ALLOWED_NAMESPACES,
    MAX_JOBS,
    OUR_ANNOTATIONS,
    SCALE_UP,
    job_limit,
    namespace_patterns,
    scale_up_choice,
)
from admission.findings import Finding, key_path, quoted
from admission.pacing import paced, paced_split
from admission.request import Request
from admission.rule import ENFORCE, rule
from admission.rules.capacity.access import access, max_jobs
from admission.rules.queue.model import HIERARCHY_WEIGHTS, Queue
from admission.volcano.gosyntax import numbers

_NAMESPACE_PATTERN = re.compile(r"(?:[-a-z0-9*?]|\[!?[-a-z0-9]+\]){1,63}")
_MAX_PATTERNS = 1000
_HIERARCHY_PATH = key_path("metadata.annotations", HIERARCHY)
_WEIGHTS_PATH = key_path("metadata.annotations", HIERARCHY_WEIGHTS)


@rule("queue-hierarchy", ENFORCE)
def hierarchy_weights(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    """Hierarchy annotations that don't match, or a path above another queue's.

    The scheduler's drf plugin builds its tree from them, with queues as leaves. Give one weight above 0 for
    each level of the path, and choose a path with nothing under it.
    """
    annotations = request.obj.metadata.annotations
    path, weights = annotations.get(HIERARCHY, ""), annotations.get(HIERARCHY_WEIGHTS, "")
    if not (path or weights):
        return
    if path.count("/") != weights.count("/"):
        message = f"{quoted(weights)} needs one weight for each level of {quoted(path)}"
        yield Finding(_WEIGHTS_PATH, message, fault="count", excess=abs(path.count("/") - weights.count("/")))
    for weight in paced(dict.fromkeys(paced_split(weights, "/"))):
        if (value := numbers.floating(weight)) is None or value <= 0:
            yield Finding(_WEIGHTS_PATH, f"the weight {quoted(weight)} is not a number above 0")


@hierarchy_weights.also(reads=[QUEUES])
def hierarchy_leaf(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    """A hierarchy path with another queue's path below it."""
    path = request.obj.metadata.annotations.get(HIERARCHY)
    if not path:
        return
    below = f"{path}/"
    for other in cluster.queues.values():
        if other.hierarchy.startswith(below) and other.name != request.obj.name:
            message = f"queue {quoted(other.name)} lies below {quoted(path)}, at {quoted(other.hierarchy)}"
            yield Finding(
                _HIERARCHY_PATH, f"{message}; choose a path with nothing under it", fault=f"{path} is no leaf"
            )
            return


@access.also()
def access_annotation(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    """An allowed-namespaces that is not a list of names and globs, or a misspelt annotation of ours."""
    annotations = request.obj.metadata.annotations
    for key in annotations:
        if key.startswith(OUR_ANNOTATIONS) and key not in (ALLOWED_NAMESPACES, MAX_JOBS, SCALE_UP):
            message = f"has no effect; those that do are {ALLOWED_NAMESPACES}, {SCALE_UP} and {MAX_JOBS}"
            yield Finding(key_path("metadata.annotations", key), message, advisory=True)
    if ALLOWED_NAMESPACES not in annotations:
        return
    path = key_path("metadata.annotations", ALLOWED_NAMESPACES)
    patterns = namespace_patterns(annotations[ALLOWED_NAMESPACES])
    if not patterns:
        yield Finding(path, "is empty; list namespaces, or remove it to allow all")
    if len(patterns) > _MAX_PATTERNS:
        message = f"has {len(patterns)} entries; use globs to keep to {_MAX_PATTERNS}"
        yield Finding(path, message, fault="too many entries", excess=len(patterns))
    for pattern in paced(patterns):
        if not _NAMESPACE_PATTERN.fullmatch(pattern):
            yield Finding(path, f"{quoted(pattern)} is no namespace or glob; write a list such as ml,team-*")


@max_jobs.also()
def max_jobs_annotation(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    """A max-jobs that is not a whole number."""
    if (text := request.obj.metadata.annotations.get(MAX_JOBS)) is not None and job_limit(text) is None:
        yield Finding(
            key_path("metadata.annotations", MAX_JOBS), f"{quoted(text)} is not a whole number from 0 up"
        )


@rule("queue-scale-up", ENFORCE, added=True)
def scale_up_annotation(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    """A scale-up annotation that is neither true nor false.

    `vc-admission scale-up` asks for nodes only for queues with `vc-admission/scale-up: "true"`, and would
    take any other value for no. Write "true" or "false".
    """
    text = request.obj.metadata.annotations.get(SCALE_UP)
    if text is not None and scale_up_choice(text) is None:
        yield Finding(
            key_path("metadata.annotations", SCALE_UP),
            f'{quoted(text)} is not a boolean; use "true" or "false"',
        )
