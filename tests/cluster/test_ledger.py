"""The two pieces of arithmetic that a refusal rests on, each against a slow and obvious one."""

import random
from collections import Counter
from itertools import combinations

import orjson
import pytest

from admission.cluster import JOBS, LIMIT_RANGES, NODES, POD_GROUPS, RUNTIME_CLASSES
from admission.cluster.ledger import TALLY_SECONDS
from admission.cluster.stores import Stores
from admission.engine import Request
from admission.judge.catalog import WEBHOOKS
from admission.kube.decoding import decode
from admission.kube.quantity import UNIT, cheapest
from admission.settings import Settings
from tests.builders import (
    cpus,
    group,
    job_of,
    limit_range,
    node,
    own_group,
    quota,
    runtime_class,
    stored,
    stored_queue,
    workers,
)

QUEUES, NAMESPACES, NAMES = ("p", "q"), ("a", "b"), ("x", "y")
CACHES = {cache.kind.kind: cache for cache in (JOBS, POD_GROUPS, LIMIT_RANGES, RUNTIME_CLASSES, NODES)}
NOBODY = ("Job", "no/body")


def test_cheapest_is_the_least_of_every_choice_of_pods():
    rng = random.Random(1)
    for _ in range(1000):
        tasks = [
            (rng.randrange(4), {key: rng.randrange(6) for key in rng.sample("abc", rng.randrange(4))})
            for _ in range(rng.randint(1, 3))
        ]
        pods = [each for count, each in tasks for _ in range(count)]
        members = rng.randint(0, len(pods))
        found = cheapest(tasks, members)
        for key in "abc":
            least = min(sum(pod.get(key, 0) for pod in gang) for gang in combinations(pods, members))
            assert found.get(key, 0) == least, (tasks, members)


def identity(obj):
    return obj["kind"], "/".join(filter(None, map(obj["metadata"].get, ("namespace", "name"))))


class World:
    """Feeds a ledger, and keeps the whole objects beside it for a recount."""

    def __init__(self):
        self.now, self.stored, self.admitted = 0.0, {}, {}
        self.stores = Stores(Settings(), clock=lambda: self.now)
        self.ledger = self.stores.cluster.ledger
        for name in NAMESPACES:
            self.stores.add(quota({"cpu": 1}, namespace=name))
        for name in ("root", *QUEUES):
            self.stores.add(stored_queue(name))

    def admit(self, obj):
        # A review reads the ledger before it adds to it.
        self.ledger.unfinished_within("", NOBODY)
        hook = WEBHOOKS[f"/{obj['kind'].lower()}s/validate"]
        request = Request(decode(hook.view, orjson.dumps(obj)), None, obj["metadata"]["namespace"])
        for work in hook.brings(request, self.stores.cluster):
            self.ledger.admitted(work)
        if identity(obj) not in self.stored and not self.owner_of(obj):
            self.admitted.setdefault(identity(obj), (obj, self.now + TALLY_SECONDS, self.cpu_of(obj)))

    def wait(self, seconds):
        self.now += seconds
        self.admitted = {key: entry for key, entry in self.admitted.items() if entry[1] > self.now}

    def show(self, obj):
        self.stores.add(obj)
        self.stored[identity(obj)] = obj
        self.admitted.pop(identity(obj), None)
        early = self.admitted.get(identity(own_group(obj))) if obj["kind"] == "Job" else None
        if early and self.owner_of(early[0]):
            del self.admitted[identity(early[0])]

    def delete(self, key):
        self.stores[CACHES[key[0]]].remove(key[1])
        del self.stored[key]

    def everything(self, kind):
        return [
            o for o in (*self.stored.values(), *(e[0] for e in self.admitted.values())) if o["kind"] == kind
        ]

    def owner_of(self, obj):
        return any(
            (identity(own_group(job)), job["spec"]["queue"]) == (identity(obj), obj["spec"]["queue"])
            and (job["status"]["state"]["phase"] != "Completed")
            for job in self.everything("Job")
        )

    def cpu_of(self, obj):
        total = 0
        for task in obj["spec"].get("tasks", ()):
            pod = task["template"]["spec"]
            ranged = ("LimitRange", f"{obj['metadata']['namespace']}/defaults") in self.stored
            each = pod["containers"][0]["resources"]["requests"].get("cpu", 7 if ranged else 0)
            total += task["replicas"] * (
                each + (("RuntimeClass", pod.get("runtimeClassName")) in self.stored)
            )
        return total * UNIT

    def check(self):
        unfinished, waiting = Counter(), Counter()
        for job in self.everything("Job"):
            phase, space = job["status"]["state"]["phase"], job["metadata"]["namespace"]
            if entry := self.admitted.get(identity(job)):
                unfinished[job["spec"]["queue"]] += 1
                waiting[space] += entry[2]
            elif phase != "Completed":
                unfinished[job["spec"]["queue"]] += 1
                waiting[space] += self.cpu_of(job) if phase == "Pending" else 0
        unfinished.update(g["spec"]["queue"] for g in self.everything("PodGroup") if not self.owner_of(g))
        assert [self.ledger.unfinished_within(q, NOBODY) for q in QUEUES] == [unfinished[q] for q in QUEUES]
        assert self.ledger.unfinished_within("root", NOBODY) == unfinished.total()
        for space in NAMESPACES:
            assert self.ledger.waiting(space, (), None).get("cpu", 0) == waiting[space]
        nodes = [n["status"] for n in self.everything("Node")]
        ready = [n for n in nodes if n["conditions"][0]["status"] == "True"]
        for totals, counted in (
            (self.stores.cluster.node_index.registered, nodes),
            (self.stores.cluster.node_index.ready, ready),
        ):
            assert totals.get("cpu", 0) == sum(n["allocatable"]["cpu"] for n in counted) * UNIT


@pytest.mark.parametrize("seed", range(40))
def test_the_ledger_equals_a_recount_after_every_step_and_ends_empty(seed):
    rng, world, jobs = random.Random(seed), World(), []
    pick = rng.choice
    for step in range(250):
        place = {"name": pick(NAMES), "namespace": pick(NAMESPACES), "queue": pick(QUEUES)}
        action = rng.randrange(9) if jobs else 0
        if action == 0:
            task = workers(rng.randrange(3), pick([{}, {"cpu": 2}]), runtimeClassName=pick(NAMES))
            jobs = [*jobs[-3:], stored(job_of(task, **place), uid=f"{step:036}")]
            # Another replica may be the one that admits it.
            if rng.random() < 0.8:
                world.admit(jobs[-1])
        elif action == 1:
            job = pick(jobs)
            world.show(
                stored(job, pick(["Pending", "Running", "Aborted", "Completed"]), job["metadata"]["uid"])
            )
        elif action in (2, 3):
            pod_group = pick([own_group(pick(jobs), queue=place["queue"]), group(owner=pick(jobs), **place)])
            (world.admit if action == 2 else world.show)(pod_group)
        elif action == 4:
            world.wait(pick([0.25, 1, TALLY_SECONDS]))
        elif action == 5:
            ranged = limit_range(namespace=place["namespace"], default={"cpu": 7})
            world.show(pick([ranged, runtime_class(pick(NAMES), cpu=1)]))
        elif action == 6:
            world.show(node(pick(NAMES), pick(["True", "False"]), cpu=rng.randrange(9)))
        elif world.stored:
            world.delete(pick(list(world.stored)))
        # A read drops what has expired, so not every step may be followed by one.
        if rng.random() < 0.6:
            world.check()
    for key in list(world.stored):
        world.delete(key)
    world.wait(TALLY_SECONDS)
    world.check()
    assert not any(len(held) for held in vars(world.ledger).values() if hasattr(held, "__len__"))


def test_a_full_tally_drops_its_oldest_and_their_counts(monkeypatch):
    monkeypatch.setattr("admission.cluster.ledger._TALLY_SIZE", 5)
    world = World()
    for number in range(8):
        world.admit(stored(cpus(1, name=f"j{number}", namespace="a", queue="q")))
    assert world.ledger.unfinished_within("q", NOBODY) == 5
