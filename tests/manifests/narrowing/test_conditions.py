"""Which requests the narrowed hooks send. They lead to a closed port, so a request that is sent fails."""

import pytest

from loadtests import objects
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.processes import free_port
from tests import builders
from tests.builders import GROUP_NAME, MAX_UNAVAILABLE, MIN_AVAILABLE, QUEUE_NAME
from tests.manifests.narrowing.calls import WITH_POD_HOOK, Call, create, patch

pytestmark = pytest.mark.api_server

LABEL = {"metadata": {"labels": {"edited": "yes"}}}
FINALIZER = {"metadata": {"finalizers": ["example.com/hold"]}}
# Nearly the 256 KiB that the API server allows.
MANY_ANNOTATIONS = {f"k{number}": "" for number in range(40_000)}


def nested(depth, leaf):
    for _ in range(depth):
        leaf = {"in": [leaf]}
    return leaf


def wide(last):
    """About a megabyte in 50,000 values, of which only the last can differ."""
    return [{"n": number, "s": "x"} for number in range(50_000)] + [last]


JOB = builders.defaulted_job()
QUEUE = objects.queue("plain")
ANNOTATED_QUEUE = objects.queue("annotated", {"annotations": MANY_ANNOTATIONS})
FAILING_CLOSED = [
    JOB,
    QUEUE,
    builders.cron_job(),
    builders.job_flow(["a"]),
    builders.hyper_node(builders.regex("node-.*")),
]
# The name of a Job -> a field of its spec, and another value that the condition has to tell from it.
ODD_VALUES = {
    "wide": (wide(1), wide(2)),
    "many-keys": (MANY_ANNOTATIONS, MANY_ANNOTATIONS | {"k0": "x"}),
    "deep": (nested(50, 1), nested(50, 2)),
    "null": ([None], [0]),
    "null-in-map": ({"a": None}, {"b": None}),
    "number": (1, "1"),
    "fraction": (1, 1.5),
    "large-number": (2**63 - 1, 2**63 - 2),
    "boolean": (False, 0),
    "empty": ([], {}),
    "order": ([1, 2], [2, 1]),
}
WITHOUT_SPEC = {key: value for key, value in objects.job("without-spec").items() if key != "spec"}
POD = objects.pod("stored", builders.annotated(MIN_AVAILABLE, "0"))


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as sandbox:
        odd = [objects.job(name, odd=value) for name, (value, _) in ODD_VALUES.items()]
        for obj in (*FAILING_CLOSED, *odd, ANNOTATED_QUEUE, WITHOUT_SPEC, POD):
            sandbox.api.create(obj).checked()
        with sandbox.hooked(free_port(), components=WITH_POD_HOOK):
            yield sandbox


def is_sent(sandbox, call):
    """Any other failure, such as an error in a condition, fails the test."""
    answer = call.send(sandbox.api)
    assert answer.ok or "failed calling webhook" in answer.message, answer.message[:500]
    return not answer.ok


@pytest.mark.parametrize(
    ("annotations", "sent"),
    [
        (None, False),
        ({}, False),
        (MANY_ANNOTATIONS, False),
        ({GROUP_NAME: "gang"}, False),
        ({GROUP_NAME: ""}, False),
        ({GROUP_NAME: "g" * 250_000, QUEUE_NAME: "q"}, False),
        ({QUEUE_NAME: "q"}, True),
        ({QUEUE_NAME: "q", GROUP_NAME: ""}, True),
        ({MIN_AVAILABLE: ""}, True),
        ({MAX_UNAVAILABLE: "1", GROUP_NAME: "gang"}, True),
        (MANY_ANNOTATIONS | {MIN_AVAILABLE: "1"}, True),
    ],
)
def test_a_pod_is_sent_for_a_budget_or_a_queue_of_its_own(sandbox, annotations, sent):
    metadata = {"annotations": annotations}
    assert is_sent(sandbox, create(objects.pod(metadata=metadata))) == sent
    assert not is_sent(sandbox, create(objects.pod(metadata=metadata, schedulerName="other")))


def test_nothing_about_a_stored_pod_is_sent(sandbox):
    target = {"metadata": {"name": "stored"}, "target": {"kind": "Node", "name": "node"}}
    binding = {"apiVersion": "v1", "kind": "Binding", **target}
    sandbox.api.request("POST", f"{sandbox.api.path(POD)}/binding?dryRun=All", binding).checked()
    for call in (patch(POD, LABEL), patch(POD, {"status": {"reason": "x"}}, "/status"), Call("DELETE", POD)):
        assert not is_sent(sandbox, call)


@pytest.mark.parametrize("obj", FAILING_CLOSED, ids=lambda obj: obj["kind"])
def test_of_other_kinds_a_create_and_a_change_of_spec_are_sent(sandbox, obj):
    for call in (patch(obj, LABEL), patch(obj, FINALIZER), patch(obj, {"status": {"a": 1}}, "/status")):
        assert not is_sent(sandbox, call)
    copy = obj | {"metadata": {"name": "copy"}}
    for call in (create(copy), patch(obj, {"spec": {"added": 1}}), patch(obj, {"spec": None})):
        assert is_sent(sandbox, call)
    assert is_sent(sandbox, Call("DELETE", obj)) == (obj is QUEUE)
    assert is_sent(sandbox, patch(obj, {"metadata": builders.annotated("a", "b")})) == (obj is QUEUE)


@pytest.mark.parametrize("name", ODD_VALUES)
def test_odd_and_large_specs_are_compared_exactly(sandbox, name):
    stored = sandbox.api.get(objects.job(name)).checked()
    assert not is_sent(sandbox, patch(stored, LABEL))
    assert is_sent(sandbox, Call("PUT", stored, builders.with_spec(stored, odd=ODD_VALUES[name][1])))


def test_an_object_without_a_spec_is_sent(sandbox):
    for change in (LABEL, {"spec": {}}):
        assert is_sent(sandbox, patch(WITHOUT_SPEC, change))


def test_any_change_to_a_queues_annotations_is_sent(sandbox):
    assert not is_sent(sandbox, patch(ANNOTATED_QUEUE, LABEL))
    for annotations in (None, {"k39999": None}, {"k39999": "x"}, {"new": ""}):
        assert is_sent(sandbox, patch(ANNOTATED_QUEUE, {"metadata": {"annotations": annotations}}))


def test_the_component_only_adds_conditions(sandbox):
    base, narrow = (
        [
            hook
            for configuration in sandbox.webhook_configurations(components)
            for hook in configuration["webhooks"]
        ]
        for components in ([], WITH_POD_HOOK)
    )
    for before, after in zip(base, narrow, strict=True):
        kept = before.pop("matchConditions", [])
        assert after.pop("matchConditions", [])[: len(kept)] == kept
        assert after == before
