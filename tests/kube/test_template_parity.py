"""Our verdict on pod templates against that of the oldest and the newest API server supported."""

import os
from collections import Counter

import pytest

from loadtests.sandbox.control_plane import ControlPlane
from tests.kube.mutations import SEEDS, Mutator
from tests.kube.oracle import dry_run
from tests.kube.template_cases import each_case, findings_in

pytestmark = pytest.mark.api_server

COUNT = int(os.environ.get("TEMPLATE_COUNT", "600"))
SEED = int(os.environ.get("TEMPLATE_SEED", "1"))


@pytest.fixture(scope="module")
def accepts():
    """Whether 1.34 and 1.29 accept a template."""
    with ControlPlane("1.34") as new, ControlPlane("1.29") as old:
        yield lambda template: (dry_run(new, template).ok, dry_run(old, template).ok)


@pytest.mark.parametrize("name", SEEDS)
def test_the_seeds_are_valid(accepts, name):
    assert accepts(SEEDS[name]) == (True, name != "inference")


@each_case
def test_the_table_is_true(accepts, template, says, warns):
    new, old = accepts(template)
    if says or warns:
        assert (new, old) == (False, not says)
    else:
        assert new or old


def test_mutated_templates(accepts):
    mutator, tally = Mutator(SEED), Counter()
    for _ in range(COUNT):
        template = mutator.template()
        findings = findings_in(template)
        refused = any(not finding.advisory for finding in findings)
        new, old = accepts(template)
        assert not (refused and (new or old)), (findings, template)
        assert not (findings and new), (findings, template)
        for group, belongs in (("1.34", not new), ("1.29", not old), ("both", not new and not old)):
            if belongs:
                tally.update({group: 1, (group, "refused"): refused, (group, "reported"): bool(findings)})
    for group in ("both", "1.34", "1.29"):
        refused, reported = (tally[group, outcome] / tally[group] for outcome in ("refused", "reported"))
        print(f"{group} refused {tally[group]} of {COUNT}; we refuse {refused:.2%}, report {reported:.2%}")
    assert COUNT / 4 < tally["both"] < COUNT * 3 / 4
    assert tally["both", "refused"] >= 0.98 * tally["both"]
    assert tally["1.34", "reported"] >= 0.98 * tally["1.34"]
