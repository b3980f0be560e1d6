"""What `explain` found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from admission.explain.occupancy import Reference
from admission.judge.identity import Entry, Identity
from admission.kinds import ApiKind


class State(StrEnum):
    STUCK = "stuck"
    STARTING = "starting"
    RUNNING = "running"
    FINISHED = "finished"
    # The user may not read enough to tell, or no work belongs to the object.
    UNKNOWN = "unknown"


class Who(StrEnum):
    """Who can take a way out."""

    SUBMITTER = "The submitter"
    OPERATOR = "The cluster's operator"


class WayOut(NamedTuple):
    """One thing that ends a cause, and that the cluster accepts as it is now."""

    who: Who
    # It reads on from "The submitter can ".
    action: str
    # Further sentences, such as what is lost by it.
    note: str = ""
    # Whether it makes the work anew, so that it also helps work that has ended.
    resubmits: bool = False

    def __str__(self) -> str:
        return f"{self.who} can {self.action}. {self.note}".rstrip()


@dataclass(frozen=True)
class Cause:
    """One thing that holds the work back, or that stopped it."""

    # The ID of the rule that found it, or one of those in docs/submitting.md.
    id: str
    # A sentence without its full stop, which reads on from "Job train is stuck: ".
    summary: str
    # Any one of them is enough.
    ways_out: Sequence[WayOut]
    evidence: Sequence[str] = ()
    # The rules' findings that say the same.
    findings: Sequence[Entry] = ()
    # Whether it rests on nothing having happened, so that a second look has to confirm it.
    from_silence: bool = False
    # Whether the summary says how far the work has come, so that the evidence need not.
    tells_progress: bool = False
    # For a cause whose ID stands for both: whether it ends by itself, as other work does.
    passes: bool = False


@dataclass
class Explanation:
    subject: Identity
    state: State
    # How far the work has come, as a sentence without its full stop.
    progress: str
    # The one to mend first comes first. Stuck work has some, and so may work that has failed.
    causes: list[Cause] = field(default_factory=list)
    # The rules' findings that are true, but are not what holds the work back now.
    warnings: list[Entry] = field(default_factory=list)
    # Its PodGroup, if that has yet to get its nodes, and a sentence on its place in line.
    waiting_group: Reference | None = None
    place: str = ""
    submitter: str = ""
    # Each call that was refused -> the kind that it was for.
    forbidden: dict[str, ApiKind] = field(default_factory=dict)

    @property
    def exit_status(self) -> int:
        return {State.STUCK: 1, State.UNKNOWN: 2}.get(self.state, 0)
