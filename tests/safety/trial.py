"""Sends generated writes to a running cluster, and lets Volcano's own programs show whether one did harm.

In each round every team makes one write. Then a bystander's new Job has to start, and each Job that was
running has to run on, also once one of its pods is deleted. Now and then Volcano is restarted in between.
"""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from loadtests.sandbox import peers
from loadtests.sandbox.crds import crds_in
from loadtests.sandbox.processes import wait_for
from tests.differential.generators.dice import Dice
from tests.safety.scene import CLASSES, Scene, job, key_of
from tests.safety.values import Fields
from tests.safety.writes import Writer

TEAMS = 8
_ROUNDS_BETWEEN_RESTARTS = 5
_NODES = 4
_NODE = {"cpu": 64, "memory": 256 * 2**30, "pods": 250}
_KINDS = ("Job", "CronJob", "JobTemplate", "JobFlow", "PodGroup", "Queue", "HyperNode")
_STALLED = "Restarting with no PodGroup"
_ENDED = ("Completing", "Completed", "Terminating", "Terminated", "Failed")


class Harm(AssertionError):
    """An admitted write has stopped a bystander, or ended a running Job."""


class Trial:
    """`patience` is how many seconds Volcano gets for a step before it counts as stopped."""

    def __init__(self, cluster, seed, patience=60):
        self.cluster, self.dice, self.patience = cluster, Dice(seed), patience
        # What became of the writes: "admitted", "refused" by us, or "invalid" to the API server.
        self.outcomes = Counter()
        self.restarts = self.stalls = 0
        self._history = []
        crds = {crd["spec"]["names"]["kind"]: crd for crd in crds_in(peers.crds(cluster.version))}
        fields = {kind: Fields(crds[kind]) for kind in _KINDS if kind in crds}
        self.bystander = Scene(cluster, "bystander")
        self.teams = [Scene(cluster, f"team{index}") for index in range(TEAMS)]
        total = {name: amount * _NODES for name, amount in _NODE.items()}
        self._writers = [Writer(Dice(f"{seed} {team.name}"), team, fields, total) for team in self.teams]

    def run(self, writes):
        """Make at least this many writes. Raises `Harm`."""
        self._set_up()
        while self.outcomes.total() < writes:
            self._round()

    def _set_up(self):
        cluster = self.cluster
        for index in range(_NODES):
            cluster.add_node(f"node-{index}", **{name: str(amount) for name, amount in _NODE.items()})
        for value, name in enumerate(CLASSES):
            kind = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass"}
            cluster.create(kind | {"metadata": {"name": name}, "value": value})
        for quota in [scene.set_up() for scene in (self.bystander, *self.teams)]:
            wait_for(lambda quota=quota: cluster.status(quota).get("used"), "the quota to be counted")

    def _round(self):
        for scene in (self.bystander, *self.teams):
            scene.replenish(self.dice)
        self._await("the teams' new Jobs to run", lambda: self._not_running([self.bystander, *self.teams]))
        admitted = self._send([(writer.scene, writer.next()) for writer in self._writers])
        self._history.append([f"{scene.name}: {write.what}" for scene, write in admitted])
        limits = [(scene, write) for scene, write in admitted if write.undo]
        free = [self.bystander, *(team for team in self.teams if all(team is not s for s, _ in limits))]
        self._see_a_new_job_start(free)
        if len(self._history) % _ROUNDS_BETWEEN_RESTARTS == 0:
            self.cluster.restart_volcano()
            self.restarts += 1
            self._see_a_new_job_start(free)
        deleted = self._delete_a_pod_of_each_job()
        self._await("work to run after a pod is deleted", lambda: self._not_running(free, gone=deleted))
        for _, write in limits:
            write.undo().checked()
        self._await(
            "work to run after its limit is lifted", lambda: self._not_running(self.teams, gone=deleted)
        )

    def _send(self, writes):
        """Send each scene's write, all at once, and give back those that were admitted."""
        with ThreadPoolExecutor(len(writes)) as pool:
            answers = list(pool.map(lambda each: each[1].send(), writes))
        admitted = []
        for (scene, write), answer in zip(writes, answers, strict=True):
            assert answer.status < 500, f"{write.what}: {answer.message}"
            if answer.ok:
                write.then(answer.body)
                admitted.append((scene, write))
            self.outcomes[
                "admitted" if answer.ok else "refused" if "denied the" in answer.message else "invalid"
            ] += 1
        return admitted

    def _see_a_new_job_start(self, beside):
        scene = self.bystander
        answer = self.cluster.api.create(job(scene.new_name("new"), scene.lab, scene.queues[-1], replicas=1))
        if not answer.ok:
            raise self._harm(f"the bystander's Job is refused: {answer.message}")
        self._await("work to run after the writes", lambda: self._not_running(beside, answer.body))
        self.cluster.api.delete(answer.body).checked()

    def _delete_a_pod_of_each_job(self):
        deleted = set()
        for scene in (self.bystander, *self.teams):
            for stored in scene.running.values():
                for pod in self.cluster.kubelets.of_job(stored)[:1]:
                    self.cluster.api.delete(pod)
                    deleted.add(pod["metadata"]["uid"])
        return deleted

    def _not_running(self, scenes, *more, gone=frozenset()):
        """What is wrong with each Job that should run with all its pods. Raises `Harm` if one has ended."""
        listed = self.cluster.api.request("GET", "/apis/batch.volcano.sh/v1alpha1/jobs").checked()["items"]
        stored, waiting = {key_of(each): each for each in listed}, []
        for key in (*(key for scene in scenes for key in scene.running), *map(key_of, more)):
            phase = stored[key].get("status", {}).get("state", {}).get("phase")
            pods = [
                pod for pod in self.cluster.kubelets.of_job(stored[key]) if pod["metadata"]["uid"] not in gone
            ]
            running = sum(pod["status"].get("phase") == "Running" for pod in pods)
            replicas = sum(task.get("replicas", 0) for task in stored[key]["spec"]["tasks"])
            if phase in _ENDED:
                raise self._harm(f"Job {key[1]} is {phase}: {self.cluster.events(stored[key])[-600:]}")
            if phase != "Running" or not running == len(pods) == replicas:
                said = {
                    each.get("message", "") for pod in pods for each in pod["status"].get("conditions", ())
                }
                is_stalled = phase == "Restarting" and not self.cluster.owned_by(stored[key])
                state = _STALLED if is_stalled else phase
                waiting.append(
                    f"Job {key[1]} is {state}, with {running} of its {replicas} pods running {said}"
                )
        for key in (key for scene in scenes for key in scene.suspended):
            if stored[key]["status"]["state"]["phase"] != "Aborted":
                waiting.append(f"Job {key[1]} is not suspended yet")
        return waiting

    def _await(self, what, problems):
        deadline = time.monotonic() + self.patience
        nudge_at = time.monotonic() + self.patience / 3
        while found := problems():
            # On a busy machine, the controller can still see in its cache the PodGroup that it has just
            # deleted, and then never makes the next. A restart mends that, but not a write that we refuse.
            if time.monotonic() > nudge_at and any(_STALLED in each for each in found):
                self.cluster.restart_volcano()
                self.stalls, nudge_at = self.stalls + 1, deadline
            if crash := self.cluster.crashed():
                raise self._harm(crash)
            if time.monotonic() > deadline:
                raise self._harm(f"waited {self.patience} s for {what}: {'; '.join(found)}")
            time.sleep(0.1)

    def _harm(self, what):
        rounds = [line for writes in self._history[-_ROUNDS_BETWEEN_RESTARTS:] for line in ("", *writes)]
        return Harm(
            "\n".join([what, f"The admitted writes of the rounds up to {len(self._history)}:", *rounds])
        )
