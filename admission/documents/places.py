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

    def way_to(self, path: str) -> Iterator[tuple[str | int, Place]]:
        """Each key or index on the way to a field, with its place, as far as the field is written."""
        parts = self.parts or {}
        for index, key, name in _STEP.findall(path):
            # Quoting cuts long keys short, so the keys are quoted and compared, not unquoted.
            step = (
                next((known for known in parts if quoted(known) == key), None) if key else name or int(index)
            )
            if step is None or step not in parts:
                return
            yield step, parts[step]
            parts = parts[step].parts or {}

    def line_of(self, path: str) -> int:
        """The line of the field, or of its nearest parent that is written."""
        return [self, *(place for _, place in self.way_to(path))][-1].line
