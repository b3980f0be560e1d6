"""The controller on a real API server, under the shipped roles. The tests write what Volcano would."""

import re
import secrets
import shutil
import signal
import time
from contextlib import contextmanager

import pytest
import yaml

from admission.cli import main
from admission.cli import scale_up as command
from admission.cli.parser import Parser
from admission.names import GANG_LABEL, PLACEHOLDER_GATE, Reason
from loadtests import objects
from loadtests.sandbox import scale_up
from loadtests.sandbox.cluster import MANIFESTS, NAME, NAMESPACE, Sandbox
from loadtests.sandbox.crds import read_manifests
from loadtests.sandbox.processes import LOOPBACK, wait_for
from loadtests.sandbox.proxy import Proxy
from loadtests.sandbox.scale_up import (
    ACCOUNT,
    COMPONENT,
    OPTED_IN,
    PLACEHOLDER_NAMESPACE,
    PLACEHOLDERS,
    ScaleUp,
)
from tests.builders import GPU, group, job_of, node, own_group, quota, sized, workers
from tests.explain.generated.work import crd
from tests.explain.running import explain
from tests.manifests import kubelet
from tests.manifests.rendering import container, only
from tests.scale_up.support import SCHEDULABLE, UNSCHEDULABLE, member, reasons, verdict
from tests.scale_up.test_members import apart
from tests.workloads import ray

GATED = {"schedulingGates": [{"name": PLACEHOLDER_GATE}]}
QUICK = "--settle-time=200ms"
DOCS = MANIFESTS.parent / "docs"


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as sandbox:
        scale_up.install(sandbox)
        sandbox.api.create(crd("RayCluster")).checked()
        sandbox.api.create(node(cpu="2")).checked()
        yield sandbox


class Team:
    """A namespace, and a Queue of the same name that has opted in."""

    def __init__(self, sandbox):
        self.sandbox, self.api, self.name = sandbox, sandbox.api, f"team-{secrets.token_hex(3)}"
        sandbox.create_namespace(self.name)
        self.queue = self.api.patch(sandbox.create_queue(self.name), {"metadata": OPTED_IN}).checked()

    def job(self, *tasks, name="train"):
        """A Job and its PodGroup."""
        job = job_of(*tasks or [workers(3, {"cpu": "1"})], name=name, namespace=self.name, queue=self.name)
        job = self.api.create(job).checked()
        spec = {"queue": self.name, "minMember": job["spec"]["minAvailable"]}
        return job, self.api.create(own_group(job, **spec)).checked()

    def group(self, name="gang", **spec):
        return self.api.create(group(name, self.name, queue=self.name, **spec)).checked()

    def pod(self, of, index, reason=None, **spec):
        pod = self.api.create(member(of, index, **spec)).checked()
        return self.judge(pod, reason) if reason else pod

    def judge(self, pod, reason):
        return self.api.patch(pod, {"status": verdict(reason)}, "status").checked()

    def bind(self, pod):
        binding = {"metadata": {"name": pod["metadata"]["name"]}, "target": {"name": "node"}}
        self.api.request("POST", f"{self.api.path(pod)}/binding", binding).checked()

    def placeholders(self, of):
        selector = f"labelSelector={GANG_LABEL}={of['metadata']['uid']}"
        return self.api.request("GET", f"{PLACEHOLDERS}?{selector}").checked()["items"]

    def has(self, of, count):
        """Wait until the gang has this many placeholders, all of them marked. Gives their UIDs."""

        def exact():
            return reasons(self.placeholders(of)) == [UNSCHEDULABLE] * count

        wait_for(exact, f"{count} placeholders")
        return {pod["metadata"]["uid"] for pod in self.placeholders(of)}

    def event(self, about, reason):
        """Wait for an Event, and give its message."""
        selector = f"involvedObject.uid={about['metadata']['uid']},reason={reason}"
        path = f"/api/v1/namespaces/{self.name}/events?fieldSelector={selector}"
        return wait_for(lambda: self.api.request("GET", path).checked()["items"], reason)[-1]["message"]


@pytest.fixture
def team(sandbox):
    team = Team(sandbox)
    yield team
    sandbox.api.delete(team.queue)
    sandbox.api.request("DELETE", PLACEHOLDERS).checked()


@contextmanager
def level(sandbox, name):
    """Enforce a Pod Security level in the placeholders' namespace."""
    ports = [{"containerPort": 1, "hostPort": 1}]
    metadata = {"namespace": PLACEHOLDER_NAMESPACE}
    probe = objects.pod("probe", metadata, **GATED, containers=[sized(ports=ports)])

    def enforce(value):
        labels = {"pod-security.kubernetes.io/enforce": value}
        path = f"/api/v1/namespaces/{PLACEHOLDER_NAMESPACE}"
        sandbox.api.request(
            "PATCH", path, {"metadata": {"labels": labels}}, "application/merge-patch+json"
        ).checked()
        wait_for(lambda: sandbox.api.create(probe, dry_run=True).ok == (value == "privileged"), "the level")

    enforce(name)
    try:
        yield
    finally:
        enforce("privileged")


@pytest.mark.api_server
class TestOneController:
    @pytest.fixture(scope="class", autouse=True)
    @staticmethod
    def controller(sandbox):
        with ScaleUp(sandbox, QUICK) as controller:
            yield controller
            assert '"level":"error"' not in controller.process.output()

    def test_a_job_from_its_request_to_its_nodes(self, sandbox, team):
        job, gang = team.job()
        team.has(gang, 3)
        assert "room for 3 of the gang's pods" in team.event(job, Reason.REQUESTED)
        said = explain(sandbox, job, "--grace=1h")
        assert (said.status, "is starting: it is waiting for nodes" in said.out) == (0, True), said.out
        team.api.patch(gang, {"status": {"phase": "Inqueue"}}).checked()
        team.has(gang, 0)
        pods = [team.pod(gang, n, why) for n, why in enumerate([SCHEDULABLE, SCHEDULABLE, UNSCHEDULABLE])]
        both = team.has(gang, 2)
        assert "it is waiting for nodes" in explain(sandbox, job, "--grace=0s").out
        team.judge(pods[1], UNSCHEDULABLE)
        assert team.has(gang, 1) < both
        for pod in pods:
            team.bind(pod)
        team.has(gang, 0)
        team.event(job, Reason.ARRIVED)

    def test_it_cleans_up_however_the_wait_ends(self, team):
        def waiting(name):
            gang = team.group(name, minMember=12)
            for index in range(12):
                team.pod(gang, index, SCHEDULABLE, requests={"cpu": "3"})
            team.has(gang, 12)
            return gang

        for end in (team.api.delete, lambda gang: team.api.patch(gang, {"status": {"phase": "Completed"}})):
            gang = waiting(f"gang-{secrets.token_hex(2)}")
            end(gang).checked()
            team.has(gang, 0)
        gang = waiting("last")
        for size in (11, 2):
            team.api.patch(gang, {"spec": {"minMember": size}}).checked()
            team.has(gang, size)
        for state, count in (("Closed", 0), ("Open", 2)):
            team.api.patch(team.queue, {"status": {"state": state}}, "status").checked()
            team.has(gang, count)
        team.api.patch(team.queue, {"metadata": {"annotations": None}}).checked()
        team.has(gang, 0)

    def test_it_mends_its_own_pods_and_touches_no_other(self, team):
        _, gang = team.job()
        team.has(gang, 3)
        first = {"apiVersion": "v1", "kind": "Pod"} | team.placeholders(gang)[0]
        team.api.delete(first).checked()
        wait_for(lambda: first["metadata"]["uid"] not in team.has(gang, 3), "a new placeholder")

        # A pod that loses the label is no longer ours, though it has one of our names.
        disowned = team.api.patch(first, {"metadata": {"labels": None}}).checked()
        labelled = {"labels": {GANG_LABEL: "gone"}}
        elsewhere = team.api.create(objects.pod("theirs", {"namespace": team.name, **labelled})).checked()
        metadata = {"namespace": PLACEHOLDER_NAMESPACE, **labelled}
        left_over = team.api.create(objects.pod("left-over", metadata, **GATED)).checked()
        wait_for(lambda: not team.api.get(left_over).ok, "the leftover to go")
        team.api.delete(gang).checked()
        team.has(gang, 0)
        assert [team.api.get(pod).checked() for pod in (disowned, elsewhere)] == [disowned, elsewhere]

    def test_a_refused_write_is_reported_and_retried_and_holds_up_no_other_gang(
        self, sandbox, team, controller
    ):
        with_port = workers(containers=[sized(ports=[{"containerPort": 80, "hostPort": 80}])], name="server")
        usual = workers(
            2,
            {"cpu": "1", "memory": "1Gi"},
            {GPU: 1, "hugepages-2Mi": "4Mi"},
            affinity=apart({"volcano.sh/job-name": "usual"}),
            tolerations=[{"key": GPU, "operator": "Exists"}],
            nodeSelector={"pool": "gpu"},
        )
        with level(sandbox, "restricted"):
            refused, gang = team.job(workers(2), with_port, name="refused")
            assert "hostPort" in team.event(refused, Reason.FAILED)
            team.has(team.job(usual, name="usual")[1], 2)
            # The autoscaler doesn't see a part of the gang.
            assert reasons(team.placeholders(gang)) == ["SchedulingGated"] * 2
            assert controller.metric("failing_gangs") == 1
            assert explain(sandbox, refused, "-o", "json", "--grace=1h").causes == ["scale-up-failed"]
        team.has(gang, 3)
        wait_for(lambda: not controller.metric("failing_gangs"), "the metric to fall")

    def test_a_gang_whose_nodes_have_come_is_not_said_to_wait_for_them(self, sandbox, team):
        job, gang = team.job(workers(3, {"cpu": "1"}, nodeSelector={"pool": team.name}))
        team.has(gang, 3)
        team.event(job, Reason.REQUESTED)
        arrived = node(team.name, cpu="3")
        arrived["metadata"]["labels"] = {"pool": team.name}
        team.api.patch(team.api.create(arrived).checked(), {"spec": {"taints": None}}).checked()
        assert "have room" in team.event(job, Reason.NOT_NEEDED)
        assert not team.placeholders(gang)
        assert "waiting for nodes" not in explain(sandbox, job, "--grace=0s").out
        team.api.delete(arrived).checked()

    def test_it_watches_a_kind_of_owner_once_a_gang_has_one(self, team, controller):
        work = ray(queue=team.name)
        work["metadata"]["namespace"] = team.name
        work = team.api.create(work).checked()
        gang = team.group("ray-ray-pg", owner=work, minMember=3)
        team.has(gang, 3)
        team.api.patch(work, {"spec": {"suspend": True}}).checked()
        team.has(gang, 0)
        unserved = team.group("train", owner=work | {"apiVersion": "kubeflow.org/v1", "kind": "TFJob"})
        assert "does not serve tfjobs" in team.event(unserved, Reason.NOT_REQUESTED)
        assert controller.is_ready()

    def test_the_other_commands_take_no_placeholder_for_work(self, sandbox, team, capsys):
        _, gang = team.job()
        team.has(gang, 3)
        for command_line in (["jobs", "-A"], ["audit", "--rule=pod-group-exists=enforce"]):
            main([*command_line, f"--kubeconfig={sandbox.kubeconfig}"])
            assert PLACEHOLDER_NAMESPACE not in capsys.readouterr().out

    def test_a_gang_without_room_is_told_why(self, sandbox, team):
        limit = team.api.create(quota({"cpu": "4"}, namespace=team.name)).checked()
        team.api.patch(limit, {"status": {"hard": {"cpu": "4"}, "used": {"cpu": "2"}}}, "status").checked()
        job, gang = team.job()
        assert 'quota "team" has too little cpu' in team.event(job, Reason.NOT_REQUESTED)
        assert not team.placeholders(gang)
        assert explain(sandbox, job, "-o", "json", "--grace=1h").causes[0] == "scale-up-declined"
        other, others_gang = team.job(name="younger")
        team.event(other, Reason.NOT_REQUESTED)
        team.api.patch(limit, {"status": {"used": {"cpu": "1"}}}, "status").checked()
        team.has(gang, 3)
        team.api.patch(others_gang, {"status": {"phase": "Inqueue"}}).checked()
        team.event(other, Reason.NOT_NEEDED)
        team.has(gang, 0)

    def test_the_manual_has_every_flag_metric_event_and_alert(self, controller):
        manual = "".join((DOCS / page).read_text() for page in ("scale-up.md", "flags.md", "metrics.md"))
        exported = set(
            re.findall(r"^# TYPE (vc_admission_scale_up_\w+)", controller.get("/metrics").data.decode(), re.M)
        )
        assert set(re.findall(r"vc_admission_scale_up_\w+", manual)) == exported
        (rules,) = read_manifests(MANIFESTS / "components" / "monitoring" / "alerts.yaml")[0]["spec"][
            "groups"
        ]
        alerts = [rule for rule in rules["rules"] if "ScaleUp" in rule["alert"]]
        assert {name for rule in alerts for name in re.findall(r"vc_admission_\w+", rule["expr"])} <= exported
        command.add_arguments(parser := Parser("scale-up", None))
        flags = [action.option_strings[-1] for action in parser._actions[1:]]
        own_flags = flags[: flags.index("--rule")]
        assert [
            name for name in (*own_flags, *Reason, *(r["alert"] for r in alerts)) if name not in manual
        ] == []


def pod_writes(sandbox):
    return [call for call in scale_up.writes(sandbox) if call["objectRef"]["resource"] == "pods"]


@pytest.mark.api_server
def test_copies_come_and_go_without_writing_a_pod_and_the_last_to_stop_leaves_none(sandbox, team):
    kept, ended = (team.job(name=name)[1] for name in ("kept", "ended"))
    with ScaleUp(sandbox, QUICK) as killed:
        uids = team.has(kept, 3)
        team.has(ended, 3)
        killed.process.stop()
    team.api.delete(ended).checked()
    with ScaleUp(sandbox, QUICK) as first:
        team.has(ended, 0)
        before = pod_writes(sandbox)
        wait_for(lambda: first.metric("gangs_total", outcome="asked"), "it to adopt the gang")
        with ScaleUp(sandbox, QUICK) as second:
            assert (second.metric("leader"), second.process.stop(signal.SIGTERM)) == (0, 0)
        with ScaleUp(sandbox, QUICK) as third:
            assert first.process.stop(signal.SIGTERM) == 0
            wait_for(lambda: third.metric("gangs_total", outcome="asked"), "it to adopt the gang")
            assert (team.has(kept, 3), pod_writes(sandbox)) == (uids, before)
            assert third.process.stop(signal.SIGTERM) == 0
    assert not team.placeholders(kept)


@pytest.mark.api_server
def test_a_leader_that_is_killed_half_way_neither_doubles_nor_loses_a_request(sandbox, team):
    with ScaleUp(sandbox, QUICK, "--kube-api-qps=10", "--kube-api-burst=1") as leader:
        _, admitted = team.job(name="admitted")
        team.has(admitted, 3)
        with ScaleUp(sandbox, QUICK) as other:
            _, gang = team.job(workers(60, {"cpu": "1"}))
            wait_for(lambda: len(team.placeholders(gang)) > 3, "the first placeholders")
            leader.process.stop()
            made = {pod["metadata"]["uid"] for pod in team.placeholders(gang)}
            # The pods of this gang are about to come, while the dead leader still has the Lease.
            team.api.patch(admitted, {"status": {"phase": "Inqueue"}}).checked()
            team.has(admitted, 0)
            assert not other.metric("leader")
            assert made < team.has(gang, 60)


@pytest.mark.api_server
def test_the_time_to_give_up_and_the_pause_last_through_restarts(sandbox, team):
    job, gang = team.job()
    flags = (QUICK, "--retry-after=1h")
    with ScaleUp(sandbox, *flags):
        team.has(gang, 3)
    # A copy that stops alone deletes the placeholders, so their age can't tell the next one.
    assert not team.placeholders(gang)
    before = pod_writes(sandbox)
    for give_up_after in ("1s", "1h"):
        with ScaleUp(sandbox, *flags, f"--give-up-after={give_up_after}") as controller:
            wait_for(lambda c=controller: c.metric("waiting_gangs", state="given_up"), "it to be given up")
    assert pod_writes(sandbox) == before
    team.event(job, Reason.GIVEN_UP)


@pytest.mark.api_server
def test_deletes_go_ahead_of_creates(sandbox, team):
    _, first = team.job(name="first")
    with ScaleUp(sandbox, QUICK, "--kube-api-qps=10", "--kube-api-burst=1"):
        team.has(first, 3)
        _, large = team.job(workers(1000, {"cpu": "1"}), name="large")
        wait_for(lambda: team.placeholders(large), "the first of many creates")
        team.api.delete(first).checked()
        team.has(first, 0)
        assert len(team.placeholders(large)) < 1000
        verbs = "".join(call["verb"][0] for call in pod_writes(sandbox))
    assert re.search("c+dddc*$", verbs), verbs[-40:]


@pytest.mark.api_server
def test_it_gives_up_and_tries_again(sandbox, team):
    job, gang = team.job()
    with ScaleUp(sandbox, QUICK, "--give-up-after=4s", "--retry-after=6s") as controller:
        first = team.has(gang, 3)
        team.has(gang, 0)
        assert "has not started 4s after" in team.event(job, Reason.GIVEN_UP)
        assert first.isdisjoint(team.has(gang, 3))
        wait_for(lambda: controller.metric("gangs_total", outcome="given_up") == 2, "the second time")
        wait_for(
            lambda: "scale-up-given-up" in explain(sandbox, job, "-o", "json", "--grace=1h").causes, "explain"
        )


@pytest.mark.api_server
def test_with_a_stale_cache_it_creates_nothing_and_in_time_withdraws_the_rest(sandbox, team):
    role = next(obj for obj in read_manifests(COMPONENT / "rbac.yaml") if obj["kind"] == "ClusterRole")
    rules = [
        rule | {"resources": [name for name in rule["resources"] if name != "nodes"]}
        for rule in role["rules"]
    ]
    _, first = team.job(name="first")
    with (
        Proxy([sandbox.port]) as proxy,
        ScaleUp(sandbox, QUICK, url=f"https://{LOOPBACK}:{proxy.port}") as controller,
    ):
        team.has(first, 3)
        team.api.patch(role, {"rules": rules}).checked()
        try:
            wait_for(
                lambda: (
                    proxy.cut() or time.sleep(1) or "no permission" in controller.get("/readyz").data.decode()
                ),
                "the 403",
            )
            assert controller.metric("cache_stale", cache="nodes") == 1
            assert controller.get("/healthz").status == 200
            created = sum(call["verb"] == "create" for call in pod_writes(sandbox))
            _, second = team.job(name="second")
            wait_for(lambda: controller.metric("waiting_gangs", state="asking") == 2, "it to see the gang")
            team.has(first, 0)
            assert not team.placeholders(second)
            assert sum(call["verb"] == "create" for call in pod_writes(sandbox)) == created
        finally:
            team.api.patch(role, {"rules": role["rules"]}).checked()
        team.has(first, 3)
        team.has(second, 3)


@pytest.mark.api_server
def test_explain_notices_that_no_controller_runs(sandbox, team):
    job, _ = team.job()
    causes = explain(sandbox, job, "-o", "json", "--grace=0s").causes
    assert "scale-up-not-acting" in causes, causes


@pytest.mark.api_server
def test_only_the_controller_may_write_pods_and_only_placeholders(sandbox):
    ours, webhooks = (sandbox.client(sandbox.token(NAMESPACE, name)) for name in (ACCOUNT, NAME))

    def status(api, namespace=PLACEHOLDER_NAMESPACE, **spec):
        pod = objects.pod("probe", {"namespace": namespace}, **GATED | spec)
        return api.create(pod, dry_run=True).status

    assert [status(ours), status(ours, "default"), status(ours, NAMESPACE), status(webhooks)] == [
        201,
        403,
        403,
        403,
    ]
    assert ours.request("POST", f"{PLACEHOLDERS}/probe/binding", {}).status == 403
    assert ours.request("PATCH", "/api/v1/namespaces/default/pods/probe/status", {}).status == 403
    if sandbox.kubectl("get", "validatingadmissionpolicy", ACCOUNT).returncode == 0:
        assert [status(ours, nodeName="node"), status(ours, schedulingGates=[])] == [422, 422]


@pytest.mark.api_server
def test_the_component_renders_with_flags_that_the_command_takes(sandbox, tmp_path):
    shutil.copytree(MANIFESTS, tmp_path / "manifests")
    settings = tmp_path / "manifests" / "kustomization.yaml"
    settings.write_text(settings.read_text().replace("#  - components/scale-up", "  - components/scale-up"))
    rendered = list(yaml.safe_load_all(sandbox.kubectl("kustomize", settings.parent).stdout))
    own = [obj for obj in rendered if obj["metadata"]["name"] in (ACCOUNT, PLACEHOLDER_NAMESPACE)]
    deployment, service = only(own, "Deployment"), only(own, "Service")
    for obj in (deployment, service):
        sandbox.api.create(obj, dry_run=True).checked()
    kubelet.restrict(sandbox)
    sandbox.api.create(kubelet.pod_of(deployment), dry_run=True).checked()
    name, *arguments = container(deployment)["args"]
    command.add_arguments(parser := Parser(name, None))
    assert parser.parse(arguments).placeholder_namespace == only(own, "Namespace")["metadata"]["name"]
    assert parser.parse(arguments).volcano_version is None
    labels = deployment["spec"]["template"]["metadata"]["labels"]
    assert [obj for obj in rendered if obj["kind"] == "Service" and obj["spec"]["selector"] == labels] == [
        service
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--placeholder-namespace"),
        (["--placeholder-namespace=a/b"], "lower-case letters"),
        (["--placeholder-namespace=a", "--give-up-after=0s"], "above 0"),
        (["--placeholder-namespace=a", "--max-placeholders=0"], "above 0"),
    ],
)
def test_a_bad_flag_is_named(flags, message, capsys):
    assert main(["scale-up", *flags]) == 2
    assert message in capsys.readouterr().err
