"""The liveness and readiness probes."""

from collections.abc import Callable

from starlette import responses
from starlette.requests import Request
from starlette.routing import Route


def plain_text(status: int, reason: bytes) -> responses.Response:
    """An error response, with the reason as its body."""
    # The API server retries a 429 or a 503 only if it has this header.
    headers = {"Retry-After": "1"} if status in (429, 503) else {}
    return responses.PlainTextResponse(reason + b"\n", status, headers)


def probe_routes(why_unready: Callable[[], str]) -> list[Route]:
    """The routes /healthz and /readyz. `why_unready` gives an empty string while the process is ready."""

    async def healthz(request: Request) -> responses.Response:
        return responses.PlainTextResponse("ok")

    async def readyz(request: Request) -> responses.Response:
        reason = why_unready()
        return plain_text(503, reason.encode()) if reason else responses.PlainTextResponse("ok")

    return [Route("/healthz", healthz), Route("/readyz", readyz)]
