"""The named cases, with what Volcano answered to each. tests/README.md says how to record them again."""

import json
from pathlib import Path
from typing import NamedTuple

from tests.cases import jobs, other_kinds, pods, queues
from tests.cases.meaning import PATCH, REFUSED
from tests.cases.model import Case, Outcome
from tests.differential.differences import DIFFERENCES

CASES = [*jobs.CASES, *queues.CASES, *pods.CASES, *other_kinds.CASES]


class Recorded(NamedTuple):
    case: Case
    version: str
    volcano: Outcome

    @property
    def direction(self):
        """How we differ from Volcano here; empty if we don't."""
        if (differs := self.case.differs) in DIFFERENCES:
            return DIFFERENCES[differs].direction
        # Any other ID is that of an added rule.
        return differs and REFUSED

    @property
    def allowed(self):
        """The verdict that we must give on this path."""
        return self.volcano.allowed == (self.direction in ("", PATCH))


def cases_for(version):
    return [case for case in CASES if version in case.versions]


def _file(version):
    return Path(__file__).with_name(f"volcano-{version}.json")


def load(version):
    answers = json.loads(_file(version).read_text())
    return [
        Recorded(case, version, _outcome(case, answers[case.name]))
        for case in cases_for(version)
        if case.name in answers
    ]


def _outcome(case, answer):
    if isinstance(answer, dict):
        return Outcome(True, answer)
    return Outcome(True, case.ask.obj) if answer == "admitted" else Outcome(False)


def save(version, outcomes):
    """One line a case: "refused", "admitted", or the object after a patch."""
    lines = []
    for case in cases_for(version):
        allowed, obj, _ = outcomes[case.name]
        answer = "refused" if not allowed else "admitted" if obj == case.ask.obj else obj
        lines.append(f"{json.dumps(case.name)}: {json.dumps(answer, sort_keys=True)}")
    _file(version).write_text("{\n" + ",\n".join(lines) + "\n}\n")
