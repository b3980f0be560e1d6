"""Command-line arguments, parsed as Go's flag package does."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from admission.documents import numbers

Value = str | int | bool


class Parsed(NamedTuple):
    """The value of every flag, and where parsing stopped if it met a bad argument."""

    values: Mapping[str, Value]
    # The index of the bad argument, and what is wrong with it. The reason never quotes a flag's value.
    stopped_at: int | None = None
    reason: str = ""


def parse(arguments: Sequence[str], defaults: Mapping[str, Value]) -> Parsed:
    """Parse the flags named in `defaults`, each to its default's type, up to the first bad argument."""
    values = dict(defaults)
    remaining = enumerate(arguments)
    for index, argument in remaining:
        if argument == "--" and index == len(arguments) - 1:
            break
        if not argument.startswith("-") or argument in ("-", "--"):
            return Parsed(values, index, "it is not a flag")
        name, equals, text = argument[2 if argument.startswith("--") else 1 :].partition("=")
        if name not in defaults:
            return Parsed(values, index, _unknown_flag_reason(name, defaults))
        default = defaults[name]
        if isinstance(default, bool):
            switch = numbers.boolean(text) if equals else True
            values[name] = bool(switch)
            if switch is None:
                return Parsed(values, index, f"--{name} takes true or false, so it becomes false")
            continue
        if not equals:
            if (following := next(remaining, None)) is None:
                return Parsed(values, index, f"--{name} has no value")
            text = following[1]
        value = text if isinstance(default, str) else numbers.integer_literal(text)
        values[name] = 0 if value is None else value
        if value is None:
            return Parsed(values, index, f"--{name} takes a whole number, so it becomes 0")
    return Parsed(values)


def _unknown_flag_reason(name: str, defaults: Mapping[str, Value]) -> str:
    first_word = name.partition(" ")[0]
    if first_word in defaults:
        return f"it has a space after --{first_word}, where '=' belongs"
    return f"it is none of {', '.join(f'--{known}' for known in defaults)}"
