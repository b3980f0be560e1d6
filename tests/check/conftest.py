import json
from typing import NamedTuple

import pytest

from admission.cli import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def report(self):
        return json.loads(self.out)

    @property
    def found(self):
        return [(finding["name"], finding["rule"]) for finding in self.report["findings"]]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return Ran(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run


@pytest.fixture
def check(run, tmp_path):
    """Checks one file, given as its bytes or text, or as a list of objects for a report in JSON."""

    def check(content, *flags):
        if isinstance(content, list):
            content, flags = "\n".join(map(json.dumps, content)), ("--output=json", *flags)
        (tmp_path / "in.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return run("check", "in.yaml", *flags)

    return check
