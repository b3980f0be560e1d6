"""The forms of output, and the exit codes."""

import os
import subprocess
import sys
from pathlib import Path

import yaml

from admission.documents.reader import read_documents
from loadtests.objects import job, task
from tests.check.samples import BAD_JOB, JOB

WARNED = JOB.replace("queue: research", "maxRetry: 0")
MESSAGE = "spec.tasks[0].minAvailable: 5 is more than the task's 2 replicas"


def test_text(check):
    status, out, err = check(BAD_JOB)
    finding, summary = out.splitlines()
    assert finding.startswith(f"in.yaml:14: job-counts: {MESSAGE}")
    assert (status, summary, err) == (1, "1 object checked: 1 refused, 0 warnings", "")


def test_a_warning_fails_only_a_strict_run(check):
    assert (check(WARNED).status, check(WARNED, "--strict").status, check(JOB, "--strict").status) == (
        0,
        1,
        0,
    )
    assert check(WARNED).out.splitlines()[0].endswith("(warning)")


def test_json(check):
    (finding,) = check([job(minAvailable=1, tasks=[task(minAvailable=5)])], "-n", "lab").report["findings"]
    assert finding.pop("message").startswith("5 is more")
    assert finding == {
        "file": "in.yaml",
        "line": 1,
        "kind": "Job",
        "namespace": "lab",
        "name": "train",
        "rule": "job-counts",
        "severity": "refusal",
        "path": "spec.tasks[0].minAvailable",
    }


def test_show_patched_leaves_only_yaml_on_standard_output(check):
    ran = check(WARNED, "--show-patched")
    (document,) = read_documents(ran.out.encode())
    assert (document.value["spec"]["maxRetry"], "job-zero-replaced" in ran.err) == (3, True)


def test_users_text_stays_text(run, tmp_path):
    name = os.fsdecode(b"a,b:%\n::error::\x1b[2J\xff.yaml")
    other = '---\napiVersion: v1\nkind: "\\e[2J\\n::error::"\n'
    (tmp_path / name).write_text(JOB.replace("name: worker", r'name: "%0A\e[2J\n::error::"') + other)
    text, github = (run("check", name, "-o", form).out for form in ("text", "github"))
    assert all(line.isprintable() for line in (text + github).split("\n"))
    *findings, summary = github.splitlines()
    assert len(findings) == len(text.splitlines()) - 1 > 0
    start = r"::error file=a%2Cb%3A%25\n%3A%3Aerror%3A%3A\x1b[2J\udcff.yaml,line=12,title=job-"
    assert all(line.startswith(start) and "%0A" not in line for line in findings)
    assert summary.startswith("::notice::1 object checked")
    assert run("check", name, "-o", "json").report["findings"][0]["file"].endswith("\x1b[2J\\udcff.yaml")


def test_a_fault_is_an_annotation_too(check):
    assert check("a: b: c", "-o", "github").out.startswith("::error file=in.yaml,line=1::broken YAML")


def test_colour_only_on_a_terminal_that_wants_it(check, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b" not in check(BAD_JOB).out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "\x1b[31mjob-counts\x1b[0m" in check(BAD_JOB).out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in check(BAD_JOB).out


def test_the_hooks_command_is_light_and_survives_an_ascii_terminal():
    (hook,) = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_bytes())
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "admission", *hook["entry"].split()[1:], "-"],
        input=JOB.replace("name: train", "name: Zoë").encode(),
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        check=False,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert (done.returncode, rb'"Zo\xeb"' in done.stdout, "yaml" in imported) == (1, True, True)
    assert not imported & {"kubernetes", "aiohttp", "uvicorn", "rich", "asyncio"}
