"""uvicorn's HTTP/1.1 connection, with limits on headers and reading time, and a short way for small reviews.

A small review that needs no wait is answered on the event loop's next turn, with no task and no ASGI
messages. Every other request, and any review whose connection is to be closed, goes through the application.
"""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from time import monotonic
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from admission.server.endpoints import AnswerAtOnce
from admission.server.limits import IDLE_SECONDS, MAX_HEADER_BYTES, MAX_SMALL_BODY_BYTES, READ_SECONDS

# Headers that come with each review and that no endpoint reads, so they are not stored.
_UNREAD_HEADERS = frozenset({b"Host", b"User-Agent", b"Content-Type"})
_TLS_CLOSE_SECONDS = 1
_REPLY = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%b"


class _BatchingTransport:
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


class Connection(HttpToolsProtocol):
    """One client's connection. The listener calls `expire` once a second, in place of a timer per request."""

    # The size so far of the headers that are being read. None while none are.
    _header_bytes: int | None = None
    # Whether the request announces a small body.
    _is_small = False
    # While the body of a review for the short way is being read: its path's function, and the body so far.
    _answer: AnswerAtOnce | None = None
    _body = b""
    # Whether that body is complete.
    _is_due = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, _BatchingTransport(transport, self.loop)))
        # When the current request began, or else when the connection became idle. A connection that was
        # never used counts as idle, because the API server keeps spare ones in its pool.
        self._since = monotonic()
        self._at_once: Mapping[bytes, AnswerAtOnce] = getattr(self.config.app, "at_once", {})

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._header_bytes is not None:
            self._header_bytes += len(data)
            if self._header_bytes > MAX_HEADER_BYTES:
                self._reject(b"431 Request Header Fields Too Large", "the headers are larger than 64 KiB")

    def on_message_begin(self) -> None:
        if self._is_due:
            # The client is pipelining, and the application keeps the replies in order.
            self._hand_to_application()
        super().on_message_begin()
        self._since, self._header_bytes, self._is_small = monotonic(), 0, False

    def on_header(self, name: bytes, value: bytes) -> None:
        if name == b"Content-Length":
            # The parser has checked that it is a number, which may have any number of leading zeros.
            self._is_small = len(value) < 8 and int(value) <= MAX_SMALL_BODY_BYTES
        elif name not in _UNREAD_HEADERS:
            super().on_header(name, value)

    def on_headers_complete(self) -> None:
        self._header_bytes = None
        if self._is_small and self._may_answer_at_once():
            self._answer = self._at_once.get(self.url.partition(b"?")[0])
        if self._answer is None:
            super().on_headers_complete()

    def _may_answer_at_once(self) -> bool:
        """Whether this is a plain POST, and a reply to it could be written now without overtaking another."""
        parser = self.parser
        return (
            parser.get_method() == b"POST"
            and parser.get_http_version() == "1.1"
            and (self.cycle is None or self.cycle.response_complete)
            and not (self.expect_100_continue or parser.should_upgrade() or self.flow.write_paused)
        )

    def on_body(self, body: bytes) -> None:
        if self._answer is None:
            super().on_body(body)
        else:
            self._body += body

    def on_message_complete(self) -> None:
        if self._answer is None:
            super().on_message_complete()
        elif self.parser.should_keep_alive():
            # The reviews of one turn run back to back, after all its reads. That is a sixth cheaper.
            self._is_due = True
            self.loop.call_soon(self._answer_if_due)
        else:
            self._hand_to_application()

    def _answer_if_due(self) -> None:
        # uvicorn drops its parser when the connection is lost.
        if not self._is_due or self._answer is None or self.parser is None:
            return
        if monotonic() >= self.deadline or (reply := self._answer(self._body)) is None:
            self._hand_to_application()
            return
        self._answer, self._body, self._is_due = None, b"", False
        self.transport.write(_REPLY % (len(reply), reply))

    def _hand_to_application(self) -> None:
        """Send the complete request, which was read for the short way, the usual way instead."""
        body = self._body
        self._answer, self._body, self._is_due = None, b"", False
        super().on_headers_complete()
        super().on_body(body)
        super().on_message_complete()

    @property
    def _is_reading(self) -> bool:
        """Whether a request has begun to arrive that the application doesn't know of yet."""
        return self._header_bytes is not None or self._answer is not None

    def on_response_complete(self) -> None:
        self._since = monotonic()
        if self.pipeline:
            super().on_response_complete()
        elif self.flow.read_paused and not self.transport.is_closing():
            self.flow.resume_reading()

    def shutdown(self) -> None:
        if not self._is_reading:
            super().shutdown()
        else:
            # A request has begun to arrive, so close only after its reply.
            self.deadline = 0

    def expire(self, now: float) -> None:
        """Close the connection if it has been idle, or in the middle of a request, for too long."""
        cycle, age = self.cycle, now - self._since
        if self.transport.is_closing():
            return
        if cycle is not None and not cycle.response_complete:
            overdue = cycle.more_body and age > READ_SECONDS
        else:
            overdue = self._is_reading and age > READ_SECONDS
            if age > IDLE_SECONDS and not overdue:
                self.transport.close()
        if overdue:
            self._reject(b"408 Request Timeout", f"the request did not arrive within {READ_SECONDS} s")

    def _reject(self, status: bytes, reason: str) -> None:
        head = b"HTTP/1.1 %b\r\ncontent-type: text/plain\r\ncontent-length: %d\r\nconnection: close\r\n\r\n"
        self.transport.write(head % (status, len(reason)) + reason.encode())
        self.transport.close()
