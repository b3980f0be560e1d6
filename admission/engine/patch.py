"""JSON Patch operations. Each changes one field, so whatever else is in the object survives."""

from collections.abc import Sequence
from typing import Any

import msgspec


class Add(msgspec.Struct, frozen=True, gc=False, tag_field="op", tag="add"):
    """An `add` operation. The parent of `path` must exist, or the API server fails the request."""

    path: str
    value: object


class Remove(msgspec.Struct, frozen=True, gc=False, tag_field="op", tag="remove"):
    """A `remove` operation on a member of an object, which must exist."""

    path: str


Operation = Add | Remove


def pointer_token(key: str) -> str:
    """A map's key, escaped for use as one step of a JSON Pointer."""
    return key.replace("~", "~0").replace("/", "~1")


def _key(token: str) -> str:
    return token.replace("~1", "/").replace("~0", "~")


def apply(document: Any, patch: Sequence[Operation]) -> None:
    """Patch decoded JSON in place, as the API server would."""
    for operation in patch:
        _, *parents, last = operation.path.split("/")
        target = document
        for token in parents:
            target = target[int(token) if isinstance(target, list) else _key(token)]
        if isinstance(operation, Remove):
            del target[_key(last)]
            continue
        value = operation.value
        if not isinstance(value, (str, int)):
            value = msgspec.json.decode(msgspec.json.encode(value))
        if isinstance(target, list):
            target.insert(len(target) if last == "-" else int(last), value)
        else:
            target[_key(last)] = value
