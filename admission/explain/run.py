"""One run of `explain`, from the objects to their explanations."""

import asyncio
from collections.abc import Sequence

from admission import kinds
from admission.cluster.work import stamp_of
from admission.explain.flows import diagnose_flow
from admission.explain.inquiry import Inquiry
from admission.explain.line import with_place
from admission.explain.result import Explanation
from admission.explain.target import FoundTarget
from admission.explain.whole_queue import diagnose_queue
from admission.explain.workloads import diagnose_any
from admission.judge.reader import Absent, Reader
from admission.kube.decoding import Json
from admission.kube.objects import name_of
from admission.settings import Settings
from informers.client import ApiClient

# Two of the scheduler's cycles.
_SECOND_LOOK_SECONDS = 2


async def explain(
    client: ApiClient, settings: Settings, subjects: Sequence[FoundTarget], grace: float
) -> list[Explanation]:
    """An explanation of each subject that is not deleted meanwhile. Raises ApiError if a call fails."""
    reader = Reader(client)
    inquiry = await Inquiry.begin(reader, settings, grace)
    explanations: list[Explanation | None] = [await _look(inquiry, subject.obj) for subject in subjects]
    silent = [n for n, each in enumerate(explanations) if each and any(c.from_silence for c in each.causes)]
    if grace and silent:
        # Work that has waited for long may have passed a step just now, which leaves no timestamp.
        await asyncio.sleep(min(grace, _SECOND_LOOK_SECONDS))
        inquiry = inquiry.again()
        for index in silent:
            kind, obj = subjects[index]
            now = await reader.get(kind, obj["metadata"].get("namespace", ""), name_of(obj))
            explanations[index] = None if isinstance(now, Absent) else await _look(inquiry, now)
    for explanation, subject in zip(explanations, subjects, strict=True):
        if explanation is not None:
            explanation.submitter = stamp_of(subject.obj["metadata"])
            explanation.forbidden = dict(reader.forbidden)
    return [each for each in explanations if each is not None]


async def _look(inquiry: Inquiry, subject: Json) -> Explanation:
    if kinds.QUEUE.describes(subject):
        return await diagnose_queue(inquiry, subject)
    examine = diagnose_flow if kinds.JOB_FLOW.describes(subject) else diagnose_any
    within = await inquiry.within(subject["metadata"]["namespace"])
    return await with_place(within, await examine(within, subject))
