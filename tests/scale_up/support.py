"""Builders of gangs, and a cluster in memory on which the decision runs with a clock that the test sets."""

import uuid
from itertools import count

import orjson

from admission.scale_up.decision import Decision, DecisionBounds, Snapshot, decide
from admission.scale_up.templates import names_of, pod_of
from admission.scale_up.view import View
from admission.settings import Settings
from informers.store import object_key
from loadtests import objects
from loadtests.sandbox.cluster import STOCK_SCHEDULER
from loadtests.sandbox.scale_up import OPTED_IN
from tests.builders import BUILT_IN, GROUP_NAME, config_map, job_of, own_group, sized, stored_queue, workers

QUEUE = "elastic"
TASK = "volcano.sh/task-spec"
UNSCHEDULABLE, SCHEDULABLE = "Unschedulable", "Schedulable"
# Longer than any gang has to stand still.
A_WHILE = 11


def verdict(reason):
    """The status that Volcano's scheduler gives a pod which it doesn't bind."""
    return {"conditions": [{"type": "PodScheduled", "status": "False", "reason": reason}]}


def member(group, index, reason=None, *, task="worker", requests=None, labels=None, **spec):
    """A pod of a stored PodGroup."""
    name, namespace = group["metadata"]["name"], group["metadata"]["namespace"]
    metadata = {"namespace": namespace, "annotations": {GROUP_NAME: name, TASK: task}, "labels": labels or {}}
    containers = [sized(requests=requests or {"cpu": "1"})]
    pod = objects.pod(f"{name[:20]}-{task}-{index}", metadata, **{"containers": containers, **spec})
    return pod | {"status": verdict(reason) if reason else {}}


def opted_in(name=QUEUE, state="Open", **spec):
    return stored_queue(name, state, OPTED_IN, **spec)


class World:
    def __init__(self, *objs, bounds=None, **settings):
        self.now, self.bounds, self.decision = 1000.0, bounds or DecisionBounds(), Decision()
        self.view = View(Settings(**settings), self.bounds.priority_cutoff, lambda: self.now)
        for cache in self.view.owner_caches.values():
            self.view.set_owner_problem(cache, "")
        self._seconds = count()
        self.put(*BUILT_IN, config_map(STOCK_SCHEDULER), opted_in(), *objs)

    def _stores(self, obj):
        kind = obj["apiVersion"], obj["kind"]
        caches = (*self.view.caches, *self.view.owner_caches.values())
        return [(cache, self.view.stores[cache]) for cache in caches if cache.kind.key == kind]

    def put(self, *objs):
        """Store the objects, each newer than the last. Gives the last one as it was stored."""
        obj = None
        for obj in objs:
            minutes, seconds = divmod(next(self._seconds) % 3600, 60)
            given = {
                "uid": str(uuid.uuid4()),
                "creationTimestamp": f"2026-01-01T00:{minutes:02}:{seconds:02}Z",
            }
            obj = orjson.loads(orjson.dumps(obj | {"metadata": given | obj["metadata"]}))
            for cache, store in self._stores(obj):
                item = cache.project(obj)
                store.remove(_key(obj)) if item is None else store.put(_key(obj), item)
        return obj

    def remove(self, obj):
        for _, store in self._stores(obj):
            store.remove(_key(obj))

    def job(self, *tasks, name="train", phase="Pending", queue=QUEUE, group=None, **spec):
        """Store a Job and its PodGroup, and give the latter."""
        self.last_job = job = self.put(
            job_of(*tasks or [workers(3, {"cpu": 1})], name=name, queue=queue, **spec)
        )
        spec = {"queue": queue, "minMember": job["spec"]["minAvailable"], **(group or {})}
        return self.put(own_group(job, **spec) | {"status": {"phase": phase}})

    def group(self, name="gang", phase="Pending", queue=QUEUE, **spec):
        group = objects.pod_group(name, {"namespace": "default"}, queue=queue, **spec)
        return self.put(group | {"status": {"phase": phase}})

    def step(self, seconds=0, **seen):
        """Let time pass, and decide."""
        self.now += seconds
        while self.view.is_behind:
            self.view.refresh()
        view = self.view
        started, view.started = view.started, set()
        view.usage.catch_up()
        snapshot = Snapshot(view.cluster, view.gangs.values(), view.usage, view.changing, started, **seen)
        self.decision = decide(snapshot, self.decision, self.bounds, self.now)
        self.asks, self.records, _, self.due_at = self.decision
        return self

    def settle(self, **seen):
        return self.step(**seen).step(A_WHILE, **seen)

    def allowed(self, group):
        """How many placeholders the gang may have."""
        ask = self.asks.get(group["metadata"]["uid"])
        return sum(ask.templates.values()) if ask else 0

    def placeholders(self, group):
        """The pods that are created for the gang."""
        ask = self.asks.get(group["metadata"]["uid"])
        names = names_of(ask.templates) if ask and ask.create else {}
        return [pod_of(template, name, "image") for name, template in names.items()]

    def counts(self, *groups):
        return [len(self.placeholders(group)) for group in groups]

    def why(self, group):
        return self.records[group["metadata"]["uid"]].why


def _key(obj):
    return object_key(obj["metadata"].get("namespace", ""), obj["metadata"]["name"])


def requests(pods):
    return [pod["spec"]["containers"][0]["resources"]["requests"] for pod in pods]


def priority_class(name, value):
    return {
        "apiVersion": "scheduling.k8s.io/v1",
        "kind": "PriorityClass",
        "metadata": {"name": name},
        "value": value,
    }


def required_nodes(pod):
    """The terms of a placeholder's required node affinity."""
    affinity = (pod["spec"]["affinity"] or {}).get("nodeAffinity") or {}
    return affinity.get("requiredDuringSchedulingIgnoredDuringExecution", {}).get("nodeSelectorTerms", [])


def reasons(pods):
    """Why each of these stored placeholders is not scheduled."""
    return [pod["status"]["conditions"][0]["reason"] for pod in pods]
