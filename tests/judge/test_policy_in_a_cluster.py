"""A policy's reloading and its selectors, on a running server behind the real API server."""

import secrets
import signal
import sys
from functools import partial
from subprocess import run

import orjson
import pytest

from admission.judge.catalog import RULES
from admission.kube import selectors
from admission.kube.decoding import decode
from admission.kube.model import LabelSelector
from loadtests.sandbox.cluster import NAME, Sandbox
from loadtests.sandbox.processes import wait_for
from tests.builders import cpus
from tests.production import traffic
from tests.production.support import Server, project

pytestmark = pytest.mark.api_server

ROLE = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": NAME}}
LABELS = {"team-a": {}, "team-b": {"tier": "gold"}, "other": {"tier": "tin", "zone": ""}}
GOLD_IS_EXEMPT = {"namespaceSelector": {"matchLabels": {"tier": "gold"}}, "rules": {"fits-queue": "off"}}
TEAMS_ENFORCE = {"namespaces": ["team-*"], "rules": {"fits-queue": "enforce"}}


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as sandbox:
        sandbox.create_queue("small", capability={"cpu": 1})
        for name, labels in LABELS.items():
            sandbox.create_namespace(name, labels=labels)
        yield sandbox


def policy(rules, *overrides):
    return orjson.dumps({"version": 1, "rules": rules, "overrides": overrides})


def edit(server, folder, content, logged="loaded the policy"):
    """Replace the file as the kubelet does, and wait for the server's log line."""
    before = len(server.log(logged))
    project(folder, {"policy.yaml": content})
    wait_for(lambda: len(server.log(logged)) > before, logged)


def too_large(namespace):
    name = f"job-{secrets.token_hex(4)}"
    return cpus(2, queue="small", schedulerName="volcano", namespace=namespace, name=name)


def modes(sandbox):
    """The mode that fits-queue shows in each namespace of LABELS."""
    answers = [sandbox.api.create(too_large(name), dry_run=True) for name in LABELS]
    assert all(answer.ok or traffic.was_denied(answer) for answer in answers)
    return [
        "enforce" if "[fits-queue]" in a.message else "warn" if "[fits-queue]" in str(a.warnings) else "off"
        for a in answers
    ]


def test_an_edit_changes_one_namespace_fails_no_request_and_a_broken_one_changes_nothing(sandbox, tmp_path):
    warn = {"fits-queue": "warn"}
    project(tmp_path, {"policy.yaml": policy(warn)})
    with Server(sandbox, f"--policy={tmp_path}/policy.yaml") as server, sandbox.hooked(server.port):
        with traffic.jobs(sandbox, threads=1):
            assert modes(sandbox) == ["warn", "warn", "warn"]
            edit(server, tmp_path, policy(warn, TEAMS_ENFORCE, GOLD_IS_EXEMPT))
            assert modes(sandbox) == ["enforce", "off", "warn"]

            for failures, broken in enumerate((policy({"fit-queue": "off"}), b""), 1):
                edit(server, tmp_path, broken, "keeping the last good policy")
                assert modes(sandbox) == ["enforce", "off", "warn"]
                assert server.metric("policy_file_broken") == 1
                assert server.metric("policy_reload_failures_total") == failures
            assert server.log('line 1: rules: there is no rule "fit-queue"; did you mean fits-queue?')

            edit(server, tmp_path, policy(warn))
            assert modes(sandbox) == ["warn", "warn", "warn"]
        assert server.metric("policy_file_broken") == server.metric("task_restarts_total") == 0


def test_the_log_tells_of_the_first_policy_before_serving_and_then_only_of_edits(sandbox, tmp_path):
    project(tmp_path, {"policy.yaml": policy({"fits-queue": "warn"})})
    with Server(sandbox, f"--policy={tmp_path}/policy.yaml", "--shutdown-delay=0s") as server:
        edit(server, tmp_path, policy({}, TEAMS_ENFORCE))
        lines = [line["message"] for line in server.log()]
    first, serving, second = (line for line in lines if line.startswith(("loaded the policy", "serving")))
    assert first.endswith("(top-level modes: 1, overrides: 0)")
    assert serving.startswith("serving")
    assert second.endswith("(top-level modes: 0, overrides: 1)")


def test_a_rule_waits_for_the_caches_that_a_reload_starts_and_the_server_stays_ready(sandbox, tmp_path):
    off = dict.fromkeys(RULES.keys() - {"field-types", "job-counts"}, "off")
    project(tmp_path, {"policy.yaml": policy(off)})
    rules = sandbox.api.get(ROLE).checked()["rules"]
    paths = ("/jobs/mutate", "/jobs/validate")
    flags = (f"--policy={tmp_path}/policy.yaml", f"--enabled-admission={','.join(paths)}")
    with Server(sandbox, *flags, "--shutdown-delay=0s") as server, sandbox.hooked(server.port, paths):
        assert server.log("listed ") == server.log("listed customresourcedefinitions")
        # Queues are the one cache that an enforced rule answers 503 for. Keep it from filling.
        others = [rule for rule in rules if "queues" not in rule["resources"]]
        sandbox.api.patch(ROLE, {"rules": others}).checked()
        with traffic.jobs(sandbox, threads=1) as jobs:
            try:
                strict = off | {"fits-queue": "enforce", "job-queue-open": "enforce"}
                edit(server, tmp_path, policy(strict, GOLD_IS_EXEMPT))
                wait_for(partial(server.log, "no permission to list queues"), "the refused list")
                jobs.flow()
                assert (modes(sandbox), server.is_ready()) == (["off", "off", "off"], True)
                assert server.metric("rule_unavailable", rule="fits-queue") == 1
            finally:
                sandbox.api.patch(ROLE, {"rules": rules}).checked()
            wait_for(lambda: not server.metric("rule_unavailable", rule="fits-queue"), "the Queues")
            assert modes(sandbox) == ["enforce", "off", "enforce"]
        assert server.metric("reviews_total", verdict="unready") == 0
        assert server.process.stop(signal.SIGTERM) == 0


def test_audit_shows_what_a_policy_would_refuse(sandbox, tmp_path):
    stored = [sandbox.api.create(too_large(name)).checked() for name in LABELS]
    (tmp_path / "new.yaml").write_bytes(policy({"fits-queue": "off"}, TEAMS_ENFORCE, GOLD_IS_EXEMPT))
    flags = (f"--kubeconfig={sandbox.webhook_kubeconfig}", f"--policy={tmp_path}/new.yaml", "--each")
    done = run([sys.executable, "-m", "admission", "audit", *flags], capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert [job["metadata"]["name"] in done.stdout for job in stored] == [True, False, False]


@pytest.mark.parametrize(
    ("query", "terms"),
    [
        ("", []),
        ("tier in (gold,tin)", [("tier", "In", "gold", "tin")]),
        ("tier notin (gold)", [("tier", "NotIn", "gold")]),
        ("zone", [("zone", "Exists")]),
        ("zone in ()", [("zone", "In", "")]),
        ("!zone,tier", [("zone", "DoesNotExist"), ("tier", "Exists")]),
    ],
)
def test_a_selector_matches_the_namespaces_that_the_api_server_selects(sandbox, query, terms):
    def listed(query):
        path = f"/api/v1/namespaces?labelSelector={query.replace(' ', '+')}"
        return [item["metadata"] for item in sandbox.api.request("GET", path).checked()["items"]]

    expressions = [{"key": key, "operator": operator, "values": values} for key, operator, *values in terms]
    selector = decode(LabelSelector, orjson.dumps({"matchExpressions": expressions}))
    assert [each for each in listed("") if selectors.matches(selector, each["labels"])] == listed(query) != []
