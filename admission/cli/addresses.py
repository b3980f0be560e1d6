"""The argparse types of the flags that say where to listen."""

from argparse import ArgumentTypeError

from admission.documents import numbers
from admission.findings import quoted
from admission.process.http.listener import Address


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
