"""The objects that make up one piece of work: a Job, its PodGroup and its pods."""

import time
from collections import Counter
from dataclasses import dataclass, field

from admission import kinds
from admission.cluster import DEFAULT_QUEUE, Cluster
from admission.explain.fields import Event, event_of, group_name_of, node_of
from admission.explain.messages import duration
from admission.judge.identity import Entry
from admission.judge.objects import Judge
from admission.judge.reader import Absent, Reader
from admission.kinds import JOB, POD, POD_GROUP
from admission.kube import names
from admission.kube.decoding import Json
from admission.kube.objects import controller_of, created_at, epoch, name_of, phase_of, section
from admission.volcano.names import TASK_NAME


@dataclass(frozen=True)
class Inquiry:
    """What one run of `explain` looks with."""

    reader: Reader
    judge: Judge
    namespace: str
    # How many seconds a step may take before it counts as stalled.
    grace: float

    @property
    def cluster(self) -> Cluster:
        return self.judge.stores.cluster

    async def events(self, obj: Json) -> list[Event] | None:
        return await self.events_of(obj["metadata"]["uid"])

    async def events_of(self, uid: str) -> list[Event] | None:
        """An object's Events, newest first. None if they may not be listed."""
        if not names.is_dns_label(uid):
            return []
        found = await self.reader.collect(kinds.EVENT, self.namespace, event_of, f"involvedObject.uid={uid}")
        # Times are in whole seconds. Events are listed in the order of their creation, which breaks ties.
        return None if found is None else sorted(found, key=lambda event: event.last_seen)[::-1]


@dataclass
class ExaminedWork:
    """The object that was asked about, with those that share its fate."""

    inquiry: Inquiry
    subject: Json
    # None for work that is not a Volcano Job's.
    job: Json | None
    group: Json | Absent
    # None if they may not be listed.
    pods: list[Json] | None
    findings: list[Entry] = field(default_factory=list)

    @property
    def is_pod(self) -> bool:
        return bool(self.subject["kind"] == POD.kind)

    @property
    def minimum(self) -> int:
        """How many pods have to start together."""
        if not isinstance(self.group, Absent):
            return int(section(self.group, "spec").get("minMember") or 1)
        return int(section(self.job or {}, "spec").get("minAvailable") or 1)

    @property
    def lacks_pods(self) -> bool:
        """Whether fewer pods exist than the PodGroup needs, in all or of one task."""
        if isinstance(self.group, Absent) or self.pods is None:
            return False
        floors = section(section(self.group, "spec"), "minTaskMember")
        # The scheduler ignores the tasks' minimums if they add up to more than the group's.
        if sum(floors.values()) > self.minimum:
            floors = {}
        tasks = Counter(section(pod["metadata"], "annotations").get(TASK_NAME) for pod in self.pods)
        return len(self.pods) < self.minimum or any(tasks[task] < floor for task, floor in floors.items())

    @property
    def queue_name(self) -> str:
        owner = self.job if isinstance(self.group, Absent) else self.group
        return str(section(owner or {}, "spec").get("queue") or DEFAULT_QUEUE)

    @property
    def pending(self) -> list[Json]:
        """The pods in question that have not started: the one that was asked about, or all."""
        pods = [self.subject] if self.is_pod else self.pods or []
        return [pod for pod in pods if phase_of(pod) == "Pending"]

    @property
    def placed_count(self) -> int:
        return sum(bool(node_of(pod)) for pod in self.pods or ())

    @property
    def replicas(self) -> int:
        """How many pods the Job has when none waits for another task."""
        return sum(task.get("replicas") or 0 for task in section(self.job or {}, "spec").get("tasks") or ())

    @property
    def unplaced(self) -> list[Json]:
        """The pods in question that have no node. Any pod can hold back a gang that is not yet whole."""
        pods = self.pending if self.pods is None or self.placed_count >= self.minimum else self.pods
        return [pod for pod in pods if phase_of(pod) == "Pending" and not node_of(pod)]

    @property
    def idle_seconds(self) -> float:
        """The time since the work last gained an object, or its Job changed phase."""
        objects = [self.subject, self.job, self.group, *(self.pods or ())]
        changed = section(section(self.job or {}, "status"), "state").get("lastTransitionTime")
        return time.time() - max(epoch(changed), *(created_at(o) for o in objects if isinstance(o, dict)))

    @property
    def is_overdue(self) -> bool:
        return self.idle_seconds >= self.inquiry.grace

    @property
    def idle_for(self) -> str:
        return duration(self.idle_seconds)


async def read_work(inquiry: Inquiry, subject: Json) -> ExaminedWork:
    """The work that a Job, a PodGroup or a pod is part of."""
    reader, namespace, kind = inquiry.reader, inquiry.namespace, subject["kind"]
    job = subject if kind == JOB.kind else await _owning_job(inquiry, subject)
    if kind == JOB.kind:
        group_name = f"{name_of(subject)}-{subject['metadata']['uid']}"
    else:
        group_name = group_name_of(subject) if kind == POD.kind else name_of(subject)
    group = subject if kind == POD_GROUP.kind else await reader.get(POD_GROUP, namespace, group_name)

    def member(pod: Json) -> Json | None:
        return (
            pod if group_name_of(pod) == group_name and "deletionTimestamp" not in pod["metadata"] else None
        )

    pods = await reader.collect(POD, namespace, member) if group_name else [subject]
    work = ExaminedWork(inquiry, subject, job, group, pods)
    # A Job's rules cover its PodGroup and its pods.
    for obj in [job] if job else [group, *([subject] if work.is_pod else [])]:
        if isinstance(obj, dict) and inquiry.judge.is_reviewed(obj):
            work.findings += inquiry.judge.stored(obj)
    return work


async def _owning_job(inquiry: Inquiry, obj: Json) -> Json | None:
    owner = controller_of(obj)
    if (owner.get("apiVersion"), owner.get("kind")) != JOB.key:
        return None
    job = await inquiry.reader.get(JOB, inquiry.namespace, owner["name"])
    return None if isinstance(job, Absent) or job["metadata"]["uid"] != owner["uid"] else job
