"""The server keeps its CA in the configurations that --webhook-configuration names."""

import pytest

from certs.bundle import API_VERSION, PLURALS
from loadtests.sandbox.cluster import NAME, NAMESPACE, Sandbox
from loadtests.sandbox.processes import wait_for
from tests.production.support import Server, bundles

pytestmark = pytest.mark.api_server


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as sandbox:
        yield sandbox


def configuration(kind, name):
    hook = {"name": "a.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None"}
    return {
        "apiVersion": API_VERSION,
        "kind": f"{kind}WebhookConfiguration",
        "metadata": {"name": name},
        "webhooks": [{**hook, "clientConfig": {"service": {"namespace": NAMESPACE, "name": "none"}}}],
    }


def test_a_role_for_that_one_name_is_enough_and_no_other_is_touched(sandbox):
    role = ("create", "clusterrole", "by-name", "--verb=get,list,watch,update", "--resource-name=ours")
    sandbox.kubectl(*role, f"--resource={','.join(PLURALS)}").check_returncode()
    binding = ("create", "clusterrolebinding", "by-name", "--clusterrole=by-name")
    sandbox.kubectl(*binding, f"--serviceaccount={NAMESPACE}:{NAME}").check_returncode()
    for name in ("ours", "volcano-admission-service-jobs-validate"):
        sandbox.api.create(configuration("Validating", name)).checked()

    with Server(sandbox, f"--ca-cert-file={sandbox.ca_file}", "--webhook-configuration=ours") as server:
        assert [bool(bundle) for bundle in bundles(sandbox, "ours")] == [True]
        sandbox.api.create(configuration("Mutating", "ours")).checked()
        wait_for(lambda: all(bundles(sandbox, "ours")), "the CA in a configuration that came later")
        assert bundles(sandbox, "volcano") == [None]
        assert not server.metric("api_calls_total", code="403")


@pytest.mark.parametrize(
    ("flag", "cause"),
    [("--webhook-configuration=ours", "needs --ca-cert-file"), ("--webhook-configuration=a,b", "must be")],
)
def test_a_name_that_can_do_nothing_is_refused(sandbox, flag, cause):
    webhook = sandbox.start_webhook(flag, wait=False)
    wait_for(lambda: not webhook.process.running(), "the refusal")
    assert cause in webhook.process.output()
