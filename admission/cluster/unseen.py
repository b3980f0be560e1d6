"""The stand-ins for what the memo hides from a check, to learn whether the check depends on it."""

from typing import Any, NoReturn


class OutOfSight(Exception):
    """A check has used a field or a cache that was hidden from it."""


class _Unseen:
    """A value that fails at any use."""

    def _fail(self, *arguments: object) -> NoReturn:
        raise OutOfSight

    __bool__ = __iter__ = __len__ = __contains__ = __getitem__ = __eq__ = __hash__ = _fail
    __str__ = __format__ = _fail

    def __getattr__(self, name: str) -> NoReturn:
        # Libraries look for special methods in every default value.
        if name.startswith("__"):
            raise AttributeError(name)
        self._fail()


class _Positive(_Unseen):
    """A whole number above 0. It fails at any use whose result depends on which one it is."""

    def __bool__(self) -> bool:  # type: ignore[override]
        return True

    def __gt__(self, other: int) -> bool:
        return (type(other) is int and other < 1) or self._fail()

    def __ge__(self, other: int) -> bool:
        return (type(other) is int and other <= 1) or self._fail()

    def __lt__(self, other: int) -> bool:
        return not self >= other

    def __le__(self, other: int) -> bool:
        return not self > other

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _Unseen._fail


UNSEEN: Any = _Unseen()
POSITIVE: Any = _Positive()
