"""The Queues, quotas and the like in the files of a Git repository that are not themselves being checked."""

import os
import re
import subprocess
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from admission.check.inputs import SUFFIXES, Manifest, file_has, read_inputs
from admission.check.outcome import Outcome
from admission.findings import quoted
from admission.judge.catalog import KINDS
from admission.judge.identity import Identity, identity
from admission.judge.objects import Judge
from admission.kinds import JOB_TEMPLATE, QUEUE


class NoRepository(Exception):
    """Git could not list the files. The message says why."""


def surroundings(inputs: Sequence[Manifest], judge: Judge, outcome: Outcome) -> list[Manifest]:
    """The objects that work depends on, from the tracked files that are not among the inputs.

    A repository that defines one object twice is for several clusters, or has patches. Then only the files
    beside an input count, and of those no object that is still defined twice. An object that leaves its
    namespace to kustomize, or to `-n`, also counts only beside an input.
    """
    wanted = {key for key, kind in judge.kinds.items() if key not in KINDS or kind in (QUEUE, JOB_TEMPLATE)}
    pattern = re.compile(
        "|".join(rf"""kind["']?\s*:\s*["']?{kind}(?:List)?\b""" for _, kind in wanted).encode()
    )
    given = {os.path.realpath(manifest.file) for manifest in inputs}
    folders = {os.path.dirname(path) for path in given}
    files = [path for path in _tracked() if os.path.realpath(path) not in given and file_has(pattern, path)]

    def is_wanted(manifest: Manifest) -> bool:
        subject = identity(manifest.obj)
        return (subject.api_version, subject.kind) in wanted and judge.reads(subject)

    def is_beside(manifest: Manifest) -> bool:
        return os.path.dirname(os.path.realpath(manifest.file)) in folders

    def has_place(manifest: Manifest) -> bool:
        subject = identity(manifest.obj)
        return bool(subject.namespace) or not judge.kinds[subject.api_version, subject.kind].namespaced

    own, others = list(filter(is_wanted, inputs)), list(filter(is_wanted, read_inputs(files, Outcome())))
    others = [each for each in others if has_place(each) or is_beside(each)]
    if twice := _defined_twice(own + others):
        first = min(twice)
        outcome.notes.append(
            f"{first.kind} {quoted(first.name)} is defined more than once in this repository, so of the other"
            " files only those beside the inputs count"
        )
        others = list(filter(is_beside, others))
        twice = _defined_twice(own + others)
    return [each for each in others if identity(each.obj) not in twice]


def _defined_twice(manifests: Sequence[Manifest]) -> set[Identity]:
    return {
        subject for subject, count in Counter(identity(each.obj) for each in manifests).items() if count > 1
    }


def _tracked() -> list[str]:
    """The YAML and JSON files that Git tracks under the working folder, but for Helm's templates."""
    try:
        listed = subprocess.run(["git", "ls-files", "-z"], capture_output=True, check=False)
    except OSError as error:
        raise NoRepository(f"git can't be run: {error.strerror}") from None
    if listed.returncode:
        raise NoRepository(listed.stderr.decode(errors="replace").strip())
    paths = (Path(os.fsdecode(name)) for name in listed.stdout.split(b"\0"))
    return [str(path) for path in paths if path.suffix.lower() in SUFFIXES and "templates" not in path.parts]
