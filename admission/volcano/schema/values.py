"""Checks values against the schema keywords that our description uses, and words the findings."""

import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import re2

from admission.findings import Finding, Findings, closest, inside, listed, printable, quoted
from admission.kube import names
from admission.kube.decoding import Json
from admission.volcano.schema.paths import Steps, path_of

INT_OR_STRING = "x-kubernetes-int-or-string"
LIST_TYPE = "x-kubernetes-list-type"
LIST_KEYS = "x-kubernetes-list-map-keys"


class Form(NamedTuple):
    """A pattern, and a phrase that tells a user how to match it."""

    pattern: str
    phrase: str


_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = rf"{_LABEL}(\.{_LABEL})*"
_NUMBER = r"(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))"
QUANTITY = f"^{_NUMBER}(([KMGTPE]i)|[numkMGTPE]|([eE]{_NUMBER}))?$"
FORMS = {
    "condition-reason": Form("^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$", "one word, such as NotReady"),
    "dns-label": Form(f"^{_LABEL}$", names.DNS_LABEL),
    "dns-subdomain": Form(f"^{_SUBDOMAIN}$", names.DNS_SUBDOMAIN),
    "no-colon": Form("^[^:]+$", "a path without ':'"),
    "qualified-name": Form(
        f"^({_SUBDOMAIN}/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$", names.QUALIFIED_NAME
    ),
    "quantity": Form(QUANTITY, "a quantity such as 2, 500m or 4Gi"),
}
_PHRASES = dict(FORMS.values())

# Each JSON Schema type -> its Python types, and its name in a message.
_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "array": ((list,), "a list"),
    "boolean": ((bool,), "true or false"),
    "integer": ((int,), "a whole number"),
    "null": ((type(None),), "null"),
    "number": ((int, float), "a number"),
    "object": ((dict,), "an object"),
    "string": ((str,), "a string"),
}
_is_time = re.compile(
    r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])T([01]\d|2[0-3])(:[0-5]\d){2}(\.\d+)?(Z|[-+]\d\d:\d\d)", re.I
).fullmatch
_RE2_OPTIONS = re2.Options()
_RE2_OPTIONS.log_errors = False

# Takes a keyword's argument, the value and the schema. The findings' paths are relative to the value.
Keyword = Callable[[Any, Any, Json], Findings]


def findings(value: Any, schema: Json, steps: Steps = ()) -> Findings:
    """Everything in the value that breaks the schema. Fields that the schema lacks are passed over."""
    for keyword, argument in schema.items():
        if (check := KEYWORDS.get(keyword)) is not None:
            for finding in check(argument, value, schema):
                yield inside(path_of(steps), finding) if steps else finding
    if isinstance(value, dict):
        properties, others = schema.get("properties", {}), schema.get("additionalProperties")
        for key, member in value.items():
            if (part := properties.get(key, others)) is not None:
                yield from findings(member, part, (*steps, key))
    elif isinstance(value, list) and "items" in schema:
        for index, item in enumerate(value):
            yield from findings(item, schema["items"], (*steps, index))


def has_type(value: Any, schema: Json) -> bool:
    """Whether the value is of the schema's type, whatever it holds."""
    wanted = ["integer", "string"] if schema.get(INT_OR_STRING) else schema.get("type")
    return wanted is None or next(_type(wanted, value, schema), None) is None


def _type(wanted: str | list[str], value: Any, schema: Json) -> Findings:
    choices = [wanted] if isinstance(wanted, str) else wanted
    for choice in choices:
        if type(value) in _TYPES[choice][0]:
            return
    if value is None and schema.get("nullable"):
        return
    way_out = ""
    if value is None:
        way_out = "remove this empty item"
    elif "string" in choices and not isinstance(value, dict | list):
        way_out = "put it in quotes"
    elif isinstance(value, str) and _is_quoted_scalar(value, choices):
        way_out = "remove the quotes"
    elif "array" in choices:
        way_out = "start each item with '- '"
    found = (
        _TYPES["array" if isinstance(value, list) else "object"][1]
        if isinstance(value, dict | list)
        else None
    )
    expected = " or ".join(_TYPES[choice][1] for choice in choices)
    yield Finding("", f"must be {expected}, not {found or _shown(value)}", way_out, fault="type")


def _is_quoted_scalar(text: str, choices: list[str]) -> bool:
    if "boolean" in choices:
        return text in ("true", "false")
    return "integer" in choices and re.fullmatch("-?[0-9]+", text) is not None


def _shown(value: object) -> str:
    return quoted(value) if isinstance(value, str) else printable(json.dumps(value)[:80])


def _int_or_string(applies: bool, value: Any, schema: Json) -> Findings:
    if applies:
        yield from _type(["integer", "string"], value, schema)


def _required(fields: list[str], value: Any, schema: Json) -> Findings:
    for field in fields if isinstance(value, dict) else ():
        # Null fields have been dropped by now, and a nullable one may have been among them.
        if field not in value and not schema.get("properties", {}).get(field, {}).get("nullable"):
            yield Finding(path_of([field]), "is required", "add it")


def _enum(choices: list[Any], value: Any, schema: Json) -> Findings:
    if value in choices or value is None or not has_type(value, schema):
        return
    words = {str(choice).lower(): str(choice) for choice in choices}
    near = closest(str(value)[:80].lower(), words, 0.8)
    way_out = f"did you mean {words[near]}?" if near else f"use one of {', '.join(words.values())}"
    yield Finding("", f"{_shown(value)} is not known", printable(way_out))


def _minimum(least: float, value: Any, schema: Json) -> Findings:
    exclusive = schema.get("exclusiveMinimum")
    if type(value) in (int, float) and (value < least or (exclusive and value == least)):
        yield Finding(
            "", f"{value} is too low", f"use {f'more than {least}' if exclusive else f'{least} or more'}"
        )


def _maximum(most: float, value: Any, schema: Json) -> Findings:
    exclusive = schema.get("exclusiveMaximum")
    if type(value) in (int, float) and (value > most or (exclusive and value == most)):
        yield Finding(
            "", f"{value} is too high", f"use {f'less than {most}' if exclusive else f'{most} or less'}"
        )


def _size(of: type[str | list[Any] | Json], unit: str, *, at_least: bool) -> Keyword:
    """The check of a bound on the number of characters, items or fields."""

    def check(bound: int, value: Any, schema: Json) -> Findings:
        if isinstance(value, of) and (len(value) < bound if at_least else len(value) > bound):
            found = f"has {len(value)} {unit}{'' if len(value) == 1 else 's'}" if value else "is empty"
            among = f" of {listed(schema['properties'])}" if "properties" in schema else ""
            yield Finding("", found, f"give {'at least' if at_least else 'at most'} {bound}{among}")

    return check


@cache
def _matcher(pattern: str) -> Callable[[str], object]:
    """The API server's patterns are RE2's, and so take linear time. It stores no CRD with a broken one."""
    try:
        search: Callable[[str], object] = re2.compile(pattern, _RE2_OPTIONS).search
    except re2.error:
        return lambda text: True
    return search


def _pattern(pattern: str, value: Any, schema: Json) -> Findings:
    if isinstance(value, str) and not _matcher(pattern)(value):
        phrase = _PHRASES.get(pattern) or f"text that matches {printable(pattern)}"
        yield Finding("", f"{quoted(value)} is not valid", f"use {phrase}")


def _format(name: str, value: Any, schema: Json) -> Findings:
    if name == "date-time" and isinstance(value, str) and not _is_time(value):
        yield Finding("", f"{quoted(value)} is not a time", "write it like 2025-01-31T12:00:00Z")
    elif name == "int32" and type(value) is int and not -(2**31) <= value < 2**31:
        # The API server stores it all the same.
        yield Finding("", f"{value} does not fit in 32 bits, so no controller can read it", advisory=True)


def _list_type(kind: str, value: Any, schema: Json) -> Findings:
    if kind == "atomic" or not isinstance(value, list) or len(value) < 2:
        return
    keys = schema.get(LIST_KEYS, ())
    seen: dict[str, int] = {}
    for index, item in enumerate(value):
        if kind == "map" and not isinstance(item, dict):
            continue
        identity = [item.get(key) for key in keys] if kind == "map" else [item]
        if (first := seen.setdefault(json.dumps(identity, sort_keys=True), index)) != index:
            what = printable(" and ".join(keys)) or "value"
            shown = ", ".join(map(_shown, identity))
            steps = (index, *keys) if len(keys) == 1 else (index,)
            yield Finding(
                path_of(steps), f"item {first} has the same {what} ({shown})", "remove or change one"
            )


KEYWORDS: dict[str, Keyword] = {
    "type": _type,
    "required": _required,
    "enum": _enum,
    "minimum": _minimum,
    "maximum": _maximum,
    "minLength": _size(str, "character", at_least=True),
    "maxLength": _size(str, "character", at_least=False),
    "minItems": _size(list, "item", at_least=True),
    "maxItems": _size(list, "item", at_least=False),
    "minProperties": _size(dict, "field", at_least=True),
    "maxProperties": _size(dict, "field", at_least=False),
    "pattern": _pattern,
    "format": _format,
    INT_OR_STRING: _int_or_string,
    LIST_TYPE: _list_type,
}
