"""The mix of requests in a load test: what is submitted, how often, and the verdict that each must get."""

from __future__ import annotations

import random
import secrets
from typing import NamedTuple

from loadtests import workloads
from loadtests.sandbox.api import Json

GROUP = "gang"
_WEIGHTS = {"pod": 60, "Job": 15, "PodGroup": 15, "Queue edit": 4, "bad Job": 5, "Job for no queue": 1}


class Submission(NamedTuple):
    """An object to submit, with its expected verdict. `name` is its row in locust's report."""

    name: str
    obj: Json
    # The Queue as it was, for an edit.
    old: Json | None = None
    # What the refusal must say. Empty if it must be admitted.
    refusal: str = ""

    def misjudged(self, allowed: bool, message: str) -> str:
        """A description of what is wrong with this answer, or an empty string if it is the expected one."""
        if allowed:
            return "admitted, but should have been refused" if self.refusal else ""
        return "" if self.refusal and self.refusal in message else f"refused: {message[:200]}"


def next_submission(place: str) -> Submission:
    """A random submission. `place` is the name of both the test's namespace and its Queue."""
    (name,) = random.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
    run = secrets.token_hex(5)
    if name == "pod":
        return Submission(name, workloads.training_pod(run, place, GROUP))
    if name == "PodGroup":
        return Submission(name, workloads.spark_group(run, place, place))
    if name == "Queue edit":
        return Submission(
            name, workloads.team_queue(place, random.randint(2, 100)), workloads.team_queue(place)
        )
    job = workloads.training_job(run, place, place)
    if name == "bad Job":
        job["spec"]["tasks"][1]["minAvailable"] = 5
        return Submission(name, job, refusal="spec.tasks[1].minAvailable")
    if name == "Job for no queue":
        job["spec"]["queue"] = f"missing-{run}"
        return Submission(name, job, refusal="spec.queue")
    return Submission(name, job)
