"""A light HTTP/1.1 load generator over TLS, which checks every verdict."""

from __future__ import annotations

import asyncio
import itertools
import ssl
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from typing import NamedTuple, cast

import httptools

from loadtests.sandbox.processes import LOOPBACK, SandboxError

# Wherever this stands in a body, each request has a number of its own, of the same length.
UNIQUE = "u000000000"
# The same, for a place that takes only digits.
UNIQUE_DIGITS = "d000000000"
# A number of workers, and that of all the pods of their Job. They go round more values than any memo holds.
WORKERS, PODS = "<w>", "<p>"
MOST_WORKERS = 390

_numbers = itertools.count(1)


def requests(path: str, body: bytes) -> Iterator[bytes]:
    """With the headers that the API server sends."""
    head = (
        f"POST {path}?timeout=10s HTTP/1.1\r\nHost: vc-admission.volcano-system.svc:443\r\n"
        f"User-Agent: kube-apiserver-admission\r\nContent-Length: {len(body)}\r\n"
        "Accept: application/json, */*\r\nContent-Type: application/json\r\nAccept-Encoding: gzip\r\n\r\n"
    )
    pieces = (head.encode() + body).split(UNIQUE.encode())
    made: Iterator[bytes] = ((b"u%09d" % number).join(pieces) for number in _numbers)
    if (digits := UNIQUE_DIGITS.encode()) in body:
        made = (request.replace(digits, b"%010d" % next(_numbers)) for request in made)
    if (workers := WORKERS.encode()) in body:
        made = (
            request.replace(workers, b"%3d" % count).replace(PODS.encode(), b"%3d" % (count + 1))
            for request, count in zip(made, itertools.cycle(range(1, MOST_WORKERS + 1)))
        )
    return made


class Target(NamedTuple):
    port: int
    tls: ssl.SSLContext


class _Connection(asyncio.Protocol):
    def __init__(self, pool: _Pool) -> None:
        self._pool, self._body = pool, b""
        self._parser = httptools.HttpResponseParser(self)
        self.due = 0.0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_body(self, body: bytes) -> None:
        self._body += body

    def on_message_complete(self) -> None:
        body, self._body = self._body, b""
        self._pool.answered(self, body, self._parser.should_keep_alive())

    def connection_lost(self, exc: Exception | None) -> None:
        if self.due:
            self._pool.failure = f"a connection was lost with a request on it: {exc!r}"


class _Pool:
    """Sends each request on the connection that was freed last, as the API server does."""

    def __init__(self, target: Target, source: Iterator[bytes]) -> None:
        self._target, self._source = target, source
        self._idle: list[_Connection] = []
        self._backlog: deque[float] = deque()
        self._dials: list[asyncio.Task[None]] = []
        self.connections: list[_Connection] = []
        self.latencies: list[float] = []
        self.sent = 0
        self.failure = ""
        self.after_answer: Callable[[], None] = lambda: None

    async def dial(self) -> None:
        loop, (port, tls) = asyncio.get_running_loop(), self._target
        _, connection = await loop.create_connection(lambda: _Connection(self), LOOPBACK, port, ssl=tls)
        self.connections.append(connection)
        self._release(connection)

    def send(self, due: float) -> None:
        """Latency counts from `due`, so time spent waiting for a connection is not hidden."""
        self.sent += 1
        self._backlog.append(due)
        if self._idle:
            self._release(self._idle.pop())

    def _release(self, connection: _Connection) -> None:
        if self._backlog:
            connection.due = self._backlog.popleft()
            connection.transport.write(next(self._source))
        else:
            self._idle.append(connection)

    def answered(self, connection: _Connection, body: bytes, reusable: bool) -> None:
        self.latencies.append(time.perf_counter() - connection.due)
        connection.due = 0
        if b'"allowed":true' not in body or b'"warnings"' in body:
            self.failure = f"a review was not simply admitted: {body[:500]!r}"
        if reusable:
            self._release(connection)
        else:
            self._dials.append(asyncio.create_task(self.dial()))
        self.after_answer()

    async def drain(self) -> None:
        while len(self.latencies) < self.sent and not self.failure:
            await asyncio.sleep(0.005)
        await asyncio.gather(*self._dials)
        if self.failure:
            raise SandboxError(self.failure)


@asynccontextmanager
async def _pool(target: Target, source: Iterator[bytes], connections: int) -> AsyncIterator[_Pool]:
    pool = _Pool(target, source)
    try:
        async with asyncio.timeout(600):
            await asyncio.gather(*(pool.dial() for _ in range(connections)))
            yield pool
    finally:
        for connection in pool.connections:
            connection.transport.close()


async def saturate(
    target: Target,
    source: Iterator[bytes],
    cpu_seconds: Callable[[], float],
    seconds: float,
    most: int = 10**7,
) -> float:
    """Keep busy the 25 connections that the API server pools. Gives reviews per CPU second of the server."""
    async with _pool(target, source, 25) as pool:
        before, end = cpu_seconds(), time.perf_counter() + seconds

        def send_next() -> None:
            if (now := time.perf_counter()) < end and pool.sent < most:
                pool.send(now)

        pool.after_answer = send_next
        for _ in pool.connections:
            send_next()
        await pool.drain()
        return len(pool.latencies) / (cpu_seconds() - before)


async def at_rate(
    target: Target, source: Iterator[bytes], rate: float, until: Callable[[int], bool], *, spin: bool = True
) -> list[float]:
    """Latencies at a fixed arrival rate. Spinning is exact, where timers are late by up to a millisecond."""
    async with _pool(target, source, 25) as pool:
        start = time.perf_counter()
        while not until(pool.sent) and not pool.failure:
            while time.perf_counter() >= (due := start + pool.sent / rate):
                pool.send(due)
            await asyncio.sleep(0 if spin else 0.001)
        while spin and len(pool.latencies) < pool.sent and not pool.failure:
            await asyncio.sleep(0)
        await pool.drain()
        return pool.latencies


async def cold(target: Target, source: Iterator[bytes], connections: int) -> float:
    """The seconds until this many new connections, opened at once, have each had one review answered."""
    started = time.perf_counter()
    pools = [_Pool(target, source) for _ in range(connections)]
    for pool in pools:
        pool.send(started)
    async with asyncio.timeout(60):
        await asyncio.gather(*(pool.dial() for pool in pools))
        for pool in pools:
            await pool.drain()
    for pool in pools:
        pool.connections[0].transport.close()
    return max(pool.latencies[0] for pool in pools)
