import pkgutil
from functools import partial
from importlib import import_module

import pytest

import admission.rules
from admission.cli import main
from admission.engine import Check
from admission.engine.rule import FIELD_TYPES
from admission.judge.catalog import RULES
from admission.judge.identity import Identity
from admission.judge.objects import Judge as Auditor
from admission.rules.manifest import MANIFESTS
from admission.rules.set_up import SET_UP
from admission.settings import Mode, Settings
from tests.reviewing import Judge
from tests.rules.collected import collected
from tests.rules.examples import AUDIT
from tests.rules.manifest_examples import manifest_findings

EXAMPLES = collected("EXAMPLES")


def findings(example, mode):
    if example.path == MANIFESTS.path:
        return manifest_findings(example, mode)
    if example.path in (AUDIT, SET_UP.path):
        auditor = Auditor(Settings(rule_overrides={example.rule: mode}), complete=True)
        for obj in example.objects:
            auditor.stores.add(obj)
        judged = (
            auditor.stored if example.path == AUDIT else partial(auditor.set_up, Identity("", "", "", ""))
        )
        return [], [str(entry.finding) for entry in judged(example.obj) if entry.rule == example.rule]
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


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_every_rule_says_what_it_finds_and_then_why_and_the_way_out(rule):
    finds, _, explanation = rule.doc.partition("\n\n")
    assert finds == f"{rule.finds}."
    assert explanation.count(".") >= 2


def test_every_declared_check_is_in_a_kinds_list_and_no_two_rules_share_an_id():
    modules = pkgutil.walk_packages(admission.rules.__path__, "admission.rules.")
    values = (value for module in modules for value in vars(import_module(module.name)).values())
    declared = {value.rule for value in values if isinstance(value, Check)}
    assert declared | {FIELD_TYPES} == set(RULES.values())


def test_the_command_prints_a_rules_docstring(capsys):
    assert main(["rules", "job-leaf-queue", "--volcano-version=1.10"]) == 0
    assert capsys.readouterr().out.startswith(f"job-leaf-queue: off\n\n{RULES['job-leaf-queue'].doc}\n")
    assert main(["rules", "job-leaf-que"]) == 2
    assert "did you mean job-leaf-queue?" in capsys.readouterr().err
