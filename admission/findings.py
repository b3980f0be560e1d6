"""What a rule reports, and how users' text is put into a message."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

import msgspec

_LONGEST_VALUE = 80
_LONGEST_LIST = 8


class Finding(msgspec.Struct, frozen=True, gc=False):
    """One problem: the field, then the value found and the way out, on one line."""

    path: str
    message: str
    # Never a reason to refuse, whatever the rule's mode.
    advisory: bool = False
    # For a message that quotes figures or names which an update can move: what is wrong, without them.
    # An update that keeps the same fault at the same path has not brought in a new one.
    fault: str = ""
    # How far past its limit the value is. An update that raises this makes the fault worse.
    excess: int = 0

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


def inside(prefix: str, finding: Finding) -> Finding:
    """Move a finding whose path is relative to a part of the object under that part's path."""
    joint = "." if finding.path and finding.path[0] != "[" else ""
    return msgspec.structs.replace(finding, path=prefix + joint + finding.path)


def printable(text: str) -> str:
    """Escape whatever a terminal, a log or a header would act on instead of showing."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def quoted(value: object) -> str:
    """A user's value, fit for a message: quoted, printable and of bounded length."""
    text = str(value)
    if len(text) > _LONGEST_VALUE:
        text = text[:_LONGEST_VALUE] + "..."
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def listed(values: Iterable[object], separator: str = ", ") -> str:
    """The first few of a user's values, each quoted."""
    shown = [quoted(value) for value in islice(values, _LONGEST_LIST + 1)]
    if len(shown) > _LONGEST_LIST:
        shown[-1] = "..."
    return separator.join(shown)


def key_path(path: str, key: str) -> str:
    """The path of one entry of a map, such as `metadata.annotations["a/b"]`."""
    return f"{path}[{quoted(key)}]"
