"""The argparse types of the flags that say where to listen."""

from __future__ import annotations

from argparse import ArgumentTypeError

from admission.findings import quoted
from admission.server.listener import Address
from admission.volcano.gosyntax import numbers


def port(text: str) -> int:
    """A port's number."""
    if (number := numbers.decimal(text)) is None or not 1 <= number <= 65535:
        raise ArgumentTypeError(f"{quoted(text)} is not a port from 1 to 65535")
    return number


def address(text: str) -> Address | None:
    """`HOST:PORT` or `:PORT`, or None for an empty value."""
    host, colon, number = text.rpartition(":")
    if text and not colon:
        raise ArgumentTypeError(f"{quoted(text)} is not HOST:PORT or :PORT")
    return Address(host.strip("[]"), port(number)) if text else None
