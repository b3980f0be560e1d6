"""Times such as `2025-01-31T12:00:00Z`, read as Go's time.Parse reads RFC 3339."""

import re
from calendar import monthrange

# Go is laxer than the RFC: it takes an hour of one digit, a comma before the fraction, and offsets to 24:60.
_SYNTAX = re.compile(
    r"(\d{4})-(0[1-9]|1[0-2])-(\d\d)T(?:[01]?\d|2[0-3])(?::[0-5]\d){2}(?:[.,]\d+)?"
    r"(?:Z|[-+](?:[01]\d|2[0-4]):(?:[0-5]\d|60))",
    re.ASCII,
)


def is_valid(text: str) -> bool:
    """Whether the text is a time."""
    match = _SYNTAX.fullmatch(text)
    return match is not None and 1 <= int(match[3]) <= monthrange(int(match[1]), int(match[2]))[1]
