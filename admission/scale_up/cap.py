"""Shares --max-placeholders between queues. A gang gets all of its placeholders or none."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from admission.volcano.scheduler.shares import Claim, fair_shares


class Applicant(NamedTuple):
    """A gang that wants placeholders."""

    gang: str
    placeholders: int
    queue: str
    weight: int
    # Whether it had its placeholders after the last decision.
    is_served: bool


def granted(applicants: Sequence[Applicant], cap: int) -> set[str]:
    """The gangs that get theirs: in order within each queue's share, and then from what the queues leave."""
    asked: Counter[str] = Counter()
    for each in applicants:
        asked[each.queue] += each.placeholders
    shares = fair_shares(cap, {each.queue: Claim(each.weight, 0, asked[each.queue]) for each in applicants})
    chosen = set()
    for each in applicants:
        if each.placeholders <= shares[each.queue]:
            shares[each.queue] -= each.placeholders
            cap -= each.placeholders
            chosen.add(each.gang)
    # One that is served keeps its turn. The autoscaler may have ordered its nodes already.
    for each in sorted(applicants, key=lambda each: not each.is_served):
        if each.gang not in chosen and each.placeholders <= cap:
            cap -= each.placeholders
            chosen.add(each.gang)
    return chosen
