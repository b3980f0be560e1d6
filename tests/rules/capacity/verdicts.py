"""One capacity rule's findings, from the in-process judge."""

from admission.judge.catalog import RULES
from admission.settings import Mode
from tests.builders import BUILT_IN
from tests.reviewing import Judge


def judged(rule, obj, *cluster, old=None, **settings):
    """The rule's refusals and its warnings, in the strictest mode that it has."""
    mode = Mode.ENFORCE if Mode.ENFORCE in RULES[rule].allowed_modes else Mode.WARN
    judge = Judge((*BUILT_IN, *cluster), rule_overrides={rule: mode}, **settings)
    verdict = judge(f"/{obj['kind'].lower()}s/validate", obj, old).verdict
    return tuple(
        [problem.finding.message for problem in problems if problem.rule == rule]
        for problems in (verdict.refusals, verdict.warnings)
    )


def refusal(*arguments, **options):
    """The one refusal, or nothing."""
    refusals, _ = judged(*arguments, **options)
    assert len(refusals) <= 1
    return "".join(refusals)


def warning(*arguments, **options):
    """The one warning, or nothing, for an object that is admitted."""
    refusals, warnings = judged(*arguments, **options)
    assert not refusals
    assert len(warnings) <= 1
    return "".join(warnings)


def silent(*arguments, **options):
    return judged(*arguments, **options) == ([], [])
