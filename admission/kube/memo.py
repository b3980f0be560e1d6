"""A bounded memo for pure functions of one short string.

It is written by hand because `functools.lru_cache` would keep keys of any length, and a tenant can send
megabytes. A length check in front of a library's cache costs a Python call on every hit. Validating
`loadtests.workloads.training_job` then takes 4 to 6% more CPU time with `lru_cache`, and over 50% more with
`cachetools.LRUCache` (in process, about 150 microseconds a Job, medians of 41 alternating rounds, two runs).
"""

import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_MAX_ENTRIES = 4096
_MAX_KEY_LENGTH = 128
_MAIN_THREAD = threading.main_thread().ident


class _Memo(dict[str, T]):
    """A dictionary that computes missing values, stores those of short keys, and empties itself when full."""

    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, text: str) -> T:
        result = self._function(text)
        # Large objects are judged on other threads. Keys scattered through one would pin its memory.
        if len(text) <= _MAX_KEY_LENGTH and threading.get_ident() == _MAIN_THREAD:
            if len(self) >= _MAX_ENTRIES:
                self.clear()
            self[text] = result
        return result


def memoized(function: Callable[[str], T]) -> Callable[[str], T]:
    """A decorator that caches the function's results. A hit is a plain dictionary look-up."""
    return _Memo(function).__getitem__
