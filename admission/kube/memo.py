"""A bounded memo for pure functions of one short string."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_MAX_ENTRIES = 4096
_MAX_KEY_LENGTH = 128


class _Memo(dict[str, T]):
    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, text: str) -> T:
        result = self._function(text)
        if len(text) <= _MAX_KEY_LENGTH:
            if len(self) >= _MAX_ENTRIES:
                self.clear()
            self[text] = result
        return result


def memoized(function: Callable[[str], T]) -> Callable[[str], T]:
    """Unlike `lru_cache`, this keeps no long key, and a hit is a plain dictionary look-up."""
    return _Memo(function).__getitem__
