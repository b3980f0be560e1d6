"""A real server under a low file limit, with a blocked log, and with odd objects stored."""

import asyncio
import os
import signal
import ssl
import sys

import orjson
import pytest

from loadtests import objects
from loadtests.bench import generator
from loadtests.odd import nested_fields, send, store_with_managed_fields
from loadtests.sandbox.cluster import SERVE
from tests.production.support import Server, hooked_server
from tests.production.traffic import invalid_job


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
        "from admission import cli, logs; logs.MAX_QUEUED_BYTES = 9999; raise SystemExit(cli.main())"
    )
    # Opening the pipe for reading and writing keeps it open, with nobody to empty it.
    program = ["sh", "-c", 'exec "$@" 2<>"$0"', tmp_path / "log", sys.executable, "-c", small_queue, "serve"]
    with Server(sandbox, "--shutdown-delay=0s", program=program) as server:
        for _ in range(300):
            assert not server.verdict(invalid_job("x" * 250), user="u" * 250)["allowed"]
        assert server.metric("log_lines_dropped_total") > 0
        assert server.process.stop(signal.SIGTERM) == 0


@pytest.mark.parametrize("depth", [1200, 4000])
def test_a_queue_with_deep_managed_fields_can_be_changed_and_deleted(sandbox, depth):
    queue = objects.queue(f"deep-{depth}")
    with hooked_server(sandbox):
        store_with_managed_fields(sandbox.api, queue, nested_fields(depth))
        for change in ({"spec": {"weight": 2}}, {"metadata": {"labels": {"a": "b"}}}):
            assert (
                send(sandbox.api, "PATCH", sandbox.api.path(queue), orjson.dumps(change)).count(b"f:a")
                >= depth
            )
        send(sandbox.api, "DELETE", sandbox.api.path(queue))
    assert sandbox.api.get(queue).status == 404


@pytest.mark.parametrize("key", [b"\xff", rb"\ud800"])
@pytest.mark.parametrize("build", [objects.queue, objects.job, objects.pod])
def test_an_object_with_broken_text_in_managed_fields_can_be_changed_and_deleted(sandbox, build, key):
    obj = build(f"odd-{key.hex()}")
    with hooked_server(sandbox):
        store_with_managed_fields(sandbox.api, obj, b'{"f:%b":{}}' % key)
        send(sandbox.api, "PATCH", sandbox.api.path(obj), b'{"metadata":{"labels":{"a":"b"}}}')
        send(sandbox.api, "DELETE", sandbox.api.path(obj))
