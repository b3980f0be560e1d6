"""What differs between releases of Volcano.

The aim on each: refuse nothing that works there, and admit nothing that its own webhook stopped and its
controller can't take. Where the patch releases of one minor differ, the laxest decides.
"""

from __future__ import annotations

from typing import NamedTuple

from admission.modes import Mode

Version = tuple[int, int]

OLDEST = (1, 8)
LATEST = (1, 15)

# A release that brought something in, with its patch number if that is not 0.
Since = tuple[int, ...]


class Release(NamedTuple):
    """The cluster's Volcano. Without a patch number, it may be any patch release of its minor."""

    version: Version
    patch: int | None = None

    def has(self, since: Since) -> bool:
        """Whether it is certainly that release or a later one."""
        return (*self.version, self.patch or 0) >= since

    def lacks(self, since: Since) -> bool:
        """Whether it is certainly an earlier release."""
        return self.version < since[:2] if self.patch is None else not self.has(since)

    @property
    def is_newer(self) -> bool:
        """Whether it is newer than LATEST, and so may have plugins, flags, events and actions of its own."""
        return self.version > LATEST

    def __str__(self) -> str:
        return show(self.version) if self.patch is None else f"{show(self.version)}.{self.patch}"


# Rule ID -> its default mode up to and including a version, oldest first.
OLDER_MODES: dict[str, tuple[tuple[Version, Mode], ...]] = {
    # Nothing else keeps plain pods out of a closed queue there.
    "pod-group-exists": (((1, 11), Mode.ENFORCE),),
    "pod-queue-open": (((1, 11), Mode.ENFORCE),),
    "pod-budget-in-group": (((1, 11), Mode.OFF),),
    # No webhook looks at these there. The work waits for its queue, or for a Job made by other means.
    "podgroup-queue-open": (((1, 11), Mode.WARN),),
    "jobflow-dependencies": (((1, 11), Mode.WARN),),
    "job-mpi-worker": (((1, 14), Mode.ENFORCE),),
    # A Queue's parent means nothing before 1.11.
    "job-leaf-queue": (((1, 10), Mode.OFF),),
    "podgroup-leaf-queue": (((1, 10), Mode.OFF),),
    "queue-parent": (((1, 10), Mode.OFF),),
    "queue-cycle": (((1, 10), Mode.OFF),),
    "queue-subtree-depth": (((1, 10), Mode.OFF),),
    "queue-delete-parent": (((1, 10), Mode.OFF),),
    "queue-nested-capability": (((1, 10), Mode.OFF), ((1, 13), Mode.WARN)),
    "queue-children-sums": (((1, 10), Mode.OFF), ((1, 13), Mode.WARN)),
    "queue-root-protection": (((1, 10), Mode.OFF), ((1, 14), Mode.WARN)),
    "queue-resource-order": (((1, 12), Mode.WARN),),
}

# The first release with each behaviour that is only a part of a rule or of a default.
ROOT_IS_BUILT_IN = (1, 11)
# Before it, a PodGroup's explicit `default` is left alone, and only an empty queue is filled in.
NAMESPACE_REPLACES_DEFAULT_QUEUE = (1, 12)
# Before it, a task's `maxRetry: -1` is how to retry without limit.
TASK_RETRIES_NOT_NEGATIVE = (1, 14)
QUEUE_AMOUNTS_CHECKED = (1, 14)
PARENT_CHECKED_ON_RESIZE = (1, 14)
# Depth, and relatives beyond a Queue's parent and children. 1.14.0 and 1.14.1 look no further.
WHOLE_TREE_CHECKED = (1, 15)
# From 1.14.2 on, root's capability caps every queue, and a root without one is unlimited. Before, root
# was the nodes. A minor version can't tell 1.14.1 from 1.14.2, so on 1.14 we predict neither.
UNLIMITED_ROOT_SINCE = (1, 14)
ROOT_CAPS_SINCE = (1, 15)

# The Job CRD prunes a template's pod-level resources before this release.
CRD_KEEPS_POD_RESOURCES = (1, 12)
# The controller counts them in a PodGroup's minResources by its own feature gate, whatever the cluster's.
CONTROLLER_COUNTS_POD_RESOURCES = (1, 14)
# The first Kubernetes whose API server keeps them by default.
KUBERNETES_KEEPS_POD_RESOURCES = (1, 34)

# The first release whose controller has each policy event, policy action and Job plugin.
EVENTS: dict[str, Version] = {
    "*": OLDEST,
    "PodFailed": OLDEST,
    "PodEvicted": OLDEST,
    "PodPending": (1, 11),
    "Unknown": OLDEST,
    "TaskCompleted": OLDEST,
    "TaskFailed": OLDEST,
    "JobUpdated": OLDEST,
}
ACTIONS: dict[str, Version] = {
    "AbortJob": OLDEST,
    "RestartJob": OLDEST,
    "RestartTask": OLDEST,
    "RestartPod": (1, 11),
    "RestartPartition": (1, 14),
    "TerminateJob": OLDEST,
    "CompleteJob": OLDEST,
    "ResumeJob": OLDEST,
}
PLUGINS: dict[str, Version] = {
    "env": OLDEST,
    "hcclrank": (1, 12),
    "mpi": OLDEST,
    "pytorch": OLDEST,
    "ray": (1, 13),
    "ssh": OLDEST,
    "svc": OLDEST,
    "tensorflow": OLDEST,
}


def show(version: Version) -> str:
    return f"{version[0]}.{version[1]}"
