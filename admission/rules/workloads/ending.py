"""How a workload's status says that it has ended, whichever operator writes it."""

from typing import NamedTuple

from admission.rules.workloads.model import Field

_ENDS = ("Complete", "Succeeded", "Failed")


class Ending(NamedTuple):
    has_failed: bool
    # The operator's own word and sentence for it. Either may be empty.
    reason: str
    message: str


def ending_of(status: Field) -> Ending | None:
    """How the workload ended, or None if it has not."""
    for condition in status["conditions"].items:
        if (end := condition["type"].text) in _ENDS and condition["status"].text == "True":
            return Ending(end == "Failed", condition["reason"].text, condition["message"].text)
    if (end := status["jobDeploymentStatus"].text) in _ENDS:
        has_failed = end == "Failed" or status["jobStatus"].text == "FAILED"
        return Ending(has_failed, status["reason"].text, status["message"].text)
    if (end := status["applicationState.state"].text) in ("COMPLETED", "FAILED"):
        return Ending(end == "FAILED", "", status["applicationState.errorMessage"].text)
    return None
