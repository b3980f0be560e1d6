"""Bounds on what reviews can cost. docs/security.md lists them for operators."""

from collections import Counter

from admission.process.http.limits import MAX_SMALL_BODY_BYTES

# An update carries two objects: up to 3 MiB from the client, and up to 1.5 MB from etcd.
MAX_BODY_BYTES = 16 * 2**20

# A body over each of these sizes belongs to the next lane.
LANE_BODY_BYTES = (MAX_SMALL_BODY_BYTES, 64 * 2**10, 512 * 2**10)
# Half of the hooks' time-out, which leaves the API server time to send the request again.
MAX_LANE_WAIT_SECONDS = 5
# For a body of each class of size, the bytes that all bodies in flight may add up to. Larger bodies are
# shed sooner, so they can't use up the room of smaller ones.
MAX_BYTES_IN_FLIGHT = (128 * 2**20, 112 * 2**20, 96 * 2**20, 64 * 2**20)

TOO_DEEP = "the body is nested too deeply to read"
# For each object of a review. The work of a review grows with these, not with its bytes.
# A real object that etcd can store, at up to 1.5 MB, has fewer.
MAX_CONTAINERS = 250_000
MAX_VALUES = 1_000_000
# Decoding one map holds every thread up, for about half a microsecond for each field.
MAX_FIELDS = 150_000
# A JSON object or list takes two bytes at least, so JSON up to this size is within all three limits.
ALWAYS_WITHIN_BYTES = 2 * MAX_CONTAINERS


_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"{[,:'))
_CHUNK_BYTES = 256 * 2**10


def shape_fault(json: bytes | memoryview, unread: bytes | memoryview = b"") -> str:
    """The message for a limit that the JSON exceeds, or "". `unread` is a part of it that is not counted."""
    if len(json) - len(unread) <= ALWAYS_WITHIN_BYTES:
        return ""
    counts = _count(json) - _count(unread)
    if counts[","] >= MAX_VALUES:
        return f"the object has more than {MAX_VALUES:,} values"
    if counts["{"] + counts["["] > MAX_CONTAINERS:
        return f"the object has more than {MAX_CONTAINERS:,} objects and lists"
    if counts[":"] > MAX_FIELDS:
        return f"the object has more than {MAX_FIELDS:,} fields"
    return ""


def _count(json: bytes | memoryview) -> Counter[str]:
    """How often each opening bracket, the comma and the colon stand outside strings. Nothing is parsed."""
    counts: Counter[str] = Counter()
    # The quote of a string, and the backslash of an escape, that the last chunk left open.
    still_open = b""
    for start in range(0, len(json), _CHUNK_BYTES):
        chunk = (still_open + json[start : start + _CHUNK_BYTES]).replace(b"\\\\", b"").replace(b'\\"', b"")
        pieces = chunk.translate(None, _NOT_STRUCTURE).split(b'"')
        structure = b"".join(pieces[::2])
        counts.update({mark: structure.count(ord(mark)) for mark in "{[,:"})
        still_open = (b"" if len(pieces) % 2 else b'"') + (b"\\" if chunk.endswith(b"\\") else b"")
    return counts
