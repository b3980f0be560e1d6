"""Work whose pods Volcano's scheduler has evicted, and who got their room where the cluster shows it."""

import re
import time
from collections.abc import Sequence

from admission.explain.fields import node_of
from admission.explain.holders import as_submitted, is_own, work_of
from admission.explain.messages import duration
from admission.explain.result import Cause, WayOut
from admission.explain.work import ExaminedWork, deleted_at, group_name_for
from admission.findings import quoted
from admission.kinds import POD, POD_GROUP
from admission.kube.objects import condition_of, created_at, epoch, name_of

_EVICT = "Evict"
# The scheduler's action, which is the last word of its report -> the cause's ID, and what that means.
_ACTIONS = {
    **dict.fromkeys(("preempt", "gangpreempt"), ("preempted", "preempted for other work in its queue")),
    **dict.fromkeys(("reclaim", "gangreclaim"), ("reclaimed", "reclaimed for another queue")),
}
_ANY_OTHER = ("evicted", "evicted by the scheduler")
_ASSIGNED = re.compile(r"Successfully assigned \S+ to (\S+)")
_MAX_PODS_INSPECTED = 20
# Times are in whole seconds, and come from several machines.
_SLACK_SECONDS = 1


async def last_eviction(work: ExaminedWork) -> tuple[str, str, float] | None:
    """The ID, the words and the time of the work's latest eviction by the scheduler."""
    # A Job that restarts gets a new PodGroup of the same name.
    events = await work.inquiry.events_where(kind=POD_GROUP.kind, name=group_name_for(work.subject)) or ()
    born = created_at((work.owners or [work.subject])[0])
    reports = [
        (event.last_seen, event.message)
        for event in events
        if event.reason == _EVICT and event.last_seen >= born
    ]
    for pod in work.leaving:
        if (ready := condition_of(pod, "Ready")).get("reason") == _EVICT:
            reports.append((deleted_at(pod), ready.get("message", "")))
    if not reports:
        return None
    when, message = max(reports)
    id, words = _ACTIONS.get(message.rpartition(" ")[2], _ANY_OTHER)
    return id, f"{words} {duration(time.time() - when)} ago", when


async def eviction_of(work: ExaminedWork, ways_out: Sequence[WayOut]) -> list[Cause]:
    """The eviction that stopped the work. One after which all of it has run again is left out."""
    if (found := await last_eviction(work)) is None:
        return []
    id, words, when = found
    since = [pod for pod in work.pods or () if created_at(pod) >= when - _SLACK_SECONDS]
    if not work.leaving and since and all(map(node_of, since)):
        return []
    winner, evidence = ("", "") if work.inquiry.is_brief else await _winner(work, when)
    return [Cause(id, f"it ran, and was {words}{winner}", ways_out, [evidence])]


async def _winner(work: ExaminedWork, when: float) -> tuple[str, str]:
    """The end of the summary that names who got the room, if one piece of work did, and the evidence."""
    occupancy, nodes = await work.inquiry.occupancy(), await _nodes_lost(work, when)
    heirs = {}
    for pod in occupancy.pods:
        if (pod.node or pod.nominated_node) not in nodes or is_own(work, gang := occupancy.gang_of(pod)):
            continue
        # It was waiting when the eviction came, and it has that node or its promise since.
        waited = epoch(pod.created) <= when + _SLACK_SECONDS and (not pod.node or epoch(pod.placed) >= when)
        if waited and gang is not None:
            heirs[work_of(pod, gang)] = pod, gang
    if len(heirs) != 1:
        return "", "The scheduler's Evict Event says so. It doesn't name the work that got the room"
    ((heir, (pod, gang)),) = heirs.items()
    how = f"then got the node {pod.node}" if pod.node else f"is nominated for the node {pod.nominated_node}"
    return (
        f"; its room {'went' if pod.node else 'goes'} to {await as_submitted(work.inquiry, heir)}, of queue"
        f" {quoted(gang.queue)}",
        f"The scheduler's Evict Event says so. Pod {pod.own.namespace}/{pod.own.name} was waiting, and {how}",
    )


async def _nodes_lost(work: ExaminedWork, when: float) -> set[str]:
    """The nodes of the evicted pods. Once those are gone, only Events under their names still tell."""
    nodes = set(map(node_of, work.leaving))
    for name in [] if nodes else (await _former_names(work, when))[:_MAX_PODS_INSPECTED]:
        events = await work.inquiry.events_where(kind=POD.kind, name=name) or ()
        victims = {
            e.about.get("uid") for e in events if e.reason == _EVICT and e.last_seen >= when - _SLACK_SECONDS
        }
        nodes |= {
            found[1]
            for e in events
            if e.about.get("uid") in victims and (found := _ASSIGNED.match(e.message))
        }
    return nodes - {""}


async def _former_names(work: ExaminedWork, when: float) -> list[str]:
    """The names of the pods that were evicted then. An owner names its pods after itself."""
    start = f"{name_of((work.owners or [work.subject])[0])}-"
    evicted = (
        event.about.get("name", "")
        for event in await work.inquiry.warnings() or ()
        if event.reason == _EVICT and abs(event.last_seen - when) <= _SLACK_SECONDS
    )
    own = set(map(name_of, work.pods or ()))
    return list(dict.fromkeys(name for name in evicted if name in own or name.startswith(start)))
