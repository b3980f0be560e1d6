"""File paths that must stay inside a volume."""

from __future__ import annotations

from collections.abc import Iterator

from admission.findings import Finding, quoted
from admission.kube.checks.messages import missing


def climbs(file: str) -> bool:
    return ".." in file and ".." in file.split("/")


def escapes(file: str) -> bool:
    return file.startswith("/") or climbs(file)


def escaping(path: str, file: str) -> Finding:
    return Finding(path, f"{quoted(file)} leaves its folder; use a relative path without '..'")


def file_findings(path: str, file: str) -> Iterator[Finding]:
    """For a file that the kubelet writes into a volume, where it keeps names like `..data` for itself."""
    if not file:
        yield missing(path, "a relative file path")
    elif escapes(file):
        yield escaping(path, file)
    elif file.startswith(".."):
        yield Finding(path, f"{quoted(file)} starts with '..', which is reserved; choose another name")
