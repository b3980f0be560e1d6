"""Rules for our own annotations on a Queue."""

import re

from admission.cluster import Cluster
from admission.cluster.bounds import MAX_ENTRIES
from admission.cluster.queues import job_limit, listed_taints, namespace_patterns, scale_up_choice
from admission.cluster.slots import RUNNING_LIMITS
from admission.engine import ENFORCE, Request, rule
from admission.findings import Finding, Findings, closest, key_path, quoted
from admission.names import ALLOWED_NAMESPACES, MAX_JOBS, OUR_ANNOTATIONS, SCALE_UP, SCALE_UP_TOLERATIONS
from admission.rules.capacity.access import access, max_jobs
from admission.rules.queue.model import Queue

_NAMESPACE_PATTERN = re.compile(r"(?:[-a-z0-9*?]|\[!?[-a-z0-9]+\]){1,63}")
_MAX_PATTERNS = 1000
_KNOWN = (ALLOWED_NAMESPACES, SCALE_UP, SCALE_UP_TOLERATIONS, *RUNNING_LIMITS, MAX_JOBS)


@access.also()
def access_annotation(request: Request[Queue], cluster: Cluster) -> Findings:
    """An allowed-namespaces that is not a list of names and globs, or a misspelt annotation of ours."""
    annotations = request.obj.metadata.annotations
    for key in annotations:
        if key.startswith(OUR_ANNOTATIONS) and key not in _KNOWN:
            problem, known = "has no effect", {name.removeprefix(OUR_ANNOTATIONS): name for name in _KNOWN}
            meant = known.get(closest(key.removeprefix(OUR_ANNOTATIONS), known))
            yield Finding(
                key_path("metadata.annotations", key),
                problem,
                f"did you mean {meant}?" if meant else "remove it",
                advisory=True,
            )
    if ALLOWED_NAMESPACES not in annotations:
        return
    path = key_path("metadata.annotations", ALLOWED_NAMESPACES)
    patterns = namespace_patterns(annotations[ALLOWED_NAMESPACES])
    if not patterns:
        yield Finding(path, "is empty", "list namespaces, or remove it to allow all")
    if len(patterns) > _MAX_PATTERNS:
        problem = f"has {len(patterns)} entries"
        yield Finding(
            path,
            problem,
            f"use globs to keep to {_MAX_PATTERNS}",
            fault="too many entries",
            excess=len(patterns),
        )
    for pattern in patterns:
        if not _NAMESPACE_PATTERN.fullmatch(pattern):
            yield Finding(
                path, f"{quoted(pattern)} is no namespace or glob", "write a list such as ml,team-*"
            )


@max_jobs.also()
def max_jobs_annotation(request: Request[Queue], cluster: Cluster) -> Findings:
    """A max-jobs that is not a whole number."""
    if (text := request.obj.metadata.annotations.get(MAX_JOBS)) is not None and job_limit(text) is None:
        yield Finding(
            key_path("metadata.annotations", MAX_JOBS), f"{quoted(text)} is not a whole number from 0 up"
        )


@rule("queue-scale-up", ENFORCE)
def scale_up_annotation(request: Request[Queue], cluster: Cluster) -> Findings:
    """A scale-up annotation that is neither true nor false, or a misspelt taint in scale-up-tolerations.

    `vc-admission scale-up` asks for nodes only for queues with `vc-admission/scale-up: "true"`, and would
    take any other value for no. Write "true" or "false", and taints as for `kubectl taint`.
    """
    text = request.obj.metadata.annotations.get(SCALE_UP)
    if text is not None and scale_up_choice(text) is None:
        yield Finding(
            key_path("metadata.annotations", SCALE_UP),
            f"{quoted(text)} is not a boolean",
            'use "true" or "false"',
        )
    if not (written := request.obj.metadata.annotations.get(SCALE_UP_TOLERATIONS)):
        return
    taints = listed_taints(written)
    path = key_path("metadata.annotations", SCALE_UP_TOLERATIONS)
    if len(taints) > MAX_ENTRIES:
        way_out = f"keep to {MAX_ENTRIES}; a key alone stands for all its values"
        yield Finding(
            path, f"has {len(taints)} entries", way_out, fault="too many entries", excess=len(taints)
        )
    for taint in (taint for taint, toleration in taints.items() if toleration is None):
        yield Finding(
            path, f"{quoted(taint)} is not a taint", "write a list such as reserved,pool=gpu:NoSchedule"
        )
