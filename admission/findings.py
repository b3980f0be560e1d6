"""What a rule reports, and how users' text is put into a message."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

import msgspec

from admission import kinds
from admission.kinds import ApiKind

_MAX_VALUE_LENGTH = 80
_MAX_LISTED_VALUES = 8


class Stage(Enum):
    """A step on the way of work, at which a finding can block it."""

    # Its queue takes it.
    ENTRY = auto()
    # The controller makes its pods, and the API server takes them.
    PODS = auto()
    # The scheduler gives it room in its queue.
    QUEUE = auto()
    # The scheduler gives its pods nodes.
    NODES = auto()


class Subject(NamedTuple):
    """What in the cluster a finding is about: a kind, and each object of it that the message describes."""

    kind: ApiKind
    names: tuple[str, ...] = ()


def about_queues(*names: str) -> Subject:
    """The subject of a finding that names these Queues. By it, a stranger is told of no reserved one."""
    return Subject(kinds.QUEUE, names)


class Finding(msgspec.Struct, frozen=True, gc=False):
    """One problem with an object. Its parts become a sentence in `message`, which nothing takes apart."""

    # The field's path.
    path: str
    # What is wrong, with the value that was found.
    problem: str
    way_out: str = ""
    # A remark that ends the message, in parentheses.
    note: str = ""
    # None if it is about the object alone.
    subject: Subject | None = None
    # The step that the work can't pass for this, if there is one.
    blocks: Stage | None = None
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
    # Whether it holds only if admitted work is counted that the watch has yet to show, and may never.
    is_provisional: bool = False

    @property
    def message(self) -> str:
        text = f"{self.problem}; {self.way_out}" if self.way_out else self.problem
        return f"{text} ({self.note})" if self.note else text

    def is_about(self, kind: ApiKind, name: str = "") -> bool:
        """Whether its subject is of this kind and, if a name is given, is that object."""
        return (
            self.subject is not None
            and self.subject.kind is kind
            and (not name or name in self.subject.names)
        )

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


# What a check gives. It is lazy, so that the search can stop once enough are found.
Findings = Iterator[Finding]
# A problem and its way out, before they have a path.
Wording = tuple[str, str]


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


def closest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """The known name that was most likely meant, or an empty string. `cutoff` is the least likeness, to 1."""
    return next(iter(get_close_matches(name, list(known), n=1, cutoff=cutoff)), "")


def sharing_a_half(name: str, known: Iterable[str]) -> Iterator[str]:
    """The known names that a single typing error could have turned into this one, and a few more."""
    start, end = name[: len(name) // 2], name[len(name) // 2 + 1 :]
    return (other for other in known if other.startswith(start) or other.endswith(end))


def key_path(path: str, key: str) -> str:
    """The path of one entry of a map, such as `metadata.annotations["a/b"]`."""
    return f"{path}[{quoted(key)}]"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
