"""That the manual matches the code."""

import re
from pathlib import Path

import pytest

from admission.volcano import resource_groups
from tests.docs import reference, version

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / name for name in ("README.md", "CHANGELOG.md", "CONTRIBUTING.md", "tests/README.md")]
PAGES += sorted((ROOT / "docs").glob("*.md"))
GENERATED = ("rules.md", "flags.md", "metrics.md", "chart-values.md")


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_generated_pages_are_what_make_docs_writes():
    for path, content in (*reference.pages(), *version.files().items()):
        assert path.read_text(encoding="utf-8") == content, "run `make docs`"


def test_the_notes_on_metrics_name_metrics_that_exist():
    notes, _, tables = page("metrics.md").partition(reference.MARKER)
    names = re.findall(r"^\| `(\w+)`", notes, re.M)
    assert names
    assert [name for name in names if f"`vc_admission_{name}`" not in tables] == []


def test_each_variable_that_the_tests_read_has_its_row():
    sources = [*(ROOT / "tests").rglob("*.py"), *(ROOT / "loadtests").rglob("*.py")]
    pattern = r"environ\.get\(\"(\w+)\"|\"([A-Z]\w+_(?:BIN|CHART))\""
    read = {"".join(found) for path in sources for found in re.findall(pattern, path.read_text("utf-8"))}
    first_cells = " ".join(re.findall(r"^\| (`[^|]*)\|", page("../tests/README.md"), re.M))
    assert set(re.findall(r"`([A-Z][A-Z0-9_]+)`", first_cells)) == read - {"XDG_CACHE_HOME"}


def test_the_sample_of_resource_groups_loads():
    _, sample = re.findall(r"```yaml\n(.*?)```", page("queues.md"), re.S)
    assert len(resource_groups.parse(sample.encode())) == 3


def prose(source):
    """A page without its code blocks, in which `#` starts no heading."""
    return re.sub(r"^ *```.*?^ *```", "", source.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors(source):
    headings = re.findall(r"^#+ (.*)", prose(source), re.M)
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


@pytest.mark.parametrize("source", PAGES, ids=lambda source: source.name)
def test_links_lead_somewhere(source):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]*)\)", prose(source)):
        file, _, anchor = link.partition("#")
        target = source.parent / file if file else source
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_pages_that_code_and_manifests_name_exist():
    folders = (ROOT / name for name in ("admission", "certs", "informers", "loadtests", "manifests"))
    files = (path for folder in folders for path in folder.rglob("*.*") if path.suffix != ".pyc")
    named = {name for path in files for name in re.findall(r"docs/([\w-]+\.md)", path.read_text("utf-8"))}
    assert named
    assert named <= {source.name for source in PAGES}


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\((?:docs/)?([\w-]+\.md)", PAGES[0].read_text(encoding="utf-8")))
    assert listed == {source.name for source in PAGES} - {"README.md"}


@pytest.mark.parametrize(
    "source", [each for each in PAGES if each.name not in GENERATED], ids=lambda source: source.name
)
def test_no_page_is_over_1800_words(source):
    assert len(source.read_text(encoding="utf-8").split()) <= 1800


def test_a_test_names_each_section_that_has_commands():
    tests = "".join(
        path.read_text("utf-8") for path in (ROOT / "tests").rglob("*.py") if path != Path(__file__)
    )
    sections = (
        each for source in PAGES for each in re.split(r"^##+ ", source.read_text("utf-8"), flags=re.M)[1:]
    )
    headings = {each.partition("\n")[0] for each in sections if re.search(r"^```(sh|console)$", each, re.M)}
    assert len(headings) > 30
    assert {heading for heading in headings if f'"{heading}"' not in tests} == set()
