"""The costliest reviews that we could build within the server's limits, for tests, benchmark and soak."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import orjson

from admission.rules.hypernode.checks import MAX_PATTERNS, MAX_TOTAL_BYTES
from admission.server.limits import MAX_BODY_BYTES
from admission.volcano.gosyntax.regexp import MAX_PATTERN_BYTES
from loadtests.objects import container, job, pod, pod_group, queue, review, task, template
from loadtests.sandbox.api import Json

_LONG_STRING_BYTES = 3 * 2**20


class Case(NamedTuple):
    """A costly review: `build(n)` makes an object of size n, and `largest` is the highest n within limits."""

    path: str
    build: Callable[[int], Json]
    largest: int
    # Whether its creation is admitted.
    admitted: bool = True

    def create(self, scale: float = 1) -> bytes:
        """The body of a review that creates the object, at `scale` times its largest size."""
        return orjson.dumps(review(self.build(int(self.largest * scale))))

    def update(self, scale: float = 1) -> bytes:
        """The body of a review that grows the object by one. Both versions shrink until they fit in it."""
        count = int(self.largest * scale)
        body = orjson.dumps(review(self.build(count), self.build(count - 1)))
        return body if len(body) <= MAX_BODY_BYTES else self.update(scale * 0.95 * MAX_BODY_BYTES / len(body))


def hyper_node(patterns: list[str], name: str = "rack") -> Json:
    members = [{"type": "Node", "selector": {"regexMatch": {"pattern": pattern}}} for pattern in patterns]
    kind = {"apiVersion": "topology.volcano.sh/v1alpha1", "kind": "HyperNode"}
    return kind | {"metadata": {"name": name}, "spec": {"tier": 1, "members": members}}


def _job(tasks: list[Json], **spec: object) -> Json:
    return job("train", None, queue="default", tasks=tasks, minAvailable=1, **spec)


def _in_pod(**spec: object) -> Json:
    return _job([task(template=template(**spec))])


def _in_container(**fields: object) -> Json:
    return _in_pod(containers=[container("main", **fields)])


def _cron_job(tasks: list[Json], schedule: str = "0 3 * * *") -> Json:
    spec = {"schedule": schedule, "jobTemplate": {"spec": _job(tasks)["spec"]}}
    return job() | {"kind": "CronJob", "spec": spec}


def _job_flow(targets: list[list[int]]) -> Json:
    flows = [
        {"name": f"f{n}", "dependsOn": {"targets": [f"f{m}" for m in before]}}
        for n, before in enumerate(targets)
    ]
    return job() | {"apiVersion": "flow.volcano.sh/v1alpha1", "kind": "JobFlow", "spec": {"flows": flows}}


def _chain(length: int, *, closed: bool = False) -> list[Json]:
    first = task("t0", dependsOn={"name": [f"t{length - 1}"] if closed else []})
    return [first, *(task(f"t{n}", dependsOn={"name": [f"t{n - 1}"]}) for n in range(1, length))]


def _sized_tasks(count: int, replicas: int = 1) -> list[Json]:
    """Tasks that each ask for a resource of their own."""
    limits = ({"cpu": f"{n + 1}m", f"example.com/d{n}": 1} for n in range(count))
    templates = (template(containers=[container(resources={"limits": each})]) for each in limits)
    return [task(f"t{n}", replicas, template=each) for n, each in enumerate(templates)]


def _resources(count: int) -> Json:
    return {f"a.b/{n}": n for n in range(count)}


def _labels(count: int) -> Json:
    return {f"k{n}": "v" for n in range(count)}


def _hierarchy(levels: int, *, distinct: bool = False) -> Json:
    weights = "".join(f"{n + 1}/" for n in range(levels)) if distinct else "1/" * levels
    path = {"volcano.sh/hierarchy": "a/" * levels, "volcano.sh/hierarchy-weights": weights + "1"}
    return queue("q", {"annotations": path})


def _filled(piece: str, start: str = "") -> str:
    """A pattern that repeats `piece` up to the largest size that is checked."""
    return start + piece * ((MAX_PATTERN_BYTES - len(start)) // len(piece.encode()))


# Patterns of the largest size that is checked.
PATTERNS = {
    "counted repeats": _filled("a{999}b{999}"),
    "open repeats": _filled("a{999,}b{999,}"),
    "ranges of repeats": _filled(".{0,999}"),
    "nested repeats": _filled("(a{0,31}b){0,31}"),
    "nested groups": "(" * (MAX_PATTERN_BYTES // 2) + ")" * (MAX_PATTERN_BYTES // 2),
    "nested choices": "(?:a|" * (MAX_PATTERN_BYTES // 6) + ")" * (MAX_PATTERN_BYTES // 6),
    "Unicode classes": _filled(r"\PL", "(?i)"),
    "folded ranges": _filled("[A-\U0001e943]", "(?i)"),
    "folded classes": _filled(r"\W", "(?i)"),
    "unclosed classes": _filled("[[:"),
}
# The number of such patterns that are checked in one HyperNode.
PATTERNS_CHECKED = MAX_TOTAL_BYTES // MAX_PATTERN_BYTES

_JOBS, _QUEUES, _GROUPS = "/jobs/validate", "/queues/validate", "/podgroups/validate"
_CRON_JOBS, _FLOWS, _HYPER_NODES = "/cronjobs/validate", "/jobflows/validate", "/hypernodes/validate"

CASES = {
    "chained tasks": Case(_JOBS, lambda n: _job(_chain(n)), 14_900),
    "a cycle of tasks": Case(_JOBS, lambda n: _job(_chain(n, closed=True)), 14_900, admitted=False),
    "the most tasks": Case(_JOBS, lambda n: _job([task(f"t{i}") for i in range(n)]), 18_600),
    "the most empty tasks": Case(_JOBS, lambda n: _job([{}] * n), 240_000, admitted=False),
    "the most tasks to default": Case("/jobs/mutate", lambda n: _job([{}] * n), 240_000),
    "tasks with a resource each": Case(_JOBS, lambda n: _job(_sized_tasks(n)), 12_400),
    "every task scaled": Case(_JOBS, lambda n: _job(_sized_tasks(n - n % 2, 1 + n % 2)), 12_401),
    "the most containers": Case(
        _JOBS, lambda n: _in_pod(containers=[container(f"c{i}") for i in range(n)]), 74_500
    ),
    "the most variables": Case(
        _JOBS, lambda n: _in_container(env=[{"name": f"V{i}"} for i in range(n)]), 149_000
    ),
    "the most null fields": Case(
        _JOBS, lambda n: _in_container(env=[{"name": f"V{i}", "value": None} for i in range(n)]), 74_500
    ),
    "the most volumes": Case(
        _JOBS, lambda n: _in_pod(volumes=[{"name": f"v{i}"} for i in range(n)]), 149_000
    ),
    "the most tolerations": Case(
        _JOBS, lambda n: _in_pod(tolerations=[{"key": f"k{i}"} for i in range(n)]), 149_000
    ),
    "the most node labels": Case(_JOBS, lambda n: _in_pod(nodeSelector=_labels(n)), 149_000),
    "the most limits": Case(_JOBS, lambda n: _in_container(resources={"limits": _resources(n)}), 149_000),
    "a huge exponent": Case(
        _JOBS, lambda n: _in_container(resources={"limits": {"cpu": f"1e{n}"}}), 10**9 - 1, admitted=False
    ),
    "an endless duration": Case(
        _JOBS, lambda n: _job([task()], runningEstimate="1s" * n), _LONG_STRING_BYTES // 2
    ),
    "the most arguments": Case(
        _JOBS, lambda n: _job([task()], plugins={"ssh": ["--ssh-port=1"] * n}), 900_000
    ),
    "an endless queue name": Case(_JOBS, lambda n: job(queue="a" * n), _LONG_STRING_BYTES, admitted=False),
    "endless digits": Case(
        _QUEUES, lambda n: queue("q", capability={"cpu": "9" * n}), _LONG_STRING_BYTES, admitted=False
    ),
    "the most resources": Case(_QUEUES, lambda n: queue("q", deserved=_resources(n)), 149_000),
    "an endless hierarchy": Case(_QUEUES, _hierarchy, _LONG_STRING_BYTES // 2),
    "an endless hierarchy to default": Case("/queues/mutate", _hierarchy, _LONG_STRING_BYTES // 2),
    "a hierarchy of distinct weights": Case(_QUEUES, partial(_hierarchy, distinct=True), 350_000),
    "the most minResources": Case(
        _GROUPS, lambda n: pod_group(queue="default", minResources=_resources(n)), 149_000
    ),
    "the most labels": Case(
        "/podgroups/mutate", lambda n: pod_group(metadata={"labels": _labels(n)}), 149_000
    ),
    "the most pod tolerations": Case("/pods/mutate", lambda n: pod(tolerations=[{"key": "k"}] * n), 149_000),
    "an endless budget": Case(
        "/pods/validate",
        lambda n: pod(metadata={"annotations": {"volcano.sh/jdb-min-available": "1" * n}}),
        _LONG_STRING_BYTES,
        admitted=False,
    ),
    "an endless schedule": Case(
        _CRON_JOBS, lambda n: _cron_job([task()], "1," * n + " * * * *"), _LONG_STRING_BYTES
    ),
    "a schedule of distinct steps": Case(
        _CRON_JOBS,
        lambda n: _cron_job([task()], ",".join(f"*/{i + 1}" for i in range(n)) + " * * * *"),
        350_000,
    ),
    "a schedule of endless fields": Case(
        _CRON_JOBS, lambda n: _cron_job([task()], "1 " * n), _LONG_STRING_BYTES // 2, admitted=False
    ),
    "a CronJob of chained tasks": Case(_CRON_JOBS, lambda n: _cron_job(_chain(n)), 14_900),
    "a wide JobFlow": Case(_FLOWS, lambda n: _job_flow([[*range(i)] for i in range(n)]), 1300),
    "a long JobFlow": Case(_FLOWS, lambda n: _job_flow([[], *([i] for i in range(n))]), 49_600),
    "the most patterns": Case(_HYPER_NODES, lambda n: hyper_node(["a{999}b{999}"] * n), 10 * MAX_PATTERNS),
    "one long pattern": Case(_HYPER_NODES, lambda n: hyper_node(["(a|b)*" * n]), 80_000),
}


def bodies(scale: float = 1, only: str = "") -> Iterator[tuple[str, str, bytes]]:
    """The name, path and body of each case's create and update, for the names that contain `only`."""
    for name, case in CASES.items():
        for title, build in ((name, case.create), (f"{name}, updated", case.update)):
            if only in title:
                yield title, case.path, build(scale)
