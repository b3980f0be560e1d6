"""`queues` and `jobs` on the demo's busy cluster, which is a real API server."""

import os
import pty
import re
import select
import subprocess
import sys

import pytest

from loadtests import busy_cluster, objects
from loadtests.busy_cluster import NAMESPACE
from loadtests.sandbox.cluster import MANIFESTS, Sandbox, read_manifests
from loadtests.sandbox.processes import wait_for
from tests import builders, workloads
from tests.builders import GPU, GROUP_NAME
from tests.explain.stage import owned_by
from tests.views.running import run

pytestmark = pytest.mark.api_server

OTHER = "other"


@pytest.fixture(scope="module")
def cluster():
    with Sandbox() as sandbox:
        busy_cluster.furnish(sandbox)
        sandbox.create_namespace(OTHER)
        yield sandbox


@pytest.fixture
def create(cluster):
    """Creates objects in another namespace, for one test."""
    made = []

    def create(obj):
        made.append(cluster.api.create(obj | {"metadata": obj["metadata"] | {"namespace": OTHER}}).checked())
        return made[-1]

    yield create
    for obj in made:
        cluster.api.request("DELETE", cluster.api.path(obj), {"gracePeriodSeconds": 0})


def jobs(cluster, *flags):
    return {row["name"]: row for row in run(cluster, "jobs", "-o=json", *flags).report["jobs"]}


def test_the_queues_come_from_the_top_down_with_their_descendants_work(cluster):
    rows = {row["name"]: row for row in run(cluster, "queues", "-o=json").report["queues"]}
    assert [(name, row["parent"]) for name, row in rows.items()] == [
        *(("root", None), ("default", "root"), ("lab", "root"), ("speech", "lab"), ("vision", "lab"))
    ]
    assert [(rows[name]["running"], rows[name]["waiting"]) for name in ("lab", "vision")] == [(3, 3), (2, 2)]
    vision = rows["vision"]
    assert (vision["capability"], vision["allocated"], vision["borrowed"]) == (
        {GPU: "12"},
        {GPU: "12"},
        {GPU: "4"},
    )
    assert rows["speech"]["lent"] == {GPU: "4"}
    assert [holder["name"] for holder in vision["holders"]] == ["pretrain", "sweep-1"]


def test_priority_comes_before_age_and_work_that_can_never_start_has_no_place(cluster):
    rows = jobs(cluster, "-n", NAMESPACE)
    assert {name: (row["state"], row["position"], row["cause"]) for name, row in rows.items()} == {
        **dict.fromkeys(("asr", "pretrain", "sweep-1"), ("running", None, None)),
        "hotfix": ("waiting", 1, "queue-full"),
        "sweep-2": ("waiting", 2, "queue-full"),
        "huge": ("stuck", None, "fits-queue"),
    }


def test_explain_gives_the_same_cause_and_place(cluster):
    for name, row in jobs(cluster, "-n", NAMESPACE).items():
        report = run(cluster, "explain", f"vcjob/{name}", "-n", NAMESPACE, "-o=json").report
        place = re.search(
            r"number (\d+) of 2 in the line .* a smaller gang may start first", report["progress"]
        )
        assert (next((c["id"] for c in report["causes"]), None), place and int(place[1])) == (
            row["cause"],
            row["position"],
        )


def test_other_namespaces_work_is_in_the_line_whoever_made_it(cluster, create):
    owner = create(workloads.stateful_set("db", own={"vc-admission/submitted-by": "ada"}))
    spec = {"queue": "vision", "minResources": {GPU: 1}, "priorityClassName": "urgent"}
    create(objects.pod_group("of-db", owned_by(owner), **spec))
    create(objects.pod_group("too-large", **spec | {"minResources": {GPU: 13}}))
    rows = jobs(cluster, "-A")
    assert [rows[name]["position"] for name in ("hotfix", "db", "too-large", "sweep-2")] == [1, 2, None, 3]
    assert (rows["db"]["kind"], rows["db"]["submitter"], rows["hotfix"]["submitter"]) == (
        "StatefulSet",
        "ada",
        None,
    )
    assert jobs(cluster, "-n", NAMESPACE)["sweep-2"]["position"] == 3


def test_work_without_a_pod_group_is_listed(cluster, create):
    create(objects.job("lost", queue="nowhere"))
    done = create(objects.job("done"))
    cluster.api.patch(done, {"status": {"state": {"phase": "Completed"}}}, "status").checked()
    create(objects.pod("alone", builders.annotated(GROUP_NAME, "absent")))
    rows = jobs(cluster, "-n", OTHER, "--grace=0s")
    assert {name: (row["state"], row["cause"]) for name, row in rows.items()} == {
        "lost": ("stuck", "queue-missing"),
        "alone": ("stuck", "podgroup-missing"),
        "done": ("finished", None),
    }


def test_the_filters(cluster, create):
    create(objects.job("marked", {"labels": {"team": "a"}}))
    assert set(jobs(cluster, "-A", "--queue", "speech")) == {"asr", "huge"}
    assert len(jobs(cluster, "-A", "--queue=lab")) == 6
    assert set(jobs(cluster, "-A", "-l", "team in (a,b),!tier")) == {"marked"}
    assert jobs(cluster) == {}
    assert run(cluster, "jobs", "-l", "a=b=c").status == 2


def test_an_order_that_is_not_modelled_gives_no_place(cluster):
    stored = cluster.api.get(builders.config_map("")).checked()
    cluster.configure_scheduler(builders.tiers(["sla", "gang", builders.CAPACITY_TREE]))
    try:
        report = run(cluster, "jobs", "-n", NAMESPACE, "-o=json").report
    finally:
        cluster.configure_scheduler(stored["data"]["volcano-scheduler.conf"])
    assert {row["position"] for row in report["jobs"]} == {None}
    assert '"sla"' in report["notes"][0]


def test_a_tenant_sees_its_own_work_and_is_told_what_it_does_not(cluster):
    (role,) = read_manifests(MANIFESTS / "base" / "explain-role.yaml")
    account = {"kind": "ServiceAccount", "name": "tenant", "namespace": NAMESPACE}
    flag = f"--kubeconfig={cluster.write_kubeconfig('tenant', cluster.token(NAMESPACE, 'tenant'))}"
    assert run(cluster, "queues", flag).status == run(cluster, "jobs", "-n", NAMESPACE, flag).status == 2
    of_queues = role | {
        "metadata": {"name": "queues"},
        "rules": [role["rules"][1] | {"resources": ["queues"]}],
    }
    for each, kind in ((role, "RoleBinding"), (of_queues, "ClusterRoleBinding")):
        name = cluster.api.create(each).checked()["metadata"]["name"]
        binding = {
            "metadata": {"name": name, "namespace": NAMESPACE},
            "roleRef": {"kind": "ClusterRole", "name": name},
        }
        cluster.api.create(
            {"apiVersion": role["apiVersion"], "kind": kind, "subjects": [account], **binding}
        ).checked()
    wait_for(lambda: run(cluster, "queues", flag).status == 0, "the roles")
    ran = run(cluster, "jobs", "-A", "-n", NAMESPACE, flag)
    assert (ran.status, "pretrain" in ran.out) == (0, True)
    assert "only namespace ml is shown" in ran.err
    assert ", list nodes, " in ran.err.partition("no permission to")[2]
    assert "those of namespace ml alone" in run(cluster, "queues", "-n", NAMESPACE, flag).err


@pytest.mark.parametrize("width", [40, 80, 120])
@pytest.mark.parametrize("arguments", [["queues"], ["jobs", "-A"]])
def test_no_line_is_wider_than_the_terminal(cluster, monkeypatch, arguments, width):
    monkeypatch.setenv("COLUMNS", str(width))
    lines = run(cluster, *arguments).out.splitlines()
    assert max(map(len, lines)) <= width
    assert (
        width < 80
        or {"CAPABILITY", "WAIT"} <= set(lines[0].split())
        or {"PLACE", "CAUSE"} <= set(lines[0].split())
    )


def test_users_text_stays_text_and_a_pipe_gets_no_colour(cluster, create):
    odd = "\x1b[2J[bold]\nforged"
    create(objects.job("odd", builders.annotated("vc-admission/submitted-by", odd), queue=odd))
    for flags in ([], ["-o=json"]):
        out = run(cluster, "jobs", "-n", OTHER, *flags).out
        assert "x1b[2J[bold]" in out
        assert all(line.isprintable() for line in out.splitlines())


def test_a_watch_in_a_terminal_has_colour_and_shows_new_work(cluster, create):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "admission", "jobs", "-A", "-w", f"--kubeconfig={cluster.kubeconfig}"]
    environment, shown = (
        os.environ | {"TERM": "xterm", "NO_COLOR": "", "COLUMNS": "100", "LINES": "50"},
        bytearray(),
    )

    def shows(text):
        shown.extend(os.read(ours, 65536) if select.select([ours], [], [], 0.1)[0] else b"")
        return text in shown

    with subprocess.Popen(command, stdout=theirs, env=environment) as watch:
        try:
            wait_for(lambda: shows(b"hotfix"), "the first picture")
            create(objects.job("latecomer"))
            wait_for(lambda: shows(b"latecomer"), "the next")
        finally:
            watch.terminate()
    for end in (ours, theirs):
        os.close(end)
    assert b"\x1b[32m" in shown
