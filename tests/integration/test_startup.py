"""The server as a process: coming up, and what it says when it can't."""

import base64
import signal
import socket
import ssl
import subprocess

import orjson
import pytest
import urllib3

from certs.bundle import API_VERSION, PLURALS
from loadtests.objects import job, review
from loadtests.sandbox.cluster import NAMESPACE, SERVE, Sandbox
from loadtests.sandbox.processes import LOOPBACK, free_port, wait_for
from tests.informers.support import Account
from tests.production.support import Server, bundles

pytestmark = pytest.mark.api_server


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox(queues=()) as started:
        yield started


def test_it_is_ready_with_no_queue_in_the_cluster(sandbox):
    with sandbox.start_webhook() as webhook:
        assert [webhook.get(path).status for path in ("/healthz", "/readyz")] == [200, 200]


def test_without_permission_it_says_so_once_and_stays_unready_until_it_has_it(sandbox):
    kubeconfig = sandbox.write_kubeconfig("bare", sandbox.token(NAMESPACE, "bare"))
    with sandbox.start_webhook(f"--kubeconfig={kubeconfig}", wait=False) as webhook:
        missing = "no permission to list queues.scheduling.volcano.sh"
        webhook.process.wait_until(lambda: missing in webhook.process.output())
        assert (webhook.get("/healthz").status, webhook.get("/readyz").status) == (200, 503)
        put_off = webhook.post("/jobs/validate", orjson.dumps(review(job(queue="default"))))
        assert (put_off.status, put_off.headers["Retry-After"]) == (503, "1")
        assert webhook.review("/jobs/mutate", review(job()))["allowed"]

        grant = ("create", "clusterrolebinding", "bare", "--clusterrole=vc-admission")
        sandbox.kubectl(*grant, f"--serviceaccount={NAMESPACE}:bare").check_returncode()
        wait_for(webhook.is_ready, "the permission to be noticed")
        assert webhook.process.output().count(missing) == 1
        assert "Traceback" not in webhook.process.output()


def test_it_is_ready_only_once_its_ca_is_in_the_configurations_that_it_may_write(sandbox):
    name = "volcano-admission-service-jobs-validate"
    client = {"service": {"namespace": NAMESPACE, "name": "none"}}
    hook = {"name": "a.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None"}
    configuration = {
        "apiVersion": API_VERSION,
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": name},
        "webhooks": [{**hook, "clientConfig": client}],
    }
    sandbox.api.create(configuration).checked()
    account, group = Account(sandbox, NAMESPACE), API_VERSION.partition("/")[0]
    grant = ("create", "clusterrolebinding", f"{account.name}-caches", "--clusterrole=vc-admission")
    sandbox.kubectl(*grant, f"--serviceaccount={NAMESPACE}:{account.name}").check_returncode()
    flags = (f"--kubeconfig={account.kubeconfig}", f"--ca-cert-file={sandbox.ca_file}")

    account.allow(group, PLURALS, ["get", "list", "watch"])
    with Server(sandbox, *flags) as server:
        assert server.log("no permission to get and update")
        assert server.metric("ready") == 1

    account.allow(group, PLURALS, ["get", "list", "watch", "update"])
    # With no token to spare, the write comes well after the lists.
    with Server(sandbox, *flags, "--kube-api-qps=2", "--kube-api-burst=9") as server:
        assert all(bundles(sandbox, name))
        account.allow(group, PLURALS, ["get", "list", "watch"])
        sandbox.api.replace(
            configuration | {"metadata": sandbox.api.get(configuration).body["metadata"]}
        ).checked()
        assert server.is_ready()
    sandbox.api.delete(configuration).checked()


def test_an_idle_connection_does_not_hold_up_the_stop(sandbox):
    with sandbox.start_webhook("--shutdown-delay=0s", "--graceful-shutdown-time=1h") as webhook:
        assert webhook.process.stop(signal.SIGTERM) == 0
        assert '"level":"error"' not in webhook.process.output()


def test_an_optional_list_that_keeps_failing_does_not_keep_it_unready(sandbox):
    # What is left of an object once its encryption key is lost.
    entry = {"key": b"/registry/limitranges/default/lost", "value": b"k8s:enc:aescbc:v1:lost:xxxx"}
    entry = {field: base64.b64encode(content).decode() for field, content in entry.items()}
    assert urllib3.request("POST", f"{sandbox.etcd_url}/v3/kv/put", json=entry).status == 200
    try:
        with sandbox.start_webhook() as webhook:
            assert "going on without limitranges" in webhook.process.output()
    finally:
        urllib3.request("POST", f"{sandbox.etcd_url}/v3/kv/deleterange", json={"key": entry["key"]})


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="this machine has no IPv6")
def test_by_default_it_listens_on_both_families(sandbox):
    with sandbox.start_webhook("--listen-address=") as webhook:
        tls = ssl.create_default_context(cafile=sandbox.ca_file)
        for host in (LOOPBACK, "::1"):
            plain = socket.create_connection((host, webhook.port))
            with tls.wrap_socket(plain, server_hostname=LOOPBACK) as connection:
                assert connection.version() == "TLSv1.3"


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--tls-cert-file=/nowhere/tls.crt", "/nowhere/tls.crt"),
        ("--tls-private-key-file={ca}", "ca.crt"),
        ("--ca-cert-file=/nowhere/ca.crt", "/nowhere/ca.crt"),
        ("--kubeconfig=/nowhere/config", "/nowhere/config"),
        ("--port={taken}", "already in use"),
        ("--metrics-address=127.0.0.1:{taken}", "already in use"),
    ],
)
def test_what_keeps_it_from_starting_is_one_line(sandbox, flag, cause):
    flags = [
        f"--kubeconfig={sandbox.webhook_kubeconfig}",
        f"--tls-cert-file={sandbox.cert_file}",
        f"--tls-private-key-file={sandbox.key_file}",
        f"--listen-address={LOOPBACK}",
        f"--port={free_port()}",
        flag.format(ca=sandbox.ca_file, taken=sandbox.port),
    ]
    ended = subprocess.run([*SERVE, *flags], capture_output=True, text=True, timeout=60, check=False)
    (line,) = ended.stderr.splitlines()
    assert (ended.returncode, cause in line) == (2, True), line
