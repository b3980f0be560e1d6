"""The capacity rules through a real API server, with the shipped hooks and permissions."""

import orjson
import pytest
import urllib3

from loadtests import objects
from loadtests.sandbox.cluster import MANIFESTS, NAMESPACE, Sandbox
from loadtests.sandbox.crds import read_manifests
from loadtests.sandbox.processes import LOOPBACK, free_port, wait_for
from tests.builders import ALLOWED, GPU, MAX_JOBS, annotated, cpus, gpus, group, node, own_group, quota
from tests.rules.capacity.placement import BESIDE, GANG, GUARANTEE, POD
from tests.rules.capacity.scene import await_warning, put_quota, said

pytestmark = pytest.mark.api_server


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as started:
        for obj in (node("a", cpu=6), node("b", cpu=4), node("down", "False", cpu=100)):
            started.api.create(obj).checked()
        with started.serving("--rule=fits-queue=enforce"):
            yield started


def annotated_queue(sandbox, name, key, value):
    sandbox.api.patch(sandbox.create_queue(name), {"metadata": annotated(key, value)}).checked()


def await_refusal(api, obj):
    return wait_for(lambda: api.create(obj, dry_run=True).message, "the server to see the queue")


def test_32_jobs_in_a_quota_for_two(sandbox):
    api = sandbox.api
    sandbox.create_namespace("burst")
    put_quota(api, quota({"cpu": 2}, namespace="burst"))
    await_warning(api, cpus(3, namespace="burst"), "fits-quota")
    rehearsals = [api.create(cpus(1, name=f"dry-{n}", namespace="burst"), dry_run=True) for n in range(8)]
    assert [(answer.status, answer.warnings) for answer in rehearsals] == [(201, [])] * 8
    answers = [api.create(cpus(1, name=f"job-{n}", namespace="burst")) for n in range(32)]
    assert [(answer.status, len(answer.warnings)) for answer in answers] == [(201, 0)] * 2 + [(201, 1)] * 30
    for ahead, answer in enumerate(answers[2:], 2):
        assert f"Jobs are waiting for {ahead};" in said(answer, "quota-headroom")


def test_a_queue_of_four_gpus(sandbox):
    sandbox.create_queue("gpus", capability={GPU: 4})
    five = gpus(5, name="five", queue="gpus")
    await_refusal(sandbox.api, five)
    assert f'needs {GPU}=5, and queue "gpus" allows 4' in sandbox.api.create(five).message
    elastic = sandbox.api.create(gpus(8, name="elastic", queue="gpus", minAvailable=4)).checked()
    assert "[fits-queue]" in sandbox.api.patch(elastic, {"spec": {"minAvailable": 5}}).message


@pytest.mark.parametrize(
    ("mode", "most", "limit"),
    [
        ("infinite", "1000000000", None),
        ("actual", "10", "its Ready nodes have 10"),
        ("120%", "12", "it may grow to 12"),
        (f"cpu=4000,memory=32Ti,{GPU}=512", "4000", "it may grow to 4000"),
    ],
)
def test_each_root_mode_at_its_boundary(sandbox, mode, most, limit):
    with sandbox.start_webhook(f"--root-capacity={mode}", "--rule=fits-cluster=enforce") as webhook:
        at, above = (
            webhook.review("/jobs/validate", objects.review(cpus(1, c))) for c in (most, f"{most}.001")
        )
    assert (at["allowed"], above["allowed"]) == (True, limit is None)
    assert limit is None or f"{limit} [fits-cluster]" in above["status"]["message"]


def test_access_holds_for_jobs_groups_and_a_move(sandbox):
    api = sandbox.api
    sandbox.create_namespace("team-a")
    annotated_queue(sandbox, "private", ALLOWED, "ml,team-*")
    await_refusal(api, cpus(1, name="outsider", queue="private"))
    owner = api.create(cpus(1, name="owner")).checked()
    for obj in (
        cpus(1, name="outsider", queue="private"),
        group(queue="private"),
        own_group(owner, queue="private"),
    ):
        assert "[queue-access]" in api.create(obj).message
    api.create(cpus(1, namespace="team-a", queue="private")).checked()
    outside, inside = (api.create(group("mover", space)).checked() for space in ("default", "team-a"))
    assert "[queue-access]" in api.patch(outside, {"spec": {"queue": "private"}}).message
    api.patch(inside, {"spec": {"queue": "private"}}).checked()

    private = objects.queue("private")
    assert "is no namespace" in api.patch(private, {"metadata": annotated(ALLOWED, "ML")}).message
    api.patch(private, {"metadata": annotated(ALLOWED, "ml")}).checked()
    await_refusal(api, group("late", "team-a", queue="private"))
    api.patch(inside, {"spec": {"minMember": 2}}).checked()


def test_the_job_cap_holds_back_to_back_and_frees_a_place_when_a_job_ends(sandbox):
    api = sandbox.api
    annotated_queue(sandbox, "capped", MAX_JOBS, "0")
    await_refusal(api, group(queue="capped"))
    api.patch(objects.queue("capped"), {"metadata": annotated(MAX_JOBS, "3")}).checked()
    work = [group("first", queue="capped"), *(cpus(1, name=f"capped-{n}", queue="capped") for n in range(4))]
    answers = [api.create(obj) for obj in work]
    assert [answer.ok for answer in answers] == [True, True, True, False, False]
    assert "has 3 unfinished submissions, and takes 3" in answers[-1].message
    own = api.create(own_group(answers[1].body, queue="capped")).checked()
    api.patch(work[1], {"status": {"state": {"phase": "Completed"}}}, "status").checked()
    # The controller deletes a finished Job's PodGroup. Until then it counts as a stand-alone one.
    api.delete(own).checked()
    assert [api.create(obj).ok for obj in work[3:]] == [True, False]


def test_a_missing_permission_switches_its_rules_off_with_one_line_and_a_metric(sandbox):
    # The shipped roles and bindings, for an account of another name that may not read Nodes.
    for obj in read_manifests(MANIFESTS / "base" / "rbac.yaml"):
        text = orjson.dumps(obj).replace(b'"vc-admission"', b'"blind"').replace(b'"nodes"', b'"namespaces"')
        sandbox.api.create(orjson.loads(text)).checked()
    token = sandbox.token(NAMESPACE, "blind")
    account, port = sandbox.client(token), free_port()
    own_map = (
        f"/api/v1/namespaces/{NAMESPACE}/configmaps?fieldSelector=metadata.name=volcano-scheduler-configmap"
    )
    wait_for(lambda: all(account.request("GET", p).ok for p in ("/api/v1/namespaces", own_map)), "the roles")
    flags = (
        f"--kubeconfig={sandbox.write_kubeconfig('blind', token)}",
        f"--metrics-address={LOOPBACK}:{port}",
        "--root-capacity=actual",
        "--rule=fits-cluster=enforce",
    )
    with sandbox.start_webhook(*flags) as webhook, urllib3.PoolManager() as pool:
        answer = webhook.review("/jobs/validate", objects.review(cpus(999)))
        assert (answer["allowed"], answer.get("warnings")) == (True, None)
        metrics = pool.request("GET", f"http://{LOOPBACK}:{port}/metrics").data.decode().splitlines()
        webhook.process.wait_until(lambda: '"ready"' in webhook.process.output())
        (line,) = (line for line in webhook.process.output().splitlines() if "off until" in line)
    off = sorted(
        (
            "fits-cluster",
            "gang-needs-scale-up",
            POD,
            GANG,
            BESIDE,
            GUARANTEE,
            "gang-blocks-cluster",
            "gang-fits-hypernode",
            "queue-guarantee-starves",
        )
    )
    assert f"nodes can be read: {', '.join(off)}" in line
    assert {m for m in metrics if m.startswith("vc_admission_rule_unavailable") and m.endswith(" 1.0")} == {
        f'vc_admission_rule_unavailable{{rule="{rule}"}} 1.0' for rule in off
    }
