"""JSON Patch operations. Each adds or overwrites one field, so whatever else is in the object survives."""

from typing import Any

import msgspec


class Add(msgspec.Struct, frozen=True, gc=False, tag_field="op", tag="add"):
    """An `add` operation. The parent of `path` must exist, or the API server fails the request."""

    path: str
    value: object


def pointer_token(key: str) -> str:
    """A map's key, escaped for use as one step of a JSON Pointer."""
    return key.replace("~", "~0").replace("/", "~1")


def _key(token: str) -> str:
    return token.replace("~1", "/").replace("~0", "~")


def apply(document: Any, patch: list[Add]) -> None:
    """Patch decoded JSON in place, as the API server would."""
    for operation in patch:
        _, *parents, last = operation.path.split("/")
        target = document
        for token in parents:
            target = target[int(token) if isinstance(target, list) else _key(token)]
        value = operation.value
        if not isinstance(value, (str, int)):
            value = msgspec.json.decode(msgspec.json.encode(value))
        if isinstance(target, list):
            target.insert(len(target) if last == "-" else int(last), value)
        else:
            target[_key(last)] = value
