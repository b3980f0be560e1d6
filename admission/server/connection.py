"""uvicorn's HTTP/1.1 connection, with the limits on reading a request that it lacks."""

from __future__ import annotations

import asyncio
import time

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from admission.server.limits import IDLE_SECONDS, MOST_HEADER_BYTES, READ_SECONDS


class Connection(HttpToolsProtocol):
    # When the request that is being read must be complete. Before the first one, the connection is a
    # spare in the API server's pool, and gets as long as an idle one.
    _read_by: float | None = None
    _header_bytes: int | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._read_by = time.monotonic() + IDLE_SECONDS

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._read_by is None:
            self._read_by = time.monotonic() + IDLE_SECONDS
        if self._header_bytes is not None:
            self._header_bytes += len(data)
            if self._header_bytes > MOST_HEADER_BYTES:
                self._reject(b"431 Request Header Fields Too Large", "the headers are larger than 64 KiB")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._read_by, self._header_bytes = time.monotonic() + READ_SECONDS, 0

    def on_headers_complete(self) -> None:
        self._header_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._read_by = None
        super().on_message_complete()

    def expire(self, now: float) -> None:
        """Close the connection if its request is overdue. One sweep a second is cheaper than a timer each."""
        if self._read_by is None or now < self._read_by or self.transport.is_closing():
            return
        if self._header_bytes is None and (self.cycle is None or not self.cycle.more_body):
            self.transport.close()
        else:
            self._reject(b"408 Request Timeout", f"the request did not arrive within {READ_SECONDS} s")

    def _reject(self, status: bytes, reason: str) -> None:
        head = b"HTTP/1.1 %b\r\ncontent-type: text/plain\r\ncontent-length: %d\r\nconnection: close\r\n\r\n"
        self.transport.write(head % (status, len(reason)) + reason.encode())
        self.transport.close()
