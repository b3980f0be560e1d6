"""Bounds on what one request can cost. Each is well above anything that an API server sends."""

from __future__ import annotations

from array import array
from itertools import accumulate

# An update carries two objects: up to 3 MiB from the client, and up to 1.5 MB from etcd.
MOST_BODY_BYTES = 16 * 2**20
MOST_HEADER_BYTES = 64 * 2**10
# The time from a request's first byte to its last. The API server gives up after 30 s at most.
READ_SECONDS = 30
# Above the API server's 90 s, so that it is never we who close a connection that it may be about to use.
IDLE_SECONDS = 120
# Connections are retired after a reply at this age, so that a new replica gets its share.
CONNECTION_AGE_SECONDS = 60

# JSON this deep is always read. A small body that is deeper is read if the parser can take it.
MOST_DEPTH = 500
TOO_DEEP = f"the body is nested more than {MOST_DEPTH} levels deep"
# The work of a review grows with these, not with its bytes.
MOST_CONTAINERS = 250_000
MOST_VALUES = 1_000_000

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"{}[],'))
_DEPTH_STEPS = bytes.maketrans(b"{[}]", b"\x01\x01\xff\xff")


def shape_fault(json: bytes) -> str:
    """Which limit the JSON is past, found without parsing it; empty if none."""
    # An object or a list takes two bytes at least, so this is within the other limits.
    if len(json) <= 2 * MOST_CONTAINERS:
        return ""
    unescaped = json.replace(b"\\\\", b"").replace(b'\\"', b"")
    # Two quotes in a row enclose nothing, or have nothing between them; either way they can go.
    marks = unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    if marks.count(b'"') > 4 * MOST_VALUES:
        return f"the body has more than {MOST_VALUES:,} values"
    structure = b"".join(marks.split(b'"')[::2])
    if structure.count(b",") >= MOST_VALUES:
        return f"the body has more than {MOST_VALUES:,} values"
    if structure.count(b"{") + structure.count(b"[") > MOST_CONTAINERS:
        return f"the body has more than {MOST_CONTAINERS:,} objects and lists"
    steps = array("b", structure[: 2 * MOST_CONTAINERS + MOST_VALUES].translate(_DEPTH_STEPS, b","))
    if max(accumulate(steps), default=0) > MOST_DEPTH:
        return TOO_DEEP
    return ""
