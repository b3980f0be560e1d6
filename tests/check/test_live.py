"""`check --cluster` and `audit` on a real API server."""

import json
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from admission.check import audit
from loadtests.objects import container, job, pod, pod_group, queue, task, template
from loadtests.sandbox.cluster import Sandbox
from tests.builders import CLAIM, GROUP_NAME, MIN_AVAILABLE, QUEUE_NAME, cron_job, hyper_node, job_flow

pytestmark = pytest.mark.api_server

SCHEDULING = "scheduling.volcano.sh"
CAPPED = {"annotations": {"vc-admission/max-jobs": "1"}}
FILLED = [{"mountPath": "/data", "volumeClaim": CLAIM, "volumeClaimName": "train-pvc-abc"}]
# No webhook is there to fill it in.
OURS = {"schedulerName": "volcano"}
QUEUES = {
    "org": {"deserved": {"cpu": "4"}},
    "left": {"parent": "org", "deserved": {"cpu": "3"}},
    "right": {"parent": "org", "deserved": {"cpu": "3"}},
    "hen": {"parent": "egg"},
    "egg": {"parent": "hen"},
    "small": {"capability": {"cpu": "1"}},
    "large": {"parent": "small", "capability": {"cpu": "2"}},
    "sound": {"deserved": {"cpu": "4"}},
    "sound-child": {"parent": "sound", "deserved": {"cpu": "4"}},
}
FAULTY = [
    job("lost", queue="gone", **OURS),
    job("greedy", minAvailable=5, **OURS),
    job("stray"),
    pod_group("high", queue="sound"),
    pod("budgeted", {"annotations": {MIN_AVAILABLE: "0"}}),
    cron_job("often", "often"),
    job_flow(["a", "missing"]),
    hyper_node(),
]
PLANTED = [
    *((name, "queue-children-sums") for name in ("org", "left", "right")),
    *((name, "queue-cycle") for name in ("hen", "egg")),
    *((name, "queue-nested-capability") for name in ("small", "large")),
    ("lost", "job-queue-open"),
    ("greedy", "job-counts"),
    # Its scheduler, and its own and its task's minimum.
    *[("stray", "job-damaged")] * 3,
    ("high", "podgroup-leaf-queue"),
    ("budgeted", "pod-budget"),
    ("often", "cronjob-schedule"),
    ("pipeline", "jobflow-dependencies"),
    ("pipeline", "jobflow-template-exists"),
    ("rack-1", "hypernode-members"),
]


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as started:
        yield started


def reader(sandbox, name, *resources):
    """The kubeconfig of an account that may only read these resources."""
    rbac, metadata = "rbac.authorization.k8s.io", {"name": name}
    rules = [{"apiGroups": ["*"], "resources": resources, "verbs": ["get", "list"]}]
    binding = {
        "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": name},
        "subjects": [{"kind": "ServiceAccount", "namespace": "default", "name": name}],
    }
    for kind, fields in (("ClusterRole", {"rules": rules}), ("ClusterRoleBinding", binding)):
        sandbox.api.create(
            {"apiVersion": f"{rbac}/v1", "kind": kind, "metadata": metadata, **fields}
        ).checked()
    return f"--kubeconfig={sandbox.write_kubeconfig(name, sandbox.token('default', name))}"


@pytest.fixture(scope="module")
def read_all(sandbox):
    return reader(sandbox, "auditor", "*")


@pytest.fixture(scope="module")
def planted(sandbox):
    """No webhook runs, so anything can be stored."""
    api = sandbox.api
    for name, spec in QUEUES.items():
        sandbox.create_queue(name, **spec)
    sandbox.create_queue("capped")
    api.patch(queue("capped"), {"metadata": CAPPED}).checked()
    sandbox.create_namespace("lab", annotations={QUEUE_NAME: "sound-child"})
    lab = {"namespace": "lab"}
    innocent = [
        job("done", queue="gone"),
        job("going", {"finalizers": ["example.com/hold"]}, queue="gone"),
        job("exempt", {"namespace": "kube-system"}, queue="gone"),
        pod("theirs", {"annotations": {MIN_AVAILABLE: "0"}}, schedulerName="default-scheduler"),
        *(pod_group("moved", lab), pod_group("stays", lab, queue="capped")),
        *(job(f"job-{n}", queue="capped", volumes=FILLED, **OURS) for n in range(2000)),
        *(pod_group(f"group-{n}", queue="capped") for n in range(2000)),
        *(pod(f"pod-{n}", {"annotations": {GROUP_NAME: f"group-{n}"}}) for n in range(1000)),
    ]
    with ThreadPoolExecutor(8) as pool:
        assert all(answer.ok for answer in pool.map(api.create, [*FAULTY, *innocent]))
    api.patch(job("done"), {"status": {"state": {"phase": "Completed"}}}, "status").checked()
    api.delete(job("going")).checked()


def test_check_lays_inputs_over_the_cluster(check, sandbox, read_all):
    sandbox.create_queue("shut", "Closed")
    sandbox.create_queue("busy")
    sandbox.api.patch(queue("busy"), {"status": {"allocated": {"pods": "1"}}}, "status").checked()
    objects = [
        *(job("typo", queue="defualt"), job("early", queue="fresh"), job("late", queue="shut")),
        *(queue("fresh"), queue("shut", weight=2), queue("under", parent="busy")),
    ]
    found = check(objects, "--cluster", read_all).found
    assert found == [("typo", "job-queue-open"), ("late", "job-queue-open"), ("under", "queue-parent")]


def test_check_takes_an_existing_object_for_an_update_as_kubectl_apply_does(check, sandbox, read_all):
    def manifest(**spec):
        return job("kept", **{"ttlSecondsAfterFinished": 5, "tasks": [task("")], **spec})

    changes = {
        "none": (manifest(), True),
        "scaled": (manifest(tasks=[task("", replicas=3)], minAvailable=3), True),
        "new image": (
            manifest(tasks=[task("", template=template(containers=[container(image="b")]))]),
            False,
        ),
        "a field dropped": (job("kept", tasks=[task("")]), False),
        "a null": (manifest(ttlSecondsAfterFinished=None), False),
    }
    with sandbox.serving():
        assert sandbox.kubectl("apply", "-f-", stdin=json.dumps(manifest())).returncode == 0
        for name, (obj, allowed) in changes.items():
            done = sandbox.kubectl("apply", "-f-", "--dry-run=server", stdin=json.dumps(obj))
            found = check([obj], "--cluster", read_all).found
            assert (done.returncode == 0, found) == (
                allowed,
                [] if allowed else [("kept", "job-immutable")],
            ), name
        exported = sandbox.kubectl("get", "vcjob/kept", "q/default", "-oyaml", "--show-managed-fields").stdout
    for flags in ((), ("--cluster", read_all)):
        assert check(exported, *flags).out == "2 objects checked: 0 refused, 0 warnings\n"


def test_without_a_permission_it_says_so_and_goes_on(run, check, sandbox):
    narrow = reader(sandbox, "narrow", "queues")
    ran = check([job(queue="gone")], "--cluster", narrow)
    assert ran.found == [("train", "job-queue-open")]
    assert sum("no permission to list resourcequotas" in note for note in ran.report["notes"]) == 1
    ran = run("audit", narrow)
    assert "no permission to list pods, so they are not audited" in ran.err
    assert "checked" in ran.out


def test_a_tenant_gets_what_its_rights_allow(run, check, sandbox):
    sandbox.create_namespace("tenant")
    own, rbac = {"namespace": "tenant"}, "rbac.authorization.k8s.io"
    role = {"rules": [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]}
    binding = {
        "roleRef": {"apiGroup": rbac, "kind": "Role", "name": "read"},
        "subjects": [{"kind": "ServiceAccount", "name": "ada", **own}],
    }
    metadata = {"name": "read", **own}
    job_template = job("present", own) | {"apiVersion": "flow.volcano.sh/v1alpha1", "kind": "JobTemplate"}
    work = [job_template, job("excess", own, minAvailable=5)]
    for obj in (
        {"apiVersion": f"{rbac}/v1", "kind": "Role", "metadata": metadata, **role},
        {"apiVersion": f"{rbac}/v1", "kind": "RoleBinding", "metadata": metadata, **binding},
        *work,
    ):
        sandbox.api.create(obj).checked()
    tenant = f"--kubeconfig={sandbox.write_kubeconfig('ada', sandbox.token('tenant', 'ada'))}"
    inputs = [job(queue="unseen"), job_flow(["present"], ["absent"])]
    checked = check(inputs, "--cluster", "-n", "tenant", tenant)
    audited = run("audit", "-n", "tenant", "-ojson", tenant)
    named = run("audit", "vcjob/excess", "-n", "tenant", "-ojson", tenant)
    for obj in work:
        sandbox.api.delete(obj).checked()
    assert (("excess", "job-counts") in named.found, named.report["checked"]) == (True, 1)
    assert [finding["path"] for finding in checked.report["findings"]] == ["spec.flows[1].name"]
    assert (("excess", "job-counts") in audited.found, audited.report["checked"]) == (True, 2)
    for report in (checked.report, audited.report):
        assert "job-queue-open" in report["rulesLeftOut"]
        assert any(f"queues.{SCHEDULING}; going on without" in note for note in report["notes"])
        assert not any("no schema" in note for note in report["notes"])


def test_check_takes_the_schema_from_the_cluster(check, read_all):
    # The sandbox's CRDs keep any field, as those of a newer Volcano would keep its new ones.
    newer = [job("newer", holograph=True)]
    assert (check(newer).status, check(newer, "--cluster", read_all).status) == (1, 0)


def test_without_queues_it_cannot_run(run, sandbox):
    ran = run("audit", reader(sandbox, "blind", "pods"))
    assert ran == (2, "", f"vc-admission: no permission to list queues.{SCHEDULING}\n")


def test_audit_does_not_blame_work_for_a_queue_that_came_during_the_run(run, sandbox, read_all, monkeypatch):
    sandbox.api.create(job("quick", queue="slow", **OURS)).checked()
    fill = audit.fill

    async def fill_then_create(*arguments, **options):
        notes = await fill(*arguments, **options)
        if not sandbox.api.get(queue("slow")).ok:
            sandbox.create_queue("slow")
        return notes

    monkeypatch.setattr(audit, "fill", fill_then_create)
    assert "quick" not in dict(run("audit", read_all, "-ojson").found)


def test_audit_finds_each_planted_fault_and_nothing_else(run, sandbox, read_all, planted):
    # The planted queues have parents, which this cluster's scheduler doesn't read.
    modes = ("--rule=pod-group-exists=enforce", "--rule=queue-setting-unread=off")
    ran = run("audit", read_all, "-ojson", *modes)
    report = ran.report
    assert Counter(ran.found) == Counter(PLANTED)
    assert report["moves"] == [
        {"kind": "PodGroup", "namespace": "lab", "name": "moved", "queue": "sound-child"}
    ]
    assert report["skipped"] == {"finished": 1, "being deleted": 1, "in kube-system": 1}
    assert (ran.status, report["checked"] > 5000, report["notes"]) == (1, True, [])
    calls = sandbox.calls_by("default", "auditor")
    assert {call["verb"] for call in calls} <= {"get", "list"}
    assert all("limit=" in call["requestURI"] for call in calls if call["verb"] == "list")
    assert any("continue=" in call["requestURI"] for call in calls)


def test_audit_of_named_objects_finds_what_the_whole_audit_finds_in_them(run, read_all, planted, tmp_path):
    flags = (read_all, "-ojson", "--rule=pod-group-exists=enforce", "--rule=queue-setting-unread=off")
    work = [obj for obj in FAULTY if obj["kind"] in ("Job", "PodGroup", "Pod", "JobFlow", "CronJob")]
    (tmp_path / "work.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": work}))
    names = {obj["metadata"]["name"] for obj in work} | set(QUEUES)
    ran = run("audit", "queue", *QUEUES, "-f", "work.json", "-f", "work.json", *flags)
    assert Counter(ran.found) == Counter(each for each in PLANTED if each[0] in names)
    assert (ran.status, ran.report["checked"]) == (1, len(work) + len(QUEUES))
    assert run("audit", "vcjob/job-1", "vcjob/job-1", *flags).report["checked"] == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("vcjob/absent", 'there is no Volcano Job "absent" in namespace default'),
        ("lease/held", "no rule is for the kind Lease"),
        ("vcjob/absent -l team=a", "-l and -A don't go with"),
        ("vcjob", '"vcjob" is not one KIND/NAME'),
    ],
)
def test_audit_says_why_it_cannot_take_a_named_object(run, sandbox, read_all, words, cause):
    sandbox.api.create(
        {
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": {"name": "held", "namespace": "default"},
        }
    )
    ran = run("audit", *words.split(), read_all)
    assert (ran.status, cause in ran.err) == (2, True), ran.err


def test_audits_table_and_progress_bar(run, read_all, planted, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    ran = run("audit", read_all)
    rows = [line.split()[:6] for line in ran.out.splitlines()]
    assert ["queue-cycle", "refusal", "-", "2", "Queue", "egg:"] in rows
    assert ["podgroup-leaf-queue", "warning", "default", "1", "PodGroup", "high:"] in rows
    assert ["lab", "moved", "sound-child"] in rows
    assert "podgroups" in ran.err
