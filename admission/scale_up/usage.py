"""What the cluster's pods take and ask for: by queue, and on each node."""

from admission.cluster import Cluster
from admission.kube.quantity import Amounts, add_all
from admission.scale_up.caches import MemberPod
from admission.scale_up.free_room import FreeRoom
from admission.volcano.scheduler.node_index import CachedNode
from informers.store import either


class ClusterUsage:
    """Running totals. The autoscaler takes a pod whose priority is below `cutoff` for expendable."""

    def __init__(self, cluster: Cluster, cutoff: int) -> None:
        self._cutoff = cutoff
        # A queue -> what its bound pods hold. Pods without a PodGroup are under the empty name.
        self.held: dict[str, dict[str, int]] = {}
        # A queue -> what its pods that wait for a node ask for.
        self.waiting: dict[str, dict[str, int]] = {}
        self.room, self.room_for_autoscaler = FreeRoom(cluster.nodes), FreeRoom(cluster.nodes)
        self.expendable_pods = 0
        # How often a node has begun to take pods, or has changed what it takes.
        self.arrivals = 0
        # A PodGroup's key -> its queue, and its parts of `held` and `waiting`.
        self._counted: dict[str, tuple[str, Amounts, Amounts]] = {}

    def count_group(self, key: str, queue: str, held: Amounts, waiting: Amounts) -> bool:
        """Replace what a PodGroup's pods count for, and say whether that has changed."""
        before = self._counted.pop(key, ("", {}, {}))
        if held or waiting:
            self._counted[key] = queue, held, waiting
        after = self._counted.get(key, ("", {}, {}))
        for (name, *amounts), sign in ((before, -1), (after, 1)) if before != after else ():
            for totals, each in zip((self.held, self.waiting), amounts, strict=True):
                _add(totals, name, each, sign)
        return before != after

    def pod_changed(self, old: MemberPod | None, new: MemberPod | None) -> None:
        for pod, sign in ((old, -1), (new, 1)):
            if pod is None or pod.holds is None:
                continue
            self.room.count(pod.node, pod.holds.amounts, pod.ports, sign)
            if pod.priority < self._cutoff:
                self.expendable_pods += sign
            else:
                self.room_for_autoscaler.count(pod.node, pod.holds.amounts, pod.ports, sign)
            if not pod.group:
                _add(self.held, "", pod.holds.amounts, sign)

    def node_changed(self, old: CachedNode | None, new: CachedNode | None) -> None:
        self.arrivals += new is not None and new.takes_pods
        for room in (self.room, self.room_for_autoscaler):
            room.node_changed(either(old, new).name)

    def catch_up(self) -> None:
        """Bring the room on the nodes up to date."""
        self.room.catch_up()
        self.room_for_autoscaler.catch_up()


def _add(totals: dict[str, dict[str, int]], queue: str, amounts: Amounts, sign: int) -> None:
    if not add_all(totals.setdefault(queue, {}), amounts, sign):
        del totals[queue]
