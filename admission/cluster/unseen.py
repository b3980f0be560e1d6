"""The stand-in for whatever a check has declared that it doesn't see."""

from typing import Any, NoReturn


class OutOfSight(Exception):
    """A check has used a field or a cache that its `sees` leaves out."""


class _Unseen:
    """A value that fails at any use."""

    def _fail(self, *arguments: object) -> NoReturn:
        raise OutOfSight("this check reads more than it declares; widen its `sees`")

    __bool__ = __iter__ = __len__ = __contains__ = __getitem__ = __eq__ = __str__ = __format__ = _fail
    __hash__ = object.__hash__

    def __getattr__(self, name: str) -> NoReturn:
        # Libraries look for special methods in every default value.
        if name.startswith("__"):
            raise AttributeError(name)
        self._fail()


UNSEEN: Any = _Unseen()
