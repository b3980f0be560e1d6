"""Resources that a scheduler's plugin shares out itself, so that the Nodes' amounts say nothing of them."""

import re

from admission.kube.memo import memoized
from admission.kube.resource_names import is_scheduled
from admission.kube.usage import PODS

_SHARED = re.compile(
    # Volcano's vGPU and GPU sharing.
    r"volcano\.sh/v?gpu-.*"
    # Slices of an Ascend NPU.
    r"|huawei\.com/(npu-core|Ascend.*-(memory|core))"
    # HAMi's slices of a GPU.
    r"|nvidia\.com/(gpumem|gpumem-percentage|gpucores|priority)"
    # Dynamic resource allocation, as a pod asks for it and as a Queue limits it.
    r"|deviceclass\.resource\.kubernetes\.io/.*|([^/]*\.)?deviceclass/.*"
)
_ACCELERATOR = re.compile(r"[gnt]pu|/mig-|ascend|neuron|gaudi", re.IGNORECASE)


@memoized
def is_counted_on_nodes(resource: str) -> bool:
    """Whether a pod that asks for the resource needs a Node with that much of it allocatable."""
    return is_scheduled(resource) and _SHARED.fullmatch(resource) is None


def is_reserved_on_nodes(resource: str) -> bool:
    """Whether the scheduler compares a queue's or a gang's total of the resource with the Nodes'."""
    return resource != PODS and is_counted_on_nodes(resource)


def is_accelerator(resource: str) -> bool:
    """Whether the resource is a GPU or the like, going by its name."""
    return "/" in resource and _ACCELERATOR.search(resource) is not None
