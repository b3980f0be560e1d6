import re

import pytest

from admission.documents.errors import ConfigurationError
from admission.volcano.resource_groups import parse
from loadtests.objects import pod
from tests.reviewing import Judge

GATE = "scheduling.volcano.sh/queue-allocation-gate"
CONF = """\
# Équipe GPU
resourceGroups:
- resourceGroup: management
  object: {key: namespace, value: [ops, 2024]}
  schedulerName: default-scheduler
  tolerations:
  - {key: taint, operator: Exists, effect: NoExecute, tolerationSeconds: 0}
- resourceGroup: cpu
  object:
    key: annotation
    value: ["tier: a", "tier: b"]
  affinity: '{"nodeAffinity": {}}'
- resourceGroup: gpu
  labels: {example.com/gpu: true, version: 1.10}
"""


def mutated(metadata, conf=CONF, settings=(), **spec):
    judge = Judge(**dict(settings))
    judge.steer(conf.encode())
    return judge("/pods/mutate", pod(metadata=metadata, **spec)).obj["spec"]


def test_the_first_matching_group_applies():
    metadata = {"namespace": "2024", "annotations": {"tier": "a"}}
    added = {"key": "taint", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 0}
    expected = pod(schedulerName="default-scheduler", tolerations=[{"key": "own"}, added])["spec"]
    assert mutated(metadata, tolerations=[{"key": "own"}]) == expected


def test_affinity_is_set_only_where_there_is_none():
    assert mutated({"annotations": {"tier": "b"}})["affinity"] == {"nodeAffinity": {}}
    assert mutated({"annotations": {"tier": "a"}}, affinity={})["affinity"] == {}
    assert mutated({"annotations": {"tier": "c"}}) == pod()["spec"]


def test_labels_merge_as_they_are_written():
    spec = mutated({"annotations": {"volcano.sh/resource-group": "gpu"}}, nodeSelector={"zone": "a"})
    assert spec["nodeSelector"] == {"zone": "a", "example.com/gpu": "true", "version": "1.10"}


def test_the_gate_goes_once_and_only_on_pods_that_volcano_will_schedule():
    asked, on = {"annotations": {GATE: "true"}}, {"queue_allocation_gate": True}
    gates = [{"name": "own"}, {"name": GATE}]
    assert mutated(asked, "", on, schedulingGates=gates[:1])["schedulingGates"] == gates
    assert mutated(asked, "", on, schedulingGates=gates)["schedulingGates"] == gates
    assert "schedulingGates" not in mutated(asked, "")
    assert "schedulingGates" not in mutated(asked | {"namespace": "ops"}, CONF, on)


@pytest.mark.parametrize(
    "saved",
    [
        CONF.replace("\n", "\r\n").encode(),
        CONF.encode("utf-8-sig"),
        CONF.encode("utf-16"),
        f"---\n{CONF}\n\n".encode(),
        CONF.replace('"tier: a"', "tier: a").encode(),
    ],
)
def test_the_file_reads_the_same_however_it_was_saved(saved):
    assert parse(saved) == parse(CONF.encode())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("resourceGroups:\n\t- a", "line 2: this line is indented with a tab"),
        ("resourceGroups: &a [*a]", 'line 1: the anchor "a" contains itself'),
        ("resourceGroups: [{labels: [a]}]", "resourceGroups[0].labels: must be an object, not a list"),
        ("resourceGroups: [{affinity: '{'}]", "resourceGroups[0].affinity: "),
    ],
)
def test_a_broken_file_is_told_where(text, cause):
    with pytest.raises(ConfigurationError, match=re.escape(cause)):
        parse(text.encode())
