"""Put a new CA and serving certificate into a Secret, unless it holds a valid one already."""

import asyncio
from argparse import Namespace

from admission.cli.api_flags import add_api_flags, connect
from admission.cli.parser import Parser, object_name
from certs.secret import ensure_secret


def add_arguments(parser: Parser) -> None:
    for flags, default, meaning in (
        ("--service", "volcano-admission-service", "the webhook's Service"),
        ("-n --namespace", "volcano-system", "the namespace of the Service and the Secret"),
        ("--secret", "volcano-admission-secret", "the Secret"),
    ):
        parser.add_argument(
            *flags.split(),
            type=object_name,
            default=default,
            metavar="NAME",
            help=f"{meaning} (default {default})",
        )
    add_api_flags(parser)


def run(flags: Namespace) -> int:
    print(asyncio.run(_ensure(flags)))
    return 0


async def _ensure(flags: Namespace) -> str:
    async with connect(flags, interactive=True) as client:
        return await ensure_secret(
            client.request, service=flags.service, namespace=flags.namespace, secret=flags.secret
        )
