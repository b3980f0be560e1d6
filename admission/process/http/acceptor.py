"""Accepts a port's connections, and keeps their number within bounds.

The event loop's own server accepts without limit, and shows no connection before its TLS handshake is over.
"""

from __future__ import annotations

import asyncio
import socket
import ssl
from collections.abc import Callable
from time import monotonic
from typing import Protocol

from admission.process.http.limits import CROWDED_IDLE_SECONDS, MAX_BACKED_UP, MAX_CONNECTIONS

# How long to leave connections waiting when there is no room, or no file descriptor, for another.
_PAUSE_SECONDS = 0.05
# The most connections to accept in one turn of the event loop, since each handshake takes a millisecond.
_BATCH = 64


class Occupant(Protocol):
    """A connection whose handshake is over."""

    def idle_since(self) -> float | None: ...

    def is_backed_up(self) -> bool: ...

    def abort(self) -> None: ...


class Slot:
    """One connection's place among those of a port, from when it is accepted until it is lost."""

    def __init__(self, acceptor: Acceptor) -> None:
        self._acceptor = acceptor
        self._accepted = monotonic()
        self._occupant: Occupant | None = None
        self.handshake: asyncio.Task[None] | None = None

    def occupy(self, occupant: Occupant) -> None:
        self._occupant = occupant

    def idle_since(self) -> float | None:
        return self._accepted if self._occupant is None else self._occupant.idle_since()

    def note_backed_up(self) -> None:
        """Count the connection among those that hold much memory. If they are too many, drop the oldest."""
        backed_up = self._acceptor.backed_up
        backed_up[self] = None
        if len(backed_up) > MAX_BACKED_UP:
            oldest = next(iter(backed_up))
            del backed_up[oldest]
            if oldest._occupant is not None and oldest._occupant.is_backed_up():
                oldest.drop()

    def drop(self) -> None:
        """Close the connection at once."""
        self._acceptor.dropped += 1
        self.release()
        if self._occupant is not None:
            self._occupant.abort()
        elif self.handshake is not None:
            self.handshake.cancel()

    def release(self) -> None:
        self._acceptor.slots.discard(self)
        self._acceptor.backed_up.pop(self, None)


class Acceptor:
    """The server of one listening socket. When it is full, idle connections make room for waiting ones."""

    def __init__(
        self,
        listening: socket.socket,
        tls: ssl.SSLContext | None,
        connection: Callable[[Slot], asyncio.Protocol],
    ) -> None:
        self.slots: set[Slot] = set()
        # Oldest first.
        self.backed_up: dict[Slot, None] = {}
        # Connections that were closed to stay within the bounds.
        self.dropped = 0
        self._listening, self._tls, self._connection = listening, tls, connection
        self._is_serving = False
        listening.setblocking(False)

    async def start_serving(self) -> None:
        self._is_serving = True
        self._resume()

    def is_serving(self) -> bool:
        return self._is_serving

    def close(self) -> None:
        self._is_serving = False
        asyncio.get_running_loop().remove_reader(self._listening)
        self._listening.close()

    async def wait_closed(self) -> None:
        """End the handshakes that are still under way."""
        for slot in list(self.slots):
            slot.drop()

    def _resume(self) -> None:
        if self._is_serving:
            asyncio.get_running_loop().add_reader(self._listening, self._accept)

    def _pause(self) -> None:
        loop = asyncio.get_running_loop()
        loop.remove_reader(self._listening)
        loop.call_later(_PAUSE_SECONDS, self._resume)

    def _accept(self) -> None:
        if len(self.slots) >= MAX_CONNECTIONS and not self._make_room():
            self._pause()
        for _ in range(min(_BATCH, MAX_CONNECTIONS - len(self.slots))):
            try:
                accepted, _ = self._listening.accept()
            except (BlockingIOError, ConnectionAbortedError):
                return
            except OSError:
                self._make_room()
                self._pause()
                return
            accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            slot = Slot(self)
            self.slots.add(slot)
            slot.handshake = asyncio.create_task(self._shake_hands(accepted, slot))

    def _make_room(self) -> bool:
        """Drop the connections that have waited longest for their clients. Returns whether there were any."""
        latest = monotonic() - CROWDED_IDLE_SECONDS
        idle = {slot: since for slot in self.slots if (since := slot.idle_since()) and since <= latest}
        for slot in sorted(idle, key=idle.__getitem__)[:_BATCH]:
            slot.drop()
        return bool(idle)

    async def _shake_hands(self, accepted: socket.socket, slot: Slot) -> None:
        try:
            await asyncio.get_running_loop().connect_accepted_socket(
                lambda: self._connection(slot), accepted, ssl=self._tls
            )
        except OSError:
            slot.release()
