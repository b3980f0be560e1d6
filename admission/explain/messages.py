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
# How the message starts that a pod gets when the scheduler has said nothing about the pod itself.
_OF_THE_GANG = re.compile(r"(?:\d+/\d+ tasks in gang unschedulable: )?pod group is ")
_ORIGIN = re.compile(r"Origin reason is (\S+): (.*)")
_AWAITS_ROOM = re.compile(r"can possibly be assigned to (\S+?),? once resource is released")
_SHORT_OF = re.compile(r"(?:[Ii]nsufficient|: overused) ([\w./-]*\w)")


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
    """Why a scheduler ruled out the nodes for this very pod, with its counts. Empty if it doesn't say."""
    found = None if _OF_THE_GANG.match(message) else _NODE_REASONS.search(message)
    return plain((found[1] or found[2]).partition(" preemption: ")[0]) if found else ""


def origin_reason(message: str) -> tuple[str, str]:
    """The pod that a message about a whole gang names as having found no node, and why. Both may be empty."""
    found = _ORIGIN.search(message)
    return (found[1], node_reasons(found[2])) if found else ("", "")


def awaited_node(message: str) -> str:
    """The node on which the scheduler has promised a pod the room of others that are leaving."""
    return found[1] if (found := _AWAITS_ROOM.search(message)) else ""


def resources_short(message: str) -> list[str]:
    """The resources that a scheduler's message calls insufficient or overused."""
    return list(dict.fromkeys(_SHORT_OF.findall(message)))


def sentence(text: str) -> str:
    """The text with a capital and a full stop."""
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")


def duration(seconds: float) -> str:
    """A length of time, in its largest unit."""
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"
