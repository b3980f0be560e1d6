"""A ResourceQuota that has no room for the work."""

import re

from admission import kinds
from admission.cluster.namespaces import CachedQuota
from admission.explain import holders
from admission.explain.occupancy import Reference
from admission.explain.result import Cause, WayOut
from admission.explain.verdicts import about, under_rule
from admission.explain.ways_out import operator, patching, resubmitting, waiting
from admission.explain.work import ExaminedWork
from admission.findings import quoted
from admission.kube.quantity import Amounts, amounts, figure, show
from admission.rules.workloads.model import Field

WAYS_OUT = (waiting("for other work in the namespace to end"), operator("raise the quota"))
_EXCEEDED = re.compile(r"exceeded quota: ([^,]+), requested: (\S+), used: ")
_NOT_FOR_LONG = "Volcano's controller terminates a Job whose pods are refused for about three minutes."


def _wanted_pods(work: ExaminedWork) -> int:
    """How many pods the quota has to hold. Work that has no pod yet may have no PodGroup to tell that."""
    if work.replicas:
        return max(work.replicas, work.minimum)
    deployment, job = (Field(work.owner(kind))["spec"] for kind in (kinds.DEPLOYMENT, kinds.BATCH_JOB))
    at_once = job["parallelism"].count(0)
    left = job["completions"].count(at_once)
    return max(deployment["replicas"].count(0), min(at_once, left), work.minimum)


async def refusing_quota(work: ExaminedWork, refusal: str) -> list[Cause]:
    """The quota that the API server named when it refused a pod, if that still has no room."""
    if not (found := _EXCEEDED.search(refusal)):
        return []
    each = amounts(dict(pair.partition("=")[::2] for pair in found[2].split(",")))
    missing = max(_wanted_pods(work) - len(work.valid), 1)
    asked = {name: amount * missing for name, amount in each.items()}
    return await full_quotas(work, asked, f"The API server refused a pod: {refusal}", only=found[1])


async def full_quotas(work: ExaminedWork, asked: Amounts, report: str, only: str = "") -> list[Cause]:
    """The first quota that `asked`, keyed as it spells that, does not fit. `report` says who found it so."""
    for quota in work.inquiry.cluster.quotas.by("namespace", work.inquiry.namespace):
        over = [each for each in quota.limits if 0 < asked.get(each.name, 0) > each.hard - each.used]
        if not over or only not in ("", quota.name):
            continue
        limit, needed = over[0], asked[over[0].name]
        holding = await holders.in_quota(work, quota.scopes, limit.key)
        lacks = limit.used + needed - limit.hard
        summary = (
            f"quota {quoted(quota.name)} is full: {show(limit.used)} of its {figure(limit.name, limit.hard)}"
            f" is used, and this needs {show(needed)} more{holding.in_vain(lacks)}"
        )
        ways = [
            *holding.ways_out(lacks),
            _raising(work, quota, {each.name: each.used + asked[each.name] for each in over}),
        ]
        if only and work.job is not None:
            ways = [way._replace(note=f"{way.note} {_NOT_FOR_LONG}".strip()) for way in ways[:1]] + ways[1:]
        too_small = [
            entry
            for entry in about(work.findings, kinds.QUOTA)
            if entry.finding.excess and (needed > limit.hard or not entry.finding.advisory)
        ]
        if too_small:
            ways.append(
                resubmitting(work, f"with a gang that needs at most `{figure(limit.key, limit.hard)}`")
            )
        return [under_rule(Cause("quota-full", summary, ways, [*holding.evidence, report]), too_small)]
    return []


def _raising(work: ExaminedWork, quota: CachedQuota, hard: Amounts) -> WayOut:
    named = Reference(*kinds.QUOTA.key, work.inquiry.namespace, quota.name, "")
    change = {"spec": {"hard": {name: show(amount) for name, amount in hard.items()}}}
    return operator(f"raise the quota: {patching([named], change)}")
