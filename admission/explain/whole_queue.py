"""Why the work in a Queue waits: the queue's own state, and the causes of its oldest work."""

from dataclasses import replace

from admission.explain import queues
from admission.explain.diagnosis import diagnose
from admission.explain.held import held_work
from admission.explain.holders import as_submitted
from admission.explain.inquiry import Inquiry
from admission.explain.result import Cause, Explanation, State
from admission.explain.work import stored_findings
from admission.findings import counted
from admission.judge.identity import identity
from admission.kinds import POD_GROUP
from admission.kube.decoding import Json
from admission.kube.objects import name_of, section
from admission.names import PARKING_QUEUE

_MAX_EXPLAINED = 5


async def diagnose_queue(inquiry: Inquiry, queue: Json) -> Explanation:
    name, state, subject = name_of(queue), section(queue, "status").get("state") or "", identity(queue)
    warnings, occupancy = stored_findings(inquiry, queue), await inquiry.occupancy()
    causes = list(await queues.stopped_scheduler(inquiry))
    if state not in ("", "Open"):
        causes.append(
            Cause("queue-not-open", f"it is {state}, so it takes no new work", [queues.opening(name)])
        )
    if not occupancy.is_whole:
        return Explanation(
            subject, State.STUCK if causes else State.UNKNOWN, "its work may not be read", causes, warnings
        )
    names = queues.subtree(inquiry, name)
    gangs = [gang for each in names for gang in occupancy.in_queues.get(each, ()) if not gang.has_ended]
    waiting = sorted((gang for gang in gangs if gang.is_waiting), key=lambda gang: gang.created)
    progress = f"it has {counted(len(gangs) - len(waiting), 'gang')} running, and {len(waiting)} waiting"
    if PARKING_QUEUE in occupancy.in_queues:
        line = await held_work(inquiry)
        holds = [hold for hold in line.turns.holds.values() if hold.queue in names]
        progress += f", and {counted(len(holds), 'Job')} held" if holds else ""
        firsts = {
            (hold.job.namespace, f"{hold.job.name}-{hold.job.uid}") for hold in holds if hold.place == 1
        }
        waiting += [gang for key in sorted(firsts) if (gang := occupancy.gangs.get(key)) is not None]
    for gang in [] if causes else waiting[:_MAX_EXPLAINED]:
        within = await inquiry.within(gang.own.namespace)
        if isinstance(group := await within.get(POD_GROUP, gang.own.name), dict):
            work = await as_submitted(inquiry, gang.owner or gang.own)
            found = (await diagnose(within, group)).causes
            causes += [replace(cause, summary=f"for {work}, {cause.summary}") for cause in found[:1]]
    return Explanation(subject, State.STUCK if causes else State.RUNNING, progress, causes, warnings)
