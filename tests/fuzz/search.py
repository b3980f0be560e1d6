"""A mutation fuzzer: finds inputs that make a target raise, or whose cost grows faster than their size."""

import gc
import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

# Pieces that have broken parsers of every kind.
COMMON_TOKENS = (
    *(bytes([byte]) for byte in b"\0\t\n\r\x1b\x1c\x7f\x80\xff \"'\\+-._019e"),
    *(text.encode() for text in ("\x85", "\xa0", "²", "٣", "İ", "\u2028", "\ufeff", "😀")),
    *(b"\xed\xa0\x80", b"9" * 20, b"9" * 400, b"9" * 5000, b"0" * 5000),
)
JSON_VALUES = (
    *b'null true 0 -1 1.5 1e999 2147483648 18446744073709551616 "" "a" [] {} [null] [{}] {"a":null}'.split(),
    *(
        b'"\\ud800"',
        b'"\\u0000\\n"',
        b'"\xff"',
        b'{"\xff":1}',
        b"9" * 400,
        b"9" * 5000,
        b'"%b"' % (b"a" * 5000),
    ),
    *(b"[" * depth + b"]" * depth for depth in (300, 1200)),
    *(b'{"a":' * depth + b"1" + b"}" * depth for depth in (300, 1200)),
)
# The sizes, in bytes, at which a shape is timed. Only a shape that is still suspect goes on to the next.
SIZES = (2**11, 2**14, 2**17, 2**20)
# CPU seconds at the first size below which no growth can matter, and at which a measurement is conclusive.
NEGLIGIBLE_SECONDS, CONCLUSIVE_SECONDS = 0.00005, 0.1
# Cost may grow as size to this power. Linear work measures up to about 1.3, and quadratic work 2.
MAX_EXPONENT = 1.6


@dataclass(frozen=True)
class Target:
    """A parser. `run` raises if the parser does, or if its answer is of the wrong form."""

    run: Callable[[bytes], object]
    seeds: tuple[bytes, ...]
    # The words and punctuation of its syntax.
    tokens: tuple[bytes, ...]
    # Whether each seed is one JSON value. Most edits of bytes break those, so values are replaced too.
    is_json: bool = False


def mutated(target, dice):
    """One of the target's seeds, after a few random edits."""
    content = dice.choice(target.seeds)
    if target.is_json and dice.random() < 0.6:
        return _with_another_value(content, dice)
    for _ in range(dice.choice((1, 1, 2, 3, 8))):
        start = dice.randint(0, len(content))
        end = start + dice.choice((0, 0, 1, 2, 8, 64))
        content = content[:start] + dice.choice((b"", *(_piece(target, dice),) * 4)) + content[end:]
    return content


def _with_another_value(content, dice):
    document = json.loads(content)
    containers, places = [document], []
    for container in containers:
        for key in container if isinstance(container, dict) else range(len(container)):
            places.append((container, key))
            if isinstance(container[key], dict | list):
                containers.append(container[key])
    container, key = dice.choice(places)
    container[key] = "REPLACED"
    line = json.dumps(document, separators=(",", ":")).encode() + b"\n"
    return line.replace(b'"REPLACED"', dice.choice(JSON_VALUES))


def _piece(target, dice):
    seed = dice.choice(target.seeds)
    start = dice.randint(0, len(seed))
    token = dice.choice(target.tokens)
    excerpt = seed[start : start + dice.randint(1, 24)]
    return dice.choice(
        (token, token, token + dice.choice(target.tokens), dice.choice(COMMON_TOKENS), excerpt)
    )


class Shape(NamedTuple):
    """An input that can have any size. `opening` and `closing` repeat, with a counter in place of `%d`."""

    head: bytes
    opening: bytes
    middle: bytes
    closing: bytes
    tail: bytes

    def of_size(self, size):
        numbers = range(size // len(self.opening + self.closing) + 1)

        def repeated(piece):
            if b"%d" not in piece:
                return piece * len(numbers)
            return b"".join(piece.replace(b"%d", b"%05d" % number) for number in numbers)

        return self.head + repeated(self.opening) + self.middle + repeated(self.closing) + self.tail


def random_shape(target, dice):
    def piece():
        return _piece(target, dice)[:24] or b" "

    content = dice.choice((dice.choice(target.seeds), mutated(target, dice)[:1500]))
    first, second = sorted(dice.randint(0, len(content)) for _ in range(2))
    cuts = [at + 1 for at, byte in enumerate(content) if byte in b"{[,"]
    if target.is_json and cuts and dice.random() < 0.5:
        # Repeating what lies between two nearby commas or brackets often leaves valid JSON.
        start = dice.randrange(len(cuts))
        first, second = cuts[start], dice.choice(cuts[start : start + 6])
        members = content[first:second].replace(b'":', b'%d":', dice.randint(0, 1)) or b" "
        return Shape(content[:first], members, b"", b"", content[first:])
    opening = dice.choice((piece(), piece(), piece() + b"%d" + piece()))
    closing = dice.choice((b"", piece()))
    tail = dice.choice((content[second:], content[second:], piece()))
    return Shape(content[:first], opening, content[first:second], closing, tail)


def superlinear(run, shape, clock=time.process_time):
    """How the shape's cost grows, if that is faster than its size; otherwise empty."""

    def cost(content, tries):
        seconds = []
        for _ in range(tries):
            # A full garbage collection would count the rest of the heap against this input.
            gc.disable()
            try:
                started = clock()
                run(content)
                seconds.append(clock() - started)
            finally:
                gc.enable()
        return max(min(seconds), 1e-9)

    small = shape.of_size(SIZES[0])
    if cost(small, 1) < NEGLIGIBLE_SECONDS:
        return ""
    for size in SIZES[1:]:
        large = shape.of_size(size)
        before = cost(small, 2)
        allowed = before * (len(large) / len(small)) ** MAX_EXPONENT
        # A busy machine only adds time, so a slow run has to be slow twice.
        if (after := cost(large, 1)) > allowed and (after := min(after, cost(large, 1))) > allowed:
            if after > CONCLUSIVE_SECONDS or size == SIZES[-1]:
                power = math.log(after / before, len(large) / len(small))
                return f"{len(large):,} bytes take {after:.2f} s, and cost grows as size^{power:.1f}"
        elif after < before * len(large) / len(small) * 1.2:
            break
        small = large
    return ""
