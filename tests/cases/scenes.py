"""The clusters that the named cases are put to."""

import json

from admission.settings import Mode
from loadtests import objects
from tests.builders import BUILT_IN, GPU, HIERARCHY, WEIGHTS, namespace, stored_queue
from tests.cases.model import Scene

_FLAT = (
    *BUILT_IN,
    stored_queue("research", capability={"cpu": "8"}),
    stored_queue("closed", "Closed"),
    stored_queue("closing", "Closing"),
    stored_queue("stateless", ""),
    stored_queue("busy", allocated={"pods": "2"}),
    stored_queue("web", metadata={"annotations": {HIERARCHY: "root/eng/web", WEIGHTS: "1/2/1"}}),
    namespace("plain"),
    namespace("lab", "research"),
    namespace("blank", ""),
    objects.pod_group("running", {"namespace": "plain"}, queue="research"),
    objects.pod_group("stopped", {"namespace": "plain"}, queue="closed"),
)
_TREE = (
    *_FLAT,
    stored_queue(
        "org", capability={"cpu": "16", GPU: "4"}, deserved={"cpu": "8"}, guarantee={"resource": {"cpu": "4"}}
    ),
    stored_queue("dept", parent="org", deserved={"cpu": "6"}, guarantee={"resource": {"cpu": "3"}}),
    stored_queue("team", parent="dept", capability={"cpu": "8"}, deserved={"cpu": "2"}),
    stored_queue("level-4", parent="team"),
    stored_queue("level-5", parent="level-4"),
    stored_queue("in-debt", deserved={"cpu": "-1"}),
    stored_queue("idle"),
    stored_queue("idle-child", parent="idle"),
    stored_queue("orphan", parent="gone"),
    stored_queue("faulty", capability={"cpu": "1"}, deserved={"cpu": "2"}),
)
_ZONE = {"matchExpressions": [{"key": "zone", "operator": "In", "values": ["a"]}]}
_RESOURCE_GROUPS = [
    {
        "resourceGroup": "lab",
        "object": {"key": "namespace", "value": ["lab"]},
        "schedulerName": "default-scheduler",
        "labels": {"volcano.sh/nodetype": "lab"},
        "tolerations": [{"key": "lab", "operator": "Exists", "effect": "NoSchedule"}],
        "affinity": json.dumps(
            {
                "nodeAffinity": {
                    "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [_ZONE]}
                }
            }
        ),
    },
    {
        "resourceGroup": "teams",
        "object": {"key": "annotation", "value": ["team: a", "team: b", "spot: true", "rank:1"]},
        "labels": {"pool": "teams"},
    },
    {"resourceGroup": "gpu", "schedulerName": "volcano", "labels": {"pool": "gpu"}},
    {
        "resourceGroup": "brief",
        "tolerations": [
            {"key": "gone", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 30}
        ],
    },
]
_EMPTY_VALUE = {
    "resourceGroup": "noted",
    "object": {"key": "annotation", "value": ["note:"]},
    "labels": {"pool": "noted"},
}

FLAT = Scene(_FLAT)
ANY_NUMBER_OF_PODS = Scene(_FLAT, {"rule_overrides": {"job-too-many-pods": Mode.WARN}})
TREE = Scene(_TREE)
FLAGGED = Scene(
    _TREE,
    {
        "scheduler_names": ("second", "volcano"),
        "max_queue_depth": 2,
        "root_queue_protection": False,
        "queue_allocated_pods_check": True,
        "queue_allocation_gate": True,
    },
)
STEERED = Scene(_FLAT, resource_groups=_RESOURCE_GROUPS)
GATED = Scene(_FLAT, {"queue_allocation_gate": True}, [_EMPTY_VALUE])
