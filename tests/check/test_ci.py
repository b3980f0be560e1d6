"""`check` in CI: SARIF, JSON in any locale, the pre-commit hook, and Helm's templates."""

import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from tests.check.samples import BAD_JOB, JOB

pytestmark = pytest.mark.slow

PROJECT = Path(__file__).parents[2]


@pytest.fixture
def sarif(run, tmp_path):
    (tmp_path / "my jobs").mkdir()
    (tmp_path / "my jobs/a.yaml").write_text(
        BAD_JOB.replace("  name: train", "  name: x\n  name: Zoë"), "utf-8"
    )
    (tmp_path / "b.yaml").write_text(BAD_JOB, "utf-8")
    ran = run("check", "-osarif", "my jobs", tmp_path / "b.yaml", "gone.yaml")
    assert ran.status == 2
    return ran.report


def test_sarif_has_each_findings_rule_level_file_and_line(sarif):
    (run,) = sarif["runs"]
    found = []
    for result in run["results"]:
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        place = result["locations"][0]["physicalLocation"]
        found.append((result["ruleId"], result["level"], place["artifactLocation"]["uri"], place["region"]))
    assert found == [
        ("api-server", "error", "my%20jobs/a.yaml", {"startLine": 6}),
        ("duplicate-key", "warning", "my%20jobs/a.yaml", {"startLine": 6}),
        ("job-counts", "error", "b.yaml", {"startLine": 14}),
    ]
    assert run["invocations"][0]["executionSuccessful"] is False


def test_sarif_is_valid_against_its_schema(sarif):
    # OASIS's terms are not those of this project, so the schema is not kept here.
    path = os.environ.get("SARIF_SCHEMA") or pytest.skip(
        "set SARIF_SCHEMA to OASIS's sarif-schema-2.1.0.json"
    )
    jsonschema.validate(sarif, json.loads(Path(path).read_bytes()))


@pytest.mark.parametrize("form", ["json", "sarif"])
def test_json_is_valid_in_an_ascii_locale(form):
    done = subprocess.run(
        [sys.executable, "-m", "admission", "check", "-o", form, "-"],
        input=JOB.replace("name: train", "name: Zoë🌋").encode(),
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert "Zoë🌋" in json.dumps(json.loads(done.stdout), ensure_ascii=False)


@pytest.mark.parametrize(
    "name",
    [
        '"{{ .Release.Name }}"',
        "a-{{ .Release.Name }}",
        'a-{{ include "b" .Values | c: 1 }}',
        "{{ .Values.a }}",
    ],
)
def test_an_unrendered_template_is_named_with_what_to_pipe_in(check, name):
    ran = check(JOB.replace("name: train", f"name: {name}"))
    assert (ran.status > 0, "`helm template CHART | vc-admission check -`" in ran.err) == (True, True)


def test_the_hook_runs_under_pre_commit(tmp_path):
    # With `system`, pre-commit uses this installation, and needs no network to build one of its own.
    hooks = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_bytes())
    config = {"repos": [{"repo": "local", "hooks": [hook | {"language": "system"} for hook in hooks]}]}
    files = {
        ".pre-commit-config.yaml": json.dumps(config),
        "chart/templates/a.yaml": "{{ if }}",
        "job.yaml": JOB,
    }
    repository = tmp_path / "repository"
    for name, content in files.items():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        (repository / name).write_text(content, "utf-8")
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {
        "PRE_COMMIT_HOME": str(tmp_path),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}",
    }

    def call(*command):
        return subprocess.run(command, cwd=repository, env=env, capture_output=True, text=True)

    call("git", "init")
    call("git", "add", ".")
    assert call("pre-commit", "validate-manifest", PROJECT / ".pre-commit-hooks.yaml").returncode == 0
    done = call("pre-commit", "run", "--all-files")
    assert (done.returncode, "Passed" in done.stdout) == (0, True), done
    (repository / "job.yaml").write_text(JOB.replace("replicas", "replica"), "utf-8")
    done = call("pre-commit", "run", "--all-files")
    assert (done.returncode, "job.yaml:13: unknown-field" in done.stdout) == (1, True), done
