"""A real server under a low file limit, with a blocked log, and with odd objects stored."""

import asyncio
import http.client
import os
import signal
import ssl
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import product

import orjson
import pytest

from loadtests import objects
from loadtests.bench import generator
from loadtests.odd import nested_fields, send, store_with_managed_fields
from loadtests.sandbox.cluster import SERVE
from loadtests.sandbox.processes import LOOPBACK, wait_for
from tests.production.support import Server, hooked_server
from tests.production.traffic import invalid_job

pytestmark = pytest.mark.api_server


def test_under_a_soft_limit_of_256_files_600_requests_in_flight_are_answered(sandbox):
    program = ["sh", "-c", 'ulimit -S -n 256; exec "$@"', "sh", *SERVE]
    source = generator.requests("/jobs/validate", orjson.dumps(objects.review(objects.job(queue="default"))))
    with Server(sandbox, program=program) as server:
        target = generator.Target(server.port, ssl.create_default_context(cafile=sandbox.ca_file))
        asyncio.run(generator.cold(target, source, 600))
        assert server.metric("reviews_total", verdict="allowed") == 600


def test_when_nobody_reads_standard_error_every_request_is_answered_and_it_still_stops(sandbox, tmp_path):
    os.mkfifo(tmp_path / "log")
    small_queue = (
        "from admission import cli; from admission.process import logs;"
        " logs.MAX_QUEUED_BYTES = 9999; raise SystemExit(cli.main())"
    )
    # Opening the pipe for reading and writing keeps it open, with nobody to empty it.
    program = ["sh", "-c", 'exec "$@" 2<>"$0"', tmp_path / "log", sys.executable, "-Pc", small_queue, "serve"]
    with Server(sandbox, "--shutdown-delay=0s", program=program) as server:
        for _ in range(300):
            assert not server.verdict(invalid_job("x" * 250), user="u" * 250)["allowed"]
        assert server.metric("log_lines_dropped_total") > 0
        assert server.process.stop(signal.SIGTERM) == 0


def test_the_api_server_sends_a_shed_review_again_and_its_client_sees_no_error(sandbox):
    context = ssl.create_default_context(cafile=sandbox.ca_file)
    large = objects.job(
        "large",
        tasks=[objects.task(template=objects.template(containers=[objects.container(args=["x" * 600_000])]))],
    )
    with hooked_server(sandbox) as server, ThreadPoolExecutor(1) as pool:
        with ExitStack() as unfinished:
            for _ in range(4):
                connection = http.client.HTTPSConnection(LOOPBACK, server.port, context=context, timeout=30)
                unfinished.enter_context(closing(connection))
                connection.request("POST", "/jobs/validate", b" " * (2**24 - 1), {"Content-Length": 2**24})
            wait_for(lambda: server.metric("body_bytes_in_flight") == 2**26 - 4, "the room to be full")
            assert sandbox.api.create(objects.job("small"), dry_run=True).ok
            answer = pool.submit(sandbox.api.create, large, dry_run=True)
            wait_for(lambda: server.metric("bodies_shed_total"), "the review to be shed")
        answer.result().checked()
        assert server.metric("body_bytes_in_flight") == 0


def test_a_queue_with_deep_managed_fields_can_be_changed_and_deleted(sandbox):
    queue, depth = objects.queue("deep"), 1200
    with hooked_server(sandbox):
        store_with_managed_fields(sandbox.api, queue, nested_fields(depth))
        for change in ({"spec": {"weight": 2}}, {"metadata": {"labels": {"a": "b"}}}):
            assert (
                send(sandbox.api, "PATCH", sandbox.api.path(queue), orjson.dumps(change)).count(b"f:a")
                >= depth
            )
        send(sandbox.api, "DELETE", sandbox.api.path(queue))
    assert sandbox.api.get(queue).status == 404


def test_objects_with_broken_text_in_managed_fields_can_be_changed_and_deleted(sandbox):
    with hooked_server(sandbox):
        for build, key in product([objects.queue, objects.job, objects.pod], [b"\xff", rb"\ud800"]):
            obj = build(f"odd-{key.hex()}")
            store_with_managed_fields(sandbox.api, obj, b'{"f:%b":{}}' % key)
            send(sandbox.api, "PATCH", sandbox.api.path(obj), b'{"metadata":{"labels":{"a":"b"}}}')
            send(sandbox.api, "DELETE", sandbox.api.path(obj))
