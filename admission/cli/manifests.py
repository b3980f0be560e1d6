"""Reads the manifests that a flag names."""

from collections.abc import Sequence

from admission.check.inputs import Manifest, read_inputs
from admission.check.outcome import Outcome
from admission.errors import UsageError


def manifests_in(paths: Sequence[str], flag: str) -> list[Manifest]:
    """The objects in the paths. Raises UsageError if one can't be read."""
    reading = Outcome()
    manifests = list(read_inputs(paths, reading))
    for file, line, message in reading.faults:
        raise UsageError(f"{flag}: {file}{f':{line}' if line else ''}: {message}")
    return manifests
