"""The part of `audit` on the cluster as a whole: the scheduler's set-up, and ways around the queues."""

from collections import defaultdict

from admission import kinds
from admission.explain.brief_fields import decode_pod
from admission.explain.holders import as_submitted
from admission.explain.inquiry import Inquiry
from admission.explain.occupancy import BriefPod, brief_pod
from admission.judge.discovery import Discovery
from admission.judge.identity import Entry, Identity
from admission.judge.objects import Judge
from admission.judge.reader import Reader
from admission.kube.decoding import Json
from admission.kube.quantity import total
from admission.rules.set_up import DeviceHolder
from admission.volcano.devices import is_accelerator

_HOLDING_ROOM = "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"


def scheduler_findings(judge: Judge) -> list[Entry]:
    """The findings on the scheduler's ConfigMap, and on each Queue's settings against it."""
    cluster = judge.stores.cluster
    namespace, _, name = judge.settings.scheduler_config.partition("/")
    entries = judge.set_up(Identity(*kinds.CONFIG_MAP.key, namespace, name), cluster.scheduler.config)
    for queue in sorted(cluster.queues.values(), key=lambda queue: queue.name):
        entries += judge.set_up(Identity(*kinds.QUEUE.key, "", queue.name), queue)
    return entries


async def side_doors(reader: Reader, judge: Judge, namespace: str) -> list[Entry] | None:
    """A finding for each owner of pods that hold devices outside any queue. None without the right."""

    def holding(obj: Json) -> BriefPod | None:
        pod = brief_pod(obj)
        is_outside = pod.scheduler not in judge.settings.scheduler_names and not pod.group
        return pod if is_outside and any(map(is_accelerator, pod.requests)) else None

    selector = ",".join(
        [_HOLDING_ROOM, *(f"spec.schedulerName!={name}" for name in judge.settings.scheduler_names)]
    )
    if (pods := await reader.collect(kinds.POD, namespace, holding, selector, decode_pod)) is None:
        return None
    inquiry, by_owner = Inquiry(reader.quiet(), judge, Discovery(reader), grace=0), defaultdict(list)
    for pod in pods:
        by_owner[await as_submitted(inquiry, pod.owner) if pod.owner else pod.own].append(pod)
    entries = []
    for owner, own in by_owner.items():
        held = total([(1, pod.requests) for pod in own])
        devices = {name: amount for name, amount in held.items() if amount and is_accelerator(name)}
        subject = Identity(*owner.key, owner.namespace, owner.name)
        entries += judge.set_up(subject, DeviceHolder(len(own), devices, own[0].scheduler)) if devices else []
    return entries
