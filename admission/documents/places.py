"""Where each field of a document is written."""

from __future__ import annotations

import re

import msgspec

from admission.findings import quoted

# One step of a finding's path: `[3]`, `["a/b"]` or `.name`.
_STEP = re.compile(r'\[([0-9]+)\]|\[("(?:[^"\\]|\\.)*")\]|\.?([^.\[]+)')


class Place(msgspec.Struct, frozen=True, gc=False):
    """The line of a value, or of its key, and the places of its members or items."""

    line: int
    parts: dict[str | int, Place] | None = None

    def line_of(self, path: str) -> int:
        """The line of the field, or of its nearest parent that is written."""
        place = self
        for index, key, name in _STEP.findall(path):
            parts = place.parts or {}
            if key:
                # Quoting shortens long keys, so it can't be undone.
                part = next((part for known, part in parts.items() if quoted(known) == key), None)
            else:
                part = parts.get(name or int(index))
            if part is None:
                break
            place = part
        return place.line
