"""List every rule with the mode that these flags give it, or describe one rule."""

from __future__ import annotations

import sys
from argparse import Namespace

import orjson
from rich.console import Console
from rich.table import Table
from rich.text import Text

from admission.cli.parser import Parser
from admission.cli.rule_flags import add_rule_flags, rule_id, settings_from
from admission.config.catalog import RULES
from admission.reports.rule_reference import description, markdown


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s [FLAGS] [ID]"
    parser.add_argument("id", nargs="?", type=rule_id, metavar="ID", help="a rule to describe in full")
    parser.add_argument("-o", "--output", choices=("text", "json", "markdown"), default="text")
    add_rule_flags(parser)


def run(flags: Namespace) -> int:
    modes = settings_from(flags).modes
    rules = [RULES[flags.id]] if flags.id else list(RULES.values())
    if flags.output == "json":
        rows = [
            {"id": r.id, "mode": modes[r.id], "added": r.added, "finds": r.finds, "description": r.doc}
            for r in rules
        ]
        print(orjson.dumps(rows, option=orjson.OPT_INDENT_2).decode())
    elif flags.output == "markdown":
        print(markdown(rules))
    elif flags.id:
        print(description(rules[0], modes[flags.id]))
    else:
        table = Table("RULE", "MODE", "FROM", "FINDS", box=None, pad_edge=False)
        for rule in rules:
            table.add_row(rule.id, modes[rule.id], "added" if rule.added else "Volcano", Text(rule.finds))
        # In a pipe, each rule stays on one line.
        Console(width=None if sys.stdout.isatty() else 1000).print(table)
    return 0
