"""Gangs wait for room that fits one of them. Let in one at a time, they should start as `jobs` shows."""

import time
from typing import NamedTuple

from loadtests import objects
from loadtests.sandbox.processes import wait_for
from tests.builders import GROUP_NAME, sized
from tests.explain.generated.scene import GRACE, Scene, is_running
from tests.views.running import run
from tests.workloads import MIN_MEMBER, deployment

CLASSES = {"low": -5, "high": 10, "higher": 20}
_GANG = "gang"


class Line(NamedTuple):
    seed: int
    # What has no room: the queue, the nodes, or both.
    limit: str
    shown: list
    started: list


def add_classes(cluster):
    for name, value in CLASSES.items():
        # They rank gangs, and evict none.
        ranked = {"metadata": {"name": name}, "value": value, "preemptionPolicy": "Never"}
        cluster.create({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", **ranked})


def _submit(scene, name, size, priority, pool):
    """A gang of one-CPU pods, as a Job, a Deployment or a PodGroup. Gives the objects that make it up."""
    ranked = {"priorityClassName": priority} if priority else {}
    pod, labels = {"nodeSelector": {"pool": pool}, **ranked}, {_GANG: name}
    kind = scene.random.choice(["Job", "Job", "Deployment", "PodGroup"])
    if kind == "Job":
        return [scene.other_job(name, size, {"cpu": 1}, labels=labels, pod=pod, **ranked)]
    if kind == "Deployment":
        made = deployment(name, size, {MIN_MEMBER: str(size)}, queue=scene.name, **pod)
        made["spec"]["template"]["metadata"]["labels"] = made["spec"]["selector"]["matchLabels"] = labels
        return [scene.create(made)]
    spec = {"queue": scene.name, "minMember": size, "minResources": {"cpu": size}, **ranked}
    metadata = {"labels": labels, "annotations": {GROUP_NAME: name}}
    pods = (
        objects.pod(f"{name}-{n}", metadata, containers=[sized(requests={"cpu": 1})], **pod)
        for n in range(size)
    )
    return [scene.create(objects.pod_group(name, **spec)), *map(scene.create, pods)]


def _running(scene, size):
    names = [pod["metadata"]["labels"][_GANG] for pod in scene.all_pods().values() if is_running(pod)]
    return {name for name in names if names.count(name) == size}


def play(cluster, seed):
    scene = Scene(cluster, seed)
    random, size = scene.random, scene.random.randint(1, 3)
    limit = random.choice(["queue"] * 2 + ["nodes"] * 2 + ["both"])
    scene.node_count, scene.node_size = 1, {"cpu": 64 if limit == "queue" else size}
    if limit != "nodes":
        scene.queue_spec["capability"] = {"cpu": size * (1 if limit == "queue" else random.randint(2, 3))}
    try:
        scene.build()
        made = {"first": _submit(scene, "first", size, "", scene.name)}
        wait_for(lambda: _running(scene, size), "the first gang to run")
        names = random.sample("abcdefgh", random.randint(3, 5))
        # One of them can never start: it is too large for the queue, or selects no node.
        never = names[random.randrange(len(names))] if random.random() < 0.5 else ""
        for name in names:
            pods = 4 * size if name == never and limit != "nodes" else size
            pool = "none" if name == never and limit == "nodes" else scene.name
            made[name] = _submit(scene, name, pods, random.choice(["", "", *CLASSES]), pool)
            time.sleep(random.choice([0, 0, 1]))
        scene.settle()
        rows = run(cluster, "jobs", "-n", scene.name, "-o=json", f"--grace={GRACE}s").report["jobs"]
        shown = [
            row["name"]
            for row in sorted(filter(lambda row: row["position"], rows), key=lambda row: row["position"])
        ]
        started = ["first"]
        for _ in range(len(names) - bool(never)):
            for obj in made[started[-1]]:
                scene.delete(obj)
            started.extend(wait_for(lambda: _running(scene, size) - set(started), "the next gang to run"))
        return Line(seed, limit, shown, started[1:])
    finally:
        scene.remove()
