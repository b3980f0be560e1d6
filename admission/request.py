"""A request as rules see it, and the decoding of objects into their typed views."""

from __future__ import annotations

import re
from typing import Any, Generic, TypeVar

import msgspec

from admission.findings import Finding, printable

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

CREATE, UPDATE, DELETE = "CREATE", "UPDATE", "DELETE"


class Request(msgspec.Struct, Generic[T_co], frozen=True, gc=False):
    # The object that is created, that results from the update, or that is deleted.
    obj: T_co
    # Set on an update only.
    old: T_co | None = None
    namespace: str = ""
    user: str = ""
    # What one rule has worked out from the object, kept for the next.
    derived: dict[str, Any] = msgspec.field(default_factory=dict)


def decode(view: type[T], json: bytes | msgspec.Raw) -> T:
    """Raises `msgspec.ValidationError` for a field of the wrong type. A null field is an absent one."""
    try:
        return msgspec.json.decode(json, type=view)
    except msgspec.ValidationError:
        return msgspec.convert(without_nulls(msgspec.json.decode(json)), view)


def without_nulls(document: Any) -> Any:
    """Drop, in place, the null members of every object in decoded JSON."""
    pending = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            for key in [key for key, member in value.items() if member is None]:
                del value[key]
            pending.extend(value.values())
        elif isinstance(value, list):
            pending.extend(value)
    return document


_TYPE_NAMES = {
    "str": "a string",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "an object",
}


def type_finding(error: msgspec.ValidationError) -> Finding:
    """Restate a decoding error in the terms of a manifest."""
    problem, _, place = str(error).partition(" - at `$")
    path = place.removeprefix(".").removesuffix("`")
    mismatch = re.fullmatch(r"Expected `(.*)`, got `(\w+)`", problem)
    if mismatch is None:
        return Finding(path, printable(problem.replace("Expected `int`", "must be a whole number")))
    expected = " or ".join(_TYPE_NAMES[name] for name in mismatch[1].split(" | ") if name in _TYPE_NAMES)
    found = _TYPE_NAMES.get(mismatch[2], mismatch[2])
    hint = "; put it in quotes" if expected == "a string" and mismatch[2] in ("int", "float", "bool") else ""
    return Finding(path, f"must be {expected}, not {found}{hint}")
