"""Run the rules over the objects that a cluster holds already. It only reads."""

import asyncio
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

from admission.check import output
from admission.check.audit import audit, audit_objects
from admission.check.outcome import Outcome
from admission.check.tables import audit_lines
from admission.cli.api_flags import add_api_flags, connect, namespace_of
from admission.cli.files import is_work_or_queue, targets_in
from admission.cli.parser import Parser
from admission.cli.rule_flags import add_rule_flags, settings_from
from admission.documents.writer import in_format
from admission.errors import UsageError
from admission.explain.target import Finder, Target, parse_targets
from admission.judge.catalog import KINDS
from admission.judge.identity import subject_fields
from admission.judge.reader import Progress, Reader
from admission.judge.releases import with_releases
from admission.kube.decoding import Json
from admission.kube.model import LabelSelector
from admission.terminal import wants_colour, write


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s [FLAGS] [KIND/NAME...]"
    parser.add_argument(
        "target", nargs="*", metavar="KIND/NAME", help="audit only these, such as vcjob/train or queue/NAME"
    )
    parser.add_files("audit only the stored form of the work and Queues in")
    parser.add_output("json", "yaml", "wide")
    parser.add_namespace(
        "audit only this namespace, with whatever rights you have (default: the whole cluster)"
    )
    parser.add_switch("--all-namespaces", "audit the whole cluster, whatever -n says", short="-A")
    parser.add_selector("audit only the objects with these labels")
    parser.add_switch("--strict", "exit 1 on a warning too")
    parser.add_switch(
        "--each", "list every finding, not only the first of each rule and namespace, as -o wide does"
    )
    add_rule_flags(parser)
    add_api_flags(parser)


def run(flags: Namespace) -> int:
    outcome = asyncio.run(_audit(flags))
    if flags.output in ("json", "yaml"):
        moves = [subject_fields(subject) | {"queue": queue} for subject, queue in outcome.moves]
        write(in_format(output.as_json(outcome, moves=moves), flags.output), sys.stdout)
    else:
        output.write_remarks(outcome)
        for line in audit_lines(
            outcome, each=flags.each or flags.output == "wide", colour=wants_colour(sys.stdout)
        ):
            write(line, sys.stdout)
    return outcome.exit_status(strict=flags.strict)


async def _audit(flags: Namespace) -> Outcome:
    targets = parse_targets(flags.target) + targets_in(flags.filename, is_work_or_queue, "work or Queue")
    if targets and (flags.all_namespaces or flags.selector != LabelSelector()):
        raise UsageError("-l and -A don't go with KIND/NAME or -f")
    async with connect(flags, interactive=True) as client:
        settings = await with_releases(settings_from(flags), client)
        finder, own = Finder(Reader(client)), namespace_of(flags, client)
        named = [await _stored(finder, target, own) for target in targets]
        # The bar starts after the login, or it would draw over a plugin's prompt.
        with _progress_bar() as show:
            if named:
                return await audit_objects(Reader(client, show), settings, named)
            namespace = "" if flags.all_namespaces else flags.namespace or ""
            return await audit(Reader(client, show), settings, namespace, flags.selector)


async def _stored(finder: Finder, target: Target, namespace: str) -> Json:
    kind, obj = await finder.named(target.word, target.namespace or namespace, target.name)
    if kind.key not in KINDS:
        raise UsageError(f"no rule is for the kind {kind.kind}; name work such as a vcjob, or a queue")
    return obj


@contextmanager
def _progress_bar() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    columns = (progress.TextColumn("{task.description}"), progress.BarColumn(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("connecting", total=None)

        def show(what: str, done: int, total: int | None) -> None:
            # The task is replaced, because rich can't reset its total to unknown.
            nonlocal task
            bar.remove_task(task)
            task = bar.add_task(what, total=total, completed=done)

        yield show
