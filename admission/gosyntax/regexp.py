"""Regular expressions in the RE2 syntax of Go's regexp package."""

from __future__ import annotations

import re

import re2

from admission.findings import printable

# The total `cost` that one object's patterns may have, which keeps checking them well under a second.
BUDGET = 500_000

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
# Only the syntax matters, so building the matcher may give up at once.
_OPTIONS.max_mem = 1024

_QUOTED = r"\\Q.*?(?:\\E|\Z)"
_ESCAPES = re.compile(rf"{_QUOTED}|\\[pP](?:\{{\^?(?P<long>[^}}\\]*)\}}|(?P<short>[a-z]))|\\.", re.S)
_BRACKETS = r"\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*+"
_COUNT, _HUGE_COUNT = "(?:0|[1-9][0-9]*+)", "[1-9][0-9]{9,}+"
# What the RE2 library takes and Go refuses. The first three alternatives skip text that has no syntax in it.
_STRICTER = re.compile(
    rf"{_QUOTED}|\\.|{_BRACKETS}|\(\?P?<(?P<group>[^>(]*+)>"
    rf"|(?P<repeat>\{{(?:{_HUGE_COUNT}(?:,{_COUNT}?)?|{_COUNT},{_HUGE_COUNT})\}})",
    re.S,
)
# The Unicode classes that Go has, since 1.25, and the RE2 library lacks.
_MORE_CLASSES = re.compile(
    "ascii|assigned|unassigned|cn|lc|cntrl|control|digit|punct|format|other|privateuse|surrogate"
    "|(cased|lowercase|modifier|other|titlecase|uppercase)?letter|(combining|enclosing|nonspacing|spacing)?mark"
    "|(decimal|letter|other)?number|(close|connector|dash|final|initial|open|other)?punctuation"
    "|(currency|math|modifier|other)?symbol|(line|paragraph|space)?separator",
    re.I | re.A,
)
_IGNORED_IN_NAMES = str.maketrans("", "", "_- ")


def cost(pattern: str) -> int:
    """About the microseconds that parsing takes. A Unicode class expands to hundreds of ranges."""
    classes = pattern.count("\\p") + pattern.count("\\P")
    folded_ranges = pattern.count("-") if "(?" in pattern else 0
    # At each `[:`, the library searches the rest of the pattern for a `:]`.
    searches = pattern.count("[:") * len(pattern) // 1000
    return 20 + len(pattern) + 500 * (classes + folded_ranges) + searches


def fault(pattern: str) -> str:
    """What keeps the pattern from compiling; empty if nothing does."""
    for token in _STRICTER.finditer(pattern):
        if token[0] == "\\C":
            return "Go has no \\C"
        if token["repeat"]:
            return "a repeat count is above 1000"
        if token["group"] and not token["group"].isascii():
            return "a group's name can only have ASCII letters, digits and '_'"
    cause = _library_fault(pattern)
    if cause.startswith("invalid character class range"):
        return _library_fault(_ESCAPES.sub(_respelled, pattern))
    return cause


def _respelled(escape: re.Match[str]) -> str:
    """Go reads a Unicode class's name in any case and spacing, and the library in only one."""
    name = escape["long"] or escape["short"]
    if not name or not name.isascii() or not _library_fault(escape[0]):
        return escape[0]
    name = name.translate(_IGNORED_IN_NAMES).capitalize()
    return "\\pL" if _MORE_CLASSES.fullmatch(name) or not _library_fault(f"\\p{{{name}}}") else escape[0]


def _library_fault(pattern: str) -> str:
    try:
        re2.compile(pattern, _OPTIONS)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        return "" if cause.startswith("pattern too large") else printable(cause[:120])
    finally:
        re2.purge()
    return ""
