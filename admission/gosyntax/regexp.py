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
_QUOTED_OR_ESCAPED = re.compile(r"\\Q.*?(?:\\E|\Z)|\\.", re.S)


def cost(pattern: str) -> int:
    """About the microseconds that parsing takes. A Unicode class expands to hundreds of ranges."""
    classes = pattern.count("\\p") + pattern.count("\\P")
    folded_ranges = pattern.count("-") if "(?" in pattern else 0
    return 20 + len(pattern) + 500 * (classes + folded_ranges)


def fault(pattern: str) -> str:
    """What keeps the pattern from compiling; empty if nothing does."""
    if "\\C" in _QUOTED_OR_ESCAPED.findall(pattern):
        return "Go has no \\C"
    try:
        re2.compile(pattern, _OPTIONS)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        return "" if cause.startswith("pattern too large") else printable(cause[:120])
    finally:
        re2.purge()
    return ""
