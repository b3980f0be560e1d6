"""How `check` and `audit` name an object, and look up its kind."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from admission.cluster import Json
from admission.settings import Settings
from admission.rule import Kind
from admission.webhooks import KINDS

# The kinds without a namespace: of those that we review, and of those that rules read.
CLUSTER_SCOPED = frozenset(
    (*(name for (_, name), kind in KINDS.items() if not kind.namespaced), "Namespace", "Node", "RuntimeClass")
)


class Identity(NamedTuple):
    api_version: str
    kind: str
    namespace: str
    name: str

    @property
    def reviewed_as(self) -> Kind | None:
        return KINDS.get((self.api_version, self.kind))

    def is_hooked(self, settings: Settings) -> bool:
        """Our webhook configurations, like Volcano's, leave two namespaces alone."""
        return self.namespace not in ("kube-system", settings.webhook_namespace)


def section(obj: Json, name: str) -> Json:
    """A member that should be an object; an empty one if it is missing or something else."""
    return member if isinstance(member := obj.get(name), dict) else {}


def identity(obj: Json) -> Identity:
    metadata = section(obj, "metadata")
    namespace, name = (str(metadata.get(key) or "") for key in ("namespace", "name"))
    return Identity(obj["apiVersion"], obj["kind"], namespace, name)
