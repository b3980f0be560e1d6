"""Amounts of a resource in a message."""

from __future__ import annotations

from admission.findings import printable
from admission.kube.quantity import show


def figure(resource: str, amount: int) -> str:
    """Such as `nvidia.com/gpu=8`, the way that flags and kubectl spell it."""
    return f"{printable(resource[:120])}={show(amount)}"
