"""What `queues` and `jobs` share: their flags, and the way from those to a picture of the cluster."""

import asyncio
from argparse import Namespace
from collections.abc import Awaitable, Callable

from admission.cli.api_flags import add_api_flags, connect, namespace_of
from admission.cli.parser import Parser
from admission.cli.rule_flags import add_grace, add_rule_flags, settings_from
from admission.explain.inquiry import Inquiry
from admission.judge.reader import Reader
from admission.judge.releases import with_releases
from admission.views.showing import Picture, show


def add_view_flags(parser: Parser) -> None:
    parser.add_output("json", "yaml", "wide")
    parser.add_switch("--watch", "keep showing it, anew every few seconds", short="-w")
    add_grace(parser)
    add_rule_flags(parser)
    add_api_flags(parser)


def run_view(flags: Namespace, look: Callable[[Inquiry, str], Awaitable[Picture]]) -> int:
    """Show what `look` makes of an inquiry, and of the namespace that the flags or the context name."""

    async def run() -> None:
        async with connect(flags, interactive=True) as client:
            settings = await with_releases(settings_from(flags), client)
            namespace = namespace_of(flags, client)

            async def picture() -> Picture:
                inquiry = await Inquiry.begin(Reader(client), settings, flags.grace)
                found = await look(inquiry, namespace)
                if refused := inquiry.reader.forbidden:
                    found.notes.append(f"no permission to {', '.join(refused)}")
                return found._replace(report=found.report | {"forbidden": list(refused)})

            await show(picture, output=flags.output, watch=flags.watch)

    asyncio.run(run())
    return 0
