"""List the work that Volcano schedules, with its state, its place in line and why it waits. It only reads."""

from argparse import Namespace
from functools import partial

from admission import kinds
from admission.cli.parser import Parser, UsageError, label_selector, namespace_name, object_name
from admission.cli.view_flags import add_view_flags, run_view
from admission.cluster import QUEUES
from admission.explain.inquiry import Inquiry
from admission.kube.model import LabelSelector
from admission.views.jobs import Selection, WorkState, list_work
from admission.views.output import work_fields, work_lines
from admission.views.showing import Picture


def add_arguments(parser: Parser) -> None:
    add = parser.add_argument
    add("-n", "--namespace", type=namespace_name, metavar="NAME", help="default: the context's, else default")
    parser.add_switch("--all-namespaces", "list the work of every namespace", short="-A")
    add("-l", "--selector", type=label_selector, metavar="SELECTOR", help="only work with these labels")
    add("--queue", type=object_name, metavar="NAME", help="only the work in this queue and in those below it")
    add_view_flags(parser)


def run(flags: Namespace) -> int:
    return run_view(flags, partial(_look, flags))


async def _look(flags: Namespace, inquiry: Inquiry, namespace: str) -> Picture:
    everywhere, notes = flags.all_namespaces, []
    if everywhere and not (await inquiry.occupancy()).is_whole:
        everywhere = False
        notes.append(f"only namespace {namespace} is shown, since not all may be read")
    selection = Selection(
        "" if everywhere else namespace, flags.queue or "", flags.selector or LabelSelector()
    )
    found = await list_work(inquiry, selection)
    if not found.rows and f"list {kinds.POD_GROUP.within(namespace)}" in inquiry.reader.forbidden:
        raise UsageError(f"no permission to list {kinds.POD_GROUP.within(namespace)}")
    if found.why_no_line and any(row.state is WorkState.WAITING for row in found.rows):
        notes.append(f"no place in line is given, since {found.why_no_line}")
    if flags.queue and inquiry.judge.can_list(QUEUES) and inquiry.cluster.queues.get(flags.queue) is None:
        notes.append(f"there is no queue {flags.queue}")
    report = {"jobs": list(map(work_fields, found.rows))}
    return Picture(report, partial(work_lines, found, with_namespaces=everywhere), notes)
