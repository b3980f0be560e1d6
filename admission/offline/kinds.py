"""The kinds that the server reviews, and how any object is named."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from admission.cluster import Json
from admission.settings import Settings
from admission.webhooks import WEBHOOKS, Webhook

CLUSTER_SCOPED = frozenset(("Queue", "HyperNode", "Namespace", "Node", "RuntimeClass"))


@dataclass(frozen=True, slots=True)
class Kind:
    plural: str
    mutate: Webhook[Any] | None
    validate: Webhook[Any]


KINDS = {
    (webhook.api_version, webhook.kind): Kind(
        path.split("/")[1], WEBHOOKS.get(path.replace("/validate", "/mutate")), webhook
    )
    for path, webhook in WEBHOOKS.items()
    if path.endswith("/validate")
}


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
