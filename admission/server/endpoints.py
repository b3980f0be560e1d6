"""The ASGI applications: reviews and probes."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from admission.server.limits import MOST_BODY_BYTES


class Rejection(NamedTuple):
    """An answer that is no AdmissionReview."""

    status: int
    reason: str

    def response(self) -> Response:
        # The API server retries a 503 only if it says when.
        headers = {"Retry-After": "1"} if self.status == 503 else {}
        return PlainTextResponse(f"{self.reason}\n", self.status, headers)


Answer = bytes | Rejection
# Takes a request's body. It gives an awaitable only for the few reviews that have to wait.
Handler = Callable[[bytes], Answer | Awaitable[Answer]]

_TOO_LARGE = Rejection(413, f"the body is larger than {MOST_BODY_BYTES // 2**20} MiB")
_JSON = (b"content-type", b"application/json")


class _Reviews:
    """A plain ASGI endpoint: Starlette's Request and Response objects would cost more than most reviews."""

    def __init__(self, handler: Handler) -> None:
        self._handler = handler

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        chunks, size, more = [], 0, True
        while more and size <= MOST_BODY_BYTES:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            chunks.append(message["body"])
            size += len(message["body"])
            more = message["more_body"]
        outcome = self._handler(b"".join(chunks)) if size <= MOST_BODY_BYTES else _TOO_LARGE
        answer = outcome if isinstance(outcome, (bytes, Rejection)) else await outcome
        if isinstance(answer, Rejection):
            await answer.response()(scope, receive, send)
            return
        headers = [_JSON, (b"content-length", b"%d" % len(answer))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": answer})


class _Router(Router):
    """Finds a review's endpoint by its path. Trying each route's pattern in turn is left for the rest."""

    def __init__(self, routes: Sequence[Route], not_found: ASGIApp) -> None:
        super().__init__(routes, redirect_slashes=False, default=not_found)
        self._posts = {route.path: route.app for route in routes if route.methods == {"POST"}}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        endpoint = self._posts.get(scope["path"]) if scope["method"] == "POST" else None
        await (endpoint or super().__call__)(scope, receive, send)


def application(handlers: Mapping[str, Handler], why_unready: Callable[[], str]) -> Router:
    """Serves the probes, and a review on each of the handlers' paths."""

    async def healthz(request: Request) -> Response:
        return PlainTextResponse("ok")

    async def readyz(request: Request) -> Response:
        reason = why_unready()
        return Rejection(503, reason).response() if reason else PlainTextResponse("ok")

    routes = [Route(path, _Reviews(handler), methods=["POST"]) for path, handler in handlers.items()]
    routes += [Route("/healthz", healthz), Route("/readyz", readyz)]
    served = ", ".join(route.path for route in routes)
    not_found = Rejection(404, f"no such path; this port serves {served} (see --enabled-admission)")
    return _Router(routes, not_found.response())
