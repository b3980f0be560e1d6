"""One run of `explain`, from the object's name to the explanation."""

import asyncio

from admission import kinds
from admission.cluster.work import stamp_of
from admission.explain.flows import diagnose_flow
from admission.explain.inquiry import Inquiry
from admission.explain.line import with_place
from admission.explain.result import Explanation
from admission.explain.target import find_target
from admission.explain.whole_queue import diagnose_queue
from admission.explain.workloads import diagnose_any
from admission.judge.reader import Reader
from admission.kube.decoding import Json
from admission.settings import Settings
from informers.client import ApiClient

# Two of the scheduler's cycles.
_SECOND_LOOK_SECONDS = 2


async def explain(
    client: ApiClient, settings: Settings, word: str, namespace: str, name: str, grace: float
) -> Explanation:
    """Raises TargetError if the object can't be read, and ApiError if the API server fails."""
    reader = Reader(client)
    subject = await find_target(reader, word, namespace, name)
    inquiry = await Inquiry.begin(reader, settings, grace)
    explanation = await _look(inquiry, subject)
    if grace and any(cause.from_silence for cause in explanation.causes):
        # Work that has waited for long may have passed a step just now, which leaves no timestamp.
        await asyncio.sleep(min(grace, _SECOND_LOOK_SECONDS))
        explanation = await _look(inquiry.again(), await find_target(Reader(client), word, namespace, name))
    explanation.submitter = stamp_of(subject["metadata"])
    explanation.forbidden = dict(reader.forbidden)
    return explanation


async def _look(inquiry: Inquiry, subject: Json) -> Explanation:
    if kinds.QUEUE.describes(subject):
        return await diagnose_queue(inquiry, subject)
    examine = diagnose_flow if kinds.JOB_FLOW.describes(subject) else diagnose_any
    within = await inquiry.within(subject["metadata"]["namespace"])
    return await with_place(within, await examine(within, subject))
