"""What a Namespace's annotations for PodNodeSelector and PodTolerationRestriction do to a new pod.

Whether the API server runs those two plugins can't be read. An annotation is taken as the sign that it does.
"""

import msgspec
from msgspec.structs import replace

from admission.cluster.namespaces import CachedNamespace
from admission.findings import quoted
from admission.kube.decoding import decode
from admission.kube.model import PodSpec, Toleration
from admission.kube.tolerations import is_covered


def _selector(namespace: CachedNamespace | None) -> dict[str, str]:
    pairs = (each.partition("=") for each in (namespace.node_selector if namespace else "").split(","))
    return {key.strip(): value.strip() for key, _, value in pairs if key.strip()}


def applied(pod: PodSpec, namespace: CachedNamespace | None) -> PodSpec:
    """The pod with the namespace's node selector."""
    return replace(pod, node_selector=pod.node_selector | _selector(namespace))


def refusal(pod: PodSpec, namespace: CachedNamespace | None) -> str:
    """Why the API server would refuse the pod, or an empty string."""
    for key, value in _selector(namespace).items():
        if pod.node_selector.get(key, value) != value:
            return f"its node selector for {quoted(key)} conflicts with that of its namespace"
    if namespace is None or not namespace.allowed_tolerations:
        return ""
    try:
        allowed = decode(tuple[Toleration, ...], namespace.allowed_tolerations.encode())
    except msgspec.DecodeError:
        return "its namespace's list of allowed tolerations can't be read"
    for toleration in pod.tolerations if allowed else ():
        if not is_covered(toleration, allowed):
            return f"its namespace does not allow the toleration of {quoted(toleration.key or '*')}"
    return ""
