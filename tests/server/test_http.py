"""The listener over a real socket, with handlers that echo."""

import asyncio
import random
from contextlib import asynccontextmanager
from unittest.mock import patch

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from admission.process.http import connection
from admission.process.http.limits import MAX_HEADER_BYTES, MAX_PIPELINED, MAX_SMALL_BODY_BYTES
from admission.process.http.listener import Address, Listener
from admission.server import endpoints, limits
from admission.server.endpoints import Response, router
from loadtests.sandbox.processes import LOOPBACK, free_port

pytestmark = pytest.mark.slow


async def echo(body):
    return Response(200, body)


async def later(body):
    await asyncio.sleep(0.02)
    return Response(200, body)


async def busy(body):
    return Response(503, b"not yet")


HANDLERS = {"/echo": echo, "/later": later, "/busy": busy}
# The tests with `either_way` run both through the application alone, and with the short way for small bodies.
AT_ONCE = {}


@pytest.fixture(params=["application", "short way"])
def either_way(request):
    short_way = {"/echo": lambda body: body, "/later": lambda body: None, "/busy": lambda body: None}
    with patch.dict(AT_ONCE, short_way if request.param == "short way" else {}):
        yield


def post(path, body, *headers):
    return b"\r\n".join([b"POST %b HTTP/1.1" % path, b"Content-Length: %d" % len(body), *headers, b"", body])


class Client:
    def __init__(self, listener, reader, writer):
        self.listener, self.reader, self.writer = listener, reader, writer

    async def answer(self):
        status, *lines = (await self.reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = dict(line.lower().split(": ", 1) for line in lines)
        return (
            int(status.split()[1]),
            headers,
            await self.reader.readexactly(int(headers.get("content-length", 0))),
        )

    async def ask(self, request):
        self.writer.write(request)
        return await self.answer()


@asynccontextmanager
async def connected(delay=0, application=None):
    address = Address(LOOPBACK, free_port())
    listener = Listener(application or router(HANDLERS, lambda: "", None, AT_ONCE), address, None, delay)
    listening = asyncio.create_task(listener.listen())
    reader, writer = await asyncio.open_connection(*address)
    try:
        async with asyncio.timeout(60):
            yield Client(listener, reader, writer)
    finally:
        writer.close()
        listener.stop()
        listener.force_exit = True
        await listening


@pytest.mark.usefixtures("either_way")
async def test_one_connection_serves_reviews_probes_and_mistakes_in_turn():
    async with connected() as client:
        status, headers, body = await client.ask(post(b"/echo?timeout=10s", b"{}"))
        assert (status, headers["content-type"], body) == (200, "application/json", b"{}")
        assert (await client.ask(post(b"/later", b"[1]")))[2] == b"[1]"
        assert (await client.ask(b"GET /healthz HTTP/1.1\r\n\r\n"))[0] == 200
        client.writer.write(b"HEAD /healthz HTTP/1.1\r\n\r\n")
        assert (await client.reader.readuntil(b"\r\n\r\n")).startswith(b"HTTP/1.1 200")
        assert (await client.ask(b"GET /echo HTTP/1.1\r\n\r\n"))[0] == 405
        status, _, body = await client.ask(post(b"/echo/", b"{}"))
        assert (status, b"--enabled-admission" in body) == (404, True)
        status, headers, _ = await client.ask(post(b"/busy", b"{}"))
        assert (status, headers["retry-after"]) == (503, "1")


@pytest.mark.usefixtures("either_way")
async def test_pipelined_requests_are_answered_in_order():
    async with connected() as client:
        client.writer.write(b"".join(post(p, b"%d" % n) for n, p in enumerate([b"/later", b"/echo"] * 2)))
        assert [(await client.answer())[2] for _ in range(4)] == [b"0", b"1", b"2", b"3"]


@pytest.mark.usefixtures("either_way")
async def test_a_body_may_be_chunked_split_or_announced():
    async with connected() as client:
        chunked = b"POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n1\r\nb\r\n0\r\n\r\n"
        assert (await client.ask(chunked))[2] == b"ab"
        for byte in post(b"/echo", b"slow"):
            client.writer.write(bytes([byte]))
            await asyncio.sleep(0.001)
        assert (await client.answer())[2] == b"slow"
        assert (await client.ask(post(b"/echo", b"ok", b"Expect: 100-continue")[:-2]))[0] == 100
        assert (await client.ask(b"ok"))[2] == b"ok"


@pytest.mark.usefixtures("either_way")
async def test_a_body_is_cut_off_while_it_is_read():
    async with connected() as client:
        largest = b" " * limits.MAX_BODY_BYTES
        assert (await client.ask(post(b"/echo", largest)))[2] == largest
        endless = b"POST /echo HTTP/1.1\r\nContent-Length: 999999999999\r\n\r\n" + largest + b" "
        status, _, body = await client.ask(endless)
        assert (status, body) == (413, b"the body is larger than 16 MiB\n")


@pytest.mark.usefixtures("either_way")
async def test_large_bodies_are_shed_while_others_fill_the_room_and_small_ones_pass(monkeypatch):
    monkeypatch.setattr(endpoints, "MAX_BYTES_IN_FLIGHT", (2**21, 2**20, 2**20, 2**20))
    large = post(b"/echo", b" " * 900_000)
    async with connected() as first:
        second = Client(
            first.listener, *await asyncio.open_connection(*first.writer.get_extra_info("peername"))
        )
        first.writer.write(large[:-1])
        await asyncio.sleep(0.2)
        status, headers, _ = await second.ask(large)
        assert (status, headers["retry-after"]) == (429, "1")
        assert (await second.ask(post(b"/echo", b"{}")))[0] == 200
        # A client that goes away gives its room back, and so does each answer.
        first.writer.close()
        await asyncio.sleep(0.2)
        assert [(await second.ask(large))[0] for _ in range(3)] == [200] * 3
        second.writer.close()


@pytest.mark.usefixtures("either_way")
async def test_endless_headers_are_cut_off():
    async with connected() as client:
        assert (await client.ask(b"POST /echo HTTP/1.1\r\nX: " + b"x" * MAX_HEADER_BYTES))[0] == 431


@pytest.mark.parametrize("framing", [b"0\r\n" + b"a: b\r\n" * 12_000, b"1\r\na\r\n" * 14_000], ids=range(2))
async def test_trailers_and_chunk_framing_count_as_headers(framing):
    async with connected() as client:
        chunked = b"POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
        assert (await client.ask(chunked + framing))[0] == 431


@pytest.mark.usefixtures("either_way")
async def test_the_body_of_an_earlier_request_does_not_count_as_headers():
    second = post(b"/echo", b"{}", b"X: " + b"x" * 60_000)
    async with connected() as client:
        client.writer.write(post(b"/echo", b" " * 200_000) + second[:10])
        assert (await client.answer())[0] == 200
        assert (await client.ask(second[10:]))[::2] == (200, b"{}")


@pytest.mark.usefixtures("either_way")
async def test_a_pipeline_past_the_limit_is_answered_up_to_it_and_then_closed():
    async with connected() as client:
        client.writer.write(post(b"/echo", b"{}") * 200)
        answers = [await client.answer() for _ in range(MAX_PIPELINED + 1)]
        assert {status for status, _, _ in answers} == {200}
        assert (answers[-1][1]["connection"], await client.reader.read()) == ("close", b"")


async def test_a_client_that_reads_no_reply_gives_its_room_back(monkeypatch):
    monkeypatch.setattr(connection, "READ_SECONDS", 1)
    in_flight = endpoints.BodiesInFlight()
    async with connected(application=router(HANDLERS, lambda: "", in_flight)) as client:
        client.writer.write(post(b"/echo", b" " * 2**23))
        while not in_flight.bytes:
            await asyncio.sleep(0.01)
        while client.listener.acceptor.slots:
            await asyncio.sleep(0.1)
        await asyncio.sleep(0.1)
        assert in_flight.bytes == 0


@pytest.mark.parametrize("start", [b"POST /echo HTTP/1.1\r\nHos", post(b"/echo", b"{}")[:-1]])
@pytest.mark.usefixtures("either_way")
async def test_a_request_that_never_ends_is_timed_out(monkeypatch, start):
    monkeypatch.setattr(connection, "READ_SECONDS", 0.01)
    async with connected() as client:
        assert (await client.ask(start))[0] == 408
        assert await client.reader.read() == b""


@pytest.mark.parametrize("used", [False, True])
@pytest.mark.usefixtures("either_way")
async def test_an_idle_connection_is_closed_in_the_end(monkeypatch, used):
    monkeypatch.setattr(connection, "IDLE_SECONDS", 0.5)
    async with connected() as client:
        if used:
            await client.ask(post(b"/echo", b"{}") + b"\r\n")
        assert await client.reader.read() == b""


@pytest.mark.usefixtures("either_way")
async def test_an_old_connection_is_retired_after_a_reply(monkeypatch):
    monkeypatch.setattr("admission.process.http.listener.CONNECTION_AGE_SECONDS", 0.001)
    async with connected() as client:
        await asyncio.sleep(0.2)
        assert (await client.ask(post(b"/echo", b"{}")))[1]["connection"] == "close"
        assert await client.reader.read() == b""


@pytest.mark.parametrize("path", [b"/echo", b"/later"])
@pytest.mark.usefixtures("either_way")
async def test_while_stopping_it_still_answers_and_asks_to_close(path):
    async with connected(delay=60) as client:
        assert "connection" not in (await client.ask(post(path, b"{}")))[1]
        client.listener.stop()
        while not client.listener.server_state.lame_duck:
            await asyncio.sleep(0.01)
        status, headers, _ = await client.ask(post(path, b"{}"))
        assert (status, headers["connection"]) == (200, "close")


@pytest.mark.usefixtures("either_way")
async def test_a_request_that_has_begun_to_arrive_is_answered_before_the_stop():
    async with connected() as client:
        request = post(b"/echo", b"{}")
        client.writer.write(request[:10])
        await asyncio.sleep(0.1)
        client.listener.stop()
        while client.listener.servers[0].is_serving():
            await asyncio.sleep(0.01)
        status, headers, _ = await client.ask(request[10:])
        assert (status, headers["connection"]) == (200, "close")


def marking_the_way():
    return router(HANDLERS, lambda: "", None, {"/echo": lambda body: b"short " + body})


async def test_only_a_plain_small_post_takes_the_short_way():
    largest = b" " * MAX_SMALL_BODY_BYTES
    async with connected(application=marking_the_way()) as client:
        assert (await client.ask(post(b"/echo?timeout=10s", largest)))[2] == b"short " + largest
        assert (await client.ask(post(b"/echo", largest + b" ")))[2] == largest + b" "
        assert (await client.ask(post(b"/echo", b"")))[2] == b"short "
        assert (await client.ask(b"PUT" + post(b"/echo", b"a")[4:]))[0] == 405
        padded = b"POST /echo HTTP/1.1\r\nContent-Length: " + b"0" * 5000 + b"1\r\n\r\na"
        assert (await client.ask(padded))[2] == b"a"
        _, headers, body = await client.ask(post(b"/echo", b"a", b"Connection: close"))
        assert (headers["connection"], body, await client.reader.read()) == ("close", b"a", b"")


@pytest.mark.parametrize("seed", range(5))
async def test_replies_keep_their_order_however_a_pipeline_is_cut(seed):
    rng = random.Random(seed)
    paths = [b"/echo", b"/echo", b"/echo", b"/later"]
    stream = b"".join(post(rng.choice(paths), b"%d" % n) for n in range(40))
    async with connected(application=marking_the_way()) as client:
        while stream:
            cut = rng.choice([1, 20, 45, 46, 200])
            client.writer.write(stream[:cut])
            stream = stream[cut:]
            await asyncio.sleep(rng.choice([0, 0, 0.001, 0.03]))
        assert [int((await client.answer())[2].split()[-1]) for _ in range(40)] == [*range(40)]


async def test_a_review_is_not_mistaken_for_the_request_behind_it():
    async with connected(application=marking_the_way()) as client:
        client.writer.write(post(b"/echo", b"a") + b"GET /healthz HTTP/1.0\r\n\r\n")
        assert [(await client.answer())[::2] for _ in range(2)] == [(200, b"a"), (200, b"ok")]


@pytest.mark.usefixtures("either_way")
async def test_a_request_whose_body_has_begun_is_answered_before_the_stop():
    async with connected() as client:
        client.writer.write(post(b"/echo", b"{}")[:-1])
        await asyncio.sleep(0.1)
        client.listener.stop()
        while client.listener.servers[0].is_serving():
            await asyncio.sleep(0.01)
        _, headers, body = await client.ask(b"}")
        assert (headers["connection"], body) == ("close", b"{}")


@pytest.mark.parametrize(
    ("json", "fault"),
    [
        (b"[" + b"{}," * 249_999 + b"0]", ""),
        (b"[" + b"{}," * 250_000 + b"0]", "250,000 objects"),
        (b"[" + b"0," * 1_000_000 + b"0]", "1,000,000 values"),
        (b"{" + b'"a":0,' * 150_000 + b'"a":0}', "150,000 fields"),
        (orjson.dumps(['\\"' + "[{," * 1_000_000]), ""),
    ],
    ids=range(5),
)
def test_limits_on_shape(json, fault):
    found = limits.shape_fault(json)
    assert fault in found
    assert bool(found) == bool(fault)


@given(st.lists(st.text('[]{}":,\\a', max_size=8), min_size=1, max_size=5), st.integers(1, 9))
def test_text_inside_strings_is_never_counted_wherever_a_chunk_ends(strings, chunk_bytes):
    with patch.object(limits, "_CHUNK_BYTES", chunk_bytes):
        counts = limits._count(orjson.dumps([[text] for text in strings]))
    assert [counts[mark] for mark in "{[,:"] == [0, len(strings) + 1, len(strings) - 1, 0]
