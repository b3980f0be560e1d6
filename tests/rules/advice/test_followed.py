"""Advice that is followed to the letter leaves nothing to refuse or warn of, and all advice has a row."""

import ast
import re
from pathlib import Path

import pytest

import admission
from admission.check.naming import give_name, misnamed_kind
from admission.judge.catalog import RULES
from loadtests.objects import job
from tests.rules.advice.rows import admit, advice, follow, read, stored_before
from tests.rules.advice.table import ROWS
from tests.rules.collected import collected

SOURCE = Path(admission.__file__).parent
# Rules whose advice the two files named test_sent_again.py follow.
FOLLOWED_ELSEWHERE = {"job-update-loss", "job-damaged", "queue-update-loss"}
# Rules with no advice, or only that of waiting. `pod-budget-in-group` has the messages of `pod-budget`.
WITHOUT_OWN_ADVICE = {
    "fits-cluster",
    "fits-queue",
    "pod-budget-in-group",
    "queue-delete",
    "quota-headroom",
}
# Rules that ask whether a valid value was meant. Another rule's advice lists every valid value.
OF_INTENT = {
    "job-ignored-setting",
    "job-no-pods",
    "job-policy-never-fires",
    "memory-unit",
    "topology-ignored",
}
# The files of FOLLOWED_ELSEWHERE, and those whose strings are not findings.
UNSCANNED = {"damage.py", "restoring.py", "stored_tree.py"}
# The start of each text that has the form of advice, but needs no row.
NEEDS_NO_ROW = (
    # Statements and predictions.
    "the limit is",
    "this waits until",
    "the controller tries",
    "let its work end",
)
# Beside a finding's own way out, a helper's text is advice if it follows a semicolon or begins with a verb.
VERBS = "add|ask|choose|did|give|keep|lower|raise|remove|set|take|use|wait|write"
ADVICE = re.compile(rf"(?:; |^(?:, or )?(?=(?:{VERBS}) ))(\S.*)")


@pytest.mark.slow
@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.rule)
def test_followed_advice_passes_in_silence_and_outlasts_defaulting(row):
    outcomes = list(follow(row))
    assert outcomes
    for outcome in outcomes:
        stored, problems = admit(outcome.obj, stored_before(row), outcome.cluster, outcome.settings)
        problems = [p for p in problems if p.rule == row.rule or p.rule not in OF_INTENT]
        assert not problems, (str(advice(row)), outcome.written, [str(problem) for problem in problems])
        for path, value in outcome.written.items():
            kept = read(stored, path)
            assert kept == value or (isinstance(value, dict) and value.items() <= kept.items())


def test_every_rule_with_advice_has_a_row():
    without_rows = {*FOLLOWED_ELSEWHERE, *WITHOUT_OWN_ADVICE, *collected("WITHOUT_OWN_ADVICE")}
    assert {row.rule for row in ROWS} == set(RULES) - without_rows


def way_out_in(node):
    """The expressions that this node gives as a finding's way out."""
    match node:
        case ast.Call(func=ast.Name("Finding"), args=[_, _, value, *_]):
            return [value]
        case ast.keyword("way_out", value) | ast.Assign(targets=[ast.Name("way_out")], value=value):
            return [value]
    return []


def fixed_text(expression):
    match expression:
        case ast.Constant(str(text)):
            return [text]
        case ast.JoinedStr(parts):
            return [text for part in parts for text in fixed_text(part)]
        case ast.IfExp(body=one, orelse=other) | ast.BinOp(left=one, right=other):
            return fixed_text(one) + fixed_text(other)
    return []


def advice_in(file):
    """The fixed text of each piece of advice in a source file."""
    tree = ast.parse(file.read_text())
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            yield from ADVICE.findall(node.value)
        for way_out in way_out_in(node):
            yield from fixed_text(way_out)


def test_every_piece_of_advice_in_the_source_has_a_row():
    said = "\n".join(advice(row).message for row in ROWS)
    files = [
        *(SOURCE / "rules").rglob("*.py"),
        *(SOURCE / "kube/checks").glob("*.py"),
        SOURCE / "engine/request.py",
    ]
    unfollowed = [
        (file.name, text)
        for file in files
        if file.name not in UNSCANNED
        for text in advice_in(file)
        if text not in said and not text.startswith((*NEEDS_NO_ROW, *collected("NEEDS_NO_ROW")))
    ]
    assert not unfollowed


@pytest.mark.parametrize(
    "slip", [{"kind": "job"}, {"kind": "Jobs"}, {"kind": "Job "}, {"apiVersion": "batch.volcano.sh/v1"}]
)
def test_the_advised_kind_or_version_is_the_right_one(slip):
    finding = misnamed_kind(job() | slip)
    advised = re.search(r"(?:use|did you mean) ([^?]+)", finding.message)[1]
    assert job() | slip | {finding.path: advised} == job()


@pytest.mark.parametrize("field", ["name", "generateName"])
def test_either_advised_field_names_an_object(field):
    assert f"a {field}" in give_name({"metadata": {}}, 0).message
    assert give_name({"metadata": {field: "a"}}, 0) is None
