import socket
import threading
from contextlib import contextmanager

import orjson
import pytest
import urllib3

from loadtests import objects
from loadtests.sandbox import peers
from loadtests.sandbox.cluster import MANIFESTS, NAME, NAMESPACE
from loadtests.sandbox.crds import read_manifests
from loadtests.sandbox.processes import LOOPBACK, wait_for
from tests.production import traffic
from tests.production.support import hooked_server, total

pytestmark = pytest.mark.api_server

# Twice the sandbox's seats, so that borrowing from other levels can't satisfy them.
WRITERS = 60
LEVELS = "/debug/api_priority_and_fairness/dump_priority_levels"


def waiting(sandbox, level):
    dump = sandbox.api.request("GET", LEVELS).message
    header, *rows = ([cell.strip() for cell in line.split(",")] for line in dump.splitlines())
    return next(int(row[header.index("WaitingRequests")]) for row in rows if row[0] == level)


def level_of(sandbox, token, path):
    """The UID of the priority level that the API server says it put a call into."""
    with urllib3.PoolManager(ca_certs=str(sandbox.ca_file)) as pool:
        answer = pool.request("GET", sandbox.url + path, headers={"Authorization": f"Bearer {token}"})
    return answer.headers["X-Kubernetes-PF-PriorityLevel-UID"]


@contextmanager
def saturated(sandbox):
    """Another service account's writes hold their seats while they wait for a webhook that never answers."""
    token = orjson.loads(peers.kubeconfig_for(sandbox, "controller").read_bytes())["users"][0]["user"][
        "token"
    ]
    controller, over = sandbox.client(token), threading.Event()
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["secrets"]}

    def write():
        while not over.is_set():
            controller.request("POST", "/api/v1/namespaces/default/secrets", {"metadata": {"name": "slow"}})

    writers = [threading.Thread(target=write) for _ in range(WRITERS)]
    with socket.create_server((LOOPBACK, 0), backlog=1024) as mute:
        hook = {
            "name": "mute.sandbox.invalid",
            "clientConfig": {"url": f"https://{LOOPBACK}:{mute.getsockname()[1]}"},
            "rules": [rule],
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
        }
        configuration = {
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "ValidatingWebhookConfiguration",
            "metadata": {"name": "mute"},
            "webhooks": [hook],
        }
        sandbox.api.create(configuration).checked()
        sandbox.await_configurations()
        for writer in writers:
            writer.start()
        try:
            wait_for(lambda: waiting(sandbox, "workload-low") >= WRITERS // 3, "workload-low to fill")
            yield
        finally:
            over.set()
            sandbox.api.delete(configuration)
            mute.close()
            for writer in writers:
                writer.join()


def dispatched(sandbox):
    exposition = sandbox.api.request("GET", "/metrics").message
    name = "apiserver_flowcontrol_dispatched_requests_total"
    return total(exposition, name, flow_schema=NAME, priority_level=NAME)


def test_a_new_queue_reaches_the_cache_while_workload_low_is_saturated(sandbox):
    level, schema = read_manifests(MANIFESTS / "base" / "flow-control.yaml")
    uid = sandbox.api.create(level).checked()["metadata"]["uid"]
    sandbox.api.create(schema).checked()
    token = sandbox.token(NAMESPACE, NAME)
    wait_for(lambda: level_of(sandbox, token, "/api/v1/namespaces") == uid, "the FlowSchema to take effect")
    before = dispatched(sandbox)

    # It starts under the load, because a watch that is open already needs no seat.
    with saturated(sandbox), hooked_server(sandbox) as server, traffic.jobs(sandbox):
        sandbox.create_queue("under-load")
        job = objects.job("under-load", queue="under-load")
        wait_for(lambda: sandbox.api.create(job, dry_run=True).ok, "the Queue to be cached", 10)
        assert waiting(sandbox, "workload-low") > 0
        calls = server.metric("api_calls_total")
        assert dispatched(sandbox) - before >= calls > 0
        assert not server.metric("api_calls_total", code="429")
