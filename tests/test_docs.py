"""That the manual matches the code."""

import re
from argparse import SUPPRESS
from pathlib import Path

import pytest

from admission.cli import serve
from admission.cli.parser import Parser
from admission.config import resource_groups
from admission.config.catalog import RULES
from admission.reports.rule_reference import markdown
from admission.webhooks import WEBHOOKS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_page_of_rules_is_what_make_docs_writes():
    assert page("rules.md") == markdown(list(RULES.values())) + "\n"


def test_each_path_has_its_row_with_its_operations():
    rows = re.findall(r"^\| (/\w+/\w+) \| ([^|]*) \|", page("paths.md"), re.M)
    documented = {path: re.findall(r"[A-Z]{6}", operations) for path, operations in rows}
    assert documented == {path: list(webhook.checks) for path, webhook in WEBHOOKS.items()}


def test_each_flag_of_serve_has_its_row():
    parser = Parser("serve", None)
    serve.add_arguments(parser)
    flags = {action.option_strings[-1] for action in parser._actions if action.help != SUPPRESS}
    first_cells = re.findall(r"^\| (`--[^|]*)\|", page("configuration.md"), re.M)
    assert set(re.findall(r"--[a-z-]+", " ".join(first_cells))) == flags - {"--help"}


def test_the_sample_of_resource_groups_loads():
    (sample,) = re.findall(r"```yaml\n(.*?)```", page("configuration.md"), re.S)
    assert len(resource_groups.parse(sample.encode())) == 3


@pytest.mark.parametrize("source", PAGES, ids=lambda source: source.name)
def test_links_lead_somewhere(source):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", source.read_text(encoding="utf-8")):
        target = source.parent / file if file else source
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\(docs/([\w-]+\.md)", PAGES[0].read_text(encoding="utf-8")))
    assert listed == {source.name for source in PAGES[1:]}
