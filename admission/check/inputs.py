"""Finds the Kubernetes objects in files, folders and standard input."""

import os
import re
import sys
from bisect import bisect
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from admission.check.outcome import Fault, Outcome
from admission.documents.places import Place
from admission.documents.reader import read_documents
from admission.documents.tree import Node, Unreadable
from admission.judge.catalog import KINDS
from admission.judge.identity import is_volcanos
from admission.kube.decoding import Json

LARGEST_MIB = 32
_MAX_BYTES = LARGEST_MIB * 2**20
_SOURCE, _MAX_SOURCE_BYTES = b"# Source: ", 500
SUFFIXES = (".yaml", ".yml", ".json")
STANDARD_INPUT = "<stdin>"
_NO_OBJECT = "without apiVersion and kind"


@dataclass(frozen=True, slots=True)
class Manifest:
    """An object as it is written, with its file and the lines of its fields."""

    file: str
    place: Place
    # Has `apiVersion` and `kind`, as strings.
    obj: Json
    # The template that Helm has rendered it from, if any.
    source: str = ""


def read_inputs(
    paths: Iterable[str], outcome: Outcome, only_if_naming: Collection[str] = ()
) -> Iterator[Manifest]:
    """Every object in the paths. A file that can't be read becomes a fault, and the rest are still read.

    With `only_if_naming`, a broken file is a fault only if it has a `kind` and one of those words.
    """
    seen = set()
    for path in (file for given in paths for file in _files(given, outcome)):
        if (real := os.path.realpath(path)) in seen:
            continue
        seen.add(real)
        name = STANDARD_INPUT if path == "-" else path
        content = b""
        try:
            content = _content(path)
            if len(content) > _MAX_BYTES:
                raise Unreadable(0, f"is larger than the limit of {LARGEST_MIB} MiB; split it")
            documents = read_documents(content)
            if not documents:
                outcome.notes.append(f"{name} is empty, or has only comments")
            for document, source in zip(documents, _sources(content, documents), strict=True):
                for manifest in _objects(name, document.value, document.place, outcome):
                    yield replace(manifest, source=source) if source else manifest
        except OSError as error:
            outcome.faults.append(Fault(name, 0, f"can't be read: {error.strerror}"))
        except Unreadable as error:
            if only_if_naming and not _has_kind_and_word(content, only_if_naming):
                outcome.skipped["unreadable, and not for Volcano"] += 1
            else:
                outcome.faults.append(Fault(name, error.line, str(error)))


def file_has(pattern: re.Pattern[bytes], path: str) -> bool:
    """Whether a file that can be read has the pattern, which is much quicker to tell than what it defines."""
    try:
        # Opening a named pipe would wait for ever.
        content = _content(path) if os.path.isfile(path) else b""
    except OSError:
        return False
    return pattern.search(_as_ascii(content)) is not None


def _has_kind_and_word(content: bytes, words: Collection[str]) -> bool:
    text = _as_ascii(content).lower()
    return b"kind" in text and any(word.encode() in text for word in words)


def _as_ascii(content: bytes) -> bytes:
    """The content, in which ASCII words can be searched for even if it is UTF-16."""
    return content.replace(b"\0", b"")


def _sources(content: bytes, documents: list[Node]) -> list[str]:
    """For each document, the template in the comment that Helm writes above it, or an empty string."""
    sources, text = [""] * len(documents), _as_ascii(content)
    if _SOURCE in text:
        starts = [document.place.line for document in documents]
        for number, line in enumerate(text.splitlines(), 1):
            if line.startswith(_SOURCE) and (index := bisect(starts, number)) < len(starts):
                sources[index] = (
                    line.removeprefix(_SOURCE).strip()[:_MAX_SOURCE_BYTES].decode(errors="replace")
                )
    return sources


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
            if name.lower().endswith(SUFFIXES) and not name.startswith(".") and os.path.isfile(file):
                yield file


def _content(path: str) -> bytes:
    """The bytes of a file, up to one past the limit."""
    if path == "-":
        return sys.stdin.buffer.read(_MAX_BYTES + 1) if sys.stdin else b""
    with open(path, "rb") as file:
        return file.read(_MAX_BYTES + 1)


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
