"""List every rule with its purpose, and the mode that these flags give it."""

from __future__ import annotations

from argparse import Namespace

import orjson

from admission.cli.parser import Parser
from admission.cli.rule_flags import add_rule_flags, settings_from
from admission.rules.catalog import RULES


def add_arguments(parser: Parser) -> None:
    parser.add_argument("-o", "--output", choices=("text", "json"), default="text")
    add_rule_flags(parser)


def run(flags: Namespace) -> int:
    modes = settings_from(flags).modes
    if flags.output == "json":
        rows = [{"id": r.id, "mode": modes[r.id], "added": r.added, "finds": r.finds} for r in RULES.values()]
        print(orjson.dumps(rows, option=orjson.OPT_INDENT_2).decode())
        return 0
    width = max(map(len, RULES))
    print(f"{'RULE':<{width}}  MODE     FROM     FINDS")
    for rule in RULES.values():
        origin = "added" if rule.added else "Volcano"
        print(f"{rule.id:<{width}}  {modes[rule.id]:<7}  {origin:<7}  {rule.finds}")
    return 0
