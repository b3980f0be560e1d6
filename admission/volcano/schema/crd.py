"""Validation against a real CRD, which can use any keyword of JSON Schema. CEL rules are not evaluated."""

from collections.abc import Callable, Iterator
from typing import Any

from jsonschema import Draft4Validator, FormatChecker, SchemaError, ValidationError, validators

from admission.findings import Finding, Findings, inside, quoted
from admission.kube.decoding import Json
from admission.volcano.schema.paths import path_of
from admission.volcano.schema.values import INT_OR_STRING, KEYWORDS, LIST_TYPE


def _as_library_keyword(name: str) -> Callable[..., Iterator[ValidationError]]:
    def keyword(validator: object, argument: Any, value: Any, schema: Json) -> Iterator[ValidationError]:
        return (ValidationError(found.message) for found in KEYWORDS[name](argument, value, schema))

    return keyword


_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft4Validator,
    # What Kubernetes adds to JSON Schema, or does differently.
    {name: _as_library_keyword(name) for name in ("pattern", "format", INT_OR_STRING, LIST_TYPE)}
    # A CRD can have no reference, and the library would fetch one over the network.
    | {"$ref": lambda *arguments: iter(())},
)


def malformed_at(schema: Json) -> str:
    """The path at which the schema is not valid JSON Schema, or empty if it is valid."""
    try:
        # Formats are left unchecked, as patterns would be taken for Python's and not RE2's.
        Draft4Validator.check_schema(schema, format_checker=FormatChecker(formats=()))
    except SchemaError as error:
        return path_of(["openAPIV3Schema", *error.absolute_path])
    return ""


def findings(value: Any, schema: Json) -> Findings:
    """Everything in the value that breaks the schema, in the words that `values.findings` uses."""
    seen = set()
    for error in _Validator(schema).iter_errors(value):
        path, name = path_of(error.absolute_path), error.validator
        # The library gives an error for each missing field, and our check words them all at once.
        if (path, name) in seen or (name == "anyOf" and error.schema.get(INT_OR_STRING)):
            continue
        seen.add((path, name))
        if name not in KEYWORDS:
            yield Finding(path, f"breaks the CRD's {name}: {quoted(error.validator_value)}")
            continue
        for finding in KEYWORDS[name](error.validator_value, error.instance, error.schema):
            yield inside(path, finding) if path else finding
