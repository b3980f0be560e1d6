"""The parsers that are fuzzed, with valid inputs to start from and the tokens of their syntax."""

import json

from admission.documents import numbers, scalars
from admission.documents.reader import read_documents
from admission.documents.tree import Unreadable
from admission.kube import quantity
from admission.volcano.gosyntax import cron, duration, flags
from tests.fuzz import wire
from tests.fuzz.search import Target


def text_of(content):
    """Text reaches these parsers from JSON, and so holds no lone surrogate."""
    return content.decode(errors="replace")


def words(text, separator=" "):
    return tuple(word.encode() for word in text.split(separator))


def read_quantity(content):
    text = text_of(content)
    for value in (text, numbers.decimal(text), numbers.floating(text)):
        if value is not None and (nanos := quantity.parse(value)) is not None:
            quantity.is_whole(nanos)
            # Past 8Ei, an amount with a binary suffix is capped as it is read.
            assert quantity.parse(quantity.show(nanos)) == nanos or abs(nanos) >= 2**63 * quantity.UNIT


def read_duration(content):
    nanoseconds = duration.parse(text_of(content))
    assert nanoseconds is None or -(2**63) <= nanoseconds < 2**63


def read_number(content):
    text = text_of(content)
    for value in (numbers.decimal(text), numbers.integer_literal(text)):
        assert value is None or -(2**63) <= value < 2**63
    assert isinstance(numbers.floating(text), float | None)


def read_schedule(content):
    check_message(cron.fault(text_of(content)))


def read_flags(content):
    arguments, defaults = text_of(content).split("|"), {"master": "a", "port": 22, "no-root": False}
    parsed = flags.parse(arguments, defaults)
    assert list(map(type, parsed.values.values())) == [str, int, bool]
    assert parsed.stopped_at is None or 0 <= parsed.stopped_at < len(arguments)
    check_message(parsed.reason)


def read_document(content):
    for plain in (scalars.plain, scalars.as_written):
        try:
            documents = read_documents(content, plain)
        except Unreadable as error:
            check_message(str(error))
            lines = [error.line]
        else:
            json.dumps(
                [document.value for document in documents], allow_nan=False, ensure_ascii=False
            ).encode()
            lines = [document.place.line_of('a[0]["b"].c') for document in documents]
        assert all(0 <= line <= len(content) + 2 for line in lines)


def check_message(message):
    """A message is one short line, whatever the input."""
    assert message.isprintable()
    assert len(message) < 1000


YAML = """\
# a comment
a: &x
  - b: {c: 1.5, "d": [~, yes, 0x1F, '1']}
    1e3: !!binary aGk=
---
m: &m {p: !!int "3", .5: !!float 1}
n:
  <<: [*m, {q: 2}]
  ? text
  : |
    two
    lines
...
"""
JSON = '{"a": [{"b": {"c": -1.5e3}}, null, true, "\\ud83d\\ude00\\n"],\n "d": {}}\n{"e": 0}'
JSON_TOKENS = words(r'{ } [ ] , : {}, [], 0, null "a", "k%d":"v", {"a": \u00e9 \ud800 \"')

TARGETS = {
    "quantities": Target(
        read_quantity, words("500m 2Gi -1.5e3 +.1E-9 8Ei 1 0.000001n"), words("Ki Ei E e- m n k 00 .0 inf")
    ),
    "durations": Target(
        read_duration, words("1h30m -1.5s 0 +3µs 9223372036854775807ns .5ms"), words("h m s ms µs 1s .5 00")
    ),
    "numbers": Target(
        read_number, words("-12 0x_1F 0b1_1 0o17 1_0.5e-3 0x1.8p+3 Infinity"), words("0x 0b 0_ 1_ p f e+ nan")
    ),
    "cron": Target(
        read_schedule,
        words("*/5 1-5,7 ? JAN-mar sun|0 0 1/2 * *|@midnight|@every 1h30m", "|"),
        words("*|/|,|?|@|@every |dec|1-2|1,| *", "|"),
    ),
    "plugin-flags": Target(
        read_flags,
        words("--master=a|-port|0x16|--no-root --no-root=false|--port=1_0|--"),
        words("| = -- --port --master= |--no-root 0x 1_"),
    ),
    "documents": Target(
        read_document,
        (
            YAML.encode(),
            YAML.encode("utf-16"),
            JSON.encode(),
            b"a: b\n",
            b"%TAG !t! a\n--- [!t!b c]",
            b'{"a": 1}',
        ),
        (
            *words("{ } [ ] # > | {{ }} {} *x *m .inf 1e999 NaN // ``` “"),
            *words(r'\ud800 \U00110000 \x {"a":'),
            *words(": |- |? |, |&a |<<: |---\n|\n  |\n\n|  |k: v\n|k%d: v\n|&%d a, ", "|"),
            *words("!!binary |!!int |!!float |!!null |!a%ff |%TAG !%d! a\n|%YAML 1.1\n", "|"),
        ),
    ),
    "patterns": Target(
        wire.answer_pattern,
        words(r"^node-[0-9]{1,3}$ (?i)(?P<n>a|b)*? [[:alpha:]\pL-]+ \Qa.\E\p{^Greek}\x{10FFFF}"),
        words(
            r"( ) (?: (?i) (?P<n%d> [ ] [: :] [^a] a-z | * + ? { } {1000} {2,} a{0,999} \pL \p{ \PN \Q \E \C"
        ),
    ),
    "reviews": Target(wire.answer_review, wire.REVIEWS, JSON_TOKENS, is_json=True),
    "watch-lines": Target(wire.apply_watch, wire.WATCHES, JSON_TOKENS, is_json=True),
}
