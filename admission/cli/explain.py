"""Say why work waits or has stopped, and what can be done. It only reads.

Exits 1 if something holds the work back, 0 if nothing does, and 2 if it could not find out.
"""

import asyncio
import sys
from argparse import Namespace

from admission.cli.api_flags import add_api_flags, connect, namespace_of
from admission.cli.files import is_work_or_queue, targets_in
from admission.cli.parser import Parser, as_typed
from admission.cli.rule_flags import add_grace, add_rule_flags, settings_from
from admission.documents.writer import as_report
from admission.errors import UsageError
from admission.explain.output import explanation_fields, text_lines
from admission.explain.result import Explanation
from admission.explain.run import explain
from admission.explain.target import Finder, FoundTarget, Target, parse_targets
from admission.findings import printable, quoted
from admission.judge.reader import Reader
from admission.judge.releases import with_releases
from admission.kube import names
from admission.kube.model import LabelSelector
from admission.terminal import wants_colour, write


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s [FLAGS] KIND/NAME... | KIND -l SELECTOR | KIND -A | -f PATH"
    parser.add_argument(
        "target",
        nargs="*",
        metavar="KIND/NAME",
        help="such as vcjob/train, pod/NAME, pytorchjob/NAME, deployment/NAME or queue/NAME",
    )
    parser.add_files("the work and Queues to explain")
    parser.add_namespace()
    parser.add_switch("--all-namespaces", "explain every object of KIND, in every namespace", short="-A")
    parser.add_selector("explain the objects of KIND with these labels")
    parser.add_output("json", "yaml")
    add_grace(parser)
    add_rule_flags(parser)
    add_api_flags(parser)


def run(flags: Namespace) -> int:
    explanations, problems, is_one = asyncio.run(explanations_for(flags))
    if is_one and not explanations:
        raise UsageError(problems[0] if problems else "it has just been deleted")
    if flags.output != "text":
        items = list(map(explanation_fields, explanations))
        write(as_report(items[0] if is_one else {"items": items}, flags.output), sys.stdout)
    elif explanations:
        texts = ("\n".join(text_lines(each, colour=wants_colour(sys.stdout))) for each in explanations)
        write(as_typed("\n\n---\n".join(texts), flags.program), sys.stdout)
    for problem in problems or ([] if explanations else ["no object matches"]):
        write(f"{flags.program}: {printable(problem)}", sys.stderr)
    return 2 if problems else max((each.exit_status for each in explanations), default=0)


async def explanations_for(flags: Namespace) -> tuple[list[Explanation], list[str], bool]:
    """The explanations, why each other object that was named has none, and whether just one was named."""
    targets = _named(flags)
    async with connect(flags, interactive=True) as client:
        if not names.is_dns_label(namespace := namespace_of(flags, client)):
            raise UsageError(f"the namespace {quoted(namespace)} must be {names.DNS_LABEL}")
        settings, finder = await with_releases(settings_from(flags), client), Finder(Reader(client))
        subjects: list[FoundTarget] = []
        problems = []
        if not targets:
            subjects = await finder.labelled(
                flags.target[0], "" if flags.all_namespaces else namespace, flags.selector
            )
        for target in targets:
            try:
                subjects.append(await finder.named(target.word, target.namespace or namespace, target.name))
            except UsageError as error:
                problems.append(str(error))
        explanations = await explain(client, settings, subjects, flags.grace) if subjects else []
        return explanations, problems, len(targets) == 1


def _named(flags: Namespace) -> list[Target]:
    """The objects that are named one by one. There is none if `-l` or `-A` selects them."""
    if flags.all_namespaces or flags.selector != LabelSelector():
        if flags.filename or len(flags.target) != 1 or "/" in flags.target[0]:
            raise UsageError("-l and -A go with one KIND and no name, as in `explain vcjob -l team=a`")
        return []
    if not (flags.target or flags.filename):
        raise UsageError("name the work, as KIND/NAME or with -f")
    in_files = targets_in(flags.filename, is_work_or_queue, "work or Queue")
    return parse_targets(flags.target) + in_files
