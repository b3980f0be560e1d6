"""The server's link to the API server goes through a proxy, which can break it in several ways."""

import secrets
from contextlib import contextmanager

import pytest
import urllib3

from loadtests import objects
from loadtests.sandbox.cluster import NAME, NAMESPACE
from loadtests.sandbox.processes import LOOPBACK, wait_for
from loadtests.sandbox.proxy import Proxy
from tests.production import traffic
from tests.production.support import Server

pytestmark = pytest.mark.api_server

QUEUES = "/apis/scheduling.volcano.sh/v1beta1/queues"


@pytest.fixture(scope="module")
def link(sandbox):
    with Proxy([sandbox.port]) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def server(sandbox, link):
    url = f"https://{LOOPBACK}:{link.port}"
    kubeconfig = sandbox.write_kubeconfig("proxied", sandbox.token(NAMESPACE, NAME), url)
    with (
        Server(sandbox, f"--kubeconfig={kubeconfig}", "--cache-wait=0s") as server,
        sandbox.hooked(server.port),
    ):
        yield server


class Scene:
    """Three Queues, of which one is made, one closed and one deleted behind the server's back."""

    def __init__(self, sandbox, server):
        self._sandbox, self._server = sandbox, server
        self.made, self._closed, self._deleted = (f"q-{secrets.token_hex(4)}" for _ in range(3))
        for name in (self._closed, self._deleted):
            sandbox.create_queue(name)
        wait_for(self.cached, "the scene to be cached")

    def change(self):
        api = self._sandbox.api
        self._sandbox.create_queue(self.made)
        self._sandbox.create_namespace(self.made)
        api.patch(objects.queue(self._closed), {"status": {"state": "Closed"}}, "status").checked()
        api.delete(objects.queue(self._deleted)).checked()

    def cached(self):
        """Whether sizes and verdicts are those that a fresh list gives, and no cache is stale."""
        api, server = self._sandbox.api, self._server
        queues = api.request("GET", QUEUES).checked()["items"]
        namespaces = api.request("GET", "/api/v1/namespaces").checked()["items"]
        states = {queue["metadata"]["name"]: queue.get("status", {}).get("state") for queue in queues}
        return (
            not server.metric("cache_stale")
            and server.metric("cache_objects", cache="queues") == len(queues)
            and server.metric("cache_objects", cache="namespaces") == len(namespaces)
            and all(
                server.verdict(objects.job(queue=name))["allowed"] == (states.get(name) == "Open")
                for name in (self.made, self._closed, self._deleted)
            )
        )


@pytest.fixture
def scene(sandbox, server):
    return Scene(sandbox, server)


@contextmanager
def severed(link, server):
    backends, link.backends = link.backends, []
    link.cut()
    try:
        wait_for(lambda: server.metric("cache_stale", cache="queues"), "the cache to be stale")
        yield
    finally:
        link.backends = backends


def test_a_refusal_that_rests_on_a_stale_cache_is_retryable(sandbox, link, server, scene):
    job = objects.job("early", queue=scene.made)
    with traffic.jobs(sandbox):
        with severed(link, server):
            scene.change()
            answer = sandbox.api.create(job)
            assert answer.status == 429
            assert answer.body["details"]["retryAfterSeconds"] > 0
            assert "cache of queues is out of date" in answer.message
            assert server.is_ready()
        wait_for(scene.cached, "the caches to catch up", 15)
        assert sandbox.api.create(job, dry_run=True).ok


def test_the_caches_catch_up_after_a_compaction(sandbox, link, server, scene):
    with traffic.jobs(sandbox):
        with severed(link, server), urllib3.PoolManager() as pool:
            scene.change()
            revision = sandbox.create_namespace(f"{scene.made}-later")["metadata"]["resourceVersion"]
            compacted = pool.request(
                "POST", f"{sandbox.etcd_url}/v3/kv/compaction", json={"revision": revision}
            )
            assert compacted.status == 200
        wait_for(scene.cached, "the caches to catch up", 15)


def test_the_caches_catch_up_after_a_connection_dies_silently(sandbox, link, server, scene):
    with traffic.jobs(sandbox):
        link.freeze()
        scene.change()
        wait_for(scene.cached, "the silence to be noticed", 45)
    assert server.log("the API server was silent")


def test_it_answers_through_a_restart_of_the_api_server_and_catches_up(sandbox, server, scene):
    with traffic.reviews(server) as reviews:
        sandbox.apiserver.stop()
        try:
            wait_for(lambda: server.metric("cache_stale", cache="queues"), "the cache to be stale")
            reviews.flow()
            assert server.is_ready()
        finally:
            sandbox.start_apiserver()
        scene.change()
        wait_for(scene.cached, "the caches to catch up", 15)
    with traffic.jobs(sandbox):
        assert not server.metric("task_restarts_total")
