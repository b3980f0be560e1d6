"""Builders of the findings that many pod template checks share."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from admission.findings import Finding, quoted
from admission.kube import quantity
from admission.kube.unknown_kinds import NO_KNOWN_KIND


def advisory(finding: Finding) -> Finding:
    """The finding as a warning only: newer Kubernetes refuses this, but older drops or ignores the field."""
    return replace(finding, note="newer Kubernetes refuses this", advisory=True)


def missing(path: str, wanted: str) -> Finding:
    """The finding for a required field that is not set. `wanted` describes what to put there."""
    return Finding(path, "is not set", f"give {wanted}")


def bad_name(path: str, value: str, form: str) -> Finding:
    """The finding for a string of the wrong form. `form` describes the right one."""
    return Finding(path, f"{quoted(value)} is not valid" if value else "is empty", f"use {form}")


def bad_quantity(path: str, value: object) -> Finding:
    return Finding(path, f"{quoted(value)} is not a quantity", quantity.HOW_TO_WRITE)


def not_among(path: str, value: str, choices: Iterable[str]) -> Finding:
    """The finding for a value outside an enum. An empty choice stands for the default, and is not offered."""
    *others, last = filter(None, choices)
    offer = f"{', '.join(others)} or {last}" if others else last
    return Finding(path, f"{quoted(value)} is not known" if value else "is empty", f"use {offer}")


def out_of_range(path: str, value: int, least: int, most: int | None = None) -> Finding:
    allowed = f"{least} or more" if most is None else f"{least} to {most}" if most > least else least
    excess = least - value if most is None or value < least else value - most
    return Finding(path, f"{value} is out of range", f"use {allowed}", fault="out of range", excess=excess)


def repeated(path: str, value: object, owner: str) -> Finding:
    """The finding for a value that must be unique. `owner` is the noun for what has it, such as "port"."""
    return Finding(path, f"{quoted(value)} is taken by another {owner}", "give each its own")


def not_one(path: str, alternatives: Mapping[str, object]) -> Finding:
    """The finding for a part that needs exactly one of these fields, and has several or none."""
    if chosen := [name for name, value in alternatives.items() if value]:
        return Finding(path, f"sets {' and '.join(chosen)}", "keep only one")
    return Finding(path, f"sets none of {', '.join(alternatives)}", "set one", fault=NO_KNOWN_KIND)
