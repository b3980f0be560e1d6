"""The objects that make up one piece of work: its owners, its PodGroup and its pods."""

import time
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from admission import kinds
from admission.cluster import DEFAULT_QUEUE, QUEUE_NAME
from admission.explain.fields import annotation_of, group_name_of, is_leaving, node_of, task_of
from admission.explain.inquiry import Inquiry
from admission.explain.messages import duration
from admission.explain.occupancy import BriefGang, owner_of
from admission.explain.owners import owners_above
from admission.judge.identity import Entry, identity
from admission.judge.reader import Absent
from admission.kinds import JOB, POD, POD_GROUP, ApiKind
from admission.kube.decoding import Json
from admission.kube.objects import created_at, epoch, name_of, phase_of, section
from admission.names import PARKING_QUEUE
from admission.rules.workloads.model import Field

# A workload's other findings are estimates, and its PodGroup and pods show the real thing.
_OF_WORKLOADS = ("workload-gang", "workload-ignored-annotation", "memory-unit")


@dataclass
class ExaminedWork:
    """The object that was asked about, with those that share its fate."""

    inquiry: Inquiry
    subject: Json
    # The objects that made the PodGroup or the pods, nearest first. Empty for what a person made by hand.
    owners: list[Json]
    group: Json | Absent
    # Without those that are leaving. None if they may not be listed.
    pods: list[Json] | None
    leaving: list[Json] = field(default_factory=list)
    findings: list[Entry] = field(default_factory=list)
    # What has been checked and is not the cause, in words that follow "Ruled out: ".
    ruled_out: list[str] = field(default_factory=list)
    # The queue for which its PodGroup was refused. That tells it for a kind whose fields we don't know.
    refused_queue: str = ""

    def owner(self, *of_kinds: ApiKind) -> Json | None:
        """The nearest owner of one of these kinds, if it could be read."""
        found = (each for each in self.owners if any(kind.describes(each) for kind in of_kinds))
        return next((each for each in found if "spec" in each), None)

    @property
    def job(self) -> Json | None:
        """None for work that is not a Volcano Job's."""
        return self.owner(JOB) if self.owners and JOB.describes(self.owners[0]) else None

    @property
    def is_pod(self) -> bool:
        return POD.describes(self.subject)

    async def brief(self) -> BriefGang | None:
        """Its gang among all those of the cluster."""
        name = name_of(self.group) if isinstance(self.group, dict) else ""
        return (await self.inquiry.occupancy()).gangs.get((self.inquiry.namespace, name))

    @property
    def group_spec(self) -> Json:
        return {} if isinstance(self.group, Absent) else section(self.group, "spec")

    @property
    def minimum(self) -> int:
        """How many pods have to start together."""
        return int(
            self.group_spec.get("minMember") or section(self.job or {}, "spec").get("minAvailable") or 1
        )

    @cached_property
    def valid(self) -> list[Json]:
        """The pods that count towards the gang, which a Failed one doesn't."""
        return [pod for pod in self.pods or () if phase_of(pod) != "Failed"]

    @property
    def task_minimums(self) -> dict[str, int]:
        floors = section(self.group_spec, "minTaskMember")
        # The scheduler ignores the tasks' minimums if they add up to more than the group's.
        return {} if sum(floors.values()) > self.minimum else floors

    def is_gang(self, pods: list[Json]) -> bool:
        """Whether these pods are enough for the gang, in all and of each task."""
        tasks = Counter(map(task_of, pods))
        return len(pods) >= self.minimum and all(tasks[task] >= n for task, n in self.task_minimums.items())

    @property
    def lacks_pods(self) -> bool:
        return not (isinstance(self.group, Absent) or self.pods is None or self.is_gang(self.valid))

    @property
    def asked_queue(self) -> str:
        """The queue that the pods or their owners name, which may not be the PodGroup's. Empty for none."""
        if self.job is not None:
            return str(section(self.job, "spec").get("queue") or "")
        fields = [Field(owner) for owner in self.owners]
        named = [
            *(f["spec.runPolicy.schedulingPolicy.queue"].text for f in fields),
            *(f["spec.batchSchedulerOptions.queue"].text for f in fields),
            *(f["spec.jobTemplate.spec.queue"].text for f in fields),
            *(f["metadata.labels"].entry("volcano.sh/queue-name").text for f in reversed(fields)),
            *(annotation_of(pod, QUEUE_NAME) for pod in sorted(self.pods or (), key=created_at)[-1:]),
        ]
        return next(filter(None, named), self.refused_queue)

    @property
    def is_held(self) -> bool:
        return self.group_spec.get("queue") == PARKING_QUEUE

    @property
    def queue_name(self) -> str:
        if isinstance(self.group, Absent) or self.is_held:
            return self.inquiry.cluster.queue_for(self.inquiry.namespace, self.asked_queue)
        return str(self.group_spec.get("queue") or DEFAULT_QUEUE)

    @property
    def pending(self) -> list[Json]:
        """The pods in question that have not started: the one that was asked about, or all."""
        pods = [self.subject] if self.is_pod else self.pods or []
        return [pod for pod in pods if phase_of(pod) == "Pending"]

    @cached_property
    def placed(self) -> list[Json]:
        return [pod for pod in self.valid if node_of(pod)]

    @property
    def has_minimum(self) -> bool:
        """Whether the gang has its nodes, so that any pod which still waits is a spare one."""
        return self.is_gang(self.placed)

    @property
    def running_count(self) -> int:
        return sum(phase_of(pod) == "Running" for pod in self.pods or ())

    @property
    def replicas(self) -> int:
        """How many pods its owner wants when none waits for another. 0 if we can't tell."""
        if self.job is not None:
            return sum(task.get("replicas") or 0 for task in section(self.job, "spec").get("tasks") or ())
        return Field(self.owner(kinds.REPLICA_SET, kinds.STATEFUL_SET))["spec.replicas"].count(0)

    @cached_property
    def unplaced(self) -> list[Json]:
        """The pods in question that have no node. Any pod can hold back a gang that is not yet whole."""
        pods = self.pending if self.pods is None or self.has_minimum else self.pods
        return [pod for pod in pods if phase_of(pod) == "Pending" and not node_of(pod)]

    @property
    def wanting_nodes(self) -> list[Json]:
        """All the pods that wait for a node, whichever was asked about. A way out is to start them all."""
        return [pod for pod in self.valid if phase_of(pod) == "Pending" and not node_of(pod)] or self.unplaced

    @property
    def missing_count(self) -> int:
        """How many more pods need a node, for the gang to be whole or for one more to start."""
        return max(self.minimum - len(self.placed), 1)

    @cached_property
    def idle_seconds(self) -> float:
        """The time since the work last gained an object or began to lose a pod, or its Job changed phase."""
        objects = [self.subject, self.job, self.group, *(self.pods or ())]
        times = [created_at(obj) for obj in objects if isinstance(obj, dict)]
        times.append(epoch(section(section(self.job or {}, "status"), "state").get("lastTransitionTime")))
        return time.time() - max([*times, *map(deleted_at, self.leaving)])

    @property
    def is_overdue(self) -> bool:
        return self.idle_seconds >= self.inquiry.grace

    @property
    def idle_for(self) -> str:
        return duration(self.idle_seconds)


def deleted_at(pod: Json) -> float:
    """When a pod's deletion was asked for. Its deletionTimestamp is the end of its grace period."""
    metadata = pod["metadata"]
    return epoch(metadata["deletionTimestamp"]) - int(metadata.get("deletionGracePeriodSeconds") or 0)


def group_name_for(subject: Json) -> str:
    """The name of the PodGroup of a Job or a pod, or a PodGroup's own."""
    if JOB.describes(subject):
        return f"{name_of(subject)}-{subject['metadata']['uid']}"
    return group_name_of(subject) if POD.describes(subject) else name_of(subject)


async def read_work(inquiry: Inquiry, subject: Json) -> ExaminedWork:
    """The work that a Job, a PodGroup or a pod is part of."""
    name = group_name_for(subject)
    group = subject if POD_GROUP.describes(subject) else await inquiry.get(POD_GROUP, name)
    members = await inquiry.members(name) if name else [subject]
    pods = None if members is None else [pod for pod in members if not is_leaving(pod)]
    if JOB.describes(subject):
        owners = [subject, *await owners_above(inquiry, owner_of(subject))]
    else:
        # A PodGroup that was made by hand may still hold a workload's pods.
        first = next(filter(None, map(owner_of, [subject, *(pods or ())[:1]])), None)
        owners = await owners_above(inquiry, first)
    work = ExaminedWork(inquiry, subject, owners, group, pods, [p for p in members or () if is_leaving(p)])
    # A Job's rules cover its PodGroup and its pods.
    for obj in [work.job] if work.job else [group, *([subject] if work.is_pod else [])]:
        if isinstance(obj, dict) and inquiry.judge.is_reviewed(obj):
            work.findings += inquiry.judge.stored(obj)
    if work.job is None:
        work.findings += [
            e for owner in owners[-1:] for e in stored_findings(inquiry, owner) if e.rule in _OF_WORKLOADS
        ]
    return work


def stored_findings(inquiry: Inquiry, obj: Json) -> list[Entry]:
    """The rules' findings for an object of any kind."""
    is_judged = identity(obj).reviewed_as is not None and "spec" in obj and inquiry.judge.is_reviewed(obj)
    return inquiry.judge.stored(obj) if is_judged else []
