"""Kubernetes' classes of resource names: native, extended, huge pages and so on."""

from admission.kube.memo import memoized
from admission.kube.names import is_qualified_name

_OBJECT_COUNTS = frozenset(
    {
        "configmaps",
        "persistentvolumeclaims",
        "pods",
        "replicationcontrollers",
        "resourcequotas",
        "secrets",
        "services",
        "services.loadbalancers",
        "services.nodeports",
    }
)


def is_native(name: str) -> bool:
    """Whether Kubernetes itself defines the resource: its name has no domain, or one in `kubernetes.io`."""
    return "/" not in name or "kubernetes.io/" in name


@memoized
def is_extended(name: str) -> bool:
    """Whether the name is a valid extended resource, such as `nvidia.com/gpu`.

    It has to stay valid with the `requests.` prefix that a ResourceQuota gives it.
    """
    return not is_native(name) and not name.startswith("requests.") and is_qualified_name(f"requests.{name}")


def is_hugepages(name: str) -> bool:
    return name.startswith("hugepages-")


def is_integer_resource(name: str) -> bool:
    """Whether Kubernetes counts the resource in whole numbers."""
    return name in _OBJECT_COUNTS or is_extended(name)


@memoized
def is_scheduled(resource: str) -> bool:
    """Whether a scheduler accounts for the resource."""
    if resource in ("cpu", "memory", "pods", "ephemeral-storage"):
        return True
    if resource.startswith("count/"):
        return False
    is_builtin_device = resource.startswith("attachable-volumes-") or "kubernetes.io/" in resource
    return is_builtin_device or is_hugepages(resource) or is_extended(resource)
