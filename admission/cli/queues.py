"""Draw the tree of Queues, with each one's limits, use and work. It only reads."""

from argparse import Namespace
from functools import partial

from admission import kinds
from admission.cli.parser import Parser, UsageError, namespace_name
from admission.cli.view_flags import add_view_flags, run_view
from admission.explain.inquiry import Inquiry
from admission.views.output import queue_fields, queue_lines
from admission.views.queues import list_queues
from admission.views.showing import Picture


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "-n",
        "--namespace",
        type=namespace_name,
        metavar="NAME",
        help="whose work to count if you may not read all namespaces (default: the context's, else default)",
    )
    add_view_flags(parser)


def run(flags: Namespace) -> int:
    return run_view(flags, _look)


async def _look(inquiry: Inquiry, namespace: str) -> Picture:
    notes = []
    if not (await inquiry.occupancy()).is_whole:
        inquiry = await inquiry.within(namespace)
        notes.append(f"the counts, waits and holders are those of namespace {namespace} alone")
    if (tree := await list_queues(inquiry)) is None:
        raise UsageError(f"no permission to list {kinds.QUEUE.within()}")
    return Picture({"queues": list(map(queue_fields, tree.rows))}, partial(queue_lines, tree), notes)
