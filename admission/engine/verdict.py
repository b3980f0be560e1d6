"""The result of a review."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from admission.cluster import Cache
from admission.cluster.ledger import AdmittedWork
from admission.engine.footprint import Footprint
from admission.engine.patch import Operation
from admission.findings import Finding

# Rules are generators, so this limit also bounds the work that an object with very many faults causes.
MAX_FINDINGS = 100


class Problem(NamedTuple):
    """A finding, with the ID of the rule that found it."""

    rule: str
    finding: Finding
    # Whether Volcano's webhook would not report it. It then names its rule, whose mode can be changed.
    is_added: bool = False

    def __str__(self) -> str:
        return f"{self.finding} [{self.rule}]" if self.is_added else str(self.finding)


class Verdict(msgspec.Struct, gc=False):
    """The result of a review. The request is admitted if there are no refusals."""

    refusals: list[Problem] = []
    warnings: list[Problem] = []
    patch: Sequence[Operation] = []
    # The caches that the verdict depends on, if it could change once they have caught up.
    rests_on: tuple[Cache[Any], ...] = ()
    # For a write that is admitted for real: how it could race with another, and the work that it brings.
    footprint: Footprint | None = None
    brings: tuple[AdmittedWork, ...] = ()
    # Whether it would be another if work that was admitted a moment ago is never stored.
    is_provisional: bool = False

    def repeats(self, finding: Finding) -> bool:
        """Whether it has a finding already that says the same."""
        return any(told.finding.fault in finding.repeats for told in (*self.refusals, *self.warnings))

    def sort_out_provisional(self, *, stored_only: bool) -> None:
        """Drop the provisional findings if they are not wanted or not needed, and else mark the verdict."""
        if not any(problem.finding.is_provisional for problem in (*self.refusals, *self.warnings)):
            return
        firm = [problem for problem in self.refusals if not problem.finding.is_provisional]
        if firm or stored_only:
            self.refusals, self.rests_on = firm, self.rests_on if firm else ()
            self.warnings = [problem for problem in self.warnings if not problem.finding.is_provisional]
        else:
            self.is_provisional = True
