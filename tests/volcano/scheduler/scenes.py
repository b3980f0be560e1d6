"""Generated scenes: nodes, queues and running work, and one more gang that arrives."""

import random
from dataclasses import dataclass, field

from loadtests import objects
from tests.builders import BUILT_IN, config_map, node, stored_queue
from tests.reviewing import Judge

GPU, GIB = "nvidia.com/gpu", 2**30
# The running work has a node of its own, which the gang's pods don't tolerate. So theirs are empty.
BUSY_TAINT = {"key": "busy", "effect": "NoSchedule"}


@dataclass
class Gang:
    queue: str
    # For each pod, what it requests. All of them have to start together.
    pods: list[dict]
    # Whether its PodGroup has `minResources`.
    states_minimum: bool = True

    @property
    def total(self):
        names = {name for pod in self.pods for name in pod}
        return {name: sum(pod.get(name, 0) for pod in self.pods) for name in names} | {"pods": len(self.pods)}


@dataclass
class Scene:
    nodes: list[dict]
    # Parents come before their children.
    queues: list[dict] = field(default_factory=list)
    root_capability: dict | None = None
    running: list[Gang] = field(default_factory=list)
    gang: Gang | None = None


def quantities(amounts):
    return {name: str(amount) for name, amount in amounts.items()}


def generated(seed, prefix, configuration, is_tree, release):
    """A scene whose objects' names begin with the prefix. It has only queues that our server admits."""
    draw = random.Random(seed)
    sizes = [_amounts(draw, 4, 16, always=("cpu", "memory")) for _ in range(draw.randint(1, 4))]
    scene = Scene([node(f"{prefix}-{index}", **quantities(size)) for index, size in enumerate(sizes)])
    if is_tree and draw.random() < 0.3:
        scene.root_capability = quantities(_amounts(draw, 8, 48, always=("cpu",), chance=0.8))
    root = stored_queue("root", capability=scene.root_capability)
    judge = Judge([*BUILT_IN, root, config_map(configuration), *scene.nodes], **release)
    for index in range(draw.randint(1, 5)):
        parent = draw.choice(["root", *map(_name, scene.queues)]) if is_tree else "root"
        queue = _admitted_queue(draw, f"{prefix}-{index}", parent, judge)
        judge.stores.add(queue | {"status": {"state": "Open"}})
        scene.queues.append(queue)
    parents = {queue["spec"]["parent"] for queue in scene.queues}
    leaves = [name for name in map(_name, scene.queues) if name not in parents]

    scene.running = [_gang(draw, leaves, most_pods=2) for _ in range(draw.choice([0, 0, 1, 2]))]
    if scene.running:
        taken = {name: sum(g.total.get(name, 0) for g in scene.running) for name in ("cpu", "memory", GPU)}
        busy = node(f"{prefix}-busy", **quantities({name: n for name, n in taken.items() if n}))
        scene.nodes.append(busy | {"spec": {"taints": [BUSY_TAINT]}})
    scene.gang = _gang(draw, leaves, most_pods=5)
    scene.gang.states_minimum = draw.random() < 0.7
    return scene


def _admitted_queue(draw, name, parent, judge):
    for _ in range(20):
        spec = {
            "weight": draw.randint(1, 4),
            "capability": quantities(_amounts(draw, draw.choice([-1, 2, 4, 4]), 24, chance=0.3)),
            "deserved": quantities(deserved := _amounts(draw, 1, 8, chance=0.3)),
            "guarantee": {"resource": quantities({k: n for k, n in deserved.items() if draw.random() < 0.7})},
        }
        if judge("/queues/validate", queue := objects.queue(name, parent=parent, **spec)).allowed:
            return queue
    return objects.queue(name, parent=parent)


def _gang(draw, queues, most_pods):
    kinds = [_amounts(draw, 1, 5, always=("cpu",), chance=0.3) for _ in range(draw.choice([1, 1, 2]))]
    return Gang(draw.choice(queues), [draw.choice(kinds) for _ in range(draw.randint(1, most_pods))])


def _amounts(draw, least, most, always=(), chance=0.5):
    """Whole CPUs, GiB and GPUs, so that needs often meet a limit exactly."""
    units = {"cpu": 1, "memory": GIB, GPU: 1}
    chosen = [name for name in units if name in always or draw.random() < chance]
    return {name: draw.randint(least, most) * units[name] for name in chosen}


def _name(obj):
    return obj["metadata"]["name"]
