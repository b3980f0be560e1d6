"""However large an object is, what a cache keeps of it is small."""

import pickle

import pytest

from admission.cluster import (
    JOBS,
    LIMIT_RANGES,
    NAMESPACES,
    NODES,
    POD_GROUPS,
    QUEUES,
    QUOTAS,
    RUNTIME_CLASSES,
)
from admission.kube.quantity import UNIT
from tests.builders import (
    by_class,
    cpus,
    group,
    job_of,
    limit_range,
    namespace,
    node,
    quota,
    runtime_class,
    sized,
    stored_queue,
    workers,
)

MANY = {f"example.com/device-{n}": 1 for n in range(20_000)}
LONG = "x" * 200_000
LARGE = [
    (JOBS, job_of(*(workers(1, {"cpu": n}, name=f"t{n}") for n in range(5000)))),
    (JOBS, job_of(workers(1, MANY))),
    (JOBS, job_of(workers(1, {LONG: 1}))),
    (JOBS, job_of(workers(1, containers=[sized()] * 20_000))),
    (JOBS, cpus(1, queue=LONG, priorityClassName=LONG)),
    (POD_GROUPS, group(queue=LONG)),
    (NAMESPACES, namespace("a", LONG)),
    (QUOTAS, quota({f"requests.{name}": 1 for name in MANY})),
    (QUOTAS, quota({"cpu": 1}, scopeSelector=by_class("In", *MANY))),
    (LIMIT_RANGES, limit_range(default=MANY)),
    (LIMIT_RANGES, limit_range(type="Pod", min=MANY, maxLimitRequestRatio={LONG: 1})),
    (RUNTIME_CLASSES, runtime_class("a", **MANY)),
    (RUNTIME_CLASSES, runtime_class("a") | {"scheduling": {"nodeSelector": dict.fromkeys(MANY, "a")}}),
    (RUNTIME_CLASSES, runtime_class("a") | {"scheduling": {"tolerations": [{"key": key} for key in MANY]}}),
    (NODES, node(**MANY)),
    (QUEUES, stored_queue("q", capability=MANY, deserved={LONG: 1}, parent=LONG)),
]


@pytest.mark.parametrize(("cache", "obj"), LARGE, ids=[cache.kind.kind for cache, _ in LARGE])
def test_little_is_kept_of_a_large_object(cache, obj):
    assert len(pickle.dumps(cache.project(obj))) < 30_000


def test_equal_tasks_are_kept_once_and_all_counted():
    ((replicas, _),) = JOBS.project(
        job_of(*(workers(2, {"cpu": 1}, name=f"t{n}") for n in range(300)))
    ).waiting
    assert replicas == 600


def test_cpu_and_memory_outlast_any_number_of_devices():
    kept = LIMIT_RANGES.project(limit_range(default=MANY | {"cpu": 1, "memory": 2})).defaults.limits
    assert (kept["cpu"], kept["memory"]) == (UNIT, 2 * UNIT)
