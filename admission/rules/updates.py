"""Finds what an update changed, and which of its faults are new.

`differences` is the only function that compares two objects. It compares by meaning (`1000m` equals `1`),
because Volcano's programs send objects back re-encoded. Decoding into a typed view has already made an empty
value equal to an absent one, and has dropped the fields that we don't know.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import msgspec

from admission.cluster import Cluster
from admission.engine import Check, Request
from admission.engine.rule import Find
from admission.findings import Finding, Findings, key_path
from admission.kube import quantity
from admission.volcano.gosyntax import duration

T = TypeVar("T")

_QUANTITY_FIELDS = (
    *("limits", "requests", "overhead", "size_limit", "divisor"),
    *("capability", "deserved", "resource", "min_resources"),
)
# A field whose value, or map of values, has several spellings -> the parser that normalises them.
_PARSERS: dict[str, Callable[[Any], object]] = {
    **dict.fromkeys(_QUANTITY_FIELDS, quantity.parse),
    **dict.fromkeys(("timeout", "running_estimate"), duration.parse),
}
_LIST_INDEX = re.compile(r"\[[0-9]+\]")
_ABSENT = object()


@cache
def _fields(view: type[msgspec.Struct]) -> list[tuple[str, str]]:
    """Each field's name in Python and in JSON, last first."""
    return [(field.name, field.encode_name) for field in reversed(msgspec.structs.fields(view))]


def differences(new_view: msgspec.Struct, old_view: msgspec.Struct, root: str = "spec") -> Iterator[str]:
    """The path of each value whose meaning differs between two views of one type, in document order."""
    pending: list[tuple[str, str, Any, Any]] = [(root, "", new_view, old_view)]
    while pending:
        path, field, new, old = pending.pop()
        if new == old:
            continue
        if new is _ABSENT or old is _ABSENT:
            yield path
        elif isinstance(new, msgspec.Struct) and isinstance(old, msgspec.Struct):
            for name, spelled in _fields(type(new)):
                if (part := getattr(new, name)) != (old_part := getattr(old, name)):
                    pending.append((f"{path}.{spelled}", name, part, old_part))
        elif isinstance(new, tuple) and isinstance(old, tuple) and len(new) == len(old):
            changed = (i for i in reversed(range(len(new))) if new[i] != old[i])
            pending += [(f"{path}[{i}]", field, new[i], old[i]) for i in changed]
        elif isinstance(new, dict) and isinstance(old, dict):
            for key in reversed([*new, *(key for key in old if key not in new)]):
                if (part := new.get(key, _ABSENT)) != (old_part := old.get(key, _ABSENT)):
                    pending.append((key_path(path, key), field, part, old_part))
        elif not _same_meaning(field, new, old):
            yield path


def _same_meaning(field: str, new: object, old: object) -> bool:
    if field == "plugins":
        # A plugin without arguments is written as an empty list or as null.
        return not (new or old)
    parse = _PARSERS.get(field)
    if parse is None or not (isinstance(new, str | int | float) and isinstance(old, str | int | float)):
        return False
    return (meaning := parse(new)) is not None and meaning == parse(old)


def spec_unchanged(request: Request[Any], cluster: Cluster) -> bool:
    """Whether the request is an update that leaves the spec as it was."""
    return request.old is not None and not any(differences(request.obj.spec, request.old.spec))


def as_before(request: Request[T]) -> Request[T]:
    """A request to create the object as it was before an update."""
    assert request.old is not None
    before: Request[T] = request.derived.setdefault(
        as_before, Request(request.old, None, request.namespace, request.user)
    )
    return before


def brought_in(find: Find[T], *, lists_can_shift: bool = False) -> Find[T]:
    """Wrap a check's function for updates, so that it reports only the faults that are new or worse.

    With `lists_can_shift`, an old fault is recognised at another index of its list too.
    """

    def identity(finding: Finding) -> tuple[str, str]:
        path = _LIST_INDEX.sub("", finding.path) if lists_can_shift else finding.path
        return path, finding.fault or finding.message

    def find_new(request: Request[T], cluster: Cluster) -> Findings:
        old_findings = iter(find(as_before(request), cluster))
        # The old object is checked lazily, only until each new finding has been matched with an old one.
        unmatched: dict[tuple[str, str], list[Finding]] = {}
        for finding in find(request, cluster):
            matches = unmatched.setdefault(identity(finding), [])
            while not matches and (old := next(old_findings, None)) is not None:
                unmatched.setdefault(identity(old), []).append(old)
            if not matches or _is_worse(finding, matches.pop(0)):
                yield finding

    return find_new


def on_update(*checks: Check[T], lists_can_shift: bool = False) -> tuple[Check[T], ...]:
    """The checks, adapted for updates: each reports only the faults that are new or worse."""
    return tuple(replace(c, find=brought_in(c.find, lists_can_shift=lists_can_shift)) for c in checks)


def _is_worse(new: Finding, old: Finding) -> bool:
    return new.excess > old.excess or (old.advisory and not new.advisory)
