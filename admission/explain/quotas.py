"""A ResourceQuota that has no room for the work."""

import re

from admission import kinds
from admission.cluster.namespaces import CachedQuota, QuotaLimit
from admission.explain import holders
from admission.explain.result import Cause
from admission.explain.verdicts import about, as_causes
from admission.explain.work import ExaminedWork
from admission.findings import quoted
from admission.kube.quantity import Amounts, amounts, figure, show

WAY_OUT = "Wait for other work in the namespace to end, or have the quota raised."
_EXCEEDED = re.compile(r"exceeded quota: ([^,]+), requested: (\S+), used: ")


async def refusing_quota(work: ExaminedWork, refusal: str) -> list[Cause]:
    """The quota that the API server named when it refused a pod, if that still has no room."""
    if not (found := _EXCEEDED.search(refusal)):
        return []
    asked = amounts(dict(pair.partition("=")[::2] for pair in found[2].split(",")))
    return await full_quotas(work, asked, f"The API server refused a pod: {refusal}", only=found[1])


async def full_quotas(work: ExaminedWork, asked: Amounts, report: str, only: str = "") -> list[Cause]:
    """The quotas that `asked`, keyed as they spell it, does not fit. `report` says who found it so."""
    if too_small := [entry for entry in about(work.findings, kinds.QUOTA) if entry.finding.excess]:
        return as_causes(too_small, report)
    quotas = work.inquiry.cluster.quotas.by("namespace", work.inquiry.namespace)
    for quota in quotas:
        for limit in quota.limits if only in ("", quota.name) else ():
            if (needed := asked.get(limit.name, 0)) and limit.used + needed > limit.hard:
                return [await _full(work, quota, limit, needed, report)]
    return []


async def _full(work: ExaminedWork, quota: CachedQuota, limit: QuotaLimit, needed: int, report: str) -> Cause:
    summary = (
        f"quota {quoted(quota.name)} is full: {show(limit.used)} of its {figure(limit.name, limit.hard)} is"
        f" used, and this needs {show(needed)} more"
    )
    held = await holders.in_quota(work, quota.scopes, limit.key)
    return Cause("quota-full", summary, WAY_OUT, [*held, report])
