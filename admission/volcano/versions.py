"""What differs between releases of Volcano. docs/compatibility.md gives the same facts to users.

The aim on each release: refuse nothing that works there, and admit nothing that its own webhook stopped and
its controller can't take, or that stops its scheduler. Without a patch number, the laxest patch release of
the minor decides: a rule refuses or predicts only what holds on all of them.
"""

from typing import NamedTuple

Version = tuple[int, int]
# The first release with some behaviour: major, minor and, unless it is 0, the patch number.
Since = tuple[int, ...]

OLDEST = (1, 8)
LATEST = (1, 15)


class Release(NamedTuple):
    """The cluster's Volcano. Without a patch number, it may be any patch release of its minor."""

    version: Version
    patch: int | None = None
    # Whether the cluster's release could be told. If not, it may be any from OLDEST to `version`.
    is_known: bool = True

    def has(self, since: Since) -> bool:
        """Whether it is certainly that release or a later one."""
        return (*self.version, self.patch or 0) >= since if self.is_known else since <= OLDEST

    def lacks(self, since: Since) -> bool:
        """Whether it is certainly an earlier release."""
        return self.version < since[:2] if self.patch is None else not self.has(since)

    @property
    def is_newer(self) -> bool:
        """Whether it is newer than LATEST, and so may have plugins, flags, events and actions of its own."""
        return self.version > LATEST

    def __str__(self) -> str:
        if not self.is_known:
            return "unknown"
        return show(self.version) if self.patch is None else f"{show(self.version)}.{self.patch}"


UNKNOWN = Release(LATEST, is_known=False)


def show(version: Since) -> str:
    return ".".join(map(str, version))


# Each constant below is the first release with a behaviour that part of a rule or of a default rests on.

# --- Volcano's webhook

ROOT_IS_BUILT_IN = (1, 11)
# Before it, Volcano's chart and ours have every pod reviewed.
PODS_NOT_HOOKED = (1, 12)
# Before it, a PodGroup's explicit `default` is left alone, and only an empty queue is filled in.
NAMESPACE_REPLACES_DEFAULT_QUEUE = (1, 12)
QUEUE_AMOUNTS_CHECKED = (1, 14)
# A Queue's resources are compared with its parent's and its children's.
NESTING_CHECKED = (1, 14)
# So are its depth, and the capabilities of more distant relatives.
WHOLE_TREE_CHECKED = (1, 14, 2)
# Before it, a parent with no deserved amounts, or no guarantee, holds that sum to its capability instead.
UNSET_PARENT_AMOUNT_IS_ZERO = (1, 14, 2)

# --- The CRDs. schema/ has their fields and defaults.

QUEUE_HAS_DESERVED = (1, 9)
CRD_KEEPS_POD_RESOURCES = (1, 12)
# Before it, a task's `maxRetry: -1` is how to retry without limit.
TASK_RETRIES_NOT_NEGATIVE = (1, 14)
# Before it, Volcano's webhook refuses a HyperNode's empty pattern instead.
CRD_REFUSES_EMPTY_PATTERN = (1, 14)

# --- The controller

# Before it, minResources counts the first minAvailable pods, whatever each task's own minimum is.
TASK_MINIMUMS_SIZE_POD_GROUP = (1, 10)
PODS_INHERIT_JOB_PRIORITY_CLASS = (1, 11)
# Earlier releases admit both. They do nothing for RestartTask, and act at once in spite of a timeout.
RESTART_TASK_WORKS = (1, 11)
POLICY_TIMEOUT_WORKS = (1, 11)
MPI_SURVIVES_MISSING_WORKER = (1, 12, 3)
# It counts pod-level resources in minResources by its own feature gate, whatever the cluster's is.
CONTROLLER_COUNTS_POD_RESOURCES = (1, 14)
# It reads the annotation that gives a Deployment's or a StatefulSet's gang.
MIN_MEMBER_SINCE = (1, 12)
# It labels a flow's Job with the JobFlow's name.
JOBS_LABELLED_WITH_FLOW = (1, 10)

# --- The scheduler

# The releases whose scheduler skips an action that it doesn't know. Others reject the whole configuration.
UNKNOWN_ACTIONS_SKIPPED = ((1, 12), (1, 13))
# Before it, the scheduler crashes while the guarantees add up to more than the nodes.
EXCESS_GUARANTEES_TOLERATED = (1, 9)
# Before it, the scheduler runs the work in a queue whatever its state.
SCHEDULER_NEEDS_OPEN_QUEUE = (1, 12)
CAPACITY_PLUGIN = (1, 9)
NODE_GROUP_PLUGIN = (1, 9)
# Before it, that plugin is always strict, and a queue inherits no affinity.
NODE_GROUP_OPTIONS = (1, 13)
# Before it, a Queue's priority has no say in the order of queues.
QUEUE_PRIORITY = (1, 10)
# The one minor whose chart configures the capacity plugin in place of proportion.
CHART_USES_CAPACITY = (1, 10)
# Before it, proportion and capacity enqueue a gang that asks for a resource which no node has.
ABSENT_RESOURCE_BLOCKS_ENQUEUE = (1, 10)
# The capacity plugin reads parents. Up to BAD_NESTING_TOLERATED, it schedules nothing in any queue while a
# child's capability, or the sum of children's deserved amounts or guarantees, is above the parent's.
QUEUE_HIERARCHY = (1, 11)
BAD_NESTING_TOLERATED = (1, 14)
# Before it, a queue inherits only its parent's cpu and memory capability.
EVERY_CAPABILITY_INHERITED = (1, 13)
# Before it, a child's deserved amount is cut to its capability before the children's are summed.
DESERVED_SUMMED_AS_WRITTEN = (1, 13)
# Before it, root's capability is ignored, and the nodes' total stands in for it.
ROOT_CAPABILITY_INHERITED = (1, 13)
# Before it, a loop of parents holds up only the work in those queues.
QUEUE_CYCLE_STOPS_SCHEDULER = (1, 13)
# Root's capability caps even a child that sets a higher one, and a resource that it leaves out counts as 0.
ROOT_CAPS_SINCE = (1, 14, 2)
# Before it, no queue gets more than today's nodes have.
UNLIMITED_ROOT_SINCE = (1, 14, 2)
# Before it, a hard networkTopology holds without the network-topology-aware plugin.
TOPOLOGY_NEEDS_PLUGIN = (1, 14)
# An older scheduler would never lift the gate.
QUEUE_ALLOCATION_GATE = (1, 15)

# The first release that has each action of the scheduler.
SCHEDULER_ACTIONS: dict[str, Since] = {
    **dict.fromkeys(("enqueue", "allocate", "backfill", "preempt", "reclaim", "shuffle"), OLDEST),
    **dict.fromkeys(("gangpreempt", "gangreclaim"), (1, 15)),
}

# --- Kubernetes: the first version whose API server keeps pod-level resources by default.

KUBERNETES_KEEPS_POD_RESOURCES = (1, 34)

# --- The first release that takes each policy event, policy action, Job plugin and plugin flag.

EVENTS: dict[str, Since] = {
    "*": OLDEST,
    "PodFailed": OLDEST,
    "PodEvicted": OLDEST,
    "PodPending": (1, 11),
    "Unknown": OLDEST,
    "TaskCompleted": OLDEST,
    "TaskFailed": OLDEST,
    "JobUpdated": OLDEST,
}
ACTIONS: dict[str, Since] = {
    "AbortJob": OLDEST,
    "RestartJob": OLDEST,
    "RestartTask": OLDEST,
    "RestartPod": (1, 11),
    "RestartPartition": (1, 14),
    "TerminateJob": OLDEST,
    "CompleteJob": OLDEST,
    "ResumeJob": OLDEST,
}
# The controller's own events and actions, which no release takes in a policy.
INTERNAL_EVENTS = frozenset({"OutOfSync", "CommandIssued", "PodRunning"})
INTERNAL_ACTIONS = frozenset({"SyncJob", "EnqueueJob", "SyncQueue", "OpenQueue", "CloseQueue"})
PLUGINS: dict[str, Since] = {
    "env": OLDEST,
    "hcclrank": (1, 12, 3),
    "mpi": OLDEST,
    "pytorch": OLDEST,
    "ray": (1, 13),
    "ssh": OLDEST,
    "svc": OLDEST,
    "tensorflow": OLDEST,
}
# Only the flags that came after their plugin. An older controller stops reading arguments at such a flag.
PLUGIN_FLAGS: dict[str, Since] = {
    "wait-master-enabled": (1, 14),
    "wait-master-timeout": (1, 14),
    "wait-master-image": (1, 14),
    "ssh-port": (1, 15),
}
