"""Cases for pods and PodGroups."""

from loadtests.objects import pod, pod_group
from tests.builders import GATE, GROUP_NAME, MAX_UNAVAILABLE, MIN_AVAILABLE, QUEUE_NAME, RESOURCE_GROUP
from tests.cases.model import BOTH, NEW, OLD, Ask, Case
from tests.cases.scenes import FLAGGED, FLAT, GATED, STEERED, TREE


def group_defaults(name, place, *, on=BOTH, differs="", **spec):
    ask = Ask("/podgroups/mutate", pod_group("gang", {"namespace": place}, **spec))
    return Case(f"podgroup defaults: {name}", ask, FLAT, on, differs)


def group(name, scene=FLAT, *, differs="", **spec):
    ask = Ask(
        "/podgroups/validate", pod_group("gang", {"namespace": "plain"}, **{"queue": "default", **spec})
    )
    return Case(f"podgroup: {name}", ask, scene, (NEW,), differs)


def create(name, annotations, scene=FLAT, *, on=BOTH, differs="", **spec):
    obj = pod("worker-0", {"namespace": "plain", "annotations": annotations}, **spec)
    return Case(f"pod: {name}", Ask("/pods/validate", obj), scene, on, differs)


def defaults(name, annotations, scene=STEERED, *, place="plain", differs="", **spec):
    obj = pod("worker-0", {"namespace": place, "annotations": annotations}, **spec)
    return Case(
        f"pod defaults: {name}",
        Ask("/pods/mutate", obj),
        scene,
        BOTH if scene is STEERED else (NEW,),
        differs,
    )


_BOTH_TIERS = {"mode": "hard", "highestTierAllowed": 1, "highestTierName": "rack"}
# The annotation `note` keeps a pod out of the one resource group of `GATED`.
_ASKS_FOR_GATE = {GATE: "true", "note": "x"}

CASES = [
    group_defaults("default in a plain namespace", "plain", queue="default"),
    group_defaults("default in an annotated namespace", "lab", queue="default"),
    group_defaults("another queue in an annotated namespace", "lab", queue="busy"),
    group_defaults("no queue on 1.8", "plain", on=(OLD,)),
    group_defaults("no queue in an annotated namespace on 1.8", "lab", on=(OLD,)),
    group_defaults("an empty queue", "lab", queue="", on=(NEW,), differs="empty-group-queue"),
    group_defaults(
        "an empty annotation", "blank", queue="default", on=(NEW,), differs="empty-namespace-queue"
    ),
    group_defaults("an empty annotation on 1.8", "blank", on=(OLD,), differs="empty-namespace-queue"),
    group("plain"),
    group("missing queue", queue="absent"),
    group("closed queue", queue="closed"),
    group("root queue", queue="root"),
    group("queue with children", TREE, queue="org"),
    group("queue without a state", queue="stateless", differs="queue-without-state"),
    group("one tier", networkTopology={"mode": "soft", "highestTierName": "rack"}),
    group("both tiers", networkTopology=_BOTH_TIERS),
    group("both tiers in a sub-group", subGroupPolicy=[{"name": "a", "networkTopology": _BOTH_TIERS}]),
    create("plain", {}),
    *(
        create(f"minimum of {text}", {MIN_AVAILABLE: text})
        for text in ("1", "0", "1.5", "99%", "100%", "%5", "x")
    ),
    create("maximum of 0%", {MAX_UNAVAILABLE: "0%"}),
    create("both budgets", {MIN_AVAILABLE: "1", MAX_UNAVAILABLE: "1"}),
    create("budget beyond 32 bits", {MIN_AVAILABLE: "4294967297"}, on=(NEW,)),
    create(
        "budget beyond 32 bits on 1.8", {MIN_AVAILABLE: "4294967297"}, on=(OLD,), differs="budget-overflow"
    ),
    create("bad budget for another scheduler", {MIN_AVAILABLE: "0"}, schedulerName="default-scheduler"),
    create(
        "bad budget for a second scheduler", {MIN_AVAILABLE: "0"}, FLAGGED, on=(NEW,), schedulerName="second"
    ),
    create("bad budget in a group", {MIN_AVAILABLE: "0", GROUP_NAME: "running"}),
    create("in a group", {GROUP_NAME: "running"}),
    create("in a missing group", {GROUP_NAME: "absent"}),
    create("in a group of a closed queue", {GROUP_NAME: "stopped"}),
    create("for a closed queue", {QUEUE_NAME: "closed"}),
    create("for a missing queue", {QUEUE_NAME: "absent"}),
    create(
        "for a queue without a state", {QUEUE_NAME: "stateless"}, on=(OLD,), differs="queue-without-state"
    ),
    defaults("no group", {"team": "c"}),
    defaults("by namespace", {}, place="lab"),
    defaults(
        "beside its own placement",
        {},
        place="lab",
        nodeSelector={"os": "linux"},
        tolerations=[{"operator": "Exists"}],
        affinity={},
    ),
    defaults("the first group wins", {"team": "a"}, place="lab"),
    defaults("by annotation", {"team": "a"}),
    defaults("by an annotation that reads as a boolean", {"spot": "true"}),
    defaults("by an annotation listed without a space", {"rank": "1"}),
    defaults("by the group's name", {RESOURCE_GROUP: "gpu"}, schedulerName="default-scheduler"),
    defaults("by a key's second value", {"team": "b"}, differs="several-annotation-values"),
    defaults("a toleration with seconds", {RESOURCE_GROUP: "brief"}, differs="toleration-seconds"),
    defaults("without an annotation listed as empty", {}, GATED, differs="empty-annotation-value"),
    defaults("gate while the feature is off", {GATE: "true"}),
    defaults("gate", _ASKS_FOR_GATE, GATED),
    defaults("gate after another", _ASKS_FOR_GATE, GATED, schedulingGates=[{"name": "example.com/hold"}]),
    defaults("gate already there", _ASKS_FOR_GATE, GATED, schedulingGates=[{"name": GATE}]),
    defaults(
        "gate for another scheduler",
        _ASKS_FOR_GATE,
        GATED,
        schedulerName="other",
        differs="gate-of-another-scheduler",
    ),
    defaults("gate without a file", _ASKS_FOR_GATE, FLAGGED, differs="gate-without-conf"),
]
