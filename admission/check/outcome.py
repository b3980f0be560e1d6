"""What a run of `check` or `audit` found."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from admission.judge.identity import Entry, Identity
from admission.kube.decoding import Json


class Fault(NamedTuple):
    """An input that could not be checked. `line` is 0 for a whole file, and `file` is empty for all."""

    file: str
    line: int
    message: str


class Move(NamedTuple):
    """A PodGroup that its namespace's annotation would have sent to `queue`."""

    subject: Identity
    queue: str


class EffectKind(StrEnum):
    """What a change does to a piece of work."""

    STRANDED = "stranded"
    NO_RESTART = "could-not-restart"
    RECLAIMABLE = "reclaimable"
    COULD_START = "could-start"


class Effect(NamedTuple):
    work: Identity
    queue: str
    kind: EffectKind
    reason: str


@dataclass
class Outcome:
    """The counts, findings and notes of one run."""

    checked: int = 0
    refused: int = 0
    # The number of skipped objects, by kind or by reason.
    skipped: Counter[str] = field(default_factory=Counter)
    entries: list[Entry] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    # The objects that the inputs name and don't include, so that nothing is known of them.
    unresolved: list[Identity] = field(default_factory=list)
    # The rules that could not run, for lack of a permission.
    rules_left_out: set[str] = field(default_factory=set)
    # The checked manifests, after defaulting.
    patched: list[Json] = field(default_factory=list)
    # What the inputs' limits do to the cluster's work. None if they change none.
    effects: list[Effect] | None = None
    # The changed Queues in an order in which each is admitted, and whether that is the inputs' own.
    order: list[str] = field(default_factory=list)
    is_order_given: bool = True
    # Or else why there is none, and whether that is sure.
    no_order: str = ""
    is_impossible: bool = False

    def record(self, entries: list[Entry]) -> None:
        """Count one object, with all that was found on it."""
        self.checked += 1
        self.refused += any(entry.refuses for entry in entries)
        self.entries += entries

    def exit_status(self, *, strict: bool) -> int:
        """2 if an input could not be read, 1 for a refusal or, if `strict`, a warning, and otherwise 0."""
        return (
            2 if self.faults else 1 if self.refused or self.is_impossible or (strict and self.entries) else 0
        )
