"""The AdmissionReview wire format: the envelope that comes in, and the reply that goes out."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Annotated, Literal

import msgspec
import orjson

from admission.engine import CREATE, DELETE, UPDATE, Operation
from admission.engine.verdict import MAX_FINDINGS, Problem, Verdict
from admission.findings import printable, quoted
from admission.kube.decoding import parse
from admission.kube.model import Model
from admission.server.limits import ALWAYS_WITHIN_BYTES, shape_fault

# The API server cuts warnings short once they add up to 4,096 characters.
MAX_WARNINGS = 12
RETRY_SECONDS = 2

_NULL = msgspec.Raw(b"null")


class NotAReview(Exception):
    """The body is not something that the API server would send to this path."""


class _Kind(Model):
    kind: str = ""


class _User(Model):
    username: str = ""


class Envelope(Model):
    """An AdmissionReview's `request`, with its objects still undecoded."""

    uid: Annotated[str, msgspec.Meta(min_length=1)]
    operation: Literal["CREATE", "UPDATE", "DELETE", "CONNECT"]
    kind: _Kind = _Kind()
    sub_resource: str = ""
    namespace: str = ""
    user_info: _User = _User()
    object: msgspec.Raw = _NULL
    old_object: msgspec.Raw = _NULL
    dry_run: bool | None = None


class _AdmissionReview(Model):
    api_version: Literal["admission.k8s.io/v1"]
    kind: Literal["AdmissionReview"]
    request: Envelope


class _ManagedFields(Model):
    managed_fields: msgspec.Raw = _NULL


class _ManagedObject(Model):
    metadata: _ManagedFields = _ManagedFields()


# This is faster than `parse`, which is needed only for a deeply nested body.
_decode = msgspec.json.Decoder(_AdmissionReview).decode
_encode = msgspec.json.Encoder().encode
_OPEN_BRACE = ord("{")


def open_envelope(body: bytes, kind: str) -> Envelope:
    """The request in a body. Raises `NotAReview` if it is malformed, or an object is past a limit."""
    try:
        try:
            envelope = _decode(body).request
        except RecursionError:
            envelope = parse(_AdmissionReview, body).request
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        cause = printable(str(error)[:200])
        raise NotAReview(f"the body is not an admission.k8s.io/v1 AdmissionReview: {cause}") from None
    operation = envelope.operation
    if envelope.kind.kind not in (kind, "") and not envelope.sub_resource:
        raise NotAReview(f"this path reviews the kind {kind}, not {quoted(envelope.kind.kind)}")
    if operation in (CREATE, UPDATE) and memoryview(envelope.object)[0] != _OPEN_BRACE:
        raise NotAReview(f"request.object must be an object for {operation}")
    if operation in (UPDATE, DELETE) and memoryview(envelope.old_object)[0] != _OPEN_BRACE:
        raise NotAReview(f"request.oldObject must be an object for {operation}")
    if len(body) > ALWAYS_WITHIN_BYTES:
        for json in (envelope.object, envelope.old_object):
            if fault := shape_fault(memoryview(json), unread=memoryview(_managed_fields(json))):
                raise NotAReview(fault)
    return envelope


def _managed_fields(json: msgspec.Raw) -> msgspec.Raw:
    try:
        return parse(_ManagedObject, json).metadata.managed_fields
    except msgspec.ValidationError:
        return _NULL


_OPERATIONS_AT_ONCE = 5000
_REPLY = b'{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":%b}'
_ALLOWED = _REPLY % b'{"uid":%b,"allowed":true}'


def allowed(uid: str) -> bytes:
    """The AdmissionReview that admits a request with no patch or warning."""
    return _ALLOWED % orjson.dumps(uid)


def encoded_patch(patch: Sequence[Operation]) -> list[bytes]:
    """The patch's JSON in base64. It is made in pieces, because no other thread runs during one."""
    if len(patch) <= _OPERATIONS_AT_ONCE:
        return [b64encode(_encode(patch))]
    pieces = []
    for start in range(0, len(patch), _OPERATIONS_AT_ONCE):
        json = (b"," if start else b"[") + _encode(patch[start : start + _OPERATIONS_AT_ONCE])[1:-1]
        # Spaces fill it to a multiple of three bytes, which base64 encodes without padding.
        pieces.append(b64encode(json + b" " * (-len(json) % 3)))
    return [*pieces, b64encode(b"]")]


def reply(uid: str, verdict: Verdict, patch: Sequence[bytes], stale_reason: str = "") -> bytes:
    """The AdmissionReview for a verdict and its encoded patch.

    With the reason why a cache is stale, a refusal is retryable.
    """
    if not (verdict.refusals or verdict.patch or verdict.warnings):
        return allowed(uid)
    response: dict[str, object] = {"uid": uid, "allowed": not verdict.refusals}
    if stale_reason:
        refusal = refusal_message(verdict.refusals)
        response["status"] = {
            "code": 429,
            "reason": "TooManyRequests",
            "message": f"try again: {stale_reason}, so this may be wrong: {refusal}",
            "details": {"retryAfterSeconds": RETRY_SECONDS},
        }
    elif verdict.refusals:
        response["status"] = {"code": 400, "message": refusal_message(verdict.refusals)}
    if verdict.warnings:
        response["warnings"] = _lines(verdict.warnings, MAX_WARNINGS)
    if verdict.refusals or not verdict.patch:
        return _REPLY % orjson.dumps(response)
    # A patch can be far larger than the request. To copy it only once, splice it into the encoded reply.
    response |= {"patchType": "JSONPatch", "patch": ""}
    start = (_REPLY % orjson.dumps(response)).removesuffix(b'"}}')
    return b"".join([start, *patch, b'"}}'])


def refusal_message(problems: Sequence[Problem]) -> str:
    """The text of a refusal: one line for each problem, under their count if there are several."""
    lines = _lines(problems, MAX_FINDINGS)
    if len(lines) == 1:
        return lines[0]
    count = f"over {MAX_FINDINGS}" if len(problems) > MAX_FINDINGS else len(problems)
    return "\n".join([f"{count} problems:", *lines])


def _lines(problems: Sequence[Problem], limit: int) -> list[str]:
    lines = [printable(str(problem)) for problem in problems[:limit]]
    return [*lines, "... and more that are not shown"] if len(problems) > limit else lines
