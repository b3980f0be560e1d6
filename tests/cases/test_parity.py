"""Parity with Volcano's recorded answers. It needs neither Volcano nor an API server."""

import pytest

from tests.cases import loader
from tests.cases.meaning import disagreement
from tests.cases.model import BOTH, NEW, Outcome
from tests.differential.differences import DIFFERENCES, explaining

RECORDED = [recorded for version in BOTH for recorded in loader.load(version)]


@pytest.mark.parametrize("recorded", RECORDED, ids=lambda each: f"{each.version} {each.case.name}")
def test_we_answer_as_volcano_did_or_differ_as_listed(recorded):
    case, version, volcano = recorded
    judged = case.scene.judge(version)(*case.ask)
    assert judged.allowed == recorded.allowed, judged.refusals
    assert disagreement(Outcome(judged.allowed, judged.obj), volcano) == recorded.direction
    if case.differs in DIFFERENCES:
        assert case.differs in explaining(case.ask, case.scene, version, recorded.direction)
    elif case.differs:
        assert {problem.rule for problem in judged.verdict.refusals} == {case.differs}


@pytest.mark.parametrize("version", BOTH)
def test_every_case_is_recorded_under_a_name_of_its_own(version):
    names = [case.name for case in loader.cases_for(version)]
    assert len(set(names)) == len(names)
    assert [recorded.case.name for recorded in loader.load(version)] == names


def test_every_difference_has_a_case():
    assert DIFFERENCES.keys() <= {case.differs for case in loader.CASES}


def test_the_users_spelling_survives_where_volcano_respells():
    case, _, volcano = next(each for each in RECORDED if each.case.name.endswith("a respelled quantity"))

    def cpu(job):
        return job["spec"]["tasks"][0]["template"]["spec"]["containers"][0]["resources"]["requests"]["cpu"]

    assert (cpu(case.scene.judge(NEW)(*case.ask).obj), cpu(volcano.obj)) == ("0.2", "200m")
