import pytest

from admission.modes import Mode
from admission.offline.judge import Judge as Auditor
from admission.rules.catalog import RULES
from admission.settings import Settings
from admission.webhooks import WEBHOOKS
from tests.judge import Judge
from tests.rules import capacity_examples, job_examples, other_examples, queue_examples, update_examples
from tests.rules.examples import AUDIT

EXAMPLES = [
    *job_examples.EXAMPLES,
    *queue_examples.EXAMPLES,
    *other_examples.EXAMPLES,
    *capacity_examples.EXAMPLES,
    *update_examples.EXAMPLES,
]


def findings(example, mode):
    if example.path == AUDIT:
        auditor = Auditor(Settings(rule_overrides={example.rule: mode}), complete=True)
        for obj in example.objects:
            auditor.stores.add(obj)
        return [], [str(entry.finding) for entry in auditor.stored(example.obj) if entry.rule == example.rule]
    judge = Judge(example.objects, rule_overrides={example.rule: mode}, **example.settings)
    verdict = judge(example.path, example.obj, example.old, example.user).verdict
    return [
        [str(problem.finding) for problem in problems if problem.rule == example.rule]
        for problems in (verdict.refusals, verdict.warnings)
    ]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.rule)
def test_a_rule_finds_what_its_example_says_in_each_mode(example):
    for mode in RULES[example.rule].allowed_modes:
        refusals, warnings = findings(example, mode)
        expected = [] if mode is Mode.OFF else list(example.finds)
        found = refusals if mode is Mode.ENFORCE and not example.advisory else warnings
        assert len(refusals + warnings) == len(found) == len(expected), (mode, refusals, warnings)
        assert [text[: len(start)] for text, start in zip(found, expected, strict=True)] == expected


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_has_a_passing_and_a_failing_example(rule):
    assert {bool(example.finds) for example in EXAMPLES if example.rule == rule} == {True, False}


def test_the_catalog_and_the_table_of_paths_name_the_same_rules():
    lists = [checks for hook in WEBHOOKS.values() for checks in (*hook.checks.values(), hook.audits)]
    used = {check.rule for checks in lists for check in checks}
    assert used | {"field-types"} == set(RULES)
