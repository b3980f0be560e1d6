"""Submits work that is just within its limits or just past one, and holds the warnings to what happens."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from loadtests.sandbox.processes import wait_for
from tests import builders
from tests.explain.generated.plants import add_racks
from tests.explain.generated.scene import Scene
from tests.explain.generated.trial import SIDE_BY_SIDE
from tests.explain.generated.work import BUILT_IN, VOLCANOS

# The rules whose warning says that the work will not run, or that its pods will be refused.
_WILL_NOT_RUN = re.compile(
    r"\[(fits-[a-z-]+|quota-headroom|pod-fits-node|gang-[a-z-]+|workload-gang|job-cannot-finish|limit-range)\]"
)
_SECONDS_TO_START = 12


class Fate(NamedTuple):
    seed: int
    work: object
    warnings: list
    # Whether all its pods ran, and none was ever refused.
    ran: bool

    @property
    def is_false(self):
        return self.ran and bool(self.warnings)


def _near(scene, exact, step):
    """Mostly the exact amount or a little more, and sometimes too little."""
    return exact + scene.random.choice([0] * 6 + [step] * 3 + [-step])


def _plan(scene):
    work, chance = scene.work, scene.random.random
    each, whole = 1000 * work.size["cpu"], max(work.needs("cpu"), 1000 * work.size["cpu"] * work.replicas)
    if work.kind == "Deployment":
        work.spec["strategy"] = {"type": "Recreate"}
    if chance() < 0.7:
        limited = scene.queue_spec if scene.parent_spec is None or chance() < 0.5 else scene.parent_spec
        limited["capability"] = {"cpu": f"{_near(scene, whole, 250)}m"}
    if chance() < 0.5:
        on_each = scene.random.choice([1, 2])
        scene.node_count = -(-work.replicas // on_each)
        scene.node_size = {"cpu": f"{_near(scene, each * on_each, 250)}m"}
    if chance() < 0.3:
        scene.node_labels["model"], work.pod["nodeSelector"]["model"] = "a", scene.random.choice("aaaaax")
    if work.kind in (*VOLCANOS, *BUILT_IN) and chance() < 0.4:
        work.tier = scene.random.choice([1, 2, 2, 3])
    return whole


def _add_quota(scene, thousandths):
    quota = scene.create(builders.quota({"requests.cpu": f"{thousandths}m"}))
    wait_for(lambda: scene.cluster.status(quota).get("used"), "the quota to be counted")


def play(cluster, seed):
    scene = Scene(cluster, seed, None if seed % 4 else "Job")
    try:
        whole = _plan(scene)
        is_in_line = not seed % 4
        scene.build()
        if scene.work.tier:
            add_racks(scene)
        # A quota refuses a PodGroup's bare pods outright, which leaves nothing to warn of.
        if is_in_line or (scene.random.random() < 0.3 and scene.work.kind != "PodGroup"):
            _add_quota(
                scene, _near(scene, whole, 250) + (scene.random.choice([0, whole // 2]) if is_in_line else 0)
            )
        ahead = _submit_others(scene) if is_in_line else []
        scene.settle()
        scene.submit()
        warnings = [text for text in scene.warnings if _WILL_NOT_RUN.search(text)]
        if ahead:
            scene.settle()
        was_refused = "FailedCreate" in {
            e["reason"]
            for e in cluster.items("v1", "Event", scene.name)
            if e["involvedObject"]["name"] == "train"
        }
        for job in ahead:
            scene.delete(job)
        return Fate(
            seed, scene.work, warnings, scene.passes(_SECONDS_TO_START, scene.has_started) and not was_refused
        )
    finally:
        scene.remove()


def _submit_others(scene):
    """Jobs like the work, which it has to wait for."""
    work = scene.work
    count = scene.random.randint(1, 2)
    return [scene.other_job(f"ahead{n}", work.replicas, {"cpu": work.size["cpu"]}) for n in range(count)]


def fates(cluster, seeds):
    with ThreadPoolExecutor(2 * SIDE_BY_SIDE) as threads:
        yield from threads.map(partial(play, cluster), seeds)
