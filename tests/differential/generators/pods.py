"""Pods, PodGroups, and the Namespaces and resource groups that steer them."""

import json

from loadtests import objects
from tests.builders import (
    GATE,
    GROUP_NAME,
    MAX_UNAVAILABLE,
    MIN_AVAILABLE,
    QUEUE_NAME,
    RESOURCE_GROUP,
    namespace,
)
from tests.cases.model import NEW, Ask
from tests.differential.generators import syntax
from tests.differential.generators.jobs import topology

_NAMESPACES = ("team-a", "team-b", "team-c", "team-d")
_GROUPS = [f"g{number}" for number in range(8)]
_OWNER = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": "1234", "controller": True}


def _affinity(zone):
    term = {"matchExpressions": [{"key": "zone", "operator": "In", "values": [zone]}]}
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}


def _toleration(dice):
    if dice.chance(0.1):
        return {"key": "gone", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 30}
    return {
        "key": dice.word("gpu spot"),
        "operator": "Equal",
        "value": "yes",
        **dice.some(0.5, effect="NoSchedule"),
    }


def _queue(dice, queue_names):
    return dice.pick("default", "absent") if dice.chance(0.3) else dice.choice(queue_names)


def surroundings(dice, queue_names):
    """Namespaces, and the PodGroups in the first of them."""
    found = [namespace(name, dice.pick(None, None, "", *dice.sample(queue_names, 5))) for name in _NAMESPACES]
    for name in [*_GROUPS, *dice.some(0.5, **{"podgroup-1234": True})]:
        spec = dice.some(0.85, queue=_queue(dice, queue_names))
        found.append(objects.pod_group(name, {"namespace": _NAMESPACES[0]}, **spec))
    return found


def resource_groups(dice):
    def group(name):
        pairs = dice.sample(
            [
                "team: a",
                "team: b",
                "tier: gold",
                "spot: true",
                "rank: 1",
                "rank:1",
                "tier: 'gold'",
                *dice.some(0.3, **{"note:": 1}),
            ],
            dice.randint(1, 2),
        )
        match = dice.pick(
            {"object": {"key": "namespace", "value": dice.sample(_NAMESPACES, dice.randint(0, 2))}},
            {"object": {"key": "annotation", "value": pairs}},
            {},
        )
        return {"resourceGroup": name, **match} | dice.some(
            0.6,
            schedulerName=dice.word("volcano default-scheduler"),
            labels={"volcano.sh/nodetype": name, **dice.some(0.5, disk="ssd")},
            tolerations=dice.times(0, 2, lambda: _toleration(dice)),
            affinity=json.dumps(_affinity(name)),
        )

    return [group(name) for name in dice.sample(["cpu", "gpu", "edge", "management"], dice.randint(2, 4))]


def _pod(dice, annotations, place, **spec):
    scheduler = dice.pick(*["volcano"] * 5, "second", "default-scheduler")
    metadata = {"namespace": place, **({"annotations": annotations} if annotations else {})}
    return objects.pod(
        "p", metadata | dice.some(0.2, ownerReferences=[_OWNER]), schedulerName=scheduler, **spec
    )


def validate_pod(dice, scene, version):
    annotations = dice.some(
        0.35,
        **{
            MIN_AVAILABLE: syntax.budget(dice),
            MAX_UNAVAILABLE: syntax.budget(dice),
            GROUP_NAME: dice.pick(*_GROUPS, "absent", ""),
            QUEUE_NAME: dice.pick(*[_queue(dice, list(scene.stored("Queue")))] * 9, ""),
        },
    )
    return Ask("/pods/validate", _pod(dice, annotations, _NAMESPACES[dice.chance(0.1)]))


def mutate_pod(dice, scene, version):
    annotations = dice.some(0.2, team=dice.word("a b c"), tier="gold", spot="true", rank="1", note="")
    annotations |= dice.some(
        0.4, **{GATE: dice.word("true true true True false"), RESOURCE_GROUP: dice.word("cpu gpu edge none")}
    )
    spec = dice.some(
        0.3,
        nodeSelector=dice.pick({}, {"disk": "hdd"}, {"os": "linux"}),
        tolerations=dice.times(0, 2, lambda: _toleration(dice)),
        affinity=dice.pick({}, _affinity("own")),
        schedulingGates=dice.pick([], [{"name": GATE}], [{"name": "example.com/hold"}]),
    )
    return Ask("/pods/mutate", _pod(dice, annotations, dice.choice(_NAMESPACES), **spec))


def validate_group(dice, scene, version):
    sub_groups = dice.times(0, 2, lambda: {"name": "s", **dice.some(0.7, networkTopology=topology(dice))})
    spec = dice.some(
        0.3, networkTopology=topology(dice), subGroupPolicy=sub_groups, minResources={"cpu": "1"}
    )
    spec |= dice.some(0.95, queue=_queue(dice, list(scene.stored("Queue"))))
    return Ask(
        "/podgroups/validate", objects.pod_group("new", {"namespace": dice.choice(_NAMESPACES)}, **spec)
    )


def mutate_group(dice, scene, version):
    spec = dice.some(0.95 if version == NEW else 0.6, queue=dice.pick(*["default"] * 5, "q1", "absent", ""))
    spec |= dice.some(0.03, minMember="1")
    place = dice.choice([*_NAMESPACES, "absent"])
    return Ask("/podgroups/mutate", objects.pod_group("new", {"namespace": place}, **spec))
