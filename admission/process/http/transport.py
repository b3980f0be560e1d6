"""A transport that batches what is written to it, and that closes without waiting for its peer."""

import asyncio
from contextlib import suppress
from typing import Any

_TLS_CLOSE_SECONDS = 1


class BatchingTransport:
    """A transport that sends what was written to it on the event loop's next turn.

    A reply's head and body then go in one TLS record. And the reviews of one turn run back to back,
    where a system call after each would empty the processor's caches of the rules' code.
    """

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport, self._loop = transport, loop
        self._pending = b""
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        if not self._pending:
            self._loop.call_soon(self._flush)
        self._pending += data

    def _flush(self) -> None:
        data, self._pending = self._pending, b""
        if data and not self.is_closing():
            self._transport.write(data)

    def close(self) -> None:
        self._flush()
        self._transport.close()
        self._loop.call_later(_TLS_CLOSE_SECONDS, self._abort_if_sent)

    def _abort_if_sent(self) -> None:
        """Drop the connection once all is sent. TLS would wait for the peer's close, which may never come."""
        with suppress(AttributeError):  # a transport that has closed has let go of its buffer
            if not self._transport.get_write_buffer_size():
                self._transport.abort()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)
