"""Integers, floats and booleans, parsed as Go's strconv does. Each parser returns None for invalid text."""

import math
import re

_DECIMAL = re.compile(r"([+-]?)([0-9]+)")
_LITERAL = re.compile(
    r"([+-]?)(?:0[xX]((?:_?[0-9a-fA-F])+)|0[bB]((?:_?[01])+)|0[oO]?((?:_?[0-7])+)|(0|[1-9](?:_?[0-9])*))"
)
# The group of `_LITERAL` that holds the digits -> their base.
_BASES = {2: 16, 3: 2, 4: 8, 5: 10}
_FLOAT = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_HEX_FLOAT = re.compile(r"[+-]?0x(?:[0-9a-f]+(?:\.[0-9a-f]*)?|\.[0-9a-f]+)p[+-]?[0-9]{1,9}", re.I | re.A)
_SEPARATOR = re.compile(r"(?<=[0-9])_(?=[0-9])")
_HEX_SEPARATOR = re.compile(r"(?<=[0-9a-fx])_(?=[0-9a-f])", re.I | re.A)
_NON_FINITE = re.compile(r"[+-]?inf(?:inity)?|nan", re.I | re.A)
_BOOLEANS = {
    **dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True),
    **dict.fromkeys(("0", "f", "F", "false", "False", "FALSE"), False),
}


def _int64(sign: str, digits: str, base: int) -> int | None:
    digits = digits.replace("_", "").lstrip("0") or "0"
    if len(digits) > 64:
        return None
    value = int(sign + digits, base)
    return value if -(2**63) <= value < 2**63 else None


def decimal(text: str) -> int | None:
    """A base-10 integer that fits in 64 bits."""
    match = _DECIMAL.fullmatch(text)
    return _int64(match[1], match[2], 10) if match else None


def integer_literal(text: str) -> int | None:
    """An integer that may use `0x`, `0o`, `0b`, a leading zero for octal, and `_` between digits."""
    match = _LITERAL.fullmatch(text)
    if match is None:
        return None
    group = match.lastindex or 0
    return _int64(match[1], match[group], _BASES[group])


def floating(text: str) -> float | None:
    """A float in decimal or hexadecimal, or `inf` or `nan`."""
    if "_" in text:
        text = (_HEX_SEPARATOR if "x" in text.lower() else _SEPARATOR).sub("", text)
    if _NON_FINITE.fullmatch(text):
        return float(text)
    if _HEX_FLOAT.fullmatch(text):
        try:
            return float.fromhex(text)
        except OverflowError:
            return None
    return value if _FLOAT.fullmatch(text) and math.isfinite(value := float(text)) else None


def boolean(text: str) -> bool | None:
    return _BOOLEANS.get(text)
