"""The parts of a request that a log line or an Event may show: the user, the object's name, and a patch."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from admission.engine import CREATE, DELETE, Add, Operation
from admission.engine.verdict import Verdict
from admission.findings import printable
from admission.kube.decoding import decode
from admission.kube.model import Model, OwnerReference
from admission.names import MAX_EVENT_LENGTH, REFUSED, EventKey
from admission.server.wire import Envelope, refusal_message

_MAX_TEXT_LENGTH = 253
MAX_LOGGED_OPERATIONS = 20


class _Naming(Model):
    name: str = ""
    generate_name: str = ""
    uid: str = ""
    owner_references: tuple[OwnerReference, ...] = ()


class _NamedObject(Model):
    metadata: _Naming = _Naming()


@dataclass(frozen=True, slots=True)
class Reviewed:
    """The user and the object of a request. Each text is printable and of bounded length."""

    user: str
    operation: str
    api_version: str
    kind: str
    namespace: str
    name: str
    uid: str
    owner: OwnerReference | None


def reviewed_in(envelope: Envelope, api_version: str, kind: str) -> Reviewed:
    """The subject of a request. Its name and owner are empty if the object's metadata is malformed."""
    try:
        metadata = decode(
            _NamedObject, envelope.old_object if envelope.operation == DELETE else envelope.object
        ).metadata
    except msgspec.ValidationError:
        metadata = _Naming()
    owners = metadata.owner_references
    owner = next((owner for owner in owners if owner.controller), owners[0] if owners else None)
    if owner is not None:
        owner = OwnerReference(
            _loggable(owner.api_version), _loggable(owner.kind), _loggable(owner.name), _loggable(owner.uid)
        )
    return Reviewed(
        user=_loggable(envelope.user_info.username),
        operation=envelope.operation,
        api_version=api_version,
        kind=kind,
        namespace=_loggable(envelope.namespace),
        name=_loggable(metadata.name or metadata.generate_name),
        uid=_loggable(metadata.uid),
        owner=owner,
    )


def loggable_patch(patch: Sequence[Operation]) -> list[dict[str, object]]:
    """The first operations of a patch: each one's path, and its value if that can't be a secret.

    Patches set names and counts, which are shown. Annotations, lists and maps can hold any text, so their
    values are left out. The exception is a new `spec`, which holds at most a queue's name.
    """
    shown: list[dict[str, object]] = []
    for operation in patch[:MAX_LOGGED_OPERATIONS]:
        path, value = operation.path, operation.value if isinstance(operation, Add) else None
        if path == "/spec" and isinstance(value, dict) and "queue" in value:
            path, value = "/spec/queue", value["queue"]
        shown.append({"path": _loggable(path)})
        if isinstance(value, str | int) and "/annotations/" not in path:
            shown[-1]["value"] = _loggable(value) if isinstance(value, str) else value
    return shown


def _loggable(text: str) -> str:
    return printable(text[:_MAX_TEXT_LENGTH])


def event_for(subject: Reviewed, verdict: Verdict) -> EventKey | None:
    """The Event for a controller's request. It omits an owned object's name, so a gang's pods share one."""
    # A person sees the reply. Controllers run as service accounts, or set an owner on what they make.
    is_from_person = not subject.user.startswith("system:")
    # A refused object is never stored, so only its owner can have the Event.
    if subject.owner is None and (is_from_person or (verdict.refusals and subject.operation == CREATE)):
        return None
    reason = REFUSED if verdict.refusals else "AdmissionWarning"
    about = f"{subject.operation.lower()} of a {subject.kind}"
    problems = refusal_message(verdict.refusals or verdict.warnings).replace("\n", " | ")
    outcome = "was refused" if verdict.refusals else "drew a warning"
    message = f"{about} {outcome}: {problems}"[:MAX_EVENT_LENGTH]
    if (owner := subject.owner) is not None:
        reference = (owner.api_version, owner.kind, subject.namespace, owner.name, owner.uid)
    else:
        reference = (subject.api_version, subject.kind, subject.namespace, subject.name, subject.uid)
    return EventKey(*reference, reason, message)
