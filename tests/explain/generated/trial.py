"""Plants causes in scenes, asks `explain`, and takes the ways out that it prints."""

import re
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from random import Random

from loadtests import objects
from tests.explain.generated.following import NOT_FOLLOWED, follow
from tests.explain.generated.plants import PLANTS
from tests.explain.generated.scene import Scene, is_running

SIDE_BY_SIDE = 8
# How long a way out may take to start the work, with a controller's back-off. Before a second cause, less.
_TO_START, _TO_MOVE_ON = 40, 4
# Such work first waits for its old pods to end, and then for room. Spark's executors come after the driver.
_IN_STEPS = {"preempted", "reclaimed", "SparkApplication"}


@dataclass
class Outcome:
    seed: int
    kind: str = ""
    planted: list = field(default_factory=list)
    # Whether the first answer named a planted cause, with the detail that its plant expects.
    is_named: bool = False
    ways_taken: list = field(default_factory=list)
    # What went against a property: "wrong", "way out", or "harness" if the scene could not be played.
    fault: str = ""
    detail: str = ""

    def __str__(self):
        ways = "".join(f"\n  took: {way}" for way in self.ways_taken)
        return (
            f"seed {self.seed}, {self.kind} with {self.planted}: {self.fault or 'not named'}{ways}\n "
            f" {self.detail}"
        )


def choose(seed, configuration):
    """The plants and the kind for a seed. Every plant comes up in turn, and one scene in ten has none."""
    random = Random(f"plants {seed}")
    names = [name for name, plant in PLANTS.items() if configuration in plant.configurations]
    if seed % 10 == 9:
        return [], None
    first = names[(seed - seed // 10) % len(names)]
    kind, aspect = random.choice(PLANTS[first].kinds), PLANTS[first].aspect
    others = [
        name for name in names if PLANTS[name].aspect not in ("", aspect) and kind in PLANTS[name].kinds
    ]
    return [first, *([random.choice(others)] if aspect and random.random() < 0.6 else [])], kind


def play(cluster, seed):
    names, kind = choose(seed, cluster.name)
    scene = Scene(cluster, seed, kind)
    outcome = Outcome(seed, scene.work.kind, names)
    try:
        steps = [PLANTS[name].make(scene) for name in names]
        for act in (scene.build, scene.submit, scene.settle):
            for step in steps:
                next(step, None)
            act()
        (_find_the_way if names else _hear_nothing)(scene, outcome)
    except Exception:
        outcome.fault = "way out" if outcome.ways_taken else "harness"
        outcome.detail = traceback.format_exc(-2)
    finally:
        scene.remove()
    return outcome


def outcomes(cluster, seeds):
    with ThreadPoolExecutor(SIDE_BY_SIDE) as threads:
        yield from threads.map(partial(play, cluster), seeds)


def _hear_nothing(scene, outcome):
    assert scene.passes(_TO_START, scene.has_started), "the healthy work did not start"
    for obj in (scene.subject, scene.pods()[0], objects.queue(scene.name)):
        report = scene.explain(obj)
        if report["causes"] or report["state"] != "running":
            outcome.fault, outcome.detail = "wrong", str(report)


def _ask(scene):
    """The causes for the object itself, or for a pod that waits: by chance, or if the answer points there."""
    waiting = [pod for pod in scene.pods() if pod["status"].get("phase") == "Pending"]
    report = scene.explain(scene.subject)
    if report["state"] == "running" and waiting:
        report = scene.explain(waiting[0])
    elif waiting and not any(map(is_running, scene.pods())) and scene.random.random() < 0.2:
        report = scene.explain(scene.random.choice(waiting))
    return report


def _find_the_way(scene, outcome):
    plants = [PLANTS[name] for name in outcome.planted]
    allowed = {id for plant in plants for id in plant.ids}
    rounds = len(plants) + bool(_IN_STEPS & {*outcome.planted, outcome.kind})
    for done in range(rounds):
        report = _ask(scene)
        causes = [cause for cause in report["causes"] if cause["id"] != "unexplained"]
        outcome.detail = str(report)
        if any(
            cause["id"] not in allowed and (not done or cause["id"] != "retry-pending") for cause in causes
        ):
            outcome.fault = "wrong"
        if outcome.fault or not causes:
            outcome.fault = outcome.fault or ("way out" if done else "")
            return
        named = [
            c
            for c in causes
            for p in plants
            if c["id"] in p.ids and re.search(p.says, " ".join([c["summary"], *c["evidence"]]))
        ]
        outcome.is_named |= not done and bool(named)
        ways = (named or causes)[0]["wayOut"].split(" Or: ")
        outcome.ways_taken.append(
            way := scene.random.choice([way for way in ways if not NOT_FOLLOWED.search(way)])
        )
        count = follow(scene, [line for cause in causes for line in cause["evidence"]], way)
        if scene.passes(_TO_START if done + 1 == rounds else _TO_MOVE_ON, partial(scene.has_started, count)):
            return
        scene.settle()
        if scene.has_started(count):
            return
    outcome.fault, outcome.detail = "way out", f"afterwards: {_ask(scene)}"
