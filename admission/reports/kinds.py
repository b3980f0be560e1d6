"""How `check`, `audit` and `explain` name an object, and look up its kind."""

from __future__ import annotations

from typing import NamedTuple

from admission.cluster import Json
from admission.rule import Kind
from admission.settings import Settings
from admission.webhooks import KINDS

# The `apiVersion` and `kind` of every cluster-scoped kind that we review or that rules read.
_CLUSTER_SCOPED = frozenset(
    (
        *(key for key, kind in KINDS.items() if not kind.namespaced),
        ("v1", "Namespace"),
        ("v1", "Node"),
        ("node.k8s.io/v1", "RuntimeClass"),
        ("scheduling.k8s.io/v1", "PriorityClass"),
    )
)
# Their names alone.
CLUSTER_SCOPED = frozenset(kind for _, kind in _CLUSTER_SCOPED)


def is_namespaced(api_version: str, kind: str) -> bool:
    """Whether objects of a kind that we review or read have a namespace."""
    return (api_version, kind) not in _CLUSTER_SCOPED


def is_volcanos(api_version: str) -> bool:
    """Whether the API group is one of Volcano's. A kind's name doesn't tell: batch/v1 has a Job too."""
    return ".volcano.sh/" in api_version


class Identity(NamedTuple):
    """The kind, namespace and name of an object."""

    api_version: str
    kind: str
    namespace: str
    name: str

    @property
    def reviewed_as(self) -> Kind | None:
        return KINDS.get((self.api_version, self.kind))

    def is_hooked(self, settings: Settings) -> bool:
        """Whether the API server sends it to us. Our webhook configurations exclude two namespaces."""
        return self.namespace not in ("kube-system", settings.webhook_namespace)


def section(obj: Json, name: str) -> Json:
    """A member that should be an object; an empty one if it is missing or something else."""
    return member if isinstance(member := obj.get(name), dict) else {}


def identity(obj: Json) -> Identity:
    metadata = section(obj, "metadata")
    namespace, name = (str(metadata.get(key) or "") for key in ("namespace", "name"))
    return Identity(obj["apiVersion"], obj["kind"], namespace, name)
