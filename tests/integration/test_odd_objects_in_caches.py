"""Objects that the API server stores and returns, though a strict JSON parser refuses them."""

import subprocess
import sys

import orjson
import pytest

from loadtests import objects
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.processes import wait_for
from tests.production.support import Server

pytestmark = pytest.mark.api_server

ODD_FIELDS = {
    "not-utf8": b'{"f:\xff":{}}',
    "half-a-pair": b'{"f:\xed\xa0\x80":{}}',
    "deep": b'{"f:a":' * 1200 + b"{}" + b"}" * 1200,
    "deep-and-not-utf8": b'{"f:\xff":' * 1200 + b"{}" + b"}" * 1200,
}
CACHES = ("namespaces", "limitranges", "queues", "jobs")


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as started:
        yield started


def store_odd_objects(sandbox):
    """One object of each oddity for each of CACHES. The sandbox's own client could not read the answers."""
    for name, fields in ODD_FIELDS.items():
        core = [
            {"apiVersion": "v1", "kind": k, "metadata": {"name": name}} for k in ("Namespace", "LimitRange")
        ]
        for obj in (*core, objects.queue(name), objects.job(name)):
            entry = {"manager": "odd", "operation": "Update", "apiVersion": obj["apiVersion"]}
            obj["metadata"]["managedFields"] = [{**entry, "fieldsType": "FieldsV1", "fieldsV1": "@"}]
            stored = sandbox.api._client.rest_client.pool_manager.request(
                "POST",
                sandbox.api.url + sandbox.api.collection_path(obj),
                body=orjson.dumps(obj).replace(b'"@"', fields),
                headers={"Authorization": f"Bearer {sandbox.api.token}", "Content-Type": "application/json"},
            )
            assert (stored.status, b'"odd"' in stored.data) == (201, True)


def test_every_cache_and_audit_take_them_from_lists_and_watches(sandbox):
    def sizes(server):
        return [server.metric("cache_objects", cache=cache) for cache in CACHES]

    with Server(sandbox) as watching:
        expected = [size + len(ODD_FIELDS) for size in sizes(watching)]
        lists = watching.metric("api_calls_total", verb="list")
        store_odd_objects(sandbox)
        wait_for(lambda: sizes(watching) == expected, "the watches to bring them", 20)
        assert watching.metric("api_calls_total", verb="list") == lists
    with Server(sandbox) as listing:
        assert sizes(listing) == expected
        assert not listing.metric("cache_stale")

    command = [sys.executable, "-P", "-m", "admission", "audit", f"--kubeconfig={sandbox.kubeconfig}"]
    audit = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert audit.returncode in (0, 1), audit.stderr
    assert "Traceback" not in audit.stderr
