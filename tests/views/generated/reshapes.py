"""Reshapes a tree with waiting Jobs in it, in the order that `check` prints, and sees which start."""

from typing import NamedTuple

import orjson

from tests.explain.generated.scene import Scene
from tests.views.generated.trees import reshape
from tests.views.running import run
from tests.with_volcano.running import FINISHES


class Reshape(NamedTuple):
    seed: int
    # None if `check` says that there is no order.
    order: list | None
    is_inputs_order: bool = False
    refusals: tuple = ()
    named: tuple = ()
    never_started: tuple = ()

    @property
    def is_wrong(self):
        return bool(self.refusals) or self.named != self.never_started


def play(cluster, seed):
    scene = Scene(cluster, seed)
    random, (before, after, leaves) = scene.random, reshape(scene.random, scene.name)
    try:
        cluster.create_namespace(scene.name)
        for queue in before:
            cluster.add_queue(queue["metadata"]["name"], **queue["spec"])
        allowed = {queue["metadata"]["name"]: queue["spec"]["capability"]["cpu"] for queue in before}
        # They wait, since the scene has no node yet. Each could start, and ends as soon as it has.
        jobs = [
            scene.other_job(
                f"job-{n}",
                random.randint(1, min(allowed[leaf], 6)),
                {"cpu": 1},
                labels={FINISHES: "yes"},
                queue=leaf,
            )
            for n, leaf in enumerate(random.choices(leaves, k=random.randint(2, 5)))
        ]
        scene.settle()
        file = cluster.write(
            f"{scene.name}.json", orjson.dumps({"apiVersion": "v1", "kind": "List", "items": after})
        )
        report = run(cluster, "check", "--cluster", "-o=json", file).report
        if not (order := report["order"]):
            return Reshape(seed, None)
        by_name, refusals = {queue["metadata"]["name"]: queue for queue in after}, []
        for name in order:
            stored = cluster.api.get(by_name[name])
            answer = (
                cluster.api.patch(by_name[name], by_name[name])
                if stored.ok
                else cluster.api.create(by_name[name])
            )
            refusals += [] if answer.ok else [answer.message]
        scene.add_node({}, {"cpu": 64})

        def unfinished():
            return tuple(job["metadata"]["name"] for job in jobs if cluster.phase(job) != "Completed")

        last = None
        while last != (last := unfinished()):
            scene.passes(5, lambda: False)
        named = sorted(
            e["name"] for e in report["effects"] if (e["effect"], e["namespace"]) == ("stranded", scene.name)
        )
        is_given = order == [name for name in by_name if name in order]
        return Reshape(seed, order, is_given, tuple(refusals), tuple(named), last)
    finally:
        scene.remove()
