"""A request as rules see it, and the decoding of objects into their typed views."""

from __future__ import annotations

import re
import sys
from typing import Any, Generic, TypeVar

import msgspec

from admission.findings import Finding, printable
from admission.pacing import pace_collections, paced, pause

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

CREATE, UPDATE, DELETE = "CREATE", "UPDATE", "DELETE"
# The key in `Request.derived` for the JSON that the object was decoded from.
SOURCE_JSON = "json"

# The deepest nesting that the API server's own parser accepts.
_MAX_DEPTH = 10_000
# No rule takes long over an object up to this size, so pause points between rules are enough for it.
_MAX_UNPACED_BYTES = 32 * 2**10


class Request(msgspec.Struct, Generic[T_co], frozen=True, gc=False):
    """The object under review, the old one on an update, and who sent it where."""

    # The object that is created, that results from the update, or that is deleted.
    obj: T_co
    # Set on an update only.
    old: T_co | None = None
    namespace: str = ""
    user: str = ""
    # Values that one rule computed from the object, cached so that later rules can reuse them.
    derived: dict[str, Any] = msgspec.field(default_factory=dict)
    # The values that this request brings in and Volcano can't decode.
    undecodable: tuple[Finding, ...] = ()


def parse(view: type[T], json: bytes | msgspec.Raw) -> T:
    """Decode JSON of any depth that the API server stores. Fields that the view lacks are only skipped."""
    try:
        return msgspec.json.decode(json, type=view)
    except RecursionError:
        # msgspec counts each level, even of what it skips, against Python's limit of 1,000.
        usual = sys.getrecursionlimit()
        sys.setrecursionlimit(usual + _MAX_DEPTH)
        try:
            return msgspec.json.decode(json, type=view)
        finally:
            sys.setrecursionlimit(usual)


def decode(view: type[T], json: bytes | msgspec.Raw) -> T:
    """The typed view of an object, where a null field counts as absent.

    Raises `msgspec.ValidationError` for a field of the wrong type.
    """
    if len(json) <= _MAX_UNPACED_BYTES:
        try:
            return msgspec.json.decode(json, type=view)
        except (msgspec.ValidationError, RecursionError):
            pass
    pause()
    try:
        decoded = parse(view, json)
    except msgspec.ValidationError:
        pause()
        document = without_nulls(parse(object, without_managed_fields(json)))
        pause()
        decoded = msgspec.convert(document, view)
    pause()
    pace_collections(decoded)
    return decoded


def without_managed_fields(json: bytes | msgspec.Raw) -> bytes | msgspec.Raw:
    """The JSON without `managedFields`, which the API server stores nearly unchecked and no rule reads."""
    try:
        members = parse(dict[str, msgspec.Raw], json)
        metadata = parse(dict[str, msgspec.Raw], members["metadata"])
        del metadata["managedFields"]
    except (msgspec.ValidationError, KeyError):
        return json
    return msgspec.json.encode({**members, "metadata": metadata})


def without_nulls(document: Any) -> Any:
    """Drop, in place, the null members of every object in decoded JSON."""
    # The list grows as the loop finds more values.
    found = [document]
    for value in paced(found):
        if isinstance(value, dict):
            for key in [key for key, member in value.items() if member is None]:
                del value[key]
            found.extend(value.values())
        elif isinstance(value, list):
            found.extend(value)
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
    """The finding for a decoding error, in the words of a manifest and not those of Python's types."""
    problem, _, place = str(error).partition(" - at `$")
    path = place.removeprefix(".").removesuffix("`")
    mismatch = re.fullmatch(r"Expected `(.*)`, got `(\w+)`", problem)
    if mismatch is None:
        return Finding(path, printable(problem.replace("Expected `int`", "must be a whole number")))
    expected = " or ".join(_TYPE_NAMES[name] for name in mismatch[1].split(" | ") if name in _TYPE_NAMES)
    found = _TYPE_NAMES.get(mismatch[2], mismatch[2])
    hint = "; put it in quotes" if expected == "a string" and mismatch[2] in ("int", "float", "bool") else ""
    return Finding(path, f"must be {expected}, not {found}{hint}")
