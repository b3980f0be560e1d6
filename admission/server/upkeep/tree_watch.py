"""Reports a stored tree of Queues that is broken, as writes that race across replicas can leave it."""

import logging
from collections import Counter
from collections.abc import Callable

from admission import kinds
from admission.cluster import POD_GROUPS, QUEUES, Cluster
from admission.names import EventKey
from admission.rules.queue.stored_tree import REPAIRS, TreeFault, held_up_parents, tree_faults

log = logging.getLogger(__name__)

# Events expire after an hour, so a fault that lasts is reported again.
_REPEAT_SECONDS = 600
_MAX_REPORTED = 20


class TreeWatch:
    """Looks at the cached tree in `look`, and reports each fault in the log, an Event and `counts`.

    `are_current` says whether some caches can be trusted. Without `add_event`, no Event is written.
    """

    def __init__(
        self, cluster: Cluster, are_current: Callable[..., bool], add_event: Callable[[EventKey], None] | None
    ) -> None:
        self._cluster, self._are_current, self._add_event = cluster, are_current, add_event
        # The tree's own faults, and the state of the cluster for which they were found.
        self._in_tree: list[TreeFault] = []
        self._basis: object = None
        self._suspected: set[tuple[str, str]] = set()
        self._confirmed: list[TreeFault] = []
        # A queue and a kind of fault -> when it was last reported.
        self._reported: dict[tuple[str, str], float] = {}

    def counts(self) -> dict[tuple[str, str], int]:
        """Each kind of fault with its repair -> the number of queues that have it."""
        found = Counter(fault.kind for fault in self._confirmed)
        return {(kind, repair): found[kind] for kind, repair in REPAIRS.items()}

    def look(self, now: float) -> None:
        """Report the faults that the last look found too. One cache can be a moment ahead of another."""
        if not self._are_current(QUEUES):
            return
        cluster = self._cluster
        if (basis := (cluster.generation, cluster.settings)) != self._basis:
            self._in_tree, self._basis = list(tree_faults(cluster)), basis
        found = [*self._in_tree, *(held_up_parents(cluster) if self._are_current(POD_GROUPS) else ())]
        self._confirmed = [fault for fault in found if (fault.queue, fault.kind) in self._suspected]
        self._suspected = {(fault.queue, fault.kind) for fault in found}
        self._reported = {
            key: at
            for key, at in self._reported.items()
            if key in self._suspected and now - at < _REPEAT_SECONDS
        }
        for fault in self._confirmed[:_MAX_REPORTED]:
            if (fault.queue, fault.kind) not in self._reported:
                self._reported[fault.queue, fault.kind] = now
                self._report(fault)

    def _report(self, fault: TreeFault) -> None:
        message = f"{fault.problem}; {fault.repair}"
        log.warning("the tree of Queues is broken: %s", message, extra={"fields": {"fault": fault.kind}})
        if self._add_event is not None and (queue := self._cluster.queues.get(fault.queue)) is not None:
            subject = (*kinds.QUEUE.key, "", queue.name, queue.uid)
            self._add_event(EventKey(*subject, "QueueTreeBroken", message))
