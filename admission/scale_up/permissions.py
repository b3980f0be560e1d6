"""Keeps a gang's placeholders to what its tenant could ask for.

Placeholders are made with the controller's rights in a namespace of its own, where the tenant's policies
don't apply, and a policy engine's rules can't be read.
"""

from collections.abc import Collection, Iterable

from admission.cluster import Cluster
from admission.findings import quoted
from admission.kube.model import Toleration
from admission.kube.resource_names import is_extended
from admission.kube.taints import NO_EXECUTE
from admission.kube.tolerations import is_covered
from admission.names import SCALE_UP_TOLERATIONS
from admission.scale_up.caches import Group
from admission.scale_up.members import Member, placement_of

# The API server gives these to every pod that lacks them.
_OF_EVERY_POD = tuple(
    Toleration(f"node.kubernetes.io/{condition}", "Exists", effect=NO_EXECUTE)
    for condition in ("not-ready", "unreachable")
)
# A quota can keep the classes with this prefix to the cluster's own namespaces.
_SYSTEM_CLASS = "system-"


def unproven_toleration(
    absent: Iterable[Member], real: Iterable[Member], group: Group, cluster: Cluster
) -> str:
    """The objection to a toleration that only a template has, or an empty string."""
    queue = cluster.queues.get(group.queue)
    proven = {*_OF_EVERY_POD, *(queue.scale_up_tolerations if queue else ())}
    for placement in {member.placement for member in real}:
        proven.update(placement_of(placement).tolerations)
    for member in absent:
        devices = [name for name, amount in member.usage.amounts.items() if amount > 0 and is_extended(name)]
        for toleration in placement_of(member.placement).tolerations:
            if not (is_covered(toleration, proven) or _is_named_after(toleration, devices)):
                return (
                    f"nothing shows that its pods may tolerate {quoted(_as_taint(toleration))}; an operator"
                    " can"
                    f" list that in the annotation {SCALE_UP_TOLERATIONS} of queue {quoted(group.queue)}"
                )
    return ""


def _is_named_after(toleration: Toleration, devices: Collection[str]) -> bool:
    """Whether its key or value is a device's name, with or without the vendor, as in `sku=gpu`."""
    words = {toleration.key, toleration.value} if toleration.operator in ("", "Equal") else {toleration.key}
    return any(not words.isdisjoint((name, name.rpartition("/")[2])) for name in devices)


def _as_taint(toleration: Toleration) -> str:
    """The entry of the Queue's annotation that would allow it."""
    if not toleration.key:
        return "*"
    value = f"={toleration.value}" if toleration.operator in ("", "Equal") else ""
    return toleration.key + value + (f":{toleration.effect}" if toleration.effect else "")


def lowest_priority(members: Iterable[Member], group: Group, cluster: Cluster) -> tuple[int, str]:
    """The lowest priority among the members and the PodGroup, and the class that placeholders name for it.

    All get that class, so that the autoscaler serves all of them or none.
    """
    classes = {(member.priority, member.priority_class) for member in members}
    if (of_group := cluster.priority_classes.get(group.priority_class)) is not None:
        classes.add((of_group.value, of_group.name))
    value, name = min(classes, default=(0, ""))
    return value, "" if name.startswith(_SYSTEM_CLASS) else name
