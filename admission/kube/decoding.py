"""The decoding of objects into their typed views."""

import re
import sys
import threading
from typing import Any, TypeVar

import msgspec

from admission.findings import Finding, printable

T = TypeVar("T")
Json = dict[str, Any]
Encoded = bytes | msgspec.Raw

# The deepest nesting that the API server's own parser accepts.
_MAX_DEPTH = 10_000
# The recursion limit is shared by all threads.
_RAISING_LIMIT = threading.Lock()


def parse(view: type[T], json: Encoded) -> T:
    """Decode JSON of any depth that the API server stores. Fields that the view lacks are only skipped."""
    try:
        return msgspec.json.decode(json, type=view)
    except RecursionError:
        # msgspec counts each level, even of what it skips, against Python's limit of 1,000.
        with _RAISING_LIMIT:
            usual = sys.getrecursionlimit()
            sys.setrecursionlimit(usual + _MAX_DEPTH)
            try:
                return msgspec.json.decode(json, type=view)
            finally:
                sys.setrecursionlimit(usual)


def decode(view: type[T], json: Encoded) -> T:
    """The typed view of an object, where a null field counts as absent.

    Raises `msgspec.ValidationError` for a field of the wrong type.
    """
    try:
        return parse(view, json)
    except msgspec.ValidationError:
        return msgspec.convert(without_nulls(parse(object, without_managed_fields(json))), view)


def copied(obj: Json) -> Json:
    """A deep copy in which no value is shared, as those that a YAML alias repeats are."""
    copy: Json = msgspec.json.decode(msgspec.json.encode(obj))
    return copy


def without_managed_fields(json: Encoded) -> Encoded:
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
    for value in found:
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
    hint = "put it in quotes" if expected == "a string" and mismatch[2] in ("int", "float", "bool") else ""
    return Finding(path, f"must be {expected}, not {found}", hint)


class _SpecOnly(msgspec.Struct):
    spec: Any = None


def spec_in(json: Encoded) -> Any:
    """An object's spec as plain JSON. Its metadata, whose managedFields can be huge, is not decoded."""
    return parse(_SpecOnly, json).spec
