"""What a rule reports, and how users' text is put into a message."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

import msgspec

_MAX_VALUE_LENGTH = 80
_MAX_LISTED_VALUES = 8


class Finding(msgspec.Struct, frozen=True, gc=False):
    """One problem with an object: the field's path, and a one-line message with the value and the way out."""

    path: str
    message: str
    # Whether it is only ever a warning, even if its rule is enforced.
    advisory: bool = False
    # A fixed name for what is wrong, for a message whose figures or names can change with an update.
    # If the old object has the same fault at the same path, the update did not cause it.
    fault: str = ""
    # How far past its limit the value is. An update that raises this makes the fault worse.
    excess: int = 0
    # Whether it is left out unless it refuses the request, because as a warning it would be noise.
    refusal_only: bool = False
    # The faults of other findings that say the same. As a warning, it is left out beside one of them.
    repeats: tuple[str, ...] = ()
    # Whether its rule has seen to it that the message holds no name that the sender may not know.
    is_screened: bool = False
    # Whether it holds only if admitted work is counted that the watch has yet to show, and may never.
    is_provisional: bool = False

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


def inside(prefix: str, finding: Finding) -> Finding:
    """The same finding, with `prefix` put before its path, which was relative to a part of the object."""
    joint = "." if finding.path and finding.path[0] != "[" else ""
    return msgspec.structs.replace(finding, path=prefix + joint + finding.path)


def printable(text: str) -> str:
    """The text with its control characters escaped, so that it is safe in a terminal, log or header."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def quoted(value: object) -> str:
    """A user's value, fit for a message: quoted, printable and of bounded length."""
    text = str(value)
    if len(text) > _MAX_VALUE_LENGTH:
        text = text[:_MAX_VALUE_LENGTH] + "..."
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def listed(values: Iterable[object], separator: str = ", ") -> str:
    """The first few of a user's values, each quoted."""
    shown = [quoted(value) for value in islice(values, _MAX_LISTED_VALUES + 1)]
    if len(shown) > _MAX_LISTED_VALUES:
        shown[-1] = "..."
    return separator.join(shown)


def key_path(path: str, key: str) -> str:
    """The path of one entry of a map, such as `metadata.annotations["a/b"]`."""
    return f"{path}[{quoted(key)}]"
