"""Floods against a real server that has a cap on its memory. It has to stay up, small, and answering."""

import asyncio
import re
import resource
import ssl
from pathlib import Path

import pytest

from loadtests import objects
from loadtests.sandbox.cluster import SERVE
from tests.production.floods import FORMS, POST, send
from tests.production.support import Server

pytestmark = pytest.mark.api_server

MIB = 2**20
# The limit that our manifests set.
CAP = 1024 * MIB


@pytest.fixture
def server(sandbox):
    capped = ["sh", "-c", f'ulimit -d {CAP // 1024}; exec "$@"', "sh", *SERVE]
    with Server(sandbox, "--shutdown-delay=0s", "--graceful-shutdown-time=1s", program=capped) as server:
        yield server


@pytest.fixture
def tls(sandbox):
    return ssl.create_default_context(cafile=sandbox.ca_file)


def peak_memory(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) * 1024


async def is_answering_beside(server, senders):
    writers = await asyncio.gather(*senders, return_exceptions=True)
    try:
        return (await asyncio.to_thread(server.verdict, objects.job(queue="default")))["allowed"]
    finally:
        for writer in writers:
            if not isinstance(writer, OSError):
                writer.transport.abort()


async def test_one_connection_costs_little_whatever_it_sends(server, tls):
    for name, form in FORMS.items():
        assert await is_answering_beside(server, [send(server.port, tls, *form, 64 * MIB)]), name
        assert peak_memory(server) < 150 * MIB, name


async def test_many_connections_stay_under_the_cap_whatever_they_send(server, tls):
    for name, form in FORMS.items():
        senders = [send(server.port, tls, *form, MIB) for _ in range(200)]
        assert await is_answering_beside(server, senders), name
    assert peak_memory(server) < CAP // 2


@pytest.mark.parametrize("start", [None, b"", POST + b"a: " + b"b" * 60_000], ids=["bare", "idle", "slow"])
async def test_more_connections_than_the_limit_make_room_for_a_review(server, tls, start):
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    senders = [send(server.port, None if start is None else tls, start or b"") for _ in range(3000)]
    assert await is_answering_beside(server, senders)
    assert server.metric("connections_dropped_total") >= 1500
    assert peak_memory(server) < CAP // 2
