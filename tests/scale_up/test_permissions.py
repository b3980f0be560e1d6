"""Placeholders ask for no more than their tenant could, and for the nodes that the pods can use."""

import orjson
import pytest

from admission.names import PLACEHOLDER_GATE, SCALE_UP_TOLERATIONS
from admission.scale_up.decision import DecisionBounds
from admission.volcano import resource_groups
from tests.builders import GPU, namespace, scheduler, stored_queue, workers
from tests.scale_up.support import QUEUE, SCHEDULABLE, World, member, opted_in, priority_class, required_nodes

RESERVED = {"key": "reserved", "value": "yes", "effect": "NoSchedule"}


def listing(taints):
    queue = opted_in()
    queue["metadata"]["annotations"] = queue["metadata"]["annotations"] | {SCALE_UP_TOLERATIONS: taints}
    return queue


@pytest.mark.parametrize(
    ("toleration", "listed", "is_carried"),
    [
        (RESERVED, "", False),
        (RESERVED, "reserved", True),
        (RESERVED, "other,\n reserved=yes:NoSchedule ", True),
        (RESERVED, "*", True),
        (RESERVED, "reserved=no", False),
        (RESERVED, "reserved:NoExecute", False),
        ({"key": "reserved", "operator": "Exists"}, "reserved=yes", False),
        ({"key": "reserved", "value": "yes"}, "reserved:NoSchedule", False),
        ({"operator": "Exists"}, "reserved", False),
        ({"key": GPU, "operator": "Exists"}, "", True),
        ({"key": "sku", "value": "gpu"}, "", True),
        ({"key": "amd.com/gpu", "operator": "Exists"}, "", False),
        ({"key": "cpu", "operator": "Exists"}, "", False),
        ({"key": "node.kubernetes.io/not-ready", "operator": "Exists", "effect": "NoExecute"}, "", True),
    ],
)
def test_a_templates_toleration_needs_a_device_of_its_name_or_the_queues_leave(
    toleration, listed, is_carried
):
    world = World(listing(listed))
    group = world.job(workers(2, {"cpu": 1}, {GPU: 1}, tolerations=[toleration]))
    assert world.settle().counts(group) == [2 * is_carried]
    if not is_carried:
        # The entry that the reason names is enough.
        world.put(listing(world.why(group).split('"')[1]))
        assert world.settle().counts(group) == [2]


def test_a_device_of_one_task_allows_no_toleration_of_another():
    world = World()
    launcher = workers(1, {"cpu": 1}, name="launcher", tolerations=[{"key": GPU, "operator": "Exists"}])
    group = world.job(launcher, workers(1, limits={GPU: 1}))
    assert GPU in world.settle().why(group)


def test_a_real_pod_proves_its_tolerations():
    world = World()
    group = world.group(phase="Inqueue", minMember=1)
    world.put(member(group, 0, SCHEDULABLE, tolerations=[RESERVED]))
    (pod,) = world.settle().placeholders(group)
    assert [each["key"] for each in pod["spec"]["tolerations"]] == ["reserved"]


def namespace_with(key, value):
    found = namespace("default")
    found["metadata"]["annotations"] = {f"scheduler.alpha.kubernetes.io/{key}": value}
    return found


def test_a_namespaces_node_selector_is_added_and_cannot_be_overruled():
    world = World(namespace_with("node-selector", "pool=cheap, zone=north"))
    plain, other = world.job(), world.job(workers(1, {"cpu": 1}, nodeSelector={"pool": "gpu"}), name="other")
    assert world.settle().placeholders(plain)[0]["spec"]["nodeSelector"] == {"pool": "cheap", "zone": "north"}
    assert (world.allowed(other), "conflicts" in world.why(other)) == (0, True)


@pytest.mark.parametrize(
    ("allowed", "count"), [([RESERVED], 1), ([{"key": "other"}], 0), ("no list", 0), ([], 1)]
)
def test_a_namespaces_list_of_tolerations_overrules_the_queues(allowed, count):
    world = World(listing("*"), namespace_with("tolerationsWhitelist", orjson.dumps(allowed).decode()))
    group = world.job(workers(1, {"cpu": 1}, tolerations=[RESERVED]))
    assert world.settle().counts(group) == [count]


def test_a_resource_group_steers_the_placeholders_too():
    conf = b"resourceGroups: [{object: {key: namespace, value: [default]}, labels: {pool: batch}}]"
    world = World(resource_groups=resource_groups.parse(conf))
    group = world.job()
    assert world.settle().placeholders(group)[0]["spec"]["nodeSelector"] == {"pool": "batch"}


CLASSES = (priority_class("scavenger", -100), priority_class("low", -5), priority_class("high", 10))


@pytest.mark.parametrize(
    ("of_tasks", "of_group", "cutoff", "expected"),
    [
        (["high", "high"], "high", -10, {"high"}),
        (["high", "low"], "high", -10, {"low"}),
        (["high", ""], "high", -10, {""}),
        (["", ""], "low", -10, {"low"}),
        (["high", "scavenger"], "high", -10, set()),
        (["", ""], "scavenger", -10, set()),
        (["scavenger", ""], "", -100, {"scavenger"}),
    ],
)
def test_all_placeholders_have_the_gangs_lowest_priority(of_tasks, of_group, cutoff, expected):
    world = World(*CLASSES, bounds=DecisionBounds(priority_cutoff=cutoff))
    tasks = (workers(1, {"cpu": 1}, name=f"t{n}", priorityClassName=name) for n, name in enumerate(of_tasks))
    group = world.job(*tasks, group={"priorityClassName": of_group})
    assert {pod["spec"]["priorityClassName"] for pod in world.settle().placeholders(group)} == expected
    assert expected or "priority of -100" in world.why(group)


@pytest.mark.parametrize(("version", "name"), [((1, 15), "volcano"), ((1, 11), "default-scheduler")])
def test_a_placeholder_names_a_scheduler_that_the_autoscaler_serves_and_is_gated(version, name):
    world = World(volcano_version=version)
    group = world.job()
    spec = world.settle().placeholders(group)[0]["spec"]
    assert (spec["schedulerName"], spec["schedulingGates"]) == (name, [{"name": PLACEHOLDER_GATE}])


def affinity(**lists):
    def side(required, preferred):
        named = {"required": lists.get(required), "preferred": lists.get(preferred)}
        return {f"{how}DuringSchedulingIgnoredDuringExecution": groups for how, groups in named.items()}

    return {
        "nodeGroupAffinity": side("required", "preferred"),
        "nodeGroupAntiAffinity": side("barred", "disliked"),
    }


LENIENT = {"name": "nodegroup", "arguments": {"strict": False}}
NO_NODE = "no node"


@pytest.mark.parametrize(
    ("plugin", "own", "expected"),
    [
        ("nodegroup", affinity(required=["a", "b"], preferred=["c"], barred=["b"]), [("In", ["a", "c"])]),
        ("nodegroup", affinity(disliked=["d"]), [("In", ["d"])]),
        ("nodegroup", affinity(barred=["b"]), NO_NODE),
        ("nodegroup", None, NO_NODE),
        (LENIENT, None, [("DoesNotExist", [])]),
        (LENIENT | {"enableHierarchy": True}, None, [("In", ["parents"])]),
        ({"name": "nodegroup", "enablePredicate": False}, affinity(required=["a"]), []),
        ("priority", affinity(required=["a"]), []),
    ],
)
def test_a_queues_node_groups_count_as_the_scheduler_counts_them(plugin, own, expected):
    parent = stored_queue("team", affinity=affinity(required=["parents"]))
    world = World(scheduler("gang", plugin), parent, opted_in(parent="team", affinity=own))
    group = world.job()
    if expected is NO_NODE:
        assert world.settle().why(group).endswith(f'leaves queue "{QUEUE}" no node')
    else:
        terms = required_nodes(world.settle().placeholders(group)[0])
        assert [(e["operator"], e["values"]) for term in terms for e in term["matchExpressions"]] == expected


def test_the_node_groups_narrow_each_of_the_pods_own_terms():
    zones = [{"matchExpressions": [{"key": "zone", "operator": "In", "values": [zone]}]} for zone in "ab"]
    own = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": zones}}}
    world = World(scheduler("gang", "nodegroup"), opted_in(affinity=affinity(required=["g"])))
    group = world.job(workers(1, {"cpu": 1}, affinity=own))
    terms = required_nodes(world.settle().placeholders(group)[0])
    assert [[each["values"] for each in term["matchExpressions"]] for term in terms] == [
        [["a"], ["g"]],
        [["b"], ["g"]],
    ]


NEAR = {"labelSelector": {"matchLabels": {"app": "cache"}}, "topologyKey": "zone"}


@pytest.mark.parametrize(
    ("pod", "of_group"),
    [
        ({"resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": "gpu"}]}, {}),
        ({"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [NEAR]}}}, {}),
        ({"topologySpreadConstraints": [{"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", **NEAR}]}, {}),
        ({}, {"networkTopology": {"mode": "hard", "highestTierAllowed": 1}}),
    ],
)
def test_pods_whose_nodes_depend_on_more_than_a_placeholder_has_must_name_their_pool(pod, of_group):
    world = World()
    anywhere = world.job(workers(2, {"cpu": 1}, **pod), name="anywhere", group=of_group)
    named = world.job(workers(2, {"cpu": 1}, nodeSelector={"pool": "gpu"}, **pod), group=of_group)
    assert world.settle().counts(anywhere, named) == [0, 2]
    assert "node selector" in world.why(anywhere)
