"""The values that a CRD lets through and Volcano's Go types can't decode: quantities, times and the like.

Volcano's programs decode a list of objects as a whole. So one such value in one object keeps them from
listing that kind at all, and nobody's work moves.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, partial
from typing import Any, NamedTuple, TypedDict

import msgspec

from admission import kinds
from admission.findings import Finding, Findings, Wording, key_path, quoted
from admission.kube import quantity
from admission.kube.decoding import Encoded, parse, without_managed_fields
from admission.kube.memo import memoized
from admission.kube.model import Int32, Int64
from admission.volcano.gosyntax import duration, timestamp
from admission.volcano.schema.description import field_types
from admission.volcano.schema.paths import Steps

# Go works a quantity out digit by digit, which takes it minutes for `1e-999999999`.
_MAX_QUANTITY_DIGITS = 1000
_EXPONENT = re.compile(r"[eE]([-+]?[0-9]+)\s*$")
_DAYS_OR_WEEKS = re.compile(r"([0-9]{1,5})([dw])(.*)")


def quantity_problem(value: object) -> Wording | None:
    """What keeps Volcano from decoding a quantity, to follow the value in a message. None if nothing does."""
    if type(value) is str:
        return _problem_of_text(value)
    return None if type(value) is int else _problem_of_text(str(value) if type(value) is float else "")


@memoized
def _problem_of_text(text: str) -> Wording | None:
    may_have_exponent = len(text) <= _MAX_QUANTITY_DIGITS and ("e" in text or "E" in text)
    exponent = _EXPONENT.search(text) if may_have_exponent else None
    if len(text) > _MAX_QUANTITY_DIGITS or (exponent and abs(int(exponent[1])) > _MAX_QUANTITY_DIGITS):
        return "has too many digits for Volcano to work with", quantity.HOW_TO_WRITE
    return ("is not a quantity", quantity.HOW_TO_WRITE) if quantity.parse(text) is None else None


def duration_problem(value: object) -> Wording | None:
    """What is wrong with a duration, to follow the value in a message. None if nothing is."""
    if isinstance(value, str) and duration.parse(value) is not None:
        return None
    problem = "is not a duration such as 30s, 10m or 1h30m"
    if match := _DAYS_OR_WEEKS.fullmatch(str(value)[:40]):
        in_hours = f"{int(match[1]) * (24 if match[2] == 'd' else 7 * 24)}h{match[3]}"
        if duration.parse(in_hours) is not None:
            return f"{problem}, and no unit is longer than an hour", f"write {in_hours}"
    return problem, ""


def _time_problem(value: object) -> Wording | None:
    is_time = isinstance(value, str) and timestamp.is_valid(value)
    return None if is_time else ("is not a time", "write it like 2025-01-31T12:00:00Z")


def _integer_problem(bits: int, value: object) -> Wording | None:
    highest = 2 ** (bits - 1) - 1
    if type(value) is not int:
        return "is not a whole number", ""
    fits = -highest - 1 <= value <= highest
    return None if fits else (f"does not fit in {bits} bits", f"keep to {highest}")


# Each type of the description that can fail to decode -> what is wrong with a value of it, if anything is.
_PROBLEMS: dict[str, Callable[[object], Wording | None]] = {
    "quantity": quantity_problem,
    "duration": duration_problem,
    "time": _time_problem,
    "int32": partial(_integer_problem, 32),
    "int64": partial(_integer_problem, 64),
    "int": partial(_integer_problem, 64),
    "int-or-string": lambda value: None if isinstance(value, str) else _integer_problem(32, value),
}
_INTEGERS = {"int32": Int32, "int64": Int64, "int": Int64}


@cache
def fallible_fields(name: str) -> dict[str, str]:
    """The fields of a described type that are or hold a value which can fail to decode, and their types."""
    fields = field_types(name).items()
    return {
        field: of for field, of in fields if (bare := of.strip("[]{}")) in _PROBLEMS or fallible_fields(bare)
    }


class _Checked:
    """The base of the types that stand for a value which `_check` has found decodable."""

    problem_of: Callable[[object], Wording | None]


def _check(of: type[_Checked], value: object) -> _Checked:
    if of.problem_of(value):
        raise ValueError
    return of()


@cache
def _view(name: str, *, strict: bool) -> Any:
    """The type that decodes only the fallible fields of a described type, into plain dicts and lists.

    If it is `strict`, a value with a fault fails to decode.
    """
    if name in _PROBLEMS:
        if not strict:
            return Any
        return _INTEGERS.get(name) or type(name, (_Checked,), {"problem_of": staticmethod(_PROBLEMS[name])})
    if name[0] in "[{":
        inner = _view(name[1:-1], strict=strict)
        return list[inner] if name[0] == "[" else dict[str, inner]  # type: ignore[valid-type]
    return _view_of(fallible_fields(name), strict=strict)


def _view_of(fields: dict[str, str], *, strict: bool) -> Any:
    views = {field: _view(of, strict=strict) for field, of in fields.items()}
    return TypedDict("View", views, total=False)  # type: ignore[operator]


class _Undecodable(NamedTuple):
    """An undecodable value, and where it is."""

    steps: Steps
    # The steps as text, which begins with a dot or a bracket.
    path: str
    value: object
    problem: str
    way_out: str

    @property
    def identity(self) -> tuple[Steps, str]:
        """What stays the same when an update only shifts the items of a list."""
        return tuple(step for step in self.steps if isinstance(step, str)), str(self.value)


def _faults(value: Any, name: str) -> Iterator[_Undecodable]:
    """The faults in a list, map or object of a described type. Go takes null for any type."""
    fields, is_list = None if name[0] in "[{" else fallible_fields(name), name[0] == "["
    if not isinstance(value, list if is_list else dict):
        return
    members: Iterable[tuple[Any, Any]] = enumerate(value) if isinstance(value, list) else value.items()
    for step, member in members:
        if member is None or (of := name[1:-1] if fields is None else fields.get(step)) is None:
            continue
        if (problem_of := _PROBLEMS.get(of)) is None:
            found: Iterable[_Undecodable] = _faults(member, of)
        elif problem := problem_of(member):
            found = [_Undecodable((), "", member, *problem)]
        else:
            continue
        for fault in found:
            # Paths cost more to write than values to check, so only a fault gets one.
            here = f"[{step}]" if is_list else key_path("", step) if fields is None else f".{step}"
            yield fault._replace(steps=(step, *fault.steps), path=here + fault.path)


class GoValues:
    """Finds the undecodable values in objects of one of Volcano's kinds."""

    def __init__(self, kind: kinds.ApiKind) -> None:
        self._kind = kind.kind
        # The top-level fields that a write of the object stores.
        self._parts = ("spec",) if kind.has_status_subresource else ("spec", "status")

    @property
    def _fields(self) -> dict[str, str]:
        return {part: of for part, of in fallible_fields(self._kind).items() if part in self._parts}

    @cached_property
    def _view(self) -> Any:
        return _view_of(self._fields, strict=False)

    @cached_property
    def _decode_strictly(self) -> Callable[[Encoded], object]:
        return msgspec.json.Decoder(_view_of(self._fields, strict=True), dec_hook=_check).decode

    def _has_none(self, json: Encoded) -> bool:
        """Whether the object surely has no undecodable value. This is much quicker than a search for them."""
        try:
            self._decode_strictly(json)
        except (msgspec.ValidationError, RecursionError):
            return False
        return True

    def _faults(self, json: Encoded) -> Iterator[_Undecodable]:
        if self._has_none(json):
            return iter(())
        try:
            document = parse(self._view, json)
        except msgspec.ValidationError:
            # A null, or a list where an object belongs. What is wrong with those is not found here.
            document = parse(object, without_managed_fields(json))
        return (fault for fault in _faults(document, self._kind) if fault.steps[0] in self._parts)

    def findings(self, json: Encoded, old: Encoded | None = None) -> Findings:
        """A finding for each undecodable value, except those that the old object has too."""
        kept = None
        for fault in self._faults(json):
            if kept is None:
                kept = set() if old is None else {each.identity for each in self._faults(old)}
            if fault.identity not in kept:
                yield Finding(fault.path[1:], f"{quoted(fault.value)} {fault.problem}", fault.way_out)

    def repaired(self, old: Encoded, json: Encoded) -> Encoded:
        """The old object, with what the new one has in the place of each undecodable value.

        Compared with this, an update that only repairs such values changes nothing, so no rule refuses it.
        """
        if not (faults := list(self._faults(old))):
            return old
        document = parse(object, without_managed_fields(old))
        new = parse(object, without_managed_fields(json))
        for fault in faults:
            _adopt(document, new, fault.steps)
        return msgspec.json.encode(document)


def _adopt(old: Any, new: Any, steps: Steps) -> None:
    """Give `old` the value that `new` has at the steps. If the way there has changed, take all that has."""
    for position, step in enumerate(steps):
        if isinstance(step, str) and step not in new:
            old.pop(step, None)
            return
        before, after = old[step], new[step]
        same_form = type(before) is type(after) and (not isinstance(after, list) or len(before) == len(after))
        # They are one object if an earlier fault has had this part taken over.
        if position == len(steps) - 1 or not same_form or before is after:
            old[step] = after
            return
        old, new = before, after
