"""The parts of a request that a log line or an Event may show: the user, the object's name, and a patch."""

from __future__ import annotations

from dataclasses import dataclass

import msgspec

from admission.findings import printable
from admission.kube.model import Model, OwnerReference
from admission.patch import Add
from admission.request import DELETE, decode
from admission.review.wire import Envelope

_MAX_TEXT_LENGTH = 253
MAX_LOGGED_OPERATIONS = 20


class _Metadata(Model):
    name: str = ""
    generate_name: str = ""
    uid: str = ""
    owner_references: tuple[OwnerReference, ...] = ()


class _Object(Model):
    metadata: _Metadata = _Metadata()


@dataclass(frozen=True, slots=True)
class Subject:
    """The user and the object of a request. Each text is printable and of bounded length."""

    user: str
    operation: str
    api_version: str
    kind: str
    namespace: str
    name: str
    uid: str
    owner: OwnerReference | None


def subject_of(envelope: Envelope, api_version: str, kind: str) -> Subject:
    """The subject of a request. Its name and owner are empty if the object's metadata is malformed."""
    try:
        metadata = decode(
            _Object, envelope.old_object if envelope.operation == DELETE else envelope.object
        ).metadata
    except msgspec.ValidationError:
        metadata = _Metadata()
    owners = metadata.owner_references
    owner = next((owner for owner in owners if owner.controller), owners[0] if owners else None)
    if owner is not None:
        owner = OwnerReference(
            _loggable(owner.api_version), _loggable(owner.kind), _loggable(owner.name), _loggable(owner.uid)
        )
    return Subject(
        user=_loggable(envelope.user_info.username),
        operation=envelope.operation,
        api_version=api_version,
        kind=kind,
        namespace=_loggable(envelope.namespace),
        name=_loggable(metadata.name or metadata.generate_name),
        uid=_loggable(metadata.uid),
        owner=owner,
    )


def loggable_patch(patch: list[Add]) -> list[dict[str, object]]:
    """The first operations of a patch: each one's path, and its value if that can't be a secret.

    Patches set names and counts, which are shown. Annotations, lists and maps can hold any text, so their
    values are left out. The exception is a new `spec`, which holds at most a queue's name.
    """
    shown: list[dict[str, object]] = []
    for operation in patch[:MAX_LOGGED_OPERATIONS]:
        path, value = operation.path, operation.value
        if path == "/spec" and isinstance(value, dict) and "queue" in value:
            path, value = "/spec/queue", value["queue"]
        shown.append({"path": _loggable(path)})
        if isinstance(value, str | int) and "/annotations/" not in path:
            shown[-1]["value"] = _loggable(value) if isinstance(value, str) else value
    return shown


def _loggable(text: str) -> str:
    return printable(text[:_MAX_TEXT_LENGTH])
