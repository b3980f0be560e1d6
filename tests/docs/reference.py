"""Writes the manual's pages of rules, flags and metrics from the code. `make docs` runs it.

The last two keep their hand-written openings, up to `MARKER`.
"""

import ast
from argparse import SUPPRESS
from importlib import import_module
from pathlib import Path

import yaml

from admission.cli.api_flags import add_api_flags
from admission.cli.commands import COMMANDS
from admission.cli.parser import Parser
from admission.cli.rule_flags import add_rule_flags
from admission.judge.catalog import RULES, WEBHOOKS
from admission.judge.reference import markdown
from admission.process.metrics import Metrics

ROOT = Path(__file__).parents[2]
MARKER = "<!-- Generated from here on, by `make docs`. -->\n"
SHARED_FLAGS = {"rule flags": add_rule_flags, "API server flags": add_api_flags}


def table(heading, rows):
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in (heading, *rows))
    first, *rest = (f"| {line} |" for line in lines)
    return "\n".join([first, "|" + "---|" * len(heading), *rest])


def sentence(text):
    return text[0].upper() + text[1:]


def flag_rows(add_arguments):
    """The spelling and the help of each argument that `--help` shows."""
    parser = Parser("", None)
    add_arguments(parser)
    rows = []
    for action in parser._actions:
        if action.help == SUPPRESS or action.dest == "help":
            continue
        value = "|".join(action.choices or ()) or action.metavar or action.dest.upper()
        names = ", ".join(action.option_strings)
        spelling = names if value == "[=BOOL]" else f"{names} {value}".strip()
        meaning = (action.help or "default %(default)s") % vars(action)
        rows.append(
            (f"`{spelling}`", sentence(meaning) + (" (required)" if names and action.required else ""))
        )
    return rows


def flag_sections():
    shared = {title: flag_rows(add) for title, add in SHARED_FLAGS.items()}
    for name, purpose in COMMANDS.items():
        rows = flag_rows(import_module(f"admission.cli.{name.replace('-', '_')}").add_arguments)
        taken = {title: group for title, group in shared.items() if set(group) <= set(rows)}
        own = [row for row in rows if not any(row in group for group in taken.values())]
        links = " and the ".join(f"[{title}](#{title.lower().replace(' ', '-')})" for title in taken)
        also = f" It also takes the {links}." if taken else ""
        yield f"## {name}\n\n{sentence(purpose)}.{also}\n\n{table(('Flag', 'Meaning'), own)}"
    for title, rows in shared.items():
        yield f"## {sentence(title)}\n\n{table(('Flag', 'Meaning'), rows)}"
    rows = [
        (path, hook.kind.api_version, hook.kind.kind, ", ".join(hook.checks))
        for path, hook in WEBHOOKS.items()
    ]
    yield (
        "## Paths\n\n`--enabled-admission` takes"
        f" these.\n\n{table(('Path', 'API', 'Kind', 'Operations'), rows)}"
    )


def exports(source):
    """The name, help and labels of each metric that a source file passes to `Metrics.export`."""
    nodes = list(ast.walk(ast.parse(source.read_text(encoding="utf-8"))))
    constants = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
    for node in nodes:
        is_export = isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "export"
        if is_export and isinstance(node.args[0], ast.Constant):
            yield [ast.literal_eval(constants.get(ast.unparse(each), each)) for each in node.args[:3]]


def metric_rows(sources, prefix):
    for name, meaning, labels in (found for source in sources for found in exports(source)):
        kind = "counter" if name.endswith("_total") else "gauge"
        yield f"`{prefix}{name}`", kind, ", ".join(labels.split()), meaning


def metric_sections():
    sources = set((ROOT / "admission").rglob("*.py"))
    of_scale_up = set((ROOT / "admission" / "scale_up").rglob("*.py"))
    of_dispatch = set((ROOT / "admission" / "dispatch").rglob("*.py"))
    histogram = next(Metrics(["/jobs/validate"]).collect())
    labels = ", ".join(histogram.samples[0].labels.keys() - {"le"})
    durations = (f"`{histogram.name}`", histogram.type, labels, histogram.documentation)
    for title, rows in {
        "The server": [durations, *metric_rows(sources - of_scale_up - of_dispatch, "vc_admission_")],
        "The dispatcher": metric_rows(of_dispatch, "vc_admission_dispatch_"),
        "The scale-up controller": metric_rows(of_scale_up, "vc_admission_scale_up_"),
    }.items():
        yield f"## {title}\n\n{table(('Metric', 'Type', 'Labels', 'Meaning'), sorted(rows))}"
    yield (
        "## Alerts\n\nThe chart's `monitoring.enabled` installs these. Each has the label `namespace`, to"
        " route it by."
    )
    (group,) = yaml.safe_load((ROOT / "manifests/components/monitoring/alerts.yaml").read_bytes())["spec"][
        "groups"
    ]
    for rule in group["rules"]:
        yield (
            f"### {rule['alert']}\n\n{sentence(rule['labels']['severity'])}."
            f" {rule['annotations']['description']}"
        )


def pages():
    """Each generated page, and what it should hold."""
    yield ROOT / "docs" / "rules.md", markdown(list(RULES.values())) + "\n"
    for name, sections in (("flags.md", flag_sections()), ("metrics.md", metric_sections())):
        path = ROOT / "docs" / name
        opening = path.read_text(encoding="utf-8").partition(MARKER)[0]
        yield path, f"{opening}{MARKER}\n" + "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    for path, content in pages():
        path.write_text(content, encoding="utf-8")
