"""One run of `explain`, from the object's name to the explanation."""

import asyncio

from admission.explain.diagnosis import diagnose
from admission.explain.flows import diagnose_flow
from admission.explain.result import Explanation
from admission.explain.target import TargetError
from admission.explain.verdicts import judge_for
from admission.explain.work import Inquiry
from admission.findings import quoted
from admission.judge.reader import Absent, Reader
from admission.kinds import JOB, JOB_FLOW, ApiKind
from admission.kube.decoding import Json
from admission.settings import Settings
from informers.client import ApiClient

# Two of the scheduler's cycles.
_SECOND_LOOK_SECONDS = 2


async def explain(
    client: ApiClient, settings: Settings, kind: ApiKind, namespace: str, name: str, grace: float
) -> Explanation:
    """Raises TargetError if the object can't be read, and ApiError if the API server fails."""
    reader = Reader(client)
    subject = await _read(reader, kind, namespace, name)
    inquiry = Inquiry(reader, await judge_for(reader, settings, namespace), namespace, grace)
    examine = diagnose_flow if kind is JOB_FLOW else diagnose
    explanation = await examine(inquiry, subject)
    if grace and any(cause.from_silence for cause in explanation.causes):
        # Work that has waited for long may have passed a step just now, which leaves no timestamp.
        await asyncio.sleep(min(grace, _SECOND_LOOK_SECONDS))
        explanation = await examine(inquiry, await _read(reader, kind, namespace, name))
    explanation.forbidden = list(reader.forbidden)
    return explanation


async def _read(reader: Reader, kind: ApiKind, namespace: str, name: str) -> Json:
    found = await reader.get(kind, namespace, name)
    if found is Absent.FORBIDDEN:
        raise TargetError(f"no permission to get {kind.within(namespace)}")
    if found is Absent.MISSING:
        what, hint = kind.kind, "-n names another"
        if kind is JOB:
            what, hint = "Volcano Job", f"{hint}, and for a Job of batch/v1, name one of its pods"
        raise TargetError(f"there is no {what} {quoted(name)} in namespace {namespace}; {hint}")
    return found
