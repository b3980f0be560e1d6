"""Builds documents from a parser's events, as kubectl would. It doesn't recurse, and it bounds sizes."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from admission.documents import scalars
from admission.documents.places import Place
from admission.findings import quoted

# Volcano's own CRDs are up to 41 levels deep.
MAX_DEPTH = 100
# Keys count too. This bounds the time and memory that a file of tiny values takes.
MAX_VALUES = 4_000_000
# The total size that one input's aliases may expand to. A value counts as its text plus `_VALUE_BYTES`.
MAX_ALIASED_MIB = 16
_VALUE_BYTES = 16


class Unreadable(Exception):
    """An input that is not valid YAML or JSON, or is past a limit. `line` is 0 if no one line is at fault."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class Node(NamedTuple):
    """A value with its place. Values that an alias repeats are shared, so copy before changing one."""

    value: Any
    place: Place
    size: int = _VALUE_BYTES
    height: int = 0
    # Whether it is an unquoted `<<`.
    merges: bool = False


@dataclass(slots=True)
class _Open:
    """A map or a list that is still being read."""

    value: dict[str, Any] | list[Any]
    line: int
    anchor: str | None
    parts: dict[str | int, Place] = field(default_factory=dict)
    size: int = _VALUE_BYTES
    height: int = 1
    # The key whose value comes next.
    key: Node | None = None
    # The line of each key that is written here, and not merged in by `<<`.
    key_lines: dict[str, int] = field(default_factory=dict)


class Builder:
    """Collects a parser's events into `documents`. Its methods raise `Unreadable`."""

    def __init__(self) -> None:
        self.documents: list[Node] = []
        self._open: list[_Open] = []
        # None while the anchored value is still being read.
        self._anchors: dict[str, Node | None] = {}
        self._aliased = self._values = 0

    def begin(self, empty: dict[str, Any] | list[Any], line: int, anchor: str | None = None) -> None:
        self._check_depth(1, line)
        if anchor:
            self._anchors[anchor] = None
        self._open.append(_Open(empty, line, anchor))

    def end(self) -> None:
        done = self._open.pop()
        self._add(Node(done.value, Place(done.line, done.parts), done.size, done.height), done.anchor)

    def scalar(
        self, value: scalars.Scalar, line: int, anchor: str | None = None, *, merges: bool = False
    ) -> None:
        size = _VALUE_BYTES + (len(value) if isinstance(value, str) else 0)
        self._add(Node(value, Place(line), size, 0, merges), anchor)

    def alias(self, anchor: str, line: int) -> None:
        if anchor not in self._anchors:
            message = f"the alias {quoted('*' + anchor)} has no anchor before it in this document"
            raise Unreadable(line, f"{message}; if it is text, put it in quotes")
        if (node := self._anchors[anchor]) is None:
            raise Unreadable(line, f"the anchor {quoted(anchor)} contains itself")
        self._aliased += node.size
        if self._aliased > MAX_ALIASED_MIB * 2**20:
            raise Unreadable(line, f"aliases expand to more than the limit of {MAX_ALIASED_MIB} MiB")
        self._check_depth(node.height, line)
        self._add(node._replace(place=Place(line, node.place.parts)), None)

    def _check_depth(self, more: int, line: int) -> None:
        if len(self._open) + more > MAX_DEPTH:
            raise Unreadable(line, f"values are nested deeper than the limit of {MAX_DEPTH} levels")

    def _add(self, node: Node, anchor: str | None) -> None:
        self._values += 1
        if self._values > MAX_VALUES:
            raise Unreadable(0, f"has more than the limit of {MAX_VALUES:,} values; split it")
        if anchor:
            self._anchors[anchor] = node
        try:
            if not self._open:
                self.documents.append(node._replace(value=scalars.as_value(node.value)))
                self._anchors.clear()
                return
            parent = self._open[-1]
            parent.size += node.size
            parent.height = max(parent.height, node.height + 1)
            if isinstance(parent.value, list):
                parent.parts[len(parent.value)] = node.place
                parent.value.append(scalars.as_value(node.value))
            elif parent.key is None:
                if node.height:
                    raise ValueError("a key can't be a map or a list")
                parent.key = node._replace(value=scalars.as_key(node.value))
            else:
                key, parent.key = parent.key, None
                if key.merges:
                    _merge(node, parent.value, parent.parts)
                else:
                    parent.value[key.value] = scalars.as_value(node.value)
                    earlier = parent.key_lines.get(key.value, 0)
                    parent.parts[key.value] = Place(key.place.line, node.place.parts, earlier)
                    parent.key_lines[key.value] = key.place.line
        except ValueError as error:
            raise Unreadable(node.place.line, str(error)) from None


def _merge(node: Node, members: dict[str, Any], parts: dict[str | int, Place]) -> None:
    """Apply `<<`. The first map wins. As in kubectl, it also overrides the keys written before it."""
    sources = [(node.value, node.place)]
    if isinstance(node.value, list):
        sources = list(zip(node.value, (node.place.parts or {}).values(), strict=True))
    for value, place in reversed(sources):
        if not isinstance(value, dict):
            raise ValueError("<< merges a map, or a list of maps")
        members.update(value)
        parts.update(place.parts or {})
