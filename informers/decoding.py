"""Parses the API server's JSON, including some that a strict parser refuses.

Anyone who may write an object can store up to 10,000 levels of nesting in its `managedFields`, and bytes
that are not UTF-8. One such object must not fail every list of its collection.
"""

import gc
import re
from collections.abc import Iterator
from typing import Any

import orjson

from informers.errors import ApiError
from informers.sharing import LoopShare

# Deeper nesting is cut off. This is far below orjson's limits (1024 to read, 254 to write), and far above the
# depth of any real field.
_MAX_DEPTH = 200
_BRACKETS_PER_STEP = 1000
_UP_TO_A_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+([\[\]{}])')


def decode(content: bytes, source: object) -> dict[str, Any]:
    """Parse a JSON object, repairing it if need be (see `repaired`). An ApiError names `source`."""
    try:
        return _parse(content, source)
    except ApiError:
        return _parse(b"".join(_repaired_pieces(content)), source)


async def decode_paced(content: bytes, source: object, share: LoopShare) -> dict[str, Any]:
    """The same as `decode`, but other tasks run during a repair, which is far slower than parsing."""
    try:
        return _parse(content, source)
    except ApiError:
        pass
    return _parse(await repaired(content, share), source)


async def repaired(content: bytes, share: LoopShare) -> bytes:
    """The JSON with null for its parts that are nested too deeply, and U+FFFD for bytes that aren't UTF-8."""
    return b"".join([piece async for piece in share.paced(_repaired_pieces(content))])


def _parse(content: bytes, source: object) -> dict[str, Any]:
    # The garbage collector is paused. Python 3.11 would run it many times within one large object and promote
    # its short-lived containers, which sets off full collections that stall the event loop.
    collecting = gc.isenabled()
    gc.disable()
    try:
        decoded = orjson.loads(content)
    except orjson.JSONDecodeError as error:
        raise ApiError(0, f"{source}: the answer is not JSON ({error.msg})") from None
    finally:
        if collecting:
            gc.enable()
    if not isinstance(decoded, dict):
        raise ApiError(0, f"{source}: the answer is not a JSON object")
    return decoded


def _repaired_pieces(content: bytes) -> Iterator[bytes]:
    """The repaired JSON in pieces that are each quick to make. An empty piece is only a chance to pause."""
    content = content.decode(errors="replace").encode()
    depth = position = kept_from = brackets = 0
    while found := _UP_TO_A_BRACKET.match(content, position):
        position = found.end()
        if found[1] in b"[{":
            depth += 1
            if depth == _MAX_DEPTH + 1:
                yield content[kept_from : position - 1] + b"null"
        else:
            depth -= 1
            if depth == _MAX_DEPTH:
                kept_from = position
        brackets += 1
        if brackets % _BRACKETS_PER_STEP == 0:
            yield b""
    yield content[kept_from:]
