"""The ASGI applications: reviews and probes."""

import asyncio
from bisect import bisect_left
from collections.abc import Awaitable, Callable, Mapping, Sequence

import msgspec
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from admission.process.http.connection import AnswerAtOnce
from admission.process.probes import plain_text, probe_routes
from admission.server.limits import LANE_BODY_BYTES, MAX_BODY_BYTES, MAX_BYTES_IN_FLIGHT


class Response(msgspec.Struct, frozen=True, gc=False):
    """An HTTP answer. The body is an AdmissionReview if the status is 200, and otherwise the reason."""

    status: int
    body: bytes


ReviewHandler = Callable[[bytes], Awaitable[Response]]

_TOO_LARGE = Response(413, b"the body is larger than %d MiB" % (MAX_BODY_BYTES // 2**20))
_NO_ROOM = Response(429, b"too many large reviews are in flight; try again")
_CUT_SHORT = Response(400, b"the connection closed before the end of the body")
# A longer reply is sent in pieces of this size, so that encrypting it does not hold the event loop.
_PIECE_BYTES = 256 * 2**10
_JSON = (b"content-type", b"application/json")


class BodiesInFlight:
    """The bytes of the bodies that are being read or reviewed, and of long replies that are being sent."""

    def __init__(self) -> None:
        self.bytes = 0
        # Requests that were answered with 429 for lack of room.
        self.shed = 0

    def has_room(self, body_bytes: int, added: int) -> bool:
        """Whether a body may be kept that has reached this size with its last `added` bytes."""
        return self.bytes + added <= MAX_BYTES_IN_FLIGHT[bisect_left(LANE_BODY_BYTES, body_bytes)]


class _Reviews:
    """The endpoint of one review path, written as plain ASGI.

    Starlette's Request and Response would add about 5 µs of CPU time to each call (measured in process),
    where the handler takes 7 µs for a small pod and 25 µs for a small Job.
    """

    def __init__(self, handler: ReviewHandler, in_flight: BodiesInFlight) -> None:
        self._handler, self._in_flight = handler, in_flight

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        in_flight, message = self._in_flight, await receive()
        # A small body usually comes in one message. While there is room for the largest, it fits too.
        if message.get("more_body", True) or in_flight.bytes > MAX_BYTES_IN_FLIGHT[-1]:
            body = await self._read(message, receive)
        else:
            body = message["body"]
        if isinstance(body, Response):
            response = body
        else:
            in_flight.bytes += len(body)
            try:
                response = await self._handler(body)
            finally:
                in_flight.bytes -= len(body)
        if response.status != 200:
            await plain_text(response.status, response.body)(scope, receive, send)
            return
        headers = [_JSON, (b"content-length", b"%d" % len(response.body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        if len(response.body) <= _PIECE_BYTES:
            await send({"type": "http.response.body", "body": response.body})
        else:
            await self._send_in_pieces(response.body, send)

    async def _send_in_pieces(self, reply: bytes, send: Send) -> None:
        self._in_flight.bytes += len(reply)
        try:
            for start in range(0, len(reply), _PIECE_BYTES):
                end = start + _PIECE_BYTES
                await send(
                    {"type": "http.response.body", "body": reply[start:end], "more_body": end < len(reply)}
                )
                await asyncio.sleep(0)
        finally:
            self._in_flight.bytes -= len(reply)

    async def _read(self, message: Message, receive: Receive) -> bytes | Response:
        """The body that starts with this message, or the response if it is too large or is shed.

        Bytes count as they arrive, so announcing a large body reserves nothing. A body that is shed is still
        read to its end, because the API server would not retry after a failed write.
        """
        in_flight = self._in_flight
        body = bytearray()
        size, held, shed = 0, 0, False
        try:
            while message["type"] != "http.disconnect":
                size += len(message["body"])
                if size > MAX_BODY_BYTES:
                    return _TOO_LARGE
                shed = shed or not in_flight.has_room(size, added=size - held)
                if shed:
                    body.clear()
                else:
                    body += message["body"]
                in_flight.bytes -= held
                held = 0 if shed else size
                in_flight.bytes += held
                if not message["more_body"]:
                    in_flight.shed += shed
                    return _NO_ROOM if shed else bytes(body)
                message = await receive()
            return _CUT_SHORT
        finally:
            in_flight.bytes -= held


class _Router(Router):
    """Starlette's router, with a dictionary in front of it for reviews.

    Trying each route's pattern would add 3 µs of CPU time to /jobs/validate and 6 µs to /pods/validate
    (measured in process). Starlette still handles the probes, other methods and unknown paths.
    """

    def __init__(
        self, routes: Sequence[Route], not_found: ASGIApp, at_once: Mapping[str, AnswerAtOnce]
    ) -> None:
        super().__init__(routes, redirect_slashes=False, default=not_found)
        self._posts = {route.path: route.app for route in routes if route.methods == {"POST"}}
        # For `Connection`, which calls these itself.
        self.at_once = {path.encode(): answer for path, answer in at_once.items()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        endpoint = self._posts.get(scope["path"]) if scope["method"] == "POST" else None
        await (endpoint or super().__call__)(scope, receive, send)


def router(
    handlers: Mapping[str, ReviewHandler],
    why_unready: Callable[[], str],
    in_flight: BodiesInFlight | None = None,
    at_once: Mapping[str, AnswerAtOnce] = {},
) -> Router:
    """The application that serves the probes, and a review on each of the handlers' paths."""

    shared = in_flight or BodiesInFlight()
    routes = [Route(path, _Reviews(handler, shared), methods=["POST"]) for path, handler in handlers.items()]
    routes += probe_routes(why_unready)
    served = ", ".join(route.path for route in routes)
    not_found = f"no such path; this port serves {served} (see --enabled-admission)"
    return _Router(routes, plain_text(404, not_found.encode()), at_once)
