"""Where each field of a document is written."""

from __future__ import annotations

import re
from collections.abc import Iterator

import msgspec

from admission.findings import quoted

# One step of a finding's path: `[3]`, `["a/b"]` or `.name`.
_STEP = re.compile(r'\[([0-9]+)\]|\[("(?:[^"\\]|\\.)*")\]|\.?([^.\[]+)')


class Place(msgspec.Struct, frozen=True, gc=False):
    """The line of a value, or of its key, and the places of its members or items."""

    line: int
    parts: dict[str | int, Place] | None = None
    # For a key that is written twice in its map, the line of the earlier one.
    overwritten_line: int = 0

    def repeated_keys(self) -> Iterator[tuple[tuple[str | int, ...], int]]:
        """The way to each key below this place that is written twice, and the line of the earlier one."""
        for step, part in (self.parts or {}).items():
            if part.overwritten_line:
                yield (step,), part.overwritten_line
            if part.parts:
                for steps, line in part.repeated_keys():
                    yield (step, *steps), line

    def line_of(self, path: str) -> int:
        """The line of the field, or of its nearest parent that is written."""
        place = self
        for index, key, name in _STEP.findall(path):
            parts = place.parts or {}
            if key:
                # Quoting cuts long keys short, so the keys are quoted and compared, not unquoted.
                part = next((part for known, part in parts.items() if quoted(known) == key), None)
            else:
                part = parts.get(name or int(index))
            if part is None:
                break
            place = part
        return place.line
