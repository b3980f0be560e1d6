"""Who holds the room that the work waits for, and whether waiting for them can help."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import accumulate

from admission.explain.fields import usage_of
from admission.explain.inquiry import Inquiry
from admission.explain.occupancy import BriefGang, BriefPod, Reference, reference_to
from admission.explain.owners import leads_to, owners_above
from admission.explain.result import WayOut
from admission.explain.ways_out import kubectl, operator, spelled, waiting
from admission.explain.work import ExaminedWork
from admission.findings import counted, quoted
from admission.kube.objects import epoch
from admission.kube.quantity import Amounts, figure
from admission.kube.scopes import Scope, covers

_MAX_NAMED = 5


@dataclass(frozen=True)
class Holder:
    """A piece of work, and how much it holds."""

    work: Reference
    amount: int
    # Why it runs nothing, such as "it has no pods". Empty if it runs, or may be about to.
    idleness: str = ""
    queue: str = ""


@dataclass(frozen=True)
class Holding:
    """The holders of one resource, largest first."""

    resource: str
    holders: list[Holder]
    # False if only the work's own namespace could be read.
    is_whole: bool

    @property
    def idle(self) -> list[Holder]:
        return [holder for holder in self.holders if holder.idleness]

    @property
    def evidence(self) -> list[str]:
        return self.evidence_as("Held")

    def evidence_as(self, verb: str) -> list[str]:
        if not self.holders:
            return []
        named = ", ".join(f"{h.work} ({figure(self.resource, h.amount)})" for h in self.holders[:_MAX_NAMED])
        more = f", and {len(self.holders) - _MAX_NAMED} more" if len(self.holders) > _MAX_NAMED else ""
        return [
            f"{verb}{'' if self.is_whole else ', in this namespace,'} by {named}{more}",
            *(
                f"{h.work}, in queue {quoted(h.queue)}, runs nothing: {h.idleness}."
                f" `vc-admission explain {spelled(h.work)} -n {h.work.namespace}` says why"
                for h in self.idle[:_MAX_NAMED]
            ),
        ]

    def in_vain(self, short: int) -> str:
        """The end of a summary, if the work would not have room even once all that runs has ended."""
        if not self.idle or self._running >= short:
            return ""
        first = self.idle[0]
        return (
            f"; {first.work} holds {figure(self.resource, first.amount)} and runs nothing, as"
            f" {first.idleness}"
        )

    def ways_out(self, short: int) -> list[WayOut]:
        """The ways to have the holders give up `short` of the resource."""
        wait, idle = waiting("for the work that holds the room to end"), self.idle[:_MAX_NAMED]
        ways = [wait] if self._running >= short or not (self.is_whole or idle) else []
        freed = list(accumulate(holder.amount for holder in idle))
        if freed and freed[-1] >= short:
            ways.append(removing(idle[: sum(amount < short for amount in freed) + 1]))
        elif freed and not ways:
            ways.append(removing(idle)._replace(note="The rest comes free as the other holders end."))
        return ways

    @property
    def _running(self) -> int:
        return sum(holder.amount for holder in self.holders if not holder.idleness)


def removing(idle: list[Holder]) -> WayOut:
    commands = " and ".join(kubectl("delete", [holder.work]) for holder in idle)
    return operator(f"delete the work that runs nothing, if its owner can't make it start: {commands}")


def idleness(gang: BriefGang, inquiry: Inquiry) -> str:
    """Why a gang counts as running nothing. Empty if it has a pod on a node, or is new."""
    changed = max([gang.created, *(pod.created for pod in gang.pods)])
    if gang.placed or time.time() - epoch(changed) < inquiry.grace:
        return ""
    if not gang.pods:
        return "it has no pods"
    if len(gang.pods) < gang.members:
        return f"it has only {counted(len(gang.pods), 'pod')} of the {gang.members} that its gang needs"
    return "none of its pods has a node"


def is_own(work: ExaminedWork, gang: BriefGang | None) -> bool:
    return gang is not None and isinstance(work.group, dict) and gang.own == reference_to(work.group)


async def among_gangs(work: ExaminedWork, resource: str, held: Callable[[BriefGang], Amounts]) -> Holding:
    """The other gangs, by what `held` says of each."""
    if work.inquiry.is_brief:
        return _nobody(resource)
    occupancy = await work.inquiry.occupancy()
    holders = [
        Holder(gang.owner or gang.own, amount, idleness(gang, work.inquiry), gang.queue)
        for gang in occupancy.gangs.values()
        if (amount := held(gang).get(resource, 0)) > 0 and not is_own(work, gang)
    ]
    return await _holding(work, resource, holders, is_whole=occupancy.is_whole)


async def on_nodes(work: ExaminedWork, resource: str, nodes: Iterable[str]) -> Holding:
    """The other work that has pods on these nodes."""
    if work.inquiry.is_brief:
        return _nobody(resource)
    occupancy = await work.inquiry.occupancy()
    pods = [pod for node in nodes for pod in occupancy.on_nodes.get(node, ()) if not pod.is_leaving]
    return await _holding(work, resource, await _by_pod(work, pods, resource), is_whole=occupancy.is_whole)


async def in_cluster(work: ExaminedWork, resource: str) -> Holding:
    """The other work that has pods on any node, or has been admitted and is promised room."""
    if work.inquiry.is_brief:
        return _nobody(resource)
    occupancy = await work.inquiry.occupancy()
    placed = await _by_pod(work, [pod for pod in occupancy.pods if pod.node], resource)
    promised = [
        Holder(gang.owner or gang.own, amount, idleness(gang, work.inquiry), gang.queue)
        for gang in occupancy.gangs.values()
        if (amount := gang.promised.get(resource, 0)) > 0 and not is_own(work, gang)
    ]
    return await _holding(work, resource, [*placed, *promised], is_whole=occupancy.is_whole)


async def in_quota(work: ExaminedWork, scopes: tuple[Scope, ...], resource: str) -> Holding:
    """The other work that a ResourceQuota with these scopes is charged for, which pods that wait are too."""
    if work.inquiry.is_brief:
        return _nobody(resource)
    pods = [pod for pod in await work.inquiry.pods() or () if not pod.has_ended]
    covered = [pod for pod in pods if not scopes or covers(scopes, usage_of(pod.whole).traits)]
    return await _holding(work, resource, await _by_pod(work, covered, resource), is_whole=True)


def _nobody(resource: str) -> Holding:
    return Holding(resource, [], is_whole=False)


async def _by_pod(work: ExaminedWork, pods: list[BriefPod], resource: str) -> list[Holder]:
    occupancy, holders = await work.inquiry.occupancy(), []
    for pod in pods:
        gang = occupancy.gang_of(pod)
        if (amount := pod.requests.get(resource, 0)) > 0 and not is_own(work, gang):
            idle = "" if gang is None or pod.node else idleness(gang, work.inquiry)
            holders.append(Holder(work_of(pod, gang), amount, idle, gang.queue if gang else ""))
    return holders


def work_of(pod: BriefPod, gang: BriefGang | None) -> Reference:
    """The object that stands for the work which a pod is part of."""
    return pod.owner or pod.own if gang is None else gang.owner or pod.owner or gang.own


async def as_submitted(inquiry: Inquiry, obj: Reference) -> Reference:
    """The object that a person made, such as a ReplicaSet's Deployment. For a CronJob, it is the Job."""
    owners = [each for each in await owners_above(inquiry, obj) if each["kind"] not in ("CronJob", "JobFlow")]
    return reference_to(owners[-1]) if owners else obj


async def _holding(work: ExaminedWork, resource: str, parts: list[Holder], *, is_whole: bool) -> Holding:
    merged: dict[Reference, Holder] = {}
    for part in parts:
        known = merged.get(part.work)
        merged[part.work] = part if known is None else replace(known, amount=known.amount + part.amount)
    holders = sorted(merged.values(), key=lambda holder: -holder.amount)
    idle = [position for position, holder in enumerate(holders) if holder.idleness]
    for position in {*range(len(holders))[:_MAX_NAMED], *idle[:_MAX_NAMED]}:
        holder = holders[position]
        top = await as_submitted(work.inquiry, holder.work)
        # A Deployment whose rollout waits still runs its old pods, which deleting it would end.
        is_alone = top == holder.work or not holder.idleness or not await _has_running_pods(work.inquiry, top)
        holders[position] = replace(holder, work=top, idleness=holder.idleness if is_alone else "")
    return Holding(resource, holders, is_whole)


async def _has_running_pods(inquiry: Inquiry, top: Reference) -> bool:
    pods = (
        pod for pod in (await inquiry.occupancy()).pods if pod.node and pod.own.namespace == top.namespace
    )
    return any([await leads_to(inquiry, owner, top) for owner in {pod.owner for pod in pods}])
