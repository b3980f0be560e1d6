"""Who asked for what: all that a log line or an Event may say about a request."""

from __future__ import annotations

from dataclasses import dataclass

import msgspec

from admission.findings import printable
from admission.kube.model import Model, OwnerReference
from admission.request import DELETE, decode
from admission.review import Envelope

_LONGEST = 253


class _Metadata(Model):
    name: str = ""
    generate_name: str = ""
    uid: str = ""
    owner_references: tuple[OwnerReference, ...] = ()


class _Object(Model):
    metadata: _Metadata = _Metadata()


@dataclass(frozen=True, slots=True)
class Subject:
    user: str
    operation: str
    api_version: str
    kind: str
    namespace: str
    name: str
    uid: str
    owner: OwnerReference | None


def subject_of(envelope: Envelope, api_version: str, kind: str) -> Subject:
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
            _tidy(owner.api_version), _tidy(owner.kind), _tidy(owner.name), _tidy(owner.uid)
        )
    return Subject(
        user=_tidy(envelope.user_info.username),
        operation=envelope.operation,
        api_version=api_version,
        kind=kind,
        namespace=_tidy(envelope.namespace),
        name=_tidy(metadata.name or metadata.generate_name),
        uid=_tidy(metadata.uid),
        owner=owner,
    )


def _tidy(text: str) -> str:
    return printable(text[:_LONGEST])
