"""The flags that say how to reach the API server."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from admission.cli.parser import Parser, UsageError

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
    add("--master", default="", metavar="URL", help="the API server's address, in place of the kubeconfig's")
    add("--as", dest="as_user", default="", metavar="USER", help="the user to act as")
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


@asynccontextmanager
async def connect(flags: Namespace, *, interactive: bool = False) -> AsyncIterator[ApiClient]:
    """Open an API client. Unusable credentials, or a call that fails for good, raise UsageError.

    A command that a person runs passes `interactive`, and then logs in as kubectl would.
    """
    # The Kubernetes library takes half a second to import, which offline commands must not pay.
    from informers.client import ApiClient
    from informers.credentials import Credentials
    from informers.errors import ApiError, CredentialsError

    if flags.as_group and not flags.as_user:
        raise UsageError("--as-group needs --as")
    if not all(name.isprintable() for name in (flags.as_user, *flags.as_group)):
        raise UsageError("--as and --as-group take no control characters")
    try:
        credentials = Credentials(
            flags.kubeconfig,
            flags.master,
            context=flags.context,
            interactive=interactive,
            as_user=flags.as_user,
            as_groups=flags.as_group,
        )
        async with ApiClient(credentials, flags.kube_api_qps, flags.kube_api_burst) as client:
            yield client
    except (ApiError, CredentialsError) as error:
        raise UsageError(str(error)) from None
