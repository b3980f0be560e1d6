"""Say why work waits or has stopped, and what can be done. It only reads.

Exits 1 if something holds the work back, 0 if nothing does, and 2 if it could not find out.
"""

import asyncio
import sys
from argparse import Namespace

from admission.cli.api_flags import add_api_flags, connect
from admission.cli.parser import Parser, UsageError
from admission.cli.rule_flags import add_grace, add_rule_flags, settings_from
from admission.explain.output import as_json, text_lines
from admission.explain.result import Explanation
from admission.explain.run import explain
from admission.explain.target import TargetError, parse_target
from admission.findings import quoted
from admission.judge.releases import with_releases
from admission.kube import names
from admission.terminal import wants_colour, write


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s [FLAGS] KIND/NAME"
    add = parser.add_argument
    add(
        "target",
        nargs="+",
        metavar="KIND/NAME",
        help="such as vcjob/train, pod/NAME, pytorchjob/NAME, deployment/NAME or queue/NAME",
    )
    add("-n", "--namespace", metavar="NAME", help="default: the context's, else default")
    parser.add_output("json")
    add_grace(parser)
    add_rule_flags(parser)
    add_api_flags(parser)


def run(flags: Namespace) -> int:
    try:
        explanation = asyncio.run(explanation_for(flags))
    except TargetError as error:
        raise UsageError(str(error)) from None
    if flags.output == "json":
        write(as_json(explanation), sys.stdout)
    else:
        write("\n".join(text_lines(explanation, colour=wants_colour(sys.stdout))), sys.stdout)
    return explanation.exit_status


async def explanation_for(flags: Namespace) -> Explanation:
    word, name = parse_target(flags.target)
    async with connect(flags, interactive=True) as client:
        namespace = flags.namespace or client.credentials.namespace or "default"
        if not names.is_dns_label(namespace):
            raise UsageError(f"the namespace {quoted(namespace)} must be {names.DNS_LABEL}")
        settings = await with_releases(settings_from(flags), client)
        return await explain(client, settings, word, namespace, name, flags.grace)
