"""Draw the tree of Queues, with each one's limits, use and work. It only reads."""

from argparse import Namespace
from functools import partial

from admission import kinds
from admission.cli.files import targets_in
from admission.cli.parser import Parser, object_name
from admission.cli.view_flags import add_view_flags, run_view
from admission.errors import UsageError
from admission.explain.inquiry import Inquiry
from admission.findings import listed
from admission.kube.model import LabelSelector
from admission.views.output import queue_fields, queue_lines
from admission.views.queues import list_queues, part_of
from admission.views.showing import Picture


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s [FLAGS] [NAME...]"
    parser.add_argument(
        "names", nargs="*", type=_queue_name, metavar="NAME", help="only this queue and those below it"
    )
    parser.add_files("the same, for the Queues in")
    parser.add_selector("only Queues with these labels")
    parser.add_namespace(
        "whose work to count if you may not read all namespaces (default: the context's, else default)"
    )
    parser.add_switch("--all-namespaces", "changes nothing: Queues have no namespace", short="-A")
    add_view_flags(parser)


def _queue_name(text: str) -> str:
    word, slash, name = text.partition("/")
    return object_name(name if slash and kinds.QUEUE.is_spelled(word) else text)


def run(flags: Namespace) -> int:
    in_files = targets_in(flags.filename, lambda kind: kind is kinds.QUEUE, "Queue")
    return run_view(flags, partial(_look, {*flags.names, *(each.name for each in in_files)}, flags.selector))


async def _look(names: set[str], selector: LabelSelector, inquiry: Inquiry, namespace: str) -> Picture:
    notes = []
    if not (await inquiry.occupancy()).is_whole:
        inquiry = await inquiry.within(namespace)
        notes.append(f"the counts, waits and holders are those of namespace {namespace} alone")
    if (tree := await list_queues(inquiry)) is None:
        raise UsageError(f"no permission to list {kinds.QUEUE.within()}")
    if missing := names - {row.name for row in tree.rows}:
        raise UsageError(f"there is no queue {listed(sorted(missing))}")
    tree = part_of(tree, names, selector)
    return Picture({"queues": list(map(queue_fields, tree.rows))}, partial(queue_lines, tree), notes)
