"""What the API server does to an object by its schema before any webhook sees it: pruning and defaults."""

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

from admission.kube.decoding import Json
from admission.volcano.schema.description import KEEPS_UNKNOWN, with_metadata
from admission.volcano.schema.paths import Steps


class Unknown(NamedTuple):
    """A field that the schema lacks."""

    steps: Steps
    value: Any
    # All the keys that are written in its map.
    neighbours: frozenset[str]


def _objects(root: Any, schema: Json) -> Iterator[tuple[Json, Json, Steps]]:
    """Each object that the schema describes, with its schema. The caller may change one before the next."""
    pending: list[tuple[Any, Json, Steps]] = [(root, schema, ())]
    while pending:
        value, schema, steps = pending.pop()
        if isinstance(value, list):
            if isinstance(items := schema.get("items"), dict):
                pending += [(item, items, (*steps, index)) for index, item in enumerate(value)]
        elif isinstance(value, dict) and (schema.get("type") == "object" or "properties" in schema):
            if schema.get("x-kubernetes-embedded-resource"):
                schema = with_metadata(schema)
            yield value, schema, steps
            for key, member in value.items():
                if isinstance(member, dict | list) and (part := member_schema(schema, key)):
                    pending.append((member, part, (*steps, key)))


def member_schema(schema: Json, step: str | int) -> Json:
    """The schema of a field, a map's entry or a list's item. It is empty if there is none."""
    if isinstance(step, int):
        part = schema.get("items")
    else:
        part = schema.get("properties", {}).get(step, schema.get("additionalProperties"))
    return part if isinstance(part, dict) else {}


def prune(obj: Json, schema: Json) -> list[Unknown]:
    """Remove, in place, the fields that the schema lacks, and return them."""
    unknown = []
    for value, part, steps in _objects(obj, schema):
        if part.get(KEEPS_UNKNOWN) or "additionalProperties" in part:
            continue
        if keys := [key for key in value if key not in part.get("properties", ())]:
            written = frozenset(value)
            unknown += [Unknown((*steps, key), value.pop(key), written) for key in keys]
    return unknown


def apply_defaults(obj: Json, schema: Json) -> None:
    """Fill in the defaults, in place. One applies only where the object that holds it is written."""
    for value, part, _ in _objects(obj, schema):
        for name, field in part.get("properties", {}).items():
            if "default" in field and name not in value:
                value[name] = copy.deepcopy(field["default"])
