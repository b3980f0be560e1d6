"""Plays scenes side by side, while the leader is killed and replaced, and judges what was bought."""

import signal
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from tests.scale_up.generated.plants import PLANTS, Expected
from tests.scale_up.generated.scene import GrowingCluster, GrowingScene

# How long work has to start, and how long other work is watched. A killed leader is replaced within 17 s.
PATIENCE, WATCHED = 180, 45
_BETWEEN_LEADERS = 25


@dataclass
class SceneResult:
    seed: int
    plant: str
    kind: str
    expected: Expected
    bought: int = 0
    faults: list = field(default_factory=list)
    reports: list = field(default_factory=list)

    def __str__(self):
        verdict = "; ".join(self.faults) or "ok"
        line = f"{self.seed} {self.plant} ({self.kind}), {self.bought} bought: {verdict}"
        return "\n    ".join([line, *self.reports]) if self.faults else line


class Trial:
    """One scene. Its seed picks the plant, so that any run of seeds has each in turn."""

    def __init__(self, cluster, seed):
        self.scene = GrowingScene(cluster, seed)
        name = list(PLANTS)[seed % len(PLANTS)]
        plant, expected = PLANTS[name]
        self._steps = plant(self.scene)
        next(self._steps)
        self.result = SceneResult(seed, name, self.scene.work.kind, expected)

    def play(self):
        scene, result = self.scene, self.result
        try:
            scene.build()
            next(self._steps, None)
            scene.annotate_queue()
            next(self._steps, None)
            if result.expected is Expected.STARTS:
                result.faults += [] if scene.passes(PATIENCE, scene.has_started) else ["it did not start"]
            else:
                scene.passes(WATCHED, lambda: False)
        except Exception:
            result.faults.append(f"the scene could not be played: {traceback.format_exc(limit=-2)}")

    def judge(self):
        scene, result = self.scene, self.result
        bought, result.reports = scene.bought(), scene.reports()
        result.bought = len(bought)
        if unused := bought - {pod["spec"].get("nodeName") for pod in scene.pods()}:
            result.faults.append(f"{len(unused)} of its nodes are not used by the gang")
        if left := scene.placeholders():
            result.faults.append(f"{left} placeholders are left")
        must_say = {Expected.RULED_OUT: "NodesNotRequested", Expected.GIVEN_UP: "NodesGivenUp"}.get(
            result.expected
        )
        if must_say and not any(report.startswith(must_say) for report in result.reports):
            result.faults.append(f"no Event says {must_say}")

    def prove_hopeless(self):
        scene = self.scene
        if self.result.expected is Expected.HOPELESS and not self.result.faults:
            for _ in range(scene.work.replicas + 1):
                scene.give_node()
            if scene.passes(15, scene.has_started):
                self.result.faults.append("nodes alone started it, and none was bought")


def play(configuration, seeds, *, with_kills=True):
    """The results of the scenes, which share one cluster, and how often its leader was replaced."""
    with GrowingCluster(configuration) as cluster, ThreadPoolExecutor(len(seeds) + 1) as pool:
        trials, is_over = [Trial(cluster, seed) for seed in seeds], threading.Event()
        cluster.offer([trial.scene for trial in trials])

        def replace_leaders():
            replaced = 0
            while with_kills and replaced < 4 and not is_over.wait(_BETWEEN_LEADERS if replaced else 7):
                cluster.replace_leader(signal.SIGTERM if replaced % 2 else signal.SIGKILL)
                replaced += 1
            return replaced

        replacing = pool.submit(replace_leaders)
        list(pool.map(Trial.play, trials))
        is_over.set()
        replaced = replacing.result()
        cluster.let_the_autoscaler_look()
        for trial in trials:
            trial.judge()
        list(pool.map(Trial.prove_hopeless, trials))
        for copy in cluster.copies:
            assert '"level":"error"' not in copy.process.output(), copy.process.output()
            assert not copy.metric("api_calls_total", code="403")
        assert not cluster.crashed()
    return [trial.result for trial in trials], replaced
