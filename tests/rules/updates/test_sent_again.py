"""What the real API server stores after a file is sent again. Here no controller runs."""

import copy
import random
import re
import secrets

import pytest

from loadtests.objects import job, pod_group, queue, task, template
from loadtests.sandbox.cluster import NAMESPACE, Sandbox
from loadtests.sandbox.peers import kubeconfig_for
from loadtests.sandbox.processes import wait_for
from tests.builders import CLAIM, HIERARCHY, QUEUE_NAME, WEIGHTS, cron_job
from tests.rules.safety_examples import priority_class
from tests.rules.updates.sending import mutating_on, send

pytestmark = pytest.mark.api_server

WAYS = ["apply", "forced", "replace"]
CLOSED = "volcano.sh/closed-by-parent"


@pytest.fixture(scope="module")
def sandbox():
    # The generated Jobs name a claim that is never made, and each warning of that would wait for the cache.
    with Sandbox() as started, started.serving("--rule=volume-claim=off") as started.webhook:
        yield started


@pytest.fixture
def name():
    return f"t-{secrets.token_hex(4)}"


def generated_job(rng, name):
    """A valid Job that leaves a random part of its fields to the defaults."""

    def sometimes(**choices):
        return {field: rng.choice(values) for field, values in choices.items() if rng.random() < 0.4}

    tasks = []
    for index in range(rng.randint(1, 3)):
        replicas = rng.randint(1, 4)
        each = task(f"t{index}", replicas, template=template(**sometimes(hostNetwork=[True])))
        each |= sometimes(minAvailable=range(replicas + 1), maxRetry=[0, 3, 5])
        if rng.random() < 0.2:
            each = task(f"t{index}", 4, partitionPolicy={"totalPartitions": 2, "partitionSize": 2})
            each["partitionPolicy"] |= sometimes(minPartitions=[1, 2])
        if rng.random() < 0.3:
            del each["name"]
        tasks.append(each)
    volumes = [
        {"mountPath": f"/v{index}", **rng.choice([{"volumeClaim": CLAIM}, {"volumeClaimName": "shared"}])}
        for index in range(rng.randint(0, 3))
    ]
    spec = sometimes(
        minAvailable=[0, 1],
        maxRetry=[0, 3, 5],
        queue=["", "default"],
        schedulerName=["", "volcano"],
        plugins=[{"tensorflow": []}, {"tensorflow": [], "svc": ["--disable-network-policy"]}, {"env": []}],
    )
    return job(name, tasks=tasks, volumes=volumes, **spec)


def name_claims(sandbox, stored):
    """Fill in the claims' names, as the controller does."""
    for index, volume in enumerate(stored["spec"]["volumes"]):
        if "volumeClaim" in volume:
            volume["volumeClaimName"] = f"{stored['metadata']['name']}-pvc-{index}"
    return sandbox.api.replace(stored).checked()


def edit(rng, written, stored):
    """Make the same allowed edit, or none, in the file and in the spec that is expected afterwards."""
    index = rng.randrange(len(written["tasks"]))
    kind = rng.choice(["none", "grow", "shrink", "minimum", "priority"])
    for spec in (written, stored):
        each = spec["tasks"][index]
        if kind == "priority":
            spec["priorityClassName"] = "high"
        elif "partitionPolicy" in each:
            continue
        elif kind == "minimum":
            each["minAvailable"] = 1
        elif kind != "none":
            each["replicas"] += 2 if kind == "grow" else -1


def put(sandbox, way, obj):
    """The requests behind `kubectl apply`, its server-side form and `kubectl replace`."""
    if way == "apply":
        return sandbox.api.patch(obj, {"spec": obj["spec"]})
    if way == "forced":
        return sandbox.api.apply(obj)
    version = sandbox.api.get(obj).checked()["metadata"]["resourceVersion"]
    return sandbox.api.replace(obj | {"metadata": obj["metadata"] | {"resourceVersion": version}})


def follow(message, spec):
    """Write into the spec each value that the refusal says to write."""
    advice = re.findall(r'(spec\S*): [^\n]*; write (\w+): ("[^"]*"|\d+|\[\])', message)
    assert advice, message
    for path, field, value in advice:
        holder = spec
        for step in re.findall(r'[^.\[\]"]+', path)[1:-1]:
            holder = holder[int(step) if step.isdigit() else step]
        holder[field] = [] if value == "[]" else value.strip('"') if '"' in value else int(value)


def assert_create_could_leave(sandbox, spec):
    """Invariant 6. Only the claims' names tell it from a new Job, and the controller adds those."""
    fresh = copy.deepcopy(spec)
    for volume in fresh["volumes"]:
        if "volumeClaim" in volume:
            assert volume.pop("volumeClaimName")
    created = sandbox.api.create(job("fresh", **fresh), dry_run=True).checked()["spec"]
    assert {"minAvailable": 0} | created == {"minAvailable": 0} | fresh


@pytest.mark.parametrize("operations", [("CREATE", "UPDATE"), ("CREATE",)], ids=["hook", "no hook"])
def test_no_update_leaves_a_job_that_create_could_not_have_left(sandbox, name, operations):
    rng, refused = random.Random(len(operations)), 0
    sandbox.api.apply(priority_class("high")).checked()
    with mutating_on(sandbox, *operations):
        for number in range(150):
            written, way = generated_job(rng, f"{name}-{number}"), rng.choice(WAYS)
            created = sandbox.api.apply(written) if way == "forced" else sandbox.api.create(written)
            before = name_claims(sandbox, created.checked())["spec"]
            expected = copy.deepcopy(before)
            edit(rng, written["spec"], expected)
            tasks = expected["tasks"]
            too_few = expected["minAvailable"] > sum(each["replicas"] for each in tasks) or any(
                each["minAvailable"] > each["replicas"] for each in tasks
            )
            # No create leaves a Job's minimum at 0 beside a task's that is above it.
            expected["minAvailable"] = expected["minAvailable"] or sum(t["minAvailable"] for t in tasks)
            answer = put(sandbox, way, written)
            if "UPDATE" in operations:
                assert answer.ok != too_few, (written, answer.message)
            if not answer.ok:
                refused += 1
                assert sandbox.api.get(written).body["spec"] == before
                follow(answer.message, written["spec"])
                answer = put(sandbox, way, written)
                assert answer.ok, (written, answer.message)
            if not too_few and any(each["replicas"] for each in tasks):
                assert {"minAvailable": 0} | answer.body["spec"] == expected, (way, written)
            assert_create_could_leave(sandbox, answer.body["spec"])
    assert refused > 0


@pytest.mark.parametrize("way", WAYS)
def test_a_scale_up_keeps_the_minimums_and_warns_of_a_partial_gang(sandbox, name, way):
    assert send(sandbox, way, job(name, tasks=[task(replicas=2)]), first=True).returncode == 0
    sent = send(sandbox, way, job(name, tasks=[task(replicas=5)]))
    spec = sandbox.api.get(job(name)).checked()["spec"]
    assert (spec["minAvailable"], spec["tasks"][0]["minAvailable"], spec["tasks"][0]["replicas"]) == (2, 2, 5)
    assert "to keep a whole gang, write minAvailable: 5" in sent.stderr


def test_a_job_can_be_scaled_to_zero_by_a_client_that_omits_zeros(sandbox, name):
    sandbox.api.create(job(name, tasks=[task(replicas=2)])).checked()
    spec = put(sandbox, "replace", job(name, tasks=[task(replicas=0, minAvailable=0)])).checked()["spec"]
    assert "minAvailable" not in spec


@pytest.mark.parametrize("way", WAYS)
def test_a_queue_keeps_its_defaults_and_what_the_controller_wrote(sandbox, name, way):
    written = queue(name, {"annotations": {HIERARCHY: f"{name}/a", WEIGHTS: "2/3"}})
    assert send(sandbox, way, written, first=True).returncode == 0
    controllers = {"metadata": {"annotations": {CLOSED: "true"}}, "spec": {"parent": "root"}}
    before = sandbox.api.patch(written, controllers).checked()

    def assert_unchanged():
        after = sandbox.api.get(written).checked()
        assert after["spec"] == before["spec"]
        for key in (HIERARCHY, WEIGHTS, CLOSED):
            assert after["metadata"]["annotations"][key] == before["metadata"]["annotations"][key]

    assert send(sandbox, way, written).returncode == 0
    assert_unchanged()
    with mutating_on(sandbox, "CREATE"):
        assert f'write "root/{name}/a"' in send(sandbox, way, written).stderr
    assert_unchanged()


@pytest.mark.parametrize("way", WAYS)
def test_a_routed_pod_group_keeps_its_queue_and_its_status(sandbox, name, way):
    sandbox.create_queue(name)
    sandbox.create_namespace(name, annotations={QUEUE_NAME: name})
    written = pod_group(metadata={"namespace": name}, queue="default")
    assert send(sandbox, way, written, first=True).returncode == 0
    sandbox.api.patch(written, {"status": {"phase": "Running"}}).checked()
    assert send(sandbox, way, written).returncode == 0
    after = sandbox.api.get(written).checked()
    assert (after["spec"]["queue"], after["status"]) == (name, {"phase": "Running"})


@pytest.mark.parametrize("way", WAYS)
def test_a_cron_job_has_nothing_to_lose(sandbox, name, way):
    assert send(sandbox, way, cron_job(name), first=True).returncode == 0
    before = sandbox.api.get(cron_job(name)).checked()["spec"]
    assert send(sandbox, way, cron_job(name)).returncode == 0
    assert sandbox.api.get(cron_job(name)).checked()["spec"] == before


def test_a_pod_groups_spec_is_judged_on_update(sandbox, name):
    sandbox.create_queue(name, capability={"cpu": "4"})
    group = sandbox.api.create(pod_group(name, queue=name, minResources={"cpu": "2"})).checked()
    both = {"networkTopology": {"highestTierAllowed": 1, "highestTierName": "rack"}}
    assert "sets both" in sandbox.api.patch(group, {"spec": both}).message
    grown, shrunk = (sandbox.api.patch(group, {"spec": {"minResources": {"cpu": n}}}) for n in ("9", "8"))
    assert [len(answer.warnings) for answer in (grown, shrunk)] == [1, 0]
    assert grown.warnings[0].endswith("[fits-queue]")


def test_the_schedulers_writes_and_new_labels_never_reach_the_server(sandbox, name):
    group = sandbox.api.create(pod_group(name)).checked()
    kubeconfig_for(sandbox, "volcano-scheduler")
    scheduler = sandbox.client(sandbox.token(NAMESPACE, "volcano-scheduler"))
    sandbox.webhook.process.stop()
    try:
        respelled = {"spec": {"queue": "other", "minMember": 2}, "status": {"phase": "Running"}}
        assert wait_for(lambda: scheduler.patch(group, respelled).ok, "the scheduler's write")
        assert sandbox.api.patch(group, {"metadata": {"labels": {"a": ""}}}).ok
        assert "failed calling webhook" in sandbox.api.patch(group, {"spec": {"minMember": 3}}).message
    finally:
        sandbox.webhook = sandbox.start_webhook(port=sandbox.webhook.port)
