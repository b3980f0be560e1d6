"""Trees of Queues, and requests against them. Amounts are few and small, so that they often meet exactly."""

import copy

from loadtests import objects
from tests.builders import GPU, HIERARCHY, SCHEDULER, WEIGHTS, labelled, stored_queue
from tests.cases.model import NEW, Ask
from tests.differential.generators import syntax

_ODD_RESOURCES = (
    "pods ephemeral-storage hugepages-2Mi example.com/fpga storage count/pods requests.cpu services"
    " kubernetes.io/batch attachable-volumes-ebs gpu requests.example.com/a a/b/c"
)
_ODD_AMOUNTS = "0 0 -1 500m 1.5 4000m 4001m 0.9999 4.0001 1n 1e1 1Ki 1k +4 1Ei"
# Missing from every tree, though some Queues name it as their parent.
_GAP = "gap"


def _amounts(dice, sizes, odd):
    names = [name for name, share in (("cpu", 0.8), ("memory", 0.3), (GPU, 0.25)) if dice.chance(share)]
    if dice.chance(0.2):
        names.append(dice.word(_ODD_RESOURCES))
    return {name: dice.word(_ODD_AMOUNTS) if dice.chance(odd) else dice.pick(*sizes) for name in names}


def _resources(dice, version, odd=0.1):
    spec = dice.some(0.5, capability=_amounts(dice, (4, "4", "8", "16"), odd))
    deserved = _amounts(dice, (1, "2", "4", "4", "8"), odd)
    if has_deserved := version == NEW and dice.chance(0.45):
        spec["deserved"] = deserved
    if dice.chance(0.4 if has_deserved or version != NEW else 0.08):
        within = {name: dice.pick(amount, "1", "1", "0") for name, amount in deserved.items()}
        spec["guarantee"] = {"resource": within if dice.chance(0.8) else _amounts(dice, ("1", "8"), odd)}
    return spec


def _annotations(dice, odd):
    levels = [dice.word("root root root eng rootless" if odd else "root")]
    levels += dice.times(0, 2, lambda: dice.word("eng sci a ab"))
    weights = [syntax.weight(dice) if odd else "1" for _ in range(len(levels) + (odd and dice.chance(0.1)))]
    both = {HIERARCHY: "/".join(levels), WEIGHTS: "/".join(weights)}
    return {"annotations": dice.some(0.93 if odd else 1, **both)}


def tree(dice, version):
    queues = [stored_queue("default")]
    if version == NEW or dice.chance(0.5):
        queues.append(stored_queue("root", **_resources(dice, version)))
    names = []
    for number in range(14):
        spec = _resources(dice, version, 0.05)
        if version == NEW and dice.chance(0.9):
            spec["parent"] = (
                _GAP if dice.chance(0.05) else dice.choice([*names[-2:] * 2, *names[-1:] * 2, "root"])
            )
        state = dice.pick(*["Open"] * 14, "Closed", "Closed", "Closing", "Unknown", "")
        allocated = (
            dice.pick(None, None, {"pods": "0"}, {"pods": "2", "cpu": "1"}, {"cpu": "1"}) if state else None
        )
        metadata = _annotations(dice, odd=False) if dice.chance(0.2) else None
        names.append(f"q{number}")
        queues.append(stored_queue(names[-1], state, metadata, allocated, **spec))
    return queues


def _parent(dice, scene):
    return dice.choice([*scene.stored("Queue"), "root", "root", "absent", "new"])


def _new(dice, scene, version):
    name = dice.pick(*["new"] * 12, _GAP, "root", "default")
    spec = _resources(dice, version) if dice.chance(0.7) else {}
    if version == NEW and dice.chance(0.7):
        spec["parent"] = _parent(dice, scene)
    spec |= dice.some(0.1, weight=dice.pick(0, -1, 2, 65535), reclaimable=dice.chance(0.5))
    return objects.queue(name, _annotations(dice, odd=True) if dice.chance(0.25) else None, **spec)


def _updated(dice, scene, version, old):
    queue = copy.deepcopy(old)
    spec = queue["spec"]
    for change in dice.times(
        1, 2, lambda: dice.word("parent parent resources amount amount respell weight label path")
    ):
        if change == "parent" and version == NEW:
            spec["parent"] = _parent(dice, scene)
            if dice.chance(0.1):
                del spec["parent"]
        elif change == "resources":
            spec.pop(dice.word("capability deserved guarantee"), None)
            spec |= _resources(dice, version)
        elif change == "amount":
            field = dice.word("capability deserved") if version == NEW else "capability"
            spec[field] = spec.get(field, {}) | _amounts(dice, ("2", "4", "8", "16"), 0.15)
        elif change == "respell":
            spec["capability"] = {
                k: "4000m" if v in (4, "4") else v for k, v in spec.get("capability", {}).items()
            }
        elif change == "weight":
            spec["weight"] = dice.pick(2, 3, 5, 0)
        elif change == "path":
            queue["metadata"] |= _annotations(dice, odd=True)
        else:
            queue = labelled(queue)
    return queue


def validate(dice, scene, version):
    stored = scene.stored("Queue")
    old = stored["root"] if "root" in stored and dice.chance(0.08) else dice.choice(list(stored.values()))
    if dice.chance(0.1):
        return Ask("/queues/validate", None, old)
    if dice.chance(0.5):
        return Ask("/queues/validate", _new(dice, scene, version))
    return Ask(
        "/queues/validate", _updated(dice, scene, version, old), old, dice.pick("admin", "admin", SCHEDULER)
    )


def mutate(dice, scene, version):
    queue = _new(dice, scene, version)
    if dice.chance(0.5):
        queue["metadata"] |= _annotations(dice, odd=True)
    queue["spec"] |= dice.some(
        0.3, weight=dice.pick(0, None, -1, "1"), reclaimable=dice.pick(False, None, "no")
    )
    return Ask("/queues/mutate", queue)
