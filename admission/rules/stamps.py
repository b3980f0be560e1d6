"""The annotation that says who submitted work. The server writes it, and nobody else can."""

from collections.abc import Mapping
from typing import Any, Protocol

from admission.cluster import Cache, Cluster
from admission.cluster.references import CachedStamp
from admission.engine import CREATE, UPDATE, Add, Operation, Remove, Request, Webhook
from admission.engine.patch import pointer_token
from admission.kube.model import Model
from admission.names import SUBMITTED_BY
from admission.settings import Settings

_ANNOTATIONS = "/metadata/annotations"


class Annotated(Protocol):
    """An object with annotations."""

    @property
    def annotations(self) -> Mapping[str, Any]: ...


class AnnotatedMeta(Model):
    """Metadata in which no value is checked, because the validating path reports a wrong type."""

    annotations: Any = None
    owner_references: Any = None


class MetadataOnly(Model):
    """An object of any kind."""

    metadata: AnnotatedMeta = AnnotatedMeta()

    @property
    def annotations(self) -> Mapping[str, Any]:
        return self.metadata.annotations if isinstance(self.metadata.annotations, dict) else {}


def annotating(obj: Annotated, wanted: Mapping[str, str | None]) -> list[Operation]:
    """The patch that gives these annotations their values, and removes those whose value is None."""
    if not (present := obj.annotations):
        added = {key: value for key, value in wanted.items() if value is not None}
        return [Add(_ANNOTATIONS, added)] if added else []
    return [
        Remove(f"{_ANNOTATIONS}/{pointer_token(key)}")
        if value is None
        else Add(f"{_ANNOTATIONS}/{pointer_token(key)}", value)
        for key, value in wanted.items()
        if present.get(key) != value
    ]


def stamp(request: Request[Annotated], cluster: Cluster) -> dict[str, str | None]:
    """The stamp that the object has to have: its sender's, or on an update the one that it had.

    It is empty where stamping is off, and for `check`, whose requests have no sender.
    """
    if not (request.user and cluster.settings.stamps_submitter):
        return {}
    return {SUBMITTED_BY: request.user if request.old is None else request.old.annotations.get(SUBMITTED_BY)}


def _stamping(request: Request[MetadataOnly], cluster: Cluster) -> list[Operation]:
    return annotating(request.obj, stamp(request, cluster))


def stamping_webhook(stamps: Cache[CachedStamp]) -> Webhook[MetadataOnly]:
    """The mutating path of a kind that only gets the stamp. Its Jobs take that from the cache `stamps`."""

    def watched(settings: Settings) -> list[Cache[CachedStamp]]:
        return [stamps] if settings.stamps_submitter and settings.volcano.has(stamps.kind.since) else []

    checks = {CREATE: (), UPDATE: ()}
    return Webhook(
        stamps.kind, MetadataOnly, checks, defaults=_stamping, restore=_stamping, defaults_read=watched
    )
