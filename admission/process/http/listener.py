"""One uvicorn server on one socket."""

import os
import resource
import socket
import ssl
import time
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import NamedTuple

import uvicorn
from starlette.types import ASGIApp

from admission.process.http.acceptor import Acceptor
from admission.process.http.connection import Connection
from admission.process.http.limits import CONNECTION_AGE_SECONDS, SOCKET_BUFFER_BYTES

# An API server can dial once for each of its 600 requests in flight, and a cluster has several.
_BACKLOG = 4096
# macOS has no hard limit, but refuses a soft one that is much higher than this.
_MACOS_MAX_FILES = 10_240

# A Python that is built for old versions of glibc, as conda's is, has no name for Linux's number.
_TCP_NOTSENT_LOWAT = getattr(socket, "TCP_NOTSENT_LOWAT", 25)


class ListenError(Exception):
    """An address can't be listened on. The message names it and the cause."""


class Address(NamedTuple):
    """A host and port to listen on."""

    # Empty for every address of the machine, IPv4 and IPv6.
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def bind(address: Address) -> socket.socket:
    """A listening socket. Raises `ListenError`."""
    # As in Go, either wildcard means both families.
    both = address.host in ("", "::", "0.0.0.0") and socket.has_dualstack_ipv6()
    host = "" if both else address.host
    family = socket.AF_INET6 if both or ":" in host else socket.AF_INET
    try:
        listening = socket.create_server(
            (host, address.port), family=family, backlog=_BACKLOG, dualstack_ipv6=both
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise ListenError(f"cannot listen on {address}: {cause}") from None
    listening.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, SOCKET_BUFFER_BYTES)
    listening.setsockopt(socket.IPPROTO_TCP, _TCP_NOTSENT_LOWAT, SOCKET_BUFFER_BYTES)
    return listening


class Listener(uvicorn.Server):
    """An HTTP server on one address.

    After `stop` it serves for `delay` more seconds, with `Connection: close`. Requests in flight then have
    `grace` seconds to finish.
    """

    def __init__(
        self, app: ASGIApp, address: Address, tls: ssl.SSLContext | None, delay: float = 0, grace: float = 1
    ) -> None:
        self.acceptor = Acceptor(bind(address), tls, lambda slot: Connection(config, self.server_state, slot))
        config = uvicorn.Config(
            app,
            interface="asgi3",
            ws="none",
            lifespan="off",
            limit_connection_max_age=CONNECTION_AGE_SECONDS,
            timeout_lame_duck=delay,  # type: ignore[arg-type]
            timeout_graceful_shutdown=grace,  # type: ignore[arg-type]
            log_config=None,
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            date_header=False,
        )
        super().__init__(config)

    async def listen(self) -> None:
        await self.serve(sockets=[])

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self.servers.append(self.acceptor)  # type: ignore[arg-type]
        await self.acceptor.start_serving()

    def stop(self) -> None:
        self.should_exit = True

    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """Install no signal handler. The process has several listeners, and `App` stops them all."""
        return nullcontext()

    async def on_tick(self, counter: int) -> bool:
        if counter % 10 == 0:
            now = time.monotonic()
            for connection in list(self.server_state.connections):
                assert isinstance(connection, Connection)
                connection.expire(now)
        return await super().on_tick(counter)


def raise_file_limit() -> None:
    """Allow as many open files as the hard limit does. Each request in flight has a connection of its own."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = max(soft, _MACOS_MAX_FILES) if hard == resource.RLIM_INFINITY else hard
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
