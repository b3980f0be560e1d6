"""Validation of regular expressions in the RE2 syntax of Go's regexp package."""

import re
from functools import lru_cache

import re2

from admission.findings import printable

# The longest pattern that may be given to `fault`. Parsing some shapes takes more than linear time.
MAX_PATTERN_BYTES = 4096

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
# Only the syntax matters, so a tiny memory limit makes RE2 give up on building the matcher at once.
_OPTIONS.max_mem = 1024

_QUOTED = r"\\Q.*?(?:\\E|\Z)"
_ESCAPES = re.compile(rf"{_QUOTED}|\\[pP](?:\{{\^?(?P<long>[^}}\\]*)\}}|(?P<short>[A-Za-z]))|\\.", re.S)
_BRACKETS = r"\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*+"
_COUNT, _HUGE_COUNT = "(?:0|[1-9][0-9]*+)", "[1-9][0-9]{9,}+"
# Group names and counted repeats. The first four alternatives skip text that has no syntax in it.
_TOKENS = re.compile(
    rf"{_QUOTED}|\\x\{{|\\.|{_BRACKETS}|\(\?P?<(?P<group>[^>(]*+)>"
    rf"|(?P<repeat>\{{(?:{_HUGE_COUNT}(?:,{_COUNT}?)?|{_COUNT},{_HUGE_COUNT})\}})"
    rf"|\{{(?P<least>{_COUNT}),(?P<most>{_COUNT})\}}",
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
# The usual pattern for the names of nodes: characters and plain ranges, each repeated at most once.
_PLAIN = re.compile(r"\^?(?:(?:[-.\w]|\\[.d]|\[(?:0-9|a-z|A-Z)++\])[*+?]?+)*+\$?", re.A).fullmatch


def fault(pattern: str) -> str:
    """The reason why Go would not compile the pattern, or an empty string if it would."""
    if _PLAIN(pattern):
        return ""
    # The RE2 library accepts these three constructs, and Go refuses them.
    for token in _TOKENS.finditer(pattern):
        if token[0] == "\\C":
            return "Go has no \\C"
        if token["repeat"]:
            return "a repeat count is above 1000"
        if token["group"] and not token["group"].isascii():
            return "a group's name can only have ASCII letters, digits and '_'"
    # The library is given a pattern that is valid exactly if this one is, and far cheaper to compile.
    cause = _library_fault(_ESCAPES.sub(_cheaper_class, _TOKENS.sub(_cheaper_repeat, pattern)))
    problem, _, quotation = cause.partition(": ")
    return printable((cause if quotation in pattern else problem)[:120])


def _cheaper_repeat(token: re.Match[str]) -> str:
    """Replace `{n,m}`, which the library would expand into m nested choices, with `{m}`."""
    return f"{{{token['most']}}}" if token["most"] and int(token["least"]) <= int(token["most"]) else token[0]


def _cheaper_class(escape: re.Match[str]) -> str:
    """Replace a Unicode class that Go knows with `\\d`. The library would expand it to hundreds of ranges."""
    name = escape["long"] or escape["short"]
    if not name or not name.isascii():
        return escape[0]
    # Go accepts the class name in any case and spacing, but the library accepts only one spelling.
    usual = name.translate(_IGNORED_IN_NAMES).capitalize()
    known = _MORE_CLASSES.fullmatch(usual) or _library_has_class(usual) or _library_has_class(name)
    return "\\d" if known else escape[0]


@lru_cache(maxsize=256)
def _library_has_class(name: str) -> bool:
    return not _library_fault(f"\\p{{{name}}}")


def _library_fault(pattern: str) -> str:
    try:
        re2.compile(pattern, _OPTIONS)
    except re2.error as error:
        cause: str = error.args[0].decode(errors="replace")
        return "" if cause.startswith("pattern too large") else cause
    finally:
        re2.purge()
    return ""
