"""Our description of the fields in each release, read from the `.txt` files here and expanded into schemas.

A line without indentation names a type. Each line under it is `NAME...: TYPE CONSTRAINT...`.

- A type is one of `_SCALARS` or a named one. `[T]` is a list of T, and `{T}` a map from strings to T.
- The constraints are `required`, `unique`, `one-field` (exactly one field is set), `default=JSON`, the bounds
  in `_BOUNDS`, `form=NAME` (one of `FORMS`), `in=A|B`, and `keys=A|B` (the fields that tell a list's items
  apart). With `each.` before it, a constraint applies to a list's items.
- A type or a constraint can end in the releases that have it: `@1.12` is from 1.12 on, `@..1.14` is before
  1.14, and `@1.12..1.14` is both. `@built-in` marks a field that Kubernetes has and no CRD of Volcano does.
"""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from admission import kinds
from admission.kube.decoding import Json
from admission.volcano.schema.paths import Steps
from admission.volcano.schema.values import FORMS, INT_OR_STRING, LIST_KEYS, LIST_TYPE, QUANTITY
from admission.volcano.versions import Release, Since

# Each kind -> the name of its type.
BUILT_IN_KINDS = {
    ("v1", "Pod"): "Pod",
    ("apps/v1", "Deployment"): "Deployment",
    ("apps/v1", "StatefulSet"): "StatefulSet",
    ("batch/v1", "Job"): "BatchJob",
    ("batch/v1", "CronJob"): "BatchCronJob",
}
LATEST_KUBERNETES = (1, 37)

KEEPS_UNKNOWN = "x-kubernetes-preserve-unknown-fields"
ANYTHING: Json = {KEEPS_UNKNOWN: True}
_SCALARS: dict[str, Json] = {
    "any": ANYTHING,
    "bool": {"type": "boolean"},
    "duration": {"type": "string"},
    "int": {"type": "integer"},
    "int32": {"type": "integer", "format": "int32"},
    "int64": {"type": "integer", "format": "int64"},
    "int-or-string": {INT_OR_STRING: True},
    "quantity": {INT_OR_STRING: True, "pattern": QUANTITY},
    "string": {"type": "string"},
    "time": {"type": "string", "format": "date-time"},
}
_BOUNDS = {
    "min": "minimum",
    "max": "maximum",
    "min-length": "minLength",
    "max-length": "maxLength",
    "min-items": "minItems",
}
_BUILT_IN_ONLY = "built-in"


class Lifetime(NamedTuple):
    """The first release that has something, and the first that lacks it again. Either can be empty."""

    since: Since
    before: Since

    def covers(self, release: Release) -> bool:
        # Patch releases only ever added fields and lifted constraints, so the last one is the laxest.
        number = (*release.version, 10**9 if release.patch is None else release.patch)
        return self.since <= number and not (self.before and self.before <= number)


@cache
def _types() -> dict[str, dict[str, list[str]]]:
    """Each type -> each of its fields -> the words after the colon."""
    types: dict[str, dict[str, list[str]]] = {}
    for file in ("volcano.txt", "pods.txt", "kubernetes.txt"):
        for line in Path(__file__).with_name(file).read_text("utf-8").splitlines():
            if line.startswith(" "):
                names, _, words = line.partition(": ")
                types[next(reversed(types))] |= dict.fromkeys(names.split(), words.split())
            elif line and not line.startswith("#"):
                types[line] = {}
    return types


def field_types(name: str) -> dict[str, str]:
    """The type of each field that a named type has in any release. A scalar has none."""
    return {field: words[0].partition("@")[0] for field, words in _types().get(name, {}).items()}


@cache
def _lifetime(word: str) -> Lifetime | None:
    if (releases := word.partition("@")[2]) == _BUILT_IN_ONLY:
        return None
    since, _, before = releases.partition("..")
    return Lifetime(*(tuple(map(int, text.split("."))) if text else () for text in (since, before)))


def _holds(word: str, release: Release) -> bool:
    return (lifetime := _lifetime(word)) is not None and lifetime.covers(release)


@cache
def _expanded(name: str, release: Release | None) -> Json:
    """The schema of a type. With no release it is that of built-in kinds: every field, and no constraint."""
    if name[0] == "[":
        # A built-in kind takes a null item for an empty one.
        nullable = {"nullable": True} if release is None else {}
        return {"type": "array", "items": _expanded(name[1:-1], release) | nullable}
    if name[0] == "{":
        return {"type": "object", "additionalProperties": _expanded(name[1:-1], release)}
    if release is None and name == "quantity":
        # Unlike in a CRD, 0.5 needs no quotes.
        return {"type": ["string", "number"]}
    if release is None and name == "int32":
        return {"type": "integer", "minimum": -(2**31), "maximum": 2**31 - 1}
    if release is None and name == "TemplateMeta":
        name = "ObjectMeta"
    if name in _SCALARS:
        return _SCALARS[name]
    properties, required = {}, []
    for field, (kind, *words) in _types()[name].items():
        if release is None or _holds(kind, release):
            schema = _expanded(kind.partition("@")[0], release)
            for word in (word.partition("@")[0] for word in words if release and _holds(word, release)):
                if word == "required":
                    required.append(field)
                else:
                    schema = _constrained(schema, word)
            properties[field] = schema
    return {"type": "object", "properties": properties} | ({"required": sorted(required)} if required else {})


def _constrained(schema: Json, word: str) -> Json:
    if word.startswith("each."):
        return schema | {"items": _constrained(schema["items"], word.removeprefix("each."))}
    match word.split("="):
        case ["unique"]:
            return schema | {LIST_TYPE: "set"}
        case ["one-field"]:
            return schema | {"minProperties": 1, "maxProperties": 1}
        case ["default", value]:
            return schema | {"default": json.loads(value)}
        case ["form", form]:
            return schema | {"pattern": FORMS[form].pattern}
        case ["in", choices]:
            return schema | {"enum": choices.split("|")}
        case ["keys", keys]:
            return schema | {LIST_TYPE: "map", LIST_KEYS: keys.split("|")}
        case [bound, number]:
            return schema | {_BOUNDS[bound]: int(number)}
    raise ValueError(f"{word} is not a constraint")


def with_metadata(root: Json) -> Json:
    """A kind's schema with the three fields that the API server defines itself."""
    text = _SCALARS["string"]
    common = {"apiVersion": text, "kind": text, "metadata": _expanded("ObjectMeta", None)}
    return root | {"properties": root.get("properties", {}) | common}


@cache
def of_volcano(kind: str, release: Release) -> Json:
    """The schema of one of Volcano's kinds. It is shared, so don't change it."""
    return with_metadata(_expanded(kind, release))


def built_in(api_version: str, kind: str) -> Json:
    """The names and types of the fields of one of `BUILT_IN_KINDS`."""
    return with_metadata(_expanded(BUILT_IN_KINDS[api_version, kind], None))


def lifetime_of(api_version: str, kind: str, steps: Steps) -> Lifetime | None:
    """The releases of Volcano that have the field at the end of the steps, or None if none has."""
    if (api_version, kind) not in kinds.DESCRIBED:
        return None
    name, lifetime = kind, None
    for step in steps:
        if name[0] in "[{":
            name = name[1:-1]
        elif isinstance(step, str) and (words := _types().get(name, {}).get(step)):
            name, lifetime = words[0].partition("@")[0], _lifetime(words[0])
        else:
            return None
    return lifetime
