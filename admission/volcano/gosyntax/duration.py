"""Durations such as `1h30m` or `500ms`, parsed as Go's time.ParseDuration does."""

import re
from collections import Counter

SECOND = 10**9

_UNITS = {
    "ns": 1,
    "us": 1000,
    "\N{MICRO SIGN}s": 1000,
    "\N{GREEK SMALL LETTER MU}s": 1000,
    "ms": 10**6,
    "s": SECOND,
    "m": 60 * SECOND,
    "h": 3600 * SECOND,
}
_TERM = re.compile(r"(?=.)([0-9]*)(?:\.([0-9]*))?([^0-9.]*)", re.S)
# 2**63 has 19 digits. More digits overflow if they are before the decimal point, and change nothing after it.
_MAX_DIGITS = 19


def parse(text: str) -> int | None:
    """The duration in nanoseconds, or None if the text is not one."""
    negative = text.startswith("-")
    terms = text[1:] if text.startswith(("+", "-")) else text
    if terms in ("", "0"):
        return 0 if terms else None
    total = 0
    # Each distinct term is worked out once, so a text of a million terms is still quick.
    counts = Counter(term.groups("") for term in _TERM.finditer(terms))
    for (whole, fraction, unit), count in counts.items():
        if not (whole or fraction) or unit not in _UNITS or len(whole := whole.lstrip("0")) > _MAX_DIGITS:
            return None
        fraction = fraction[:_MAX_DIGITS]
        total += count * (int(whole + fraction or "0") * _UNITS[unit] // 10 ** len(fraction))
    if total >= 2**63 + negative:
        return None
    return -total if negative else total
