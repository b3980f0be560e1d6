"""Pause points, which let the event loop answer small reviews in the middle of a large one.

Rules stay plain synchronous functions. The server runs a large review with `steps`, in a greenlet on the
loop's own thread, and that greenlet gives way only where the code calls `pause` or loops over `paced`.
Anywhere else, as in a small review or in `check`, those two do nothing.

A rule needs neither for a loop over the request's own lists and maps: `pace_collections` has put pause points
into the long ones. It needs `paced` only for a long loop over something that it built itself, and
`paced_split` to split a string of any length.

The stores can change at a pause point. So copy a store's items before a loop over them that can pause, and
wrap any function that changes shared state in `without_pauses`.
"""

from __future__ import annotations

import gc
from collections.abc import Callable, Generator, ItemsView, Iterable, Iterator, ValuesView
from itertools import chain
from time import perf_counter
from typing import Any, TypeVar

from greenlet import getcurrent, greenlet  # type: ignore[import-untyped]
from msgspec import Struct, structs

T = TypeVar("T")

STEP_SECONDS = 0.01
# Shorter collections get no pause points, because even nested loops over them end quickly.
_MIN_PACED_LENGTH = 16
# A longer text is split in sections of about this many characters, with a pause point before each.
_SECTION_LENGTH = 16 * 2**10

# When the running step should end, or None while no work runs in steps.
_step_ends_at: float | None = None


def pause() -> None:
    """Give way to the event loop if the running step has used its time."""
    if _step_ends_at is not None and perf_counter() >= _step_ends_at:
        caller = getcurrent().parent
        assert caller is not None
        caller.switch()


def is_in_steps() -> bool:
    """Whether the running code is part of large work that runs in steps."""
    return _step_ends_at is not None


def paced(items: Iterable[T]) -> Iterable[T]:
    """The same items, with a pause point before each."""
    return items if _step_ends_at is None else _pausing(items)


def _pausing(items: Iterable[T]) -> Iterator[T]:
    for item in items:
        pause()
        yield item


def paced_split(text: str, separator: str) -> Iterable[str]:
    """The pieces of `text.split(separator)`, with pause points in a long text."""
    if _step_ends_at is None:
        return text.split(separator)
    return chain.from_iterable(section.split(separator) for section in _pausing(_sections(text, separator)))


def _sections(text: str, separator: str) -> Iterator[str]:
    start = 0
    while (end := text.find(separator, start + _SECTION_LENGTH)) >= 0:
        yield text[start:end]
        start = end + len(separator)
    yield text[start:]


def without_pauses(function: Callable[[T], None]) -> Callable[[T], None]:
    """The same function with its pause points turned off, for one that changes shared state."""

    def unpaused(argument: T) -> None:
        global _step_ends_at
        ends_at, _step_ends_at = _step_ends_at, None
        try:
            function(argument)
        finally:
            _step_ends_at = ends_at

    return unpaused


class _PacedTuple(tuple[Any, ...]):
    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        return _pausing(super().__iter__())


class _PacedDict(dict[Any, Any]):
    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        return _pausing(super().__iter__())

    # These views loop through `__iter__`, which the built-in ones bypass.
    def items(self) -> ItemsView[Any, Any]:  # type: ignore[override]
        return ItemsView(self)

    def values(self) -> ValuesView[Any]:  # type: ignore[override]
        return ValuesView(self)


def pace_collections(value: Any) -> Any:
    """A freshly decoded view, with pause points in its long tuples and dicts if work is running in steps.

    It is changed in place. The recursion goes no deeper than the view's types: plain JSON is left alone.
    """
    if _step_ends_at is None:
        return value
    if isinstance(value, Struct):
        for name, field in zip(value.__struct_fields__, structs.astuple(value), strict=True):
            if field and not isinstance(field, str) and (new := pace_collections(field)) is not field:
                structs.force_setattr(value, name, new)
    elif type(value) is tuple:
        if value and isinstance(value[0], Struct):
            for item in _pausing(value):
                pace_collections(item)
        if len(value) >= _MIN_PACED_LENGTH:
            return _PacedTuple(value)
    elif type(value) is dict:
        for key, member in _pausing(value.items()):
            if type(member) is tuple:
                value[key] = pace_collections(member)
        if len(value) >= _MIN_PACED_LENGTH:
            return _PacedDict(value)
    return value


def steps(work: Callable[[], object]) -> Generator[None, None, None]:
    """Run `work`, and yield each time that it gives way. What it raises is raised here."""
    global _step_ends_at
    worker = greenlet(work)
    try:
        while True:
            _step_ends_at = perf_counter() + STEP_SECONDS
            # Decoding a large object would set off many full garbage collections, and lengthen the step.
            collecting = gc.isenabled()
            gc.disable()
            try:
                worker.switch()
            finally:
                _step_ends_at = None
                if collecting:
                    gc.enable()
            if worker.dead:
                return
            yield
    finally:
        if not worker.dead:
            worker.throw()
