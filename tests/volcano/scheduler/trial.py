"""Asks the model of the scheduler about a scene, and plays the same scene to Volcano's real scheduler."""

import time
from collections import Counter, defaultdict
from contextlib import suppress

from admission.kube.quantity import amounts
from admission.volcano.scheduler.model import Answer, Load
from admission.volcano.scheduler.node_filters import PodNeeds, nodes_for
from admission.volcano.scheduler.packing import EqualPods
from loadtests import objects
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.processes import SandboxError, wait_for
from tests.builders import BUILT_IN, GROUP_NAME, config_map, group, sized, stored_queue
from tests.reviewing import Judge
from tests.volcano.scheduler.scenes import generated, quantities
from tests.with_volcano.harness import NEW, Volcano
from tests.with_volcano.running import CONFIGURATIONS

STEPS = ("enqueued", "started")
_PERIOD = 0.05
_OPEN = {"status": {"state": "Open", "allocated": {}}}


def predicted(scene, configuration, release):
    """The model's answer for each of STEPS."""
    stored = [queue | _OPEN for queue in scene.queues]
    root = stored_queue("root", capability=scene.root_capability)
    objs = [*BUILT_IN, root, config_map(configuration), *scene.nodes, *stored]
    model = Judge(objs, **release).stores.cluster.scheduler
    gang, load = scene.gang, _load(scene)
    needs = amounts(quantities(gang.total))
    enqueued = model.enqueue(gang.queue, needs if gang.states_minimum else {}, load).answer

    pods = []
    for requests, count in Counter(tuple(pod.items()) for pod in gang.pods).items():
        each = amounts(quantities(dict(requests, pods=1)))
        pods.append(EqualPods(count, count, each, nodes_for(PodNeeds({}, (), each, ()), model.nodes)))
    answers = {enqueued, model.allocate(gang.queue, needs, load).answer, model.place(pods, len(gang.pods))[0]}
    started = next(answer for answer in (Answer.NO, Answer.UNKNOWN, Answer.YES) if answer in answers)
    return enqueued, started


def _load(scene):
    parents = {queue["metadata"]["name"]: queue["spec"]["parent"] for queue in scene.queues}
    by_queue = defaultdict(Counter)
    for gang in scene.running:
        queue = gang.queue
        while queue:
            by_queue[queue].update(amounts(quantities(gang.total)))
            queue = parents.get(queue)
    return Load(by_queue, by_queue["root"])


class RealScheduler(Volcano):
    """An API server with only the scheduler. It plays one scene at a time, since nodes are everyone's."""

    def __init__(self, name, version=NEW):
        super().__init__(version)
        self.name, self.configuration = name, CONFIGURATIONS[name]
        major, minor, patch = map(int, version.split("."))
        self.release = {"volcano_version": (major, minor), "volcano_patch": patch}
        # (step, the model's answer) -> the number of scenes.
        self.answers = Counter()

    def _start(self):
        Sandbox._start(self)
        self.start_scheduler(self.configuration, f"--schedule-period={_PERIOD}s")
        self.scheduler.wait_until(lambda: self.api.get(objects.queue("default")).ok)

    def disagreements(self, seeds):
        """A description of each scene in which the model gave a sure answer, and a wrong one."""
        for seed in seeds:
            scene = generated(seed, f"s{seed}", self.configuration, self.name == "hierarchy", self.release)
            said = predicted(scene, self.configuration, self.release)
            for step, answer, happened in zip(STEPS, said, self.play(scene, said), strict=True):
                self.answers[step, answer] += 1
                if answer is (Answer.NO if happened else Answer.YES):
                    yield f"{self.name}, seed {seed}: {step} is {happened}, but we said {answer}: {scene}"

    def play(self, scene, expected):
        """Whether the gang took each of STEPS. Only the time that it gets depends on what is `expected`."""
        made = [self._node(node) for node in scene.nodes]
        if self.name == "hierarchy":
            # A merge patch would keep the resources that the last scene's capability named.
            for capability in (None, scene.root_capability):
                self.api.patch(objects.queue("root"), {"spec": {"capability": capability}}).checked()
        # The scheduler of 1.8 dies of a guarantee that it sees before the nodes.
        time.sleep(2 * _PERIOD)
        made += [self.api.patch(self.create(queue), _OPEN, "status").checked() for queue in scene.queues]
        prefix = scene.queues[0]["metadata"]["name"]
        for index, gang in enumerate(scene.running):
            made += self._gang(f"{prefix}-running-{index}", gang, scene.nodes[-1]["metadata"]["name"])
        time.sleep(4 * _PERIOD)
        *pods, pod_group = self._gang(f"{prefix}-new", scene.gang)

        def progress():
            is_enqueued = self.status(pod_group).get("phase", "Pending") != "Pending"
            return is_enqueued, all(self.api.get(pod).checked()["spec"].get("nodeName") for pod in pods)

        self.scheduler.wait_until(lambda: self.status(pod_group).get("conditions"))
        time.sleep(6 * _PERIOD)
        with suppress(SandboxError):
            awaited = [index for index, answer in enumerate(expected) if answer is Answer.YES]
            wait_for(lambda: all(progress()[index] for index in awaited), "the gang", timeout=10)
        outcome = progress()
        for obj in reversed([*made, *pods, pod_group]):
            time.sleep(_PERIOD if obj["kind"] == "Node" else 0)
            self.api.request("DELETE", self.api.path(obj), {"gracePeriodSeconds": 0}).checked()
        return outcome

    def _node(self, node):
        """The stored Node, without the taint that the API server gives a new one."""
        return self.api.patch(self.create(node), {"spec": node.get("spec", {"taints": None})}).checked()

    def _gang(self, name, gang, node=None):
        """The stored pods and then their PodGroup. With a node, they already run there."""
        pods = []
        for index, requests in enumerate(gang.pods):
            containers = [sized(requests=quantities(requests), limits=quantities(requests))]
            metadata = {"annotations": {GROUP_NAME: name}}
            pods.append(
                self.create(objects.pod(f"{name}-{index}", metadata, containers=containers, nodeName=node))
            )
            if node:
                self.set_phase(pods[-1], "Running")
        minimum = quantities(gang.total) if gang.states_minimum else None
        pod_group = group(name, queue=gang.queue, minMember=len(pods), minResources=minimum)
        return [*pods, self.create(pod_group | {"status": {"phase": "Running" if node else "Pending"}})]
