"""What differs between releases of Volcano.

The aim on each: refuse nothing that works there, and admit nothing that its own webhook stopped and its
controller can't take.
"""

from __future__ import annotations

from admission.modes import Mode

Version = tuple[int, int]

OLDEST = (1, 8)
LATEST = (1, 15)

# Rule ID -> its default mode up to and including a version, oldest first.
OLDER_MODES: dict[str, tuple[tuple[Version, Mode], ...]] = {
    # Nothing else keeps plain pods out of a closed queue there.
    "pod-group-exists": (((1, 11), Mode.ENFORCE),),
    "pod-queue-open": (((1, 11), Mode.ENFORCE),),
    "pod-budget-in-group": (((1, 11), Mode.OFF),),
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

# The first release whose controller has each Job plugin.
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
