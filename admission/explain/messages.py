"""The useful part of what Volcano's programs write into Events and conditions."""

import re

_MAX_LENGTH = 600
# The controller prints the API server's whole answer in Go's syntax, and a long Event may be cut off.
_STATUS_MESSAGE = re.compile(r'StatusError\{.*?\bMessage:"((?:[^"\\]|\\.)*)')
_GO_ESCAPE = re.compile(r'\\(["\\])')
_GO_VALUE_START = re.compile(r"(?:&|\[\]|map\[\w+\])*\b[a-z]\w{0,30}\.[A-Z]\w{0,60}\{")
_PREAMBLE = re.compile(
    r'^(?:\(combined from similar events\): )?(?:.{0,80}?, err: )?(?:pods "[^"]*" is forbidden: )?'
)
_NODE_REASONS = re.compile(r"\b\d+/\d+ nodes are (?:un)?available: (.+)|all nodes are unavailable: (.+)")


def plain(message: str) -> str:
    """The reason in a message, on one line of bounded length and without dumps of Go's structs."""
    if status := _STATUS_MESSAGE.search(message):
        message = _GO_ESCAPE.sub(r"\1", status[1])
    text = _without_go_values(_PREAMBLE.sub("", " ".join(message.split()))).rstrip(". ")
    return text if len(text) <= _MAX_LENGTH else f"{text[:_MAX_LENGTH]}..."


def _without_go_values(text: str) -> str:
    kept, position = [], 0
    while start := _GO_VALUE_START.search(text, position):
        kept += [text[position : start.start()], "{...}"]
        position, depth = start.end(), 1
        while depth and position < len(text):
            depth += {"{": 1, "}": -1}.get(text[position], 0)
            position += 1
    return "".join(kept) + text[position:]


def node_reasons(message: str) -> str:
    """Why a scheduler ruled out the nodes, with its counts. Empty for what healthy gangs are told too."""
    found = _NODE_REASONS.search(message)
    return plain((found[1] or found[2]).partition(" preemption: ")[0]) if found else ""


def sentence(text: str) -> str:
    """The text with a capital and a full stop."""
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")


def duration(seconds: float) -> str:
    """A length of time, in its largest unit."""
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"
