"""The form of a row of advice, and the literal-minded user who follows it."""

import copy
import json
import re
from dataclasses import dataclass, field

from admission.judge.catalog import KINDS
from tests.builders import BUILT_IN
from tests.reviewing import Judge

# In a way out, as a key: the field that the finding names. A longer key continues that path.
HERE = "@"
# In a way out, as keys: other objects that are stored or replaced, and the server's new settings.
CLUSTER, SETTINGS = "(cluster)", "(settings)"
# In a way out, as a value: the field is removed.
GONE = object()


def offered(value):
    """In a way out, as a value: each value that the message offers. Any other function converts it."""
    return value


@dataclass(frozen=True)
class Row:
    rule: str
    # None for the deletion of `old`.
    obj: dict | None
    # A pattern for the advice in the message. Its group, if it has one, is the values on offer.
    says: str
    # Each way out is a map of fields to their new values.
    ways: tuple[dict, ...]
    old: dict | None = None
    cluster: tuple = ()
    settings: dict = field(default_factory=dict)


def rows_for(rule, **shared):
    """Gives a builder. Without a way out, each offered value is written into the field that is named."""

    def row(obj, says, *ways, **details):
        return Row(rule, obj, says, ways or ({HERE: offered},), **(shared | details))

    return row


def admit(obj, old=None, cluster=(), settings=None):
    """The object after defaulting, and all that the mutating and the validating path find."""
    judge, problems = Judge((*BUILT_IN, *cluster), **(settings or {})), []
    kind = KINDS[(obj or old)["apiVersion"], (obj or old)["kind"]]
    for webhook in filter(None, (kind.mutate, kind.validate)):
        judged = judge(webhook.path, obj, old)
        obj = judged.obj
        problems += judged.verdict.refusals + judged.verdict.warnings
    return json.loads(json.dumps(obj)), problems


def stored_before(row):
    return row.old and admit(row.old, None, row.cluster, row.settings)[0]


def advice(row):
    """The finding whose advice the row follows."""
    _, problems = admit(row.obj, stored_before(row), row.cluster, row.settings)
    found = [p.finding for p in problems if p.rule == row.rule and re.search(row.says, p.finding.message)]
    assert found, (row.says, [str(problem) for problem in problems])
    return found[0]


def values_in(text):
    """Each choice in a list, or the values at both ends of a range."""
    if match := re.fullmatch(r"(\d+) to (\d+)", text):
        low, high = map(int, match.groups())
        return sorted({low, min(low + 1, high), max(low, high - 1), high})
    if match := re.fullmatch(r"(\d+) or more", text):
        return [int(match[1]), int(match[1]) + 1, int(match[1]) + 100]
    return [int(word) if word.isdigit() else word.strip('"') for word in re.split(", | or ", text)]


def steps_of(path):
    steps = re.findall(r'\["(.*?)"\]|\[(\d+)\]|([^.[]+)', path)
    return [int(index) if index else key or name for key, index, name in steps]


def read(obj, path):
    for step in steps_of(path):
        obj = obj[step]
    return obj


def _write(obj, path, value):
    *parents, last = steps_of(path)
    for step in parents:
        obj = obj[step] if isinstance(step, int) else obj.setdefault(step, {})
    if value is not GONE:
        obj[last] = value
    elif isinstance(last, int) or last in obj:
        del obj[last]


@dataclass
class Followed:
    obj: dict | None
    cluster: tuple
    settings: dict
    # The fields that were given a value from the message.
    written: dict


def follow(row):
    """The outcome of each way out, with each value on offer."""
    finding = advice(row)
    match = re.search(row.says, finding.message)
    for way in row.ways:
        for value in values_in(match[1]) if match.groups() and any(map(callable, way.values())) else [None]:
            # Through JSON, so that no two fields share a value.
            obj, written = json.loads(json.dumps(row.obj)), {}
            edits = {key: new(value) if callable(new) else copy.copy(new) for key, new in way.items()}
            cluster, settings = edits.pop(CLUSTER, ()), edits.pop(SETTINGS, {})
            for key, new in edits.items():
                path = key.replace(HERE, finding.path)
                _write(obj, path, GONE if way[key] is GONE else new)
                if callable(way[key]):
                    written[path] = new
            yield Followed(obj, (*row.cluster, *cluster), row.settings | settings, written)
