"""The manual's own commands for those who submit work and those who run the cluster, on a real API server."""

import json
import re

import pytest

from loadtests import objects
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.processes import free_port
from tests.docs.reference import ROOT
from tests.manifests import helm
from tests.manifests.live.manual import Reader, blocks
from tests.manifests.rendering import render
from tests.production.support import Server

pytestmark = pytest.mark.api_server

(WITH_MISTAKES,) = blocks("submitting.md", "A refusal", "yaml")
CORRECTED = WITH_MISTAKES.replace("reserch", "research").replace("minAvailable: 5", "minAvailable: 4")
DELETE_OUR_HOOKS, DELETE_THE_SWAPS_HOOKS = blocks("runbook.md", "When the server is down", "sh")


@pytest.fixture(scope="module")
def sandbox():
    """A cluster like the demo's."""
    with Sandbox(queues=("root", "default", "research")) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def reader(sandbox):
    return Reader(sandbox, major=4)


def assert_prints_what_the_page_shows(reader, page, heading, job):
    (session,) = blocks(page, heading, "console")
    command, _, shown = session.removeprefix("$ ").partition("\n")
    reader.write("finetune.yaml", job)
    assert reader.attempt(f"{command} 2>&1").stdout == shown


def test_the_messages_in_the_manual_are_those_that_a_user_gets(sandbox, reader):
    with sandbox.serving():
        assert_prints_what_the_page_shows(reader, "submitting.md", "A refusal", WITH_MISTAKES)
        assert_prints_what_the_page_shows(reader, "check.md", "Check a file", WITH_MISTAKES)
        reader.write("training/Chart.yaml", "{apiVersion: v2, name: training, version: 1.0.0}")
        reader.write("training/templates/job.yaml", WITH_MISTAKES)
        assert_prints_what_the_page_shows(reader, "check.md", "In a pipeline", WITH_MISTAKES)
        reader.write("finetune.yaml", CORRECTED)
        reader.run("kubectl apply -f finetune.yaml")
        assert_prints_what_the_page_shows(reader, "submitting.md", "Find out why it waits", CORRECTED)
        assert "id: claim-missing" in reader.follow("submitting.md", "Find out why it waits")
        assert "finetune" in reader.follow("submitting.md", "See the queues and the line")
        assert "volume-claim" in reader.follow("check.md", "Audit a cluster")
        reader.follow("submitting.md", "Other workloads")
        reader.run("kubectl delete vcjob finetune")

    sandbox.api.patch(objects.queue("research"), {"spec": {"capability": {"cpu": "6"}}}).checked()
    with sandbox.serving():
        without_a_claim = re.sub(r"  volumes:\n.*\n", "", CORRECTED)
        assert_prints_what_the_page_shows(reader, "../README.md", "vc-admission", without_a_claim)


@pytest.mark.parametrize("installed_with", ["helm", "kustomize", "swap-1.8.2", "swap-1.15.1"])
def test_one_command_lets_writes_through_while_the_server_is_down(
    sandbox, reader, installed_with, request, tmp_path
):
    command = DELETE_OUR_HOOKS
    if installed_with == "helm":
        manifests = helm.template({"queueAllocationGate": True})
    elif installed_with == "kustomize":
        manifests = render(tmp_path, "components/pods-mutate")
    else:
        charts = request.getfixturevalue("volcano_data") / "chart"
        chart = charts / f"{installed_with.removeprefix('swap-')}-default.yaml"
        manifests, command = render(tmp_path, "chart-swap", chart=chart), DELETE_THE_SWAPS_HOOKS
        sandbox.route("volcano-admission-service")
    writes = (objects.job("while-down"), objects.queue("while-down"), objects.pod_group(queue="default"))

    # Nothing listens on this port, as when the server has stopped.
    with sandbox.hooked_by([obj for obj in manifests if "webhooks" in obj], free_port()):
        for obj in writes:
            assert "connection refused" in sandbox.api.create(obj, dry_run=True).message
        reader.run(command)
        sandbox.await_configurations()
        for obj in (*writes, objects.pod()):
            sandbox.api.create(obj, dry_run=True).checked()


def test_the_sample_policy_sets_the_modes_that_the_page_says(reader):
    (policy,) = blocks("queues.md", "Rule modes", "yaml")
    reader.write("policy.yaml", policy)
    assert re.search(r"^fits-queue +off ", reader.follow("queues.md", "Rule modes"), re.M)
    assert reader.run("vc-admission rules --policy policy.yaml -n team-a fits-queue").startswith(
        "fits-queue: enforce\n"
    )


def test_the_annotations_on_a_queue_are_admitted(sandbox, reader):
    sandbox.create_queue("annotated")
    reader.run("kubectl apply -f manifests/components/dispatch/rbac.yaml")
    with sandbox.serving("--dispatcher=nobody"):
        for page, heading in (
            ("queues.md", "Who may use a queue"),
            ("queues.md", "Limit running work"),
            ("scale-up.md", "Turn it on"),
            ("scale-up.md", "Placeholders"),
        ):
            (command,) = blocks(page, heading)
            assert reader.attempt(command.replace("research", "annotated")).stderr == ""
    assert len(sandbox.api.get(objects.queue("annotated")).checked()["metadata"]["annotations"]) == 5


def test_the_operators_commands_work(sandbox, reader):
    reader.write("queues.yaml", json.dumps(objects.queue("research", capability={"cpu": "5"})))
    assert "1 object checked" in reader.follow("check.md", "Against a cluster")
    reader.follow("runbook.md", "Troubleshooting")
    reader.run("kubectl apply -f manifests/base/explain-role.yaml -f manifests/components/dispatch/rbac.yaml")
    assert reader.follow("runbook.md", "Free held Jobs") == "released 0 Jobs\n"
    reader.follow("security.md", "Roles")
    assert "default" in reader.run("vc-admission queues --as ann --as-group operators")


def test_the_page_of_metrics_has_just_those_that_a_server_exports(sandbox):
    policy, groups = sandbox.write("modes.yaml", b"version: 1"), sandbox.write("groups.yaml", b"{}")
    with Server(sandbox, f"--policy={policy}", f"--admission-conf={groups}") as server:
        exported = set(re.findall(r"^# TYPE (vc_admission_\w+) (\w+)", server.scrape(), re.M))
    page = (ROOT / "docs" / "metrics.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| `(vc_admission_(?!scale_up|dispatch)\w+)` \| (\w+)", page, re.M)
    # prometheus_client adds the time at which a histogram was made.
    assert set(listed) == {(name, kind) for name, kind in exported if not name.endswith("_created")}
