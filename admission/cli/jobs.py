"""List the work that Volcano schedules, with its state, its place in line and why it waits. It only reads."""

from argparse import Namespace
from functools import partial

from admission import kinds
from admission.cli.files import is_work, targets_in
from admission.cli.parser import Parser, object_name
from admission.cli.view_flags import add_view_flags, run_view
from admission.cluster import QUEUES
from admission.errors import UsageError
from admission.explain.inquiry import Inquiry
from admission.explain.target import Finder, Target
from admission.findings import quoted
from admission.views.jobs import Selection, WorkState, list_work, only_named
from admission.views.output import work_fields, work_lines
from admission.views.showing import Picture


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s [FLAGS] [[KIND/]NAME...]"
    add = parser.add_argument
    add("names", nargs="*", metavar="[KIND/]NAME", help="only this work, such as train or vcjob/train")
    parser.add_files("only the work in")
    parser.add_namespace()
    parser.add_switch("--all-namespaces", "list the work of every namespace", short="-A")
    parser.add_selector("only work with these labels")
    add("--queue", type=object_name, metavar="NAME", help="only the work in this queue and in those below it")
    add_view_flags(parser)


def run(flags: Namespace) -> int:
    named = [Target(*word.rpartition("/")[::2]) for word in flags.names]
    return run_view(flags, partial(_look, flags, named, targets_in(flags.filename, is_work, "work")))


async def _look(
    flags: Namespace, named: list[Target], in_files: list[Target], inquiry: Inquiry, namespace: str
) -> Picture:
    # Without -A, an object that names no namespace is in the command's.
    own = "" if flags.all_namespaces else namespace
    targets = [each._replace(namespace=each.namespace or own) for each in named + in_files]
    namespaces = {each.namespace for each in targets}
    if len(namespaces) == 1:
        namespace = targets[0].namespace or namespace
    everywhere, notes = flags.all_namespaces or len(namespaces) > 1, []
    if everywhere and not (await inquiry.occupancy()).is_whole:
        everywhere = False
        notes.append(f"only namespace {namespace} is shown, since not all may be read")
    selection = Selection("" if everywhere else namespace, flags.queue or "", flags.selector)
    found = await list_work(inquiry, selection)
    if not found.rows and f"list {kinds.POD_GROUP.within(namespace)}" in inquiry.reader.forbidden:
        raise UsageError(f"no permission to list {kinds.POD_GROUP.within(namespace)}")
    if targets:
        found, missing = await only_named(found, targets, Finder(inquiry.reader.quiet()))
        notes += [f"found no work called {quoted(each.name)}" for each in missing]
        if named and not found.rows:
            raise UsageError(f"{notes[-1]}{f' in namespace {own}; -n names another' if own else ''}")
    if found.why_no_line and any(row.state is WorkState.WAITING for row in found.rows):
        notes.append(f"no place in line is given, since {found.why_no_line}")
    if flags.queue and inquiry.judge.can_list(QUEUES) and inquiry.cluster.queues.get(flags.queue) is None:
        notes.append(f"there is no queue {flags.queue}")
    report = {"jobs": list(map(work_fields, found.rows))}
    return Picture(report, partial(work_lines, found, with_namespaces=everywhere), notes)
