"""What a run of `check` or `audit` found."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from admission.cluster import Json
from admission.findings import Finding
from admission.reports.kinds import Identity


class Fault(NamedTuple):
    """An input that could not be checked. `line` is 0 for a whole file, and `file` is empty for all."""

    file: str
    line: int
    message: str


class Entry(NamedTuple):
    """One finding on one object. Only a manifest has a file and a line."""

    subject: Identity
    rule: str
    finding: Finding
    refuses: bool
    file: str = ""
    line: int = 0

    @property
    def severity(self) -> str:
        return "refusal" if self.refuses else "warning"


class Move(NamedTuple):
    """A PodGroup that its namespace's annotation would have sent to `queue`."""

    subject: Identity
    queue: str


@dataclass
class Outcome:
    checked: int = 0
    refused: int = 0
    # What was passed over, by kind or by reason.
    skipped: Counter[str] = field(default_factory=Counter)
    entries: list[Entry] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    # The checked manifests, after defaulting.
    patched: list[Json] = field(default_factory=list)

    def record(self, entries: list[Entry]) -> None:
        """Count one object, with all that was found on it."""
        self.checked += 1
        self.refused += any(entry.refuses for entry in entries)
        self.entries += entries

    def exit_status(self, *, strict: bool) -> int:
        return 2 if self.faults else 1 if self.refused or (strict and self.entries) else 0
