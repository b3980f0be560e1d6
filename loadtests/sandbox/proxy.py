"""A loopback TCP proxy, which acts as a load balancer and can simulate network faults."""

from __future__ import annotations

import asyncio
import itertools
import threading
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, Self, TypeVar, cast

from loadtests.sandbox.processes import LOOPBACK

T = TypeVar("T")


class Proxy:
    """A round-robin TCP proxy from `port` to the ports in `backends`, used as a context manager.

    `backends` may be changed or replaced at any time. A backend that refuses is skipped; if all do, the
    client's connection is closed.
    """

    def __init__(self, backends: Iterable[int] = ()) -> None:
        self.backends = list(backends)
        self.connections = 0
        self._turns = itertools.count()
        self._ends: set[_End] = set()
        self._tasks: set[asyncio.Task[None]] = set()

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._server = self._call(
            self._loop.create_server(lambda: _End(self._ends, self._accept), LOOPBACK, 0, backlog=1024)
        )
        self.port: int = self._server.sockets[0].getsockname()[1]
        return self

    def __exit__(self, *_: object) -> None:
        self._call(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def freeze(self) -> None:
        """Make the open connections drop everything, even a close. New ones work."""
        self._call(self._freeze())

    def cut(self) -> None:
        """Close the open connections abruptly."""
        self._call(self._cut())

    def _call(self, coroutine: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(30)

    async def _freeze(self) -> None:
        for end in self._ends:
            end.frozen = True

    async def _cut(self) -> None:
        for end in list(self._ends):
            end.transport.abort()
        await asyncio.sleep(0)

    async def _close(self) -> None:
        self._server.close()
        # A connection that was just accepted takes a few turns of the loop to show up.
        await asyncio.sleep(0.01)
        await asyncio.gather(*self._tasks)
        await self._cut()

    def _accept(self, client: _End) -> None:
        self.connections += 1
        task = self._loop.create_task(self._connect(client))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _connect(self, client: _End) -> None:
        ports = list(self.backends)
        first = next(self._turns) % max(len(ports), 1)
        for port in ports[first:] + ports[:first]:
            try:
                await self._loop.create_connection(lambda: _End(self._ends, client.join), LOOPBACK, port)
            except OSError:
                continue
            return
        client.transport.close()


class _End(asyncio.Protocol):
    """One side of a proxied connection. It buffers what arrives until the other side is connected."""

    def __init__(self, ends: set[_End], on_connect: Callable[[_End], None]) -> None:
        self._ends, self._on_connect = ends, on_connect
        self._early: list[bytes] = []
        self.peer: _End | None = None
        self.frozen = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._ends.add(self)
        self._on_connect(self)

    def join(self, other: _End) -> None:
        self.peer, other.peer = other, self
        other.frozen = self.frozen
        self.data_received(b"".join(self._early))
        if self.transport.is_closing():
            other.transport.close()

    def data_received(self, data: bytes) -> None:
        if self.peer is None:
            self._early.append(data)
        elif not self.frozen and not self.peer.transport.is_closing():
            self.peer.transport.write(data)

    def eof_received(self) -> bool:
        return self.frozen

    def connection_lost(self, _: Exception | None) -> None:
        self._ends.discard(self)
        if self.peer is not None and not self.frozen:
            self.peer.transport.close()
