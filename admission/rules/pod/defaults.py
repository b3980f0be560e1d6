"""Defaults for a new pod: its resource group's placement, and the queue-allocation scheduling gate."""

from collections.abc import Sequence

from admission.cluster import Cluster
from admission.engine import Add, Request
from admission.engine.patch import pointer_token
from admission.rules.pod.model import NO_SPEC, Pod, PodPlacement
from admission.volcano import versions
from admission.volcano.names import QUEUE_GATE
from admission.volcano.resource_groups import ResourceGroup


def defaults(request: Request[Pod], cluster: Cluster) -> list[Add]:
    """The patch for a create. The first resource group that matches the pod applies."""
    spec, annotations = request.obj.spec, request.obj.metadata.annotations
    patch: list[Add] = []
    scheduler = spec.scheduler_name
    for group in cluster.settings.resource_groups:
        if group.matches(request.namespace, annotations):
            patch = _placement_patch(group, spec)
            scheduler = group.scheduler_name or scheduler
            break
    # Only a recent Volcano scheduler removes the gate. With any other, the pod would stay gated for ever.
    if (
        cluster.settings.queue_allocation_gate
        and annotations.get(QUEUE_GATE) == "true"
        and cluster.settings.volcano.has(versions.QUEUE_ALLOCATION_GATE)
        and scheduler in cluster.settings.scheduler_names
        and all(gate.name != QUEUE_GATE for gate in spec.scheduling_gates or ())
    ):
        patch += _append_patch("/spec/schedulingGates", spec.scheduling_gates, [{"name": QUEUE_GATE}])
    return [Add("/spec", {}), *patch] if patch and spec is NO_SPEC else patch


def _placement_patch(group: ResourceGroup, spec: PodPlacement) -> list[Add]:
    patch = []
    if group.labels and spec.node_selector is None:
        patch.append(Add("/spec/nodeSelector", group.labels))
    else:
        patch += [Add(f"/spec/nodeSelector/{pointer_token(k)}", v) for k, v in group.labels.items()]
    if group.affinity is not None and spec.affinity is None:
        patch.append(Add("/spec/affinity", group.affinity))
    if group.tolerations:
        patch += _append_patch("/spec/tolerations", spec.tolerations, group.tolerations)
    if group.scheduler_name:
        patch.append(Add("/spec/schedulerName", group.scheduler_name))
    return patch


def _append_patch(path: str, present: Sequence[object] | None, items: Sequence[object]) -> list[Add]:
    """The patch that appends the items to the list at `path`, or creates the list if it is absent."""
    return [Add(path, items)] if present is None else [Add(f"{path}/-", item) for item in items]
