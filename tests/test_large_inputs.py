"""Inputs built to be slow, each within the server's limits. They must end, and with the right verdict.

To see how long each holds the event loop: `pytest tests/test_large_inputs.py -s`.
"""

import time

import orjson
import pytest

from admission.server.limits import MOST_BODY_BYTES, shape_fault
from loadtests.objects import container, job, pod, queue, review, task, template
from tests.judge import stored_queue
from tests.rules.other_examples import cron_job, hyper_node, job_flow
from tests.test_reviewer import Scene

MANY = 5000
LONG = 3 * 2**20


def chain(length, first="t0"):
    links = [task(f"t{n}", dependsOn={"name": [f"t{n - 1}"]}) for n in range(1, length)]
    return [task("t0", dependsOn={"name": [first] if first != "t0" else []}), *links]


def jobs(tasks, **spec):
    return job(queue="default", tasks=tasks, minAvailable=1, **spec)


def in_container(**fields):
    return jobs([task(template=template(containers=[container(**fields)]))])


def sized(number):
    resources = {"limits": {"cpu": f"{number + 1}m", f"example.com/d{number}": 1}}
    return task(f"t{number}", template=template(containers=[container(resources=resources)]))


def hierarchy(levels):
    path = {"volcano.sh/hierarchy": "a/" * levels, "volcano.sh/hierarchy-weights": "1/" * levels + "1"}
    return queue("q", {"annotations": path})


JOBS, QUEUES = "/jobs/validate", "/queues/validate"
# Name -> the path, a builder of the object or of an update's two, and whether it is admitted.
CASES = {
    "chained tasks": (JOBS, lambda: [jobs(chain(MANY))], True),
    "a cycle of tasks": (JOBS, lambda: [jobs(chain(MANY, first=f"t{MANY - 1}"))], False),
    "the most tasks": (JOBS, lambda: [jobs([task(f"t{n}") for n in range(45_000)])], True),
    "the most empty tasks": (JOBS, lambda: [jobs([{}] * 240_000)], False),
    "the most tasks to default": ("/jobs/mutate", lambda: [jobs([{}] * 240_000)], True),
    "tasks with a resource each": (JOBS, lambda: [jobs([sized(n) for n in range(30_000)])], True),
    "every task scaled": (
        JOBS,
        lambda: [jobs([sized(n) | {"replicas": size} for n in range(15_000)]) for size in (2, 1)],
        True,
    ),
    "the most containers": (
        JOBS,
        lambda: [jobs([task(template=template(containers=[container(f"c{n}") for n in range(240_000)]))])],
        True,
    ),
    "the most variables": (
        JOBS,
        lambda: [in_container(env=[{"name": f"V{n}"} for n in range(240_000)])],
        True,
    ),
    "a huge exponent": (JOBS, lambda: [in_container(resources={"limits": {"cpu": "1e999999999"}})], True),
    "endless digits": (QUEUES, lambda: [queue("q", capability={"cpu": "9" * LONG})], True),
    "the most resources": (
        QUEUES,
        lambda: [queue("q", deserved={f"a.b/{n}": n for n in range(300_000)})],
        True,
    ),
    "an endless duration": (JOBS, lambda: [jobs([task()], runningEstimate="1s" * (LONG // 2))], True),
    "the most arguments": (JOBS, lambda: [jobs([task()], plugins={"ssh": ["--ssh-port=1"] * 900_000})], True),
    "an endless queue name": (JOBS, lambda: [job(queue="a" * LONG)], False),
    "an endless hierarchy": (QUEUES, lambda: [hierarchy(LONG // 2)], True),
    "an endless budget": (
        "/pods/validate",
        lambda: [pod(metadata={"annotations": {"volcano.sh/jdb-min-available": "1" * LONG}})],
        False,
    ),
    "an endless schedule": (
        "/cronjobs/validate",
        lambda: [cron_job(schedule="1," * LONG + " * * * *")],
        True,
    ),
    "a CronJob's update": (
        "/cronjobs/validate",
        lambda: [cron_job(job_spec={"tasks": chain(n)}) for n in (15_000, 14_999)],
        True,
    ),
    "a wide JobFlow": (
        "/jobflows/validate",
        lambda: [job_flow(*([f"f{n}", *(f"f{m}" for m in range(n))] for n in range(1300)))],
        True,
    ),
    "costly patterns": (
        "/hypernodes/validate",
        lambda: [hyper_node(*[r"(?i)[\pL\x00-\x{10FFFF}]"] * MANY)],
        True,
    ),
    "unclosed classes": ("/hypernodes/validate", lambda: [hyper_node("[[:" * 100_000)], True),
    "one long pattern": ("/hypernodes/validate", lambda: [hyper_node("(a|b)*" * 80_000)], True),
}


@pytest.mark.parametrize("name", CASES)
async def test_it_ends_with_the_right_verdict(name):
    path, build, admitted = CASES[name]
    body = orjson.dumps(review(*build()))
    assert (len(body) <= MOST_BODY_BYTES, shape_fault(body)) == (True, "")
    scene = Scene(wait=0)
    scene.stores.add(stored_queue("default", capability={"cpu": "1P"}))
    started = time.process_time()
    response = await scene.post(path, body)
    print(f" {name}: {len(body) / 2**20:.1f} MiB in {time.process_time() - started:.2f} s of CPU")
    assert response["allowed"] is admitted
