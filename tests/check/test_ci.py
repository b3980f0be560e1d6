"""`check` in CI: SARIF, JSON in any locale, the pre-commit hook, and Helm's templates."""

import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from loadtests import objects
from tests.check.samples import BAD_JOB, JOB

pytestmark = pytest.mark.slow

PROJECT = Path(__file__).parents[2]
LARGE_JOB = JOB + "              resources: {requests: {cpu: 2}}\n"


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
        "playbook.yml": "- name: {{ item }}\n",
        "settings.json": '{"a": 1, // note\n "b": [}',
        "queues/research.yaml": json.dumps(objects.queue("research", capability={"cpu": "1"})),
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
    (repository / "job.yaml").write_text(LARGE_JOB, "utf-8")
    done = call("pre-commit", "run", "--verbose", "--files", "job.yaml")
    assert 'queue "research" allows 1' in done.stdout


@pytest.fixture
def hook(run, tmp_path, monkeypatch):
    """Runs what the hook does on the first of these files, in a repository that has them all."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)

    def hook(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(
                content if isinstance(content, str) else json.dumps(content), "utf-8"
            )
        subprocess.run("git init -q && git add .", shell=True, check=True, capture_output=True)
        return run("check", "--allow-empty", "--git", "-ojson", next(iter(files)))

    return hook


def research(cpu, **spec):
    return objects.queue("research", capability={"cpu": cpu}, **spec)


def test_an_unchanged_file_counts_and_its_own_faults_are_not_reported(hook):
    ran = hook({"job.yaml": LARGE_JOB, "a/q.yaml": research("1", typo=1), "b.yaml": "kind: Queue\n\t["})
    assert (ran.status, ran.report["checked"], ran.found) == (0, 1, [("train", "fits-queue")])


def test_a_changed_queue_is_held_to_its_unchanged_parent(hook):
    ran = hook(
        {"q.yaml": research("8", parent="lab"), "lab.yaml": objects.queue("lab", capability={"cpu": "4"})}
    )
    assert ran.found == [("research", "queue-nested-capability")]


@pytest.mark.parametrize(("folder", "warnings"), [("dev", 1), ("prod", 0), ("jobs", 0)])
def test_another_clusters_queue_does_not_count(hook, folder, warnings):
    ran = hook({f"{folder}/job.yaml": LARGE_JOB, "dev/q.yaml": research("1"), "prod/q.yaml": research("100")})
    assert (len(ran.found), "defined more than once" in ran.report["notes"][0]) == (warnings, True)


@pytest.mark.parametrize(
    ("content", "status"),
    [("a: {{ b }}: c", 0), ("kind: Job\nsteps: []", 0), ("# Volcano\n\t[", 0), (JOB + "\t[", 2)],
)
def test_a_broken_file_fails_the_hook_only_if_it_is_for_volcano(hook, content, status):
    assert hook({"a.yaml": content}).status == status


@pytest.mark.parametrize(
    ("folder", "namespace", "rules"),
    [("a", {}, ["fits-quota"]), ("b", {}, []), ("b", {"namespace": "default"}, ["fits-quota"])],
)
def test_a_quota_with_no_namespace_counts_only_in_its_own_folder(hook, folder, namespace, rules):
    quota = {
        "apiVersion": "v1",
        "kind": "ResourceQuota",
        "metadata": {"name": "q", **namespace},
        "spec": {"hard": {"cpu": 1}},
    }
    assert [rule for _, rule in hook({"a/job.yaml": LARGE_JOB, f"{folder}/quota.yaml": quota}).found] == rules


def test_git_outside_a_repository_is_named(check, monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    assert check(JOB, "--git").err.startswith("vc-admission: --git: fatal: not a git repository")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_finding_in_helms_output_names_its_object_and_template(check, encoding):
    rendered = (
        f"---\n# Source: c/templates/a.yaml\n{JOB}---\n# Source:"
        f" c/templates/\\b.yaml\n{BAD_JOB}---\n{BAD_JOB}"
    )
    content = rendered.replace("\n", "\r\n").encode(encoding)
    assert [each.get("source") for each in check(content, "-ojson").report["findings"]] == [
        "c/templates/\\b.yaml",
        None,
    ]
    for form in ("text", "github", "sarif"):
        assert "Job train from c/templates/" in check(content, f"-o{form}").out
