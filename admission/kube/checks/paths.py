"""Checks of file paths that must stay inside a volume."""

from admission.findings import Finding, Findings, quoted
from admission.kube.checks.messages import missing


def climbs(file: str) -> bool:
    """Whether the path has a `..` element."""
    return ".." in file and "/../" in f"/{file}/"


def escapes(file: str) -> bool:
    """Whether the path could leave its folder: it is absolute, or has a `..` element."""
    return file.startswith("/") or climbs(file)


def escaping(path: str, file: str) -> Finding:
    """The finding for a `file` that could leave its folder. `path` is the field that holds it."""
    return Finding(path, f"{quoted(file)} leaves its folder", "use a relative path without '..'")


def file_findings(path: str, file: str) -> Findings:
    """The problems of the path of a file that the kubelet writes into a volume.

    The kubelet reserves names that start with `..`, such as `..data`.
    """
    if not file:
        yield missing(path, "a relative file path")
    elif escapes(file):
        yield escaping(path, file)
    elif file.startswith(".."):
        yield Finding(path, f"{quoted(file)} starts with '..', which is reserved", "choose another name")
