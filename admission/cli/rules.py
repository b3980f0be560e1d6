"""List every rule with the mode that these flags and the policy give it, or describe one rule."""

import sys
from argparse import Namespace

from rich.console import Console
from rich.table import Table
from rich.text import Text

from admission.cli.parser import Parser
from admission.cli.rule_flags import add_rule_flags, labels, rule_id, settings_from
from admission.documents.writer import as_report
from admission.errors import UsageError
from admission.judge.catalog import RULES, modes_under
from admission.judge.reference import description, markdown
from admission.settings import Mode


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s [FLAGS] [ID]"
    parser.add_argument("id", nargs="?", type=rule_id, metavar="ID", help="a rule to describe in full")
    parser.add_output("json", "yaml", "wide", "markdown")
    parser.add_namespace("show the modes in this namespace")
    parser.add_argument(
        "--namespace-labels",
        type=labels,
        action="extend",
        default=[],
        metavar="KEY=VALUE,...",
        help="that namespace's labels, for the policy's selectors (default: none but its name)",
    )
    add_rule_flags(parser)


def run(flags: Namespace) -> int:
    modes = _modes(flags)
    rules = [RULES[flags.id]] if flags.id else list(RULES.values())
    if flags.output in ("json", "yaml"):
        rows = [
            {"id": r.id, "mode": modes[r.id], "added": r.added, "finds": r.finds, "description": r.doc}
            for r in rules
        ]
        print(as_report(rows, flags.output))
    elif flags.output == "markdown":
        print(markdown(rules))
    elif flags.id:
        print(description(rules[0], modes[flags.id]))
    else:
        table = Table("RULE", "MODE", "FROM", "FINDS", box=None, pad_edge=False)
        for rule in rules:
            table.add_row(rule.id, modes[rule.id], "added" if rule.added else "Volcano", Text(rule.finds))
        # In a pipe, each rule stays on one line.
        Console(width=None if sys.stdout.isatty() and flags.output != "wide" else 1000).print(table)
    return 0


def _modes(flags: Namespace) -> dict[str, Mode]:
    if flags.namespace is None:
        if flags.namespace_labels:
            raise UsageError("--namespace-labels needs --namespace")
        return modes_under(settings_from(flags))
    # The API server gives every Namespace this label.
    known = dict(flags.namespace_labels) | {"kubernetes.io/metadata.name": flags.namespace}
    return modes_under(settings_from(flags), flags.namespace, known)
