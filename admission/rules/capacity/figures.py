"""Formatting of resource amounts for messages."""

from __future__ import annotations

from admission.findings import printable
from admission.kube.quantity import show


def figure(resource: str, amount: int) -> str:
    """A resource and its amount as flags and kubectl write them, such as `nvidia.com/gpu=8`."""
    return f"{printable(resource[:120])}={show(amount)}"
