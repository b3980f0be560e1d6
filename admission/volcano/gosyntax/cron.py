"""Validation of schedules in the standard form of robfig/cron v3, as Volcano's CronJobs use them."""

import re
from typing import NamedTuple

from admission.documents import numbers
from admission.findings import quoted
from admission.kube.memo import memoized
from admission.volcano.gosyntax import duration

_SHORTHANDS = ("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")
# Python also counts the four ASCII separators as white space; Go does not.
_WORD = re.compile(r"[\S\x1c-\x1f]+")


class _CronField(NamedTuple):
    """One of a schedule's five fields, with its range and the names that can stand for its numbers."""

    title: str
    lowest: int
    highest: int
    names: tuple[str, ...] = ()

    def value(self, text: str) -> int | None:
        """The number that the text stands for, or None if it is invalid in this field."""
        # Go lowers the dotted capital I to a plain `i`.
        name = text.replace("\u0130", "i").lower()
        value = self.lowest + self.names.index(name) if name in self.names else numbers.decimal(text)
        return value if value is not None and self.lowest <= value <= self.highest else None


_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FIELDS = (
    _CronField("minute", 0, 59),
    _CronField("hour", 0, 23),
    _CronField("day of the month", 1, 31),
    _CronField("month", 1, 12, _MONTHS),
    _CronField("day of the week", 0, 6, ("sun", "mon", "tue", "wed", "thu", "fri", "sat")),
)


@memoized
def fault(schedule: str) -> str:
    """The reason why the schedule is invalid, or an empty string if it is valid."""
    if schedule.startswith("@every "):
        interval = schedule.removeprefix("@every ")
        readable = duration.parse(interval) is not None
        return "" if readable else f"{quoted(interval)} is not a duration such as 90m or 1h30m"
    if schedule.startswith("@"):
        known = schedule in _SHORTHANDS
        return "" if known else f"the shorthands are {', '.join(_SHORTHANDS)} and @every <duration>"
    words = [word[0] for word in _WORD.finditer(schedule)]
    if len(words) != len(_FIELDS):
        return (
            f"it has {len(words)} fields, and needs 5: minute, hour, day of the month, month, day of the week"
        )
    for word, field in zip(words, _FIELDS, strict=True):
        for item in dict.fromkeys(word.split(",")):
            if item and (problem := _item_fault(item, field)):
                return f"in the {field.title}, {problem}"
    return ""


def _item_fault(item: str, field: _CronField) -> str:
    span, slash, step = item.partition("/")
    if slash and (numbers.decimal(step) or 0) < 1:
        return f"the step {quoted(step)} is not a whole number above 0"
    first, hyphen, last = span.partition("-")
    if first in ("*", "?"):
        return ""
    if "-" in last:
        return f"the range {quoted(span)} has more than two ends"
    start, end = field.value(first), field.value(last if hyphen else first)
    if start is None or end is None:
        named = f" or {field.names[0]} to {field.names[-1]}" if field.names else ""
        return f"{quoted(first if start is None else last)} is not {field.lowest} to {field.highest}{named}"
    return f"the range {quoted(span)} runs backwards" if start > end else ""
