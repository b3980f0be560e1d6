"""Tells an empty probe, hook or source apart from one of a newer kind that our typed views lack.

Decoding drops unknown fields, so both look empty. Only the JSON as it was sent can tell them apart.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct

from admission.findings import Finding, Findings

# The `fault` of a finding about a part that sets none of the kinds that we know.
NO_KNOWN_KIND = "sets no known kind"

_path_steps = re.compile(r"\w+").findall


def without_unknown_kinds(findings: Iterable[Finding], view: Struct, document: Callable[[], Any]) -> Findings:
    """The findings, without each "sets none of" finding whose part has a field that the view lacks.

    The findings' paths start at `view`. `document` gives the parsed JSON that it was decoded from, and is
    called only if there is such a finding.
    """
    for finding in findings:
        if finding.fault != NO_KNOWN_KIND or not _has_unknown_field(view, document(), finding.path):
            yield finding


def _has_unknown_field(view: Any, json: Any, path: str) -> bool:
    for step in _path_steps(path):
        if step.isdecimal():
            view, json = view[int(step)], json[int(step)]
        else:
            name = view.__struct_fields__[view.__struct_encode_fields__.index(step)]
            view, json = getattr(view, name), json[step]
    return any(value is not None and key not in view.__struct_encode_fields__ for key, value in json.items())
