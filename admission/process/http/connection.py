"""uvicorn's HTTP/1.1 connection, with limits on memory and time, and a short way for small reviews.

A small review that needs no wait is answered on the event loop's next turn, with no task and no ASGI
messages. Every other request, and any review whose connection is to be closed, goes through the application.
"""

import asyncio
from collections.abc import Callable, Mapping, Sized
from time import monotonic
from typing import cast

from uvicorn.config import Config
from uvicorn.protocols.http.flow_control import FlowControl
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.server import ServerState

from admission.process.http.acceptor import Slot
from admission.process.http.limits import (
    IDLE_SECONDS,
    MAX_HEADER_BYTES,
    MAX_PIPELINED,
    MAX_SMALL_BODY_BYTES,
    READ_SECONDS,
)
from admission.process.http.transport import BatchingTransport

# Headers that come with each review and that no endpoint reads, so they are not stored.
_UNREAD_HEADERS = frozenset({b"Host", b"User-Agent", b"Content-Type"})
# Further headers are dropped, because a short one takes thirty times its size once it is parsed.
_MAX_STORED_HEADERS = 32
# The parser doesn't say where in its input a request ends, so it is given this much at a time.
_SLICE_BYTES = 16 * 2**10
_REPLY = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%b"


# A small body -> its AdmissionReview, or None if the application has to take it.
AnswerAtOnce = Callable[[bytes], bytes | None]


class _PipelineFlow(FlowControl):
    """Flow control that reads nothing more while pipelined requests wait."""

    def __init__(self, transport: asyncio.Transport, pipeline: Sized) -> None:
        super().__init__(transport)
        self._pipeline = pipeline

    def resume_reading(self) -> None:
        if not self._pipeline:
            super().resume_reading()


class Connection(HttpToolsProtocol):
    """One client's connection. The listener calls `expire` once a second, in place of a timer per request."""

    _in_headers = False
    # The bytes of the current request that are not body. Those in a slice where another ended don't count.
    _header_bytes = 0
    # Whether all further input is thrown away, because the connection is to close.
    _is_discarding = False
    # Whether the request announces a small body.
    _is_small = False
    # While the body of a review for the short way is being read: its path's function, and the body so far.
    _answer: AnswerAtOnce | None = None
    _body = b""
    # Whether that body is complete.
    _is_due = False

    def __init__(self, config: Config, server_state: ServerState, slot: Slot) -> None:
        super().__init__(config, server_state, app_state={})
        self._slot = slot

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, BatchingTransport(transport, self.loop)))
        self.flow = _PipelineFlow(self.transport, self.pipeline)
        self._slot.occupy(self)
        # When the current request began, or else when the connection became idle. A connection that was
        # never used counts as idle, because the API server keeps spare ones in its pool.
        self._since = monotonic()
        self._at_once: Mapping[bytes, AnswerAtOnce] = getattr(self.config.app, "at_once", {})

    def connection_lost(self, exc: Exception | None) -> None:
        # uvicorn tells only the newest request, and an earlier one would go on to start those behind it.
        self.pipeline.clear()
        super().connection_lost(exc)
        self._slot.release()

    def data_received(self, data: bytes) -> None:
        for start in range(0, len(data), _SLICE_BYTES):
            if self._is_discarding:
                return
            piece = data[start : start + _SLICE_BYTES]
            # The parser's callbacks take the body's bytes off again.
            self._header_bytes += len(piece)
            super().data_received(piece)
            if self._header_bytes > MAX_HEADER_BYTES:
                self._reject(b"431 Request Header Fields Too Large", "the headers are larger than 64 KiB")

    def send_400_response(self, msg: str) -> None:
        self._reject(b"400 Bad Request", "the request is not valid HTTP")

    def on_message_begin(self) -> None:
        if self._is_due:
            # The client is pipelining, and the application keeps the replies in order.
            self._hand_to_application()
        if len(self.pipeline) >= MAX_PIPELINED:
            # HTTP has a client send again whatever was unanswered when its connection closed.
            self._is_discarding, self.cycle.keep_alive = True, False
            return
        super().on_message_begin()
        self._since, self._in_headers, self._is_small = monotonic(), True, False

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self._in_headers:
            return  # a trailer
        if name == b"Content-Length":
            # The parser has checked that it is a number, which may have any number of leading zeros.
            self._is_small = len(value) < 8 and int(value) <= MAX_SMALL_BODY_BYTES
        elif name not in _UNREAD_HEADERS and len(self.headers) < _MAX_STORED_HEADERS:
            super().on_header(name, value)

    def on_headers_complete(self) -> None:
        if self._is_discarding:
            return
        self._in_headers = False
        if self._is_small and self._may_answer_at_once():
            self._answer = self._at_once.get(self.url.partition(b"?")[0])
        if self._answer is None:
            super().on_headers_complete()
            if self.pipeline:
                self._slot.note_backed_up()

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
        self._header_bytes -= len(body)
        if self._answer is not None:
            self._body += body
        elif not self._is_discarding:
            super().on_body(body)

    def on_message_complete(self) -> None:
        self._header_bytes = 0
        if self._is_discarding:
            return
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
        return self._in_headers or self._answer is not None

    def on_response_complete(self) -> None:
        self._since = monotonic()
        if self.pipeline:
            super().on_response_complete()
        if self.flow.read_paused and not self.transport.is_closing():
            self.flow.resume_reading()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._slot.note_backed_up()

    def idle_since(self) -> float | None:
        """Since when the connection has been waiting for its client, or None while a review runs."""
        cycle = self.cycle
        is_running = cycle is not None and not (cycle.response_complete or cycle.more_body)
        return None if (is_running or self._is_due) and not self.flow.write_paused else self._since

    def is_backed_up(self) -> bool:
        return bool(self.pipeline) or self.flow.write_paused or self.transport.is_closing()

    def abort(self) -> None:
        self._is_discarding = True
        self.transport.abort()

    def shutdown(self) -> None:
        if not self._is_reading:
            super().shutdown()
        else:
            # A request has begun to arrive, so close only after its reply.
            self.deadline = 0

    def expire(self, now: float) -> None:
        """Close the connection if it has been idle, or in the middle of a request, for too long."""
        cycle, age = self.cycle, now - self._since
        if self.transport.is_closing() or self.flow.write_paused:
            if age > READ_SECONDS:
                # The client doesn't read its reply.
                self.abort()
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
        self._is_discarding = True
        head = b"HTTP/1.1 %b\r\ncontent-type: text/plain\r\ncontent-length: %d\r\nconnection: close\r\n\r\n"
        self.transport.write(head % (status, len(reason)) + reason.encode())
        self.transport.close()
