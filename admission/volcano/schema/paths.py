"""The way from an object's root to one of its values."""

import re
from collections.abc import Iterable

from admission.findings import key_path

# Keys and list indexes.
Steps = tuple[str | int, ...]

_is_plain_name = re.compile(r"[A-Za-z_][-A-Za-z0-9_]{0,79}").fullmatch


def path_of(steps: Iterable[str | int]) -> str:
    """The steps as a finding's path, such as `spec.tasks[0].limits["nvidia.com/gpu"]`."""
    path = ""
    for step in steps:
        if isinstance(step, int):
            path += f"[{step}]"
        else:
            path = f"{path}.{step}" if _is_plain_name(step) else key_path(path, step)
    return path.removeprefix(".")
