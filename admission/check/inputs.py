"""Finds the Kubernetes objects in files, folders and standard input."""

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from admission.check.outcome import Fault, Outcome
from admission.documents.places import Place
from admission.documents.reader import read_documents
from admission.documents.tree import Unreadable
from admission.judge.catalog import KINDS
from admission.judge.identity import is_volcanos
from admission.kube.decoding import Json

LARGEST_MIB = 32
_SUFFIXES = (".yaml", ".yml", ".json")
_STANDARD_INPUT = "<stdin>"
_NO_OBJECT = "without apiVersion and kind"


@dataclass(frozen=True, slots=True)
class Manifest:
    """An object as it is written, with its file and the lines of its fields."""

    file: str
    place: Place
    # Has `apiVersion` and `kind`, as strings.
    obj: Json


def read_inputs(paths: Iterable[str], outcome: Outcome) -> Iterator[Manifest]:
    """Every object in the paths. A file that can't be read becomes a fault, and the rest are still read."""
    seen = set()
    for path in (file for given in paths for file in _files(given, outcome)):
        if (real := os.path.realpath(path)) in seen:
            continue
        seen.add(real)
        name = _STANDARD_INPUT if path == "-" else path
        try:
            documents = read_documents(_content(path))
            if not documents:
                outcome.notes.append(f"{name} is empty, or has only comments")
            for document in documents:
                yield from _objects(name, document.value, document.place, outcome)
        except OSError as error:
            outcome.faults.append(Fault(name, 0, f"can't be read: {error.strerror}"))
        except Unreadable as error:
            outcome.faults.append(Fault(name, error.line, str(error)))


def _files(path: str, outcome: Outcome) -> Iterator[str]:
    if path == "-" or not os.path.isdir(path):
        yield path
        return

    def unlisted(error: OSError) -> None:
        outcome.faults.append(Fault(error.filename, 0, f"can't be read: {error.strerror}"))

    for folder, folders, names in os.walk(path, onerror=unlisted):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            file = os.path.join(folder, name).removeprefix("./")
            # Only regular files: opening a named pipe would wait for ever.
            if name.lower().endswith(_SUFFIXES) and not name.startswith(".") and os.path.isfile(file):
                yield file


def _content(path: str) -> bytes:
    max_bytes = LARGEST_MIB * 2**20
    if path != "-":
        with open(path, "rb") as file:
            content = file.read(max_bytes + 1)
    else:
        content = sys.stdin.buffer.read(max_bytes + 1) if sys.stdin else b""
    if len(content) > max_bytes:
        raise Unreadable(0, f"is larger than the limit of {LARGEST_MIB} MiB; split it")
    return content


def _objects(file: str, value: Any, place: Place, outcome: Outcome) -> Iterator[Manifest]:
    """The objects in one document: the document itself, or the items of a List."""
    if not isinstance(value, dict):
        if isinstance(value, list) and any(isinstance(v, dict) and _is_volcano(v) for v in value):
            raise Unreadable(place.line, "kubectl takes no bare list of objects; use `---` or `kind: List`")
        outcome.skipped[_NO_OBJECT] += 1
        return
    api_version, kind = value.get("apiVersion"), value.get("kind")
    if isinstance(kind, str) and kind.endswith("List") and isinstance(value.get("items", 0), list | None):
        items = (place.parts or {}).get("items", place).parts or {}
        for index, item in enumerate(value.get("items") or ()):
            if isinstance(item, dict) and not item.keys() & {"apiVersion", "kind"}:
                item = {"apiVersion": api_version, "kind": kind.removesuffix("List"), **item}
            yield from _objects(file, item, items[index], outcome)
    elif api_version and kind and isinstance(api_version, str) and isinstance(kind, str):
        yield Manifest(file, place, value)
    elif _is_volcano(value) or any(
        kind == name for version, name in KINDS if is_volcanos(version) or name == "Pod"
    ):
        missing = "kind" if _is_volcano(value) else "apiVersion"
        raise Unreadable(place.line, f"this object has no {missing}")
    else:
        outcome.skipped[_NO_OBJECT] += 1


def _is_volcano(value: Json) -> bool:
    return isinstance(api_version := value.get("apiVersion"), str) and is_volcanos(api_version)
