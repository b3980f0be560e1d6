"""What `explain` found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from admission.judge.identity import Entry, Identity


class State(StrEnum):
    STUCK = "stuck"
    STARTING = "starting"
    RUNNING = "running"
    FINISHED = "finished"
    # The user may not read enough to tell.
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Cause:
    """One thing that holds the work back."""

    # The ID of the rule that found it, or one of those in docs/explain.md.
    id: str
    # A sentence without its full stop, which reads on from "Job train is stuck: ".
    summary: str
    way_out: str
    evidence: Sequence[str] = ()
    # The rules' findings that say the same.
    findings: Sequence[Entry] = ()
    # Whether it rests on nothing having happened, so that a second look has to confirm it.
    from_silence: bool = False
    # Whether the summary says how far the work has come, so that the evidence need not.
    tells_progress: bool = False


@dataclass
class Explanation:
    subject: Identity
    state: State
    # How far the work has come, as a sentence without its full stop.
    progress: str
    # The one to mend first comes first. Only stuck work has any.
    causes: list[Cause] = field(default_factory=list)
    # The rules' findings that are true, but are not what holds the work back now.
    warnings: list[Entry] = field(default_factory=list)
    forbidden: list[str] = field(default_factory=list)

    @property
    def exit_status(self) -> int:
        return {State.STUCK: 1, State.UNKNOWN: 2}.get(self.state, 0)
