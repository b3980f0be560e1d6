"""The flags that say how to reach the API server."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from admission.cli.parser import Parser, seconds
from admission.errors import UsageError

if TYPE_CHECKING:
    from informers.client import ApiClient


def add_api_flags(parser: Parser) -> None:
    add = parser.add_argument
    add(
        "--kubeconfig",
        default="",
        metavar="FILE",
        help="default: $KUBECONFIG, ~/.kube/config, the pod's account (which a server prefers to ~/.kube)",
    )
    add("--context", default="", metavar="NAME", help="the kubeconfig's context (default: the current one)")
    add("--user", default="", metavar="NAME", help="the kubeconfig's user, in place of the context's")
    add("--token", default="", metavar="TOKEN", help="a bearer token, in place of that user's")
    add(
        "-s",
        "--server",
        "--master",
        dest="master",
        default="",
        metavar="URL",
        help="the API server's address, in place of the kubeconfig's",
    )
    add("--certificate-authority", default="", metavar="FILE", help="the CA of that server's certificate")
    parser.add_switch("--insecure-skip-tls-verify", "don't check that certificate")
    add(
        "--request-timeout",
        type=_timeout,
        default=0,
        metavar="DURATION",
        help="how long the API server may be silent in one call (default 30s)",
    )
    add("--as", dest="as_user", default="", metavar="USER", help="the user to act as")
    add("--as-uid", default="", metavar="UID", help="that user's UID")
    add(
        "--as-group",
        action="append",
        default=[],
        metavar="GROUP",
        help="a group of that user; may be repeated",
    )
    add(
        "--kube-api-qps", type=float, default=50, metavar="N", help="API calls a second (default %(default)s)"
    )
    add(
        "--kube-api-burst", type=int, default=100, metavar="N", help="API calls at once (default %(default)s)"
    )


def _timeout(text: str) -> float:
    """As for kubectl, a bare number is seconds."""
    return seconds(f"{text}s" if text.isdecimal() else text)


@asynccontextmanager
async def connect(flags: Namespace, *, interactive: bool = False) -> AsyncIterator[ApiClient]:
    """Open an API client. Unusable credentials, or a call that fails for good, raise UsageError.

    A command that a person runs passes `interactive`, and then logs in as kubectl would.
    """
    # aiohttp takes a quarter of a second to import, which offline commands must not pay.
    from informers.client import ApiClient
    from informers.credentials import Credentials
    from informers.errors import ApiError, CredentialsError
    from informers.kubeconfig import Overrides
    from informers.timings import Timings

    if (flags.as_group or flags.as_uid) and not flags.as_user:
        raise UsageError(f"{'--as-group' if flags.as_group else '--as-uid'} needs --as")
    if not all(name.isprintable() for name in (flags.as_user, flags.as_uid, *flags.as_group)):
        raise UsageError("--as and --as-group take no control characters")
    overrides = Overrides(
        user=flags.user,
        token=flags.token,
        certificate_authority=flags.certificate_authority,
        insecure_skip_tls_verify=flags.insecure_skip_tls_verify,
        as_user=flags.as_user,
        as_uid=flags.as_uid,
        as_groups=tuple(flags.as_group),
    )
    timings = Timings()
    if timeout := flags.request_timeout:
        timings = replace(timings, connect=min(timings.connect, timeout), answer=timeout)
    try:
        credentials = Credentials(
            flags.kubeconfig,
            flags.master,
            context=flags.context,
            interactive=interactive,
            overrides=overrides,
        )
        async with ApiClient(
            credentials, flags.kube_api_qps, flags.kube_api_burst, timings=timings
        ) as client:
            yield client
    except (ApiError, CredentialsError) as error:
        raise UsageError(str(error)) from None


def namespace_of(flags: Namespace, client: ApiClient) -> str:
    """The namespace that `-n` names, or else the context's, or else `default`."""
    return flags.namespace or client.credentials.namespace or "default"
