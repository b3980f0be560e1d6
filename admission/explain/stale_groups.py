"""A PodGroup that still asks for what its workload once did. Its maker never updates it."""

from dataclasses import replace

from admission import kinds
from admission.explain.fields import annotation_of, requests_of, reserved_part
from admission.explain.occupancy import owner_of
from admission.explain.result import Cause
from admission.explain.ways_out import figures, is_plain_group, patching, submitter
from admission.explain.work import ExaminedWork
from admission.findings import counted, quoted
from admission.kube.decoding import Json
from admission.kube.objects import created_at
from admission.kube.quantity import amounts, show
from admission.kube.usage import usage_key
from admission.rules.workloads.builtin import min_member
from admission.volcano.names import MIN_MEMBER

# The causes that come of the PodGroup's size alone, those that a smaller one may be spared, and those of its
# queue.
_OF_SIZE = {
    "gang-incomplete",
    "fits-queue",
    "queue-too-small",
    "fits-beside-guarantees",
    "gang-needs-scale-up",
}
_OF_ROOM = {"queue-full", "cluster-full", "quota-full", "no-node", "no-hypernode", "queue-share-used"}
_OF_QUEUE = {
    "fits-queue",
    "queue-too-small",
    "queue-full",
    "queue-missing",
    "queue-not-open",
    "queue-share-used",
}


def with_stale_group(work: ExaminedWork, causes: list[Cause]) -> list[Cause]:
    """The causes, led by the stale PodGroup if they come of what it alone still asks for."""
    if not (causes and isinstance(work.group, dict) and work.owners and work.job is None):
        return causes
    if causes[0].id in _OF_SIZE | _OF_ROOM and (stale := _too_large(work, work.group)):
        replaced = _OF_SIZE
    elif causes[0].id in _OF_QUEUE and (stale := _in_old_queue(work, work.group)):
        replaced = _OF_QUEUE
    else:
        return causes
    gone = [cause for cause in causes if cause.id in replaced]
    stale = replace(
        stale,
        evidence=[cause.summary for cause in gone if not cause.findings],
        findings=[e for c in gone for e in c.findings],
    )
    return [stale, *(cause for cause in causes if cause.id not in replaced)]


def _too_large(work: ExaminedWork, group: Json) -> Cause | None:
    owner = work.owner(kinds.STATEFUL_SET, kinds.REPLICA_SET, kinds.BATCH_JOB)
    if owner is None or not work.valid or not is_plain_group(group):
        return None
    members = min_member(annotation_of(owner, MIN_MEMBER)) or 1
    each, stated = requests_of(max(work.valid, key=created_at)), amounts(work.group_spec.get("minResources"))
    wanted = {name: each.get(usage_key(name) or name, 0) * members for name in stated}
    if members >= work.minimum and all(
        wanted[name] >= amount for name, amount in reserved_part(stated).items()
    ):
        return None
    had, has = (
        f" and {figures(part)}" if (part := reserved_part(sizes)) else "" for sizes in (stated, wanted)
    )
    summary = (
        f"its PodGroup still asks for {counted(work.minimum, 'member')}{had}, while the"
        f" {work.owners[-1]['kind']} now"
        f" asks for {members}{has}"
    )
    spec = {"minMember": members, "minResources": {name: show(amount) for name, amount in wanted.items()}}
    return Cause(
        "podgroup-stale",
        summary,
        [submitter(f"bring the PodGroup up to date: {patching([group], {'spec': spec})}")],
    )


def _in_old_queue(work: ExaminedWork, group: Json) -> Cause | None:
    asked = work.inquiry.cluster.queue_for(work.inquiry.namespace, work.asked_queue)
    if not work.asked_queue or asked == work.queue_name or owner_of(group) is None:
        return None
    summary = (
        f"its PodGroup is still in queue {quoted(work.queue_name)}, while the {work.owners[-1]['kind']} now"
        " names"
        f" {quoted(asked)}"
    )
    return Cause(
        "podgroup-stale",
        summary,
        [submitter(f"move the PodGroup: {patching([group], {'spec': {'queue': asked}})}")],
    )
