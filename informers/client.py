"""The client for the API server. Its calls are authenticated, rate-limited, counted and timed out."""

import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Any, Self

import aiohttp
import orjson
from tenacity import AsyncRetrying, RetryCallState, stop_after_attempt

from informers.credentials import Credentials
from informers.decoding import decode
from informers.errors import ApiError, ConnectionBroke, ConnectionRefused, PageTooLarge
from informers.limiter import TokenBucket
from informers.resource import Resource
from informers.timings import Timings

__all__ = ["ApiClient", "ApiError"]

_JSON = "application/json"
_MERGE_PATCH = "application/merge-patch+json"
_VERBS = {"POST": "create", "PUT": "update"}
_MAX_ATTEMPTS = 10
# Compression is off, because decompressing a page would block the event loop for longer than parsing it does.
_HEADERS = {"User-Agent": "vc-admission", "Accept-Encoding": "identity"}


@dataclass(frozen=True)
class _Call:
    """One HTTP request. `verb` is its Kubernetes verb, such as `list`."""

    verb: str
    method: str
    path: str
    query: Mapping[str, str]
    headers: Mapping[str, str]
    # The read timeout: the most seconds to wait for the next byte.
    silence: float
    body: bytes | None = None

    def __str__(self) -> str:
        return f"{self.verb} {self.path}"


class ApiClient:
    """A Kubernetes API client, used as an async context manager.

    Entering it can raise CredentialsError. A call that fails raises ApiError.
    """

    def __init__(
        self, credentials: Credentials, qps: float = 50, burst: int = 100, *, timings: Timings | None = None
    ) -> None:
        self.timings = timings or Timings()
        # The number of calls by verb and HTTP status, which is 0 if no answer came.
        self.calls: Counter[tuple[str, int]] = Counter()
        # The total time that calls have waited for the rate limiter.
        self.limiter_seconds = 0.0
        self.credentials = credentials
        self._bucket = TokenBucket(qps, burst)

    async def __aenter__(self) -> Self:
        await self.credentials.access()
        self._pooled = _session(aiohttp.TCPConnector(keepalive_timeout=5))
        # A network fault that silently drops one connection drops the idle ones too. Lists and watches
        # have to recover from that, so each opens a new connection.
        self._unpooled = _session(aiohttp.TCPConnector(force_close=True, limit=0))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._pooled.close()
        await self._unpooled.close()

    async def request(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Mapping[str, str] = {},
        content_type: str = "",
        lane: str = "requests",
    ) -> dict[str, Any]:
        """Make one call, and return its parsed answer. It is retried where that is safe and may help.

        Calls wait for the rate limiter in order within their `lane`, and the lanes take turns.
        """
        headers = {
            "Accept": _JSON,
            "Content-Type": content_type or (_MERGE_PATCH if method == "PATCH" else _JSON),
        }
        content = None if body is None else orjson.dumps(body)
        verb = _VERBS.get(method, method.lower())
        call = _Call(verb, method, path, query, headers, self.timings.answer, content)
        return decode(await self._fetch(call, lane), call)

    async def wait_for_spare_token(self) -> None:
        """Wait until a `request` would be sent at once, and would hold up no call that is more urgent."""
        await self._bucket.wait_for_spare()

    async def list_page(
        self, resource: Resource, query: Mapping[str, str], max_bytes: float = math.inf
    ) -> bytes:
        """One page of a list, as JSON. Raises PageTooLarge as soon as it is over `max_bytes`.

        Only the first page takes a token from the rate limiter, so that a low rate can't make a list expire
        half-way.
        """
        call = _read_call("list", resource, query, "PartialObjectMetadataList", self.timings.answer)
        return await self._fetch(call, lane=None if "continue" in query else "lists", max_bytes=max_bytes)

    def watch(
        self, resource: Resource, query: Mapping[str, str], silence: float
    ) -> AbstractAsyncContextManager[aiohttp.StreamReader]:
        """Open the stream of a watch. It is not rate-limited, and fails after `silence` idle seconds."""
        return self._open(_read_call("watch", resource, query, "PartialObjectMetadata", silence))

    async def _fetch(self, call: _Call, lane: str | None, max_bytes: float = math.inf) -> bytes:
        """The body of the answer. `lane` is the rate limiter's lane, or None to bypass the limiter."""

        async def attempt() -> bytes:
            if lane:
                started = time.monotonic()
                await self._bucket.take(lane)
                self.limiter_seconds += time.monotonic() - started
            chunks, size = [], 0
            async with self._open(call) as stream:
                while chunk := await stream.read(2**20):
                    chunks.append(chunk)
                    size += len(chunk)
                    if size > max_bytes:
                        raise PageTooLarge
            return b"".join(chunks)

        retrying = AsyncRetrying(
            retry=lambda state: _is_worth_retrying(call, state),
            wait=lambda state: self.timings.pause(state, self.timings.longest_pause),
            stop=stop_after_attempt(_MAX_ATTEMPTS),
            reraise=True,
        )
        return await retrying(attempt)

    @asynccontextmanager
    async def _open(self, call: _Call) -> AsyncIterator[aiohttp.StreamReader]:
        """The stream of a successful answer. A 401 is retried once, and every failure becomes an ApiError."""
        try:
            response = await self._send(call)
            if response.status == 401:
                response.close()
                response = await self._send(call)
            async with response:
                if response.status >= 300:
                    raise await _api_error(call, response)
                yield response.content
        except aiohttp.ConnectionTimeoutError:
            raise ApiError(0, f"{call}: no connection in {self.timings.connect:g} s") from None
        except TimeoutError:
            raise ApiError(0, f"{call}: the API server was silent for {call.silence:g} s") from None
        except aiohttp.ClientHttpProxyError as error:
            raise ApiError(0, f"{call}: the proxy refused the connection with HTTP {error.status}") from None
        except aiohttp.ClientConnectorError as error:
            proxy = "the proxy " if isinstance(error, aiohttp.ClientProxyConnectionError) else ""
            cause = f"cannot connect to {proxy}{error.host}:{error.port}: {error.os_error}"
            raise ConnectionRefused(0, f"{call}: {cause}") from None
        except (aiohttp.ClientError, OSError) as error:
            # Only the error's type is reported, because the text of some quotes the request with its token.
            raise ConnectionBroke(0, f"{call}: the connection broke ({type(error).__name__})") from None

    async def _send(self, call: _Call) -> aiohttp.ClientResponse:
        access = await self.credentials.access()
        # A command that a person runs ends too soon for a connection to go stale, and reads many pages.
        is_fresh = call.verb == "watch" or (call.verb == "list" and not self.credentials.interactive)
        session = self._unpooled if is_fresh else self._pooled
        authorization = {"Authorization": access.authorization} if access.authorization else {}
        # aiohttp starts to time reads only once the body is sent, and sending can hang too.
        total = None if call.body is None else self.timings.connect + call.silence
        try:
            response = await session.request(
                call.method,
                access.server + call.path,
                params=call.query,
                data=call.body,
                headers=[*call.headers.items(), *authorization.items(), *access.impersonation],
                ssl=access.tls,
                server_hostname=access.tls_server_name,
                proxy=access.proxy,
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total, connect=self.timings.connect, sock_read=call.silence),
            )
        except (aiohttp.ClientError, OSError):
            self.calls[call.verb, 0] += 1
            raise
        self.calls[call.verb, response.status] += 1
        if response.status == 401:
            self.credentials.rejected(access)
        return response


def _is_worth_retrying(call: _Call, state: RetryCallState) -> bool:
    """Whether to send a call again: the API server asked for that, or it is a read that was cut off."""
    error = state.outcome.exception() if state.outcome else None
    if not isinstance(error, ApiError):
        return False
    if error.status == 429 or (error.status >= 500 and error.retry_after is not None):
        return True
    # A write that was cut off may have been carried out. An API server that cut a read off to restart
    # takes no connection for a while.
    is_restarting = isinstance(error, ConnectionRefused) and state.attempt_number > 1
    return call.method == "GET" and (isinstance(error, ConnectionBroke) or is_restarting)


def _session(connector: aiohttp.TCPConnector) -> aiohttp.ClientSession:
    # The credentials choose the proxy, so aiohttp must not read the proxy variables or ~/.netrc.
    return aiohttp.ClientSession(
        connector=connector, headers=_HEADERS, cookie_jar=aiohttp.DummyCookieJar(), trust_env=False
    )


def _read_call(
    verb: str, resource: Resource, query: Mapping[str, str], partial: str, silence: float
) -> _Call:
    """The call for a list or a watch. `partial` is the kind to ask for if only metadata is wanted."""
    accept = f"{_JSON};as={partial};g=meta.k8s.io;v=v1,{_JSON}" if resource.metadata_only else _JSON
    selector = {"fieldSelector": resource.field_selector} if resource.field_selector else {}
    return _Call(verb, "GET", resource.path, {**query, **selector}, {"Accept": accept}, silence)


async def _api_error(call: _Call, response: aiohttp.ClientResponse) -> ApiError:
    content = await response.read()
    try:
        message = decode(content, call).get("message") or response.reason
    except ApiError:
        # Priority and Fairness, and proxies on the way, answer in plain text.
        message = content[:200].decode(errors="replace") or response.reason
    delay = response.headers.get("Retry-After", "")
    retry_after = float(delay) if delay.isdecimal() else None
    return ApiError(response.status, f"{call}: HTTP {response.status}: {message}", retry_after)
