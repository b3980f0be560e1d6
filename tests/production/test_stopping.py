import http.client
import os
import signal
import ssl
from contextlib import ExitStack, closing

import orjson
import pytest

from loadtests import objects
from loadtests.sandbox.processes import LOOPBACK, wait_for
from loadtests.sandbox.proxy import Proxy
from tests.production import traffic
from tests.production.support import Server, probe

pytestmark = pytest.mark.api_server


def terminate(server):
    os.kill(server.process.pid, signal.SIGTERM)
    wait_for(lambda: not server.is_ready(), "it to go unready")


def exit_status(server):
    wait_for(lambda: not server.process.running(), "it to exit")
    return server.process.stop()


def test_after_sigterm_it_is_unready_but_serves_and_finishes_what_is_in_flight(sandbox):
    body = orjson.dumps(objects.review(objects.job(queue="default")))
    context = ssl.create_default_context(cafile=sandbox.ca_file)
    with (
        Server(sandbox) as server,
        closing(http.client.HTTPSConnection(LOOPBACK, server.port, context=context, timeout=30)) as slow,
    ):
        assert "Connection" not in server.webhook.post("/jobs/validate", body).headers
        slow.request("POST", "/jobs/validate", body[:10], {"Content-Length": str(len(body))})

        terminate(server)
        assert [probe(server.probe_port, path) for path in ("/readyz", "/healthz")] == [503, 200]

        def says_close():
            answer = server.webhook.post("/jobs/validate", body)
            assert answer.json()["response"]["allowed"]
            return answer.headers.get("Connection") == "close"

        wait_for(says_close, "Connection: close", 4)
        assert says_close()

        wait_for(lambda: probe(server.port, "/healthz") == 0, "the listener to close")
        slow.send(body[10:])
        assert orjson.loads(slow.getresponse().read())["response"]["allowed"]
        slow.close()
        assert exit_status(server) == 0
        assert {line["level"] for line in server.log()} == {"info"}


def test_no_request_fails_while_two_replicas_are_restarted_in_turn(sandbox):
    with ExitStack() as stack:
        replicas = [stack.enter_context(Server(sandbox)) for _ in range(2)]
        balancer = stack.enter_context(Proxy(replica.port for replica in replicas))
        stack.enter_context(sandbox.hooked(balancer.port))
        with traffic.jobs(sandbox, threads=4) as jobs:
            for old in replicas:
                wait_for(lambda old=old: old.metric("reviews_total"), "the replica to have traffic")
                terminate(old)
                # The Service learns of it a moment later.
                jobs.flow(1)
                balancer.backends.remove(old.port)
                assert exit_status(old) == 0
                balancer.backends.append(stack.enter_context(Server(sandbox)).port)
