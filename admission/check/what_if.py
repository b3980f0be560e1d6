"""`check --cluster` on changed Queues, quotas or the scheduler's ConfigMap: what would follow."""

from dataclasses import replace
from itertools import starmap

from admission import kinds
from admission.check.effects import effects_of_change
from admission.check.outcome import Effect, Outcome
from admission.check.write_order import Change, find_order
from admission.cluster import Cluster
from admission.explain.holders import as_submitted
from admission.explain.inquiry import Inquiry
from admission.findings import listed, quoted
from admission.judge.discovery import Discovery
from admission.judge.identity import Identity, identity
from admission.judge.objects import Judge, why_over
from admission.judge.reader import Reader
from admission.kube.decoding import Json
from admission.kube.objects import name_of, section

_SETTING_LIMITS = (kinds.QUEUE, kinds.QUOTA, kinds.CONFIG_MAP)
_MAX_REFUSALS = 5


def _differs(change: Change) -> bool:
    old, new = change
    if old is None or any(old.get(part) != new.get(part) for part in ("spec", "data")):
        return True
    return section(old["metadata"], "annotations") != section(new["metadata"], "annotations")


async def what_if(
    reader: Reader, judge: Judge, before: Cluster, inputs: list[tuple[Json | None, Json]], outcome: Outcome
) -> None:
    """Add the effects and the order of writes to the outcome. The judge's stores hold the inputs."""
    changes = [
        each
        for each in starmap(Change, inputs)
        if any(k.describes(each.new) for k in _SETTING_LIMITS) and _differs(each)
    ]
    if not changes:
        return
    # New work comes after the Queues, so it stands in the way of none.
    for old, new in inputs:
        if old is None and (kinds.JOB.describes(new) or kinds.POD_GROUP.describes(new)):
            judge.forget(identity(new))
    if len(queues := [change for change in changes if kinds.QUEUE.describes(change.new)]) > 1:
        _order_writes(judge, queues, outcome)
    inquiry = Inquiry(reader.quiet(), judge, Discovery(reader), grace=0)
    if not (await inquiry.occupancy()).is_whole:
        named = (
            change.new["metadata"].get("namespace") for change in changes if kinds.QUOTA.describes(change.new)
        )
        inquiry = replace(inquiry, namespace=next(named, ""))
        seen = f"only the work in namespace {inquiry.namespace} is" if inquiry.namespace else "no work is"
        outcome.notes.append(
            f"no permission to list all pods and PodGroups, so {seen} held against the change"
        )
    occupancy, jobs = await inquiry.occupancy(), await inquiry.objects(kinds.JOB) or []
    if not occupancy.is_whole and not inquiry.namespace:
        return
    outcome.effects = []
    unfinished = [job for job in jobs if not why_over(job)]
    for gang, kind, reason in effects_of_change(before, judge.stores.cluster, occupancy, unfinished):
        work = await as_submitted(inquiry, gang.owner or gang.own)
        outcome.effects.append(
            Effect(Identity(*work.key, work.namespace, work.name), gang.queue, kind, reason)
        )


def _order_writes(judge: Judge, queues: list[Change], outcome: Outcome) -> None:
    order = find_order(judge, queues)
    if len(order.writes) == len(queues):
        outcome.order = [name_of(change.new) for change in order.writes]
        outcome.is_order_given = order.writes == queues
        return
    done = f"after {listed(name_of(change.new) for change in order.writes)}, " if order.writes else ""
    stuck = "; ".join(
        f"queue {quoted(entry.subject.name)}: {entry.finding}" for entry in order.refusals[:_MAX_REFUSALS]
    )
    verdict = "no order exists" if order.is_proven else "no order was found within the search's limit"
    outcome.no_order = (
        f"{verdict} in which each Queue is written once: {done}every other write is refused. {stuck}"
    )
    outcome.is_impossible = order.is_proven
