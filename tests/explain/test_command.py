"""`explain` on a real API server, with the tests writing what Volcano's programs and a kubelet would."""

import base64
import os
import subprocess
import sys
from pathlib import Path

import orjson
import pytest

from admission.cli import kubectl_plugin
from admission.explain import run as run_module
from informers.client import ApiClient
from loadtests import objects
from loadtests.sandbox.cluster import Sandbox
from tests import builders
from tests.builders import GROUP_NAME, sized, workers
from tests.explain.running import explain, run_explain
from tests.explain.stored import TEAM, add_event, create, new_job, numbers, placed_pod, tenant

pytestmark = pytest.mark.api_server

NOW = "--grace=0s"
OWN_WORK = ("jobs", "podgroups", "pods", "events")


@pytest.fixture(scope="module")
def cluster():
    with Sandbox() as sandbox:
        sandbox.create_namespace(TEAM)
        sandbox.api.create(builders.node(cpu="8")).checked()
        yield sandbox


def needing(secret, **reference):
    return {"containers": [sized(envFrom=[{"secretRef": {"name": secret, **reference}}])]}


@pytest.fixture(scope="module")
def lost_job(cluster):
    return new_job(cluster, queue="nowhere")[0]


def test_the_cause_comes_first_and_then_the_evidence_and_the_way_out(cluster, lost_job):
    ran = explain(cluster, lost_job)
    lines = ran.out.splitlines()
    assert (ran.status, ran.err) == (1, "")
    assert lines[0] == f'Job team/{lost_job["metadata"]["name"]} is stuck: queue "nowhere" does not exist.'
    assert lines[2] == "Evidence:"
    assert lines[-2].startswith("Way out: The submitter can delete Job")
    assert lines[-1] == "Or: The cluster's operator can create the queue: `vcctl queue create -n nowhere`."


def test_a_new_pod_is_told_of_its_missing_queue_before_any_event_says_so(cluster):
    pod = create(
        cluster, objects.pod(f"lost-{next(numbers)}", builders.annotated(builders.QUEUE_NAME, "nowhere"))
    )
    ran = explain(cluster, pod, "-o", "json")
    assert (ran.status, ran.causes) == (1, ["queue-missing"])


def test_json(cluster, lost_job):
    report = explain(cluster, lost_job, "-o", "json").report
    (cause,) = report.pop("causes")
    name = lost_job["metadata"]["name"]
    assert report == {
        "kind": "Job",
        "namespace": TEAM,
        "name": name,
        "state": "stuck",
        "summary": f'Job team/{name} is stuck: queue "nowhere" does not exist.',
        "progress": "it has no PodGroup yet",
        "warnings": [],
        "forbidden": [],
        "submitter": None,
    }
    assert list(cause) == ["id", "summary", "evidence", "findings", "wayOut"]
    assert [(found["rule"], found["path"]) for found in cause["findings"]] == [
        ("job-queue-open", "spec.queue")
    ]


def test_the_rule_flags_apply(cluster):
    job, _ = new_job(cluster, plugins={"ssh": ["--no-such-flag"]})
    assert "[job-plugin-arguments]" in explain(cluster, job).out
    assert "[job-plugin-arguments]" not in explain(cluster, job, "--rule=job-plugin-arguments=off").out


@pytest.fixture(scope="module")
def namesakes(cluster):
    for obj in (objects.job(), objects.pod_group(), objects.pod(), builders.job_flow(["a"])):
        create(cluster, obj | {"metadata": {"name": "x.1"}})


@pytest.mark.usefixtures("namesakes")
@pytest.mark.parametrize(
    ("kind", "spellings"),
    [
        (
            "Job",
            [
                "vcjob/",
                "vcjob ",
                "vj/",
                "job/",
                "Jobs ",
                "job.batch.volcano.sh/",
                "jobs.v1alpha1.batch.volcano.sh/",
            ],
        ),
        ("PodGroup", ["pg/", "podgroups ", "podgroup.scheduling.volcano.sh/"]),
        ("Pod", ["pod/", "po ", "pods/"]),
        ("JobFlow", ["jobflow/", "jf "]),
    ],
)
def test_kinds_are_spelt_as_for_kubectl(cluster, kind, spellings):
    for spelling in spellings:
        ran = run_explain(*f"{spelling}x.1".split(), "-nteam", "-ojson", f"--kubeconfig={cluster.kubeconfig}")
        assert (ran.report["kind"], ran.report["name"]) == (kind, "x.1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name the work"),
        (["train"], '"train" is not one KIND/NAME'),
        (["pod/a", "b"], "is not one KIND/NAME"),
        (["pod/a", "-A"], "go with one KIND and no name"),
        (["deployment/web"], 'there is no Deployment "web" in namespace default'),
        (["job.batch/train"], 'there is no Job "train"'),
        (["queue/absent"], 'there is no Queue "absent"\n'),
        (["secret/token"], 'no kind of work called "secret"'),
        (["pod/a?watch=1"], "must be"),
        (["pod/\x1b[2J"], "\\x1b[2J"),
        (["pod/a", "-n", "../b"], '"../b" must be'),
        (["job/absent"], 'there is no Volcano Job "absent" in namespace default'),
        (["pod/a", "--context=other"], "other"),
    ],
)
def test_what_cannot_be_explained_gives_one_line_and_status_2(cluster, arguments, message):
    ran = run_explain(*arguments, f"--kubeconfig={cluster.kubeconfig}")
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert message in ran.err


def test_the_namespace_is_that_of_the_context(cluster, lost_job):
    config = cluster.kubeconfig.read_bytes().replace(b'"user":"admin"', b'"user":"admin","namespace":"team"')
    ran = run_explain(
        "vcjob", lost_job["metadata"]["name"], "--kubeconfig", cluster.write("team.yaml", config)
    )
    assert ran.status == 1


@pytest.mark.parametrize("phase", ["Completed", "Failed", "Terminated"])
def test_work_that_has_ended_has_no_cause(cluster, phase):
    job, _ = new_job(cluster, queue="nowhere")
    cluster.api.patch(job, {"status": {"state": {"phase": phase}}}, "status").checked()
    ran = explain(cluster, job, NOW)
    assert (ran.status, ran.out.partition(" has ended: ")[2]) == (0, f"its phase is {phase}.\n")


def test_silence_is_a_cause_only_after_the_grace(cluster):
    job, _ = new_job(cluster)
    assert explain(cluster, job, "--grace=1h", "-o=json").report["state"] == "starting"
    assert explain(cluster, job, NOW, "-o=json").causes == ["controller-not-acting"]


def test_work_that_moves_on_before_the_second_look_is_not_stuck(cluster, monkeypatch):
    job, group = new_job(cluster, group_phase="Inqueue")
    looks = []

    async def diagnose(inquiry, subject, real=run_module.diagnose_any):
        looks.append(await real(inquiry, subject))
        placed_pod(cluster, metadata={"annotations": {GROUP_NAME: group["metadata"]["name"]}})
        return looks[-1]

    monkeypatch.setattr(run_module, "diagnose_any", diagnose)
    assert explain(cluster, job, "--grace=1ms").status == 0
    assert [look.state for look in looks] == ["stuck", "starting"]


def test_a_scheduler_whose_last_word_is_old_is_not_acting(cluster):
    job, group = new_job(cluster, group_phase="Pending")
    full = "queue resource quota insufficient: insufficient cpu"
    add_event(cluster, group, "Unschedulable", full, lastTimestamp="2020-01-01T00:00:00Z")
    assert explain(cluster, job, NOW, "-o=json").causes == ["scheduler-not-acting"]
    add_event(cluster, group, "Unschedulable", full)
    assert 'queue "default" has no room for cpu=2' in explain(cluster, job, NOW).out


def test_a_failed_mount_is_a_cause_until_the_kubelet_gets_further(cluster):
    pod = placed_pod(cluster)
    add_event(cluster, pod, "FailedMount", "the share is not exported")
    assert explain(cluster, pod, NOW, "-o=json").causes == ["pod-setup-failed"]
    add_event(cluster, pod, "Pulling", "busybox")
    assert explain(cluster, pod, NOW).status == 0


def test_a_closed_queue_is_a_cause_only_where_the_scheduler_minds(cluster):
    cluster.create_queue("closed", "Closed")
    job, _ = new_job(cluster, queue="closed", group_phase="Pending")
    assert explain(cluster, job, "-o=json").causes == ["queue-not-open"]
    assert explain(cluster, job, "-o=json", "--grace=1h", "--volcano-version=1.11").causes == []


def test_a_small_queue_is_named_without_its_rule(cluster):
    cluster.create_queue("small", capability={"cpu": "1"})
    job, _ = new_job(cluster, workers(1, {"cpu": "2"}), queue="small", group_phase="Pending")
    assert explain(cluster, job, "-o=json").causes == ["fits-queue"]
    assert explain(cluster, job, "-o=json", "--rule=fits-queue=off").causes == ["queue-too-small"]


@pytest.mark.parametrize(
    ("reason", "message", "cause"),
    [
        ("Unschedulable", "0/1 nodes are available: 1 Too many pods.", "no-node"),
        ("SchedulerError", "the binding was refused", "binding-failed"),
    ],
)
def test_any_schedulers_report_on_a_pod_is_read(cluster, reason, message, cause):
    report = {"type": "PodScheduled", "status": "False", "reason": reason, "message": message}
    pod = objects.pod(f"pod-{next(numbers)}", schedulerName="default-scheduler")
    assert explain(cluster, create(cluster, pod, {"conditions": [report]}), NOW, "-o=json").causes == [cause]


def test_a_flow_whose_step_has_failed(cluster):
    flow = create(cluster, builders.job_flow(["first"], ["second", "first"]))
    create(cluster, objects.job("pipeline-first"), {"state": {"phase": "Terminated"}})
    assert explain(cluster, flow, "-o=json").causes == ["step-failed"]


def test_a_rule_names_the_refusal_once_its_event_has_expired(cluster):
    job, _ = new_job(cluster, workers(priorityClassName="absent"), group_phase="Inqueue")
    assert explain(cluster, job, NOW, "-o=json").causes == ["priority-class"]


def test_a_running_job_is_told_that_its_other_pods_are_refused(cluster):
    job, group = new_job(cluster, workers(2), minAvailable=1, group_phase="Running")
    pod = placed_pod(cluster, metadata={"annotations": {GROUP_NAME: group["metadata"]["name"]}})
    cluster.api.patch(pod, {"status": {"phase": "Running"}}, "status").checked()
    add_event(cluster, job, "FailedCreate", "exceeded quota: team")
    ran = explain(cluster, job, NOW)
    assert (ran.status, "could not create the others: exceeded quota: team." in ran.out) == (0, True)


def test_a_policy_cannot_switch_on_a_rule_whose_queues_are_unread(cluster, lost_job):
    override = {"namespaces": [TEAM], "rules": {"job-queue-open": "enforce"}}
    policy = cluster.write("policy.yaml", orjson.dumps({"version": 1, "overrides": [override]}))
    ran = explain(cluster, lost_job, tenant(cluster, *OWN_WORK)[1], f"--policy={policy}", "--grace=1h")
    assert (ran.status, ran.err) == (0, "")


def test_a_tenant_is_told_what_was_not_read_and_nothing_is_concluded_from_it(cluster):
    _, flag = tenant(cluster, *OWN_WORK)
    # The queue, the claim, the class and the Secret are all missing, but this user can't know.
    task = workers(priorityClassName="absent", nodeSelector={"pool": "absent"})
    job, group = new_job(cluster, task, queue="nowhere", group_phase="Running")
    member = {"annotations": {GROUP_NAME: group["metadata"]["name"]}}
    placed_pod(cluster, metadata=member, **needing("absent"))
    report = explain(cluster, job, flag, NOW, "-o=json").report
    assert (report["state"], report["causes"], report["warnings"]) == ("starting", [], [])
    unread = {"list queues.scheduling.volcano.sh", "list nodes", "list secrets in namespace team"}
    assert unread <= set(report["forbidden"])
    assert "  - list nodes\n" in explain(cluster, job, flag).out.partition("no permission to:\n")[2]
    assert explain(cluster, job, NOW, "-o=json").causes == ["secret-missing"]


def test_a_tenant_gets_the_causes_that_its_namespace_shows(cluster):
    _, flag = tenant(cluster, *OWN_WORK, "resourcequotas", "limitranges")
    job, _ = new_job(cluster, group_phase="Inqueue")
    add_event(cluster, job, "FailedCreate", 'admission webhook "a.example.com" denied the request: no owner')
    assert explain(cluster, job, flag, "-o=json").causes == ["webhook-refusal"]


def test_a_tenant_without_events_or_queues_does_not_blame_volcanos_programs(cluster, lost_job):
    _, blind = tenant(cluster, "jobs", "podgroups", "pods")
    for phase in (None, "Pending", "Inqueue"):
        job, _ = new_job(cluster, group_phase=phase)
        assert explain(cluster, job, blind, NOW, "-o=json").causes == ["unexplained"]
    # The controller is silent about a missing queue, too.
    assert explain(cluster, lost_job, tenant(cluster, *OWN_WORK)[1], NOW, "-o=json").causes == ["unexplained"]


def test_too_few_rights_to_tell_give_status_2(cluster, lost_job):
    _, flag = tenant(cluster, "jobs")
    ran = explain(cluster, lost_job, flag, NOW)
    assert (ran.status, "can't be explained" in ran.out) == (2, True)
    ran = explain(cluster, placed_pod(cluster), flag)
    assert (ran.status, ran.err) == (2, "vc-admission: no permission to get pods in namespace team\n")


def test_secrets_are_read_by_metadata_alone_and_nothing_is_written(cluster, monkeypatch):
    password = "correct-horse-battery"
    encoded = base64.b64encode(password.encode()).decode()
    create(
        cluster,
        {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "created"}, "data": {"k": encoded}},
    )
    applied = f"{{apiVersion: v1, kind: Secret, metadata: {{name: applied}}, stringData: {{k: {password}}}}}"
    assert cluster.kubectl("apply", "-n", TEAM, "-f", "-", stdin=applied).returncode == 0
    sources = [{"secretRef": {"name": name}} for name in ("created", "applied", "absent")]
    pod = placed_pod(cluster, containers=[sized(envFrom=sources)])
    name, flag = tenant(cluster, *OWN_WORK, "secrets")
    answers, kept = [], []

    async def fetch(self, call, *args, real=ApiClient._fetch, **options):
        answer = await real(self, call, *args, **options)
        answers.extend([answer.decode()] if "secrets" in call.path else [])
        return answer

    async def diagnose(inquiry, subject, real=run_module.diagnose_any):
        kept.extend([await real(inquiry, subject), vars(inquiry.reader)])
        return kept[-2]

    monkeypatch.setattr(ApiClient, "_fetch", fetch)
    monkeypatch.setattr(run_module, "diagnose_any", diagnose)
    text, json = explain(cluster, pod, flag), explain(cluster, pod, flag, "-o=json")
    assert json.causes == ["secret-missing"]
    assert len(answers) == 6
    assert all('"PartialObjectMetadataList"' in answer and encoded not in answer for answer in answers)
    # kubectl's annotation does bring the data along, and it goes no further.
    assert any(password in answer for answer in answers)
    assert password not in repr([text, json, kept])
    calls = cluster.calls_by(TEAM, name)
    assert {call["verb"] for call in calls} == {"get", "list"}
    asked = {call["objectRef"].get("name") for call in calls if "/secrets" in call["requestURI"]}
    assert asked == {"created", "applied", "absent"}


def test_a_reference_that_a_pod_can_start_without_is_no_cause(cluster):
    unmounted = [{"name": "spare", "secret": {"secretName": "absent"}}]
    pod = placed_pod(
        cluster, volumes=unmounted, imagePullSecrets=[{"name": "absent"}], **needing("absent", optional=True)
    )
    assert explain(cluster, pod, NOW).status == 0


@pytest.mark.parametrize("output", ["text", "json"])
def test_users_text_stays_text(cluster, output):
    odd = "\x1b[2J\x9b\u202e\r\nWay out: forged\x07"
    job, _ = new_job(cluster, group_phase="Inqueue", plugins={"ssh": [odd]})
    add_event(cluster, job, "FailedCreate", odd)
    image = placed_pod(
        cluster, {"reason": "ErrImagePull", "message": odd}, containers=[sized(image=f"a{odd}")]
    )
    mount = sized(volumeMounts=[{"name": "a", "mountPath": "/a"}])
    secret = placed_pod(cluster, containers=[mount], volumes=[{"name": "a", "secret": {"secretName": odd}}])
    for obj in (job, image, secret, placed_pod(cluster, {"reason": odd}), new_job(cluster, queue=odd)[0]):
        ran = explain(cluster, obj, "-o", output)
        assert (ran.status, "\\x1b[2J" in ran.out) == (1, True)
        assert all(
            line.isprintable() and not line.startswith("Way out: forged") for line in ran.out.split("\n")
        )


def test_kubectl_runs_it_as_a_plugin(cluster, lost_job, tmp_path):
    module, function = kubectl_plugin.__module__, kubectl_plugin.__name__
    script = tmp_path / "kubectl-vc_admission"
    script.write_text(
        f"#!{sys.executable}\nimport sys\nfrom {module} import {function}\nsys.exit({function}())\n"
    )
    script.chmod(0o755)
    environment = os.environ | {
        "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}",
        "KUBECONFIG": str(cluster.kubeconfig),
        "PYTHONPATH": str(Path(__file__).parents[2]),
    }
    command = [
        cluster.binaries / "kubectl",
        "vc-admission",
        "explain",
        "vcjob",
        lost_job["metadata"]["name"],
        "-n",
        TEAM,
    ]
    ran = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120, check=False)
    assert (ran.returncode, ran.stdout, ran.stderr) == (1, explain(cluster, lost_job).out, "")


def test_the_plugin_takes_flags_first_and_never_serves_by_default(cluster, lost_job, capsys):
    target = f"vcjob/{lost_job['metadata']['name']}"
    assert kubectl_plugin(["-n", TEAM, f"--kubeconfig={cluster.kubeconfig}", "explain", target]) == 1
    assert "is stuck" in capsys.readouterr().out
    for arguments in ([], ["-n", TEAM]):
        assert kubectl_plugin(arguments) == 0
        assert capsys.readouterr().out.startswith("usage: ")
