"""Parse what the API server sends."""

from __future__ import annotations

import gc
import re
from typing import Any

import orjson

from informers.errors import ApiError

# Far below orjson's limits (1024 to read, 254 to write), and far above any field that has a meaning.
_DEEPEST = 200
_UP_TO_A_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+([\[\]{}])')


def decode(content: bytes, source: object) -> dict[str, Any]:
    """A JSON object. If it is nested too deeply to parse, its deepest parts are null."""
    try:
        try:
            decoded = _parse(content)
        except orjson.JSONDecodeError:
            # The API server stores up to 10,000 levels, in anyone's managedFields for one, and a single
            # such object would otherwise fail every list of its collection.
            decoded = _parse(_shallow(content))
    except orjson.JSONDecodeError as error:
        raise ApiError(0, f"{source}: the answer is not JSON ({error.msg})") from None
    if not isinstance(decoded, dict):
        raise ApiError(0, f"{source}: the answer is not a JSON object")
    return decoded


def _parse(content: bytes) -> object:
    # Python 3.11 would collect many times within one page, taking its short-lived containers for
    # long-lived ones, and that sets off full collections which stall the event loop.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return orjson.loads(content)
    finally:
        if collecting:
            gc.enable()


def _shallow(content: bytes) -> bytes:
    pieces = []
    depth = position = kept_from = 0
    while found := _UP_TO_A_BRACKET.match(content, position):
        position = found.end()
        if found[1] in b"[{":
            depth += 1
            if depth == _DEEPEST + 1:
                pieces.append(content[kept_from : position - 1])
        else:
            depth -= 1
            if depth == _DEEPEST:
                kept_from = position
    return b"null".join([*pieces, content[kept_from:]])
