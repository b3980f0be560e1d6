"""What kubectl's users expect of a command line, as far as it needs no cluster."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from admission.cli import kubectl_plugin, main
from admission.cli.candidates import candidates
from admission.cli.commands import COMMANDS, load
from tests.check.samples import BAD_JOB, JOB
from tests.docs.version import VERSION


@pytest.mark.parametrize(
    ("program", "name"), [(main, "vc-admission"), (kubectl_plugin, "kubectl vc-admission")]
)
def test_the_version_the_help_and_errors_use_the_name_that_was_typed(program, name, capsys):
    assert (program(["--version"]), capsys.readouterr().out) == (0, f"{name} {VERSION}\n")
    assert program(["--help"]) == 0
    assert capsys.readouterr().out.startswith(f"usage: {name} COMMAND")
    for words in (["rules", "-h"], ["help", "rules"]):
        with pytest.raises(SystemExit):
            program(words)
        assert capsys.readouterr().out.startswith(f"usage: {name} rules ")
    assert program(["rules", "xyzzy"]) == 2
    assert capsys.readouterr().err == f'{name}: ID: there is no rule "xyzzy"; `{name} rules` lists them\n'


@pytest.mark.parametrize(
    "words", ["typo", "-n team typo", "--context=a -A typo jobs", "--typo", "-n jobs typo"]
)
def test_an_unknown_command_fails(words, capsys):
    assert kubectl_plugin(words.split()) == 2
    assert capsys.readouterr().err.startswith("kubectl vc-admission: there is no command")


@pytest.mark.parametrize("program", [main, kubectl_plugin])
@pytest.mark.parametrize("words", ["-o yaml -n jobs rules", "-oyaml --namespace=jobs rules", "rules -o=yaml"])
def test_flags_may_come_first(program, words, capsys):
    assert program(words.split()) == 0
    as_yaml = yaml.safe_load(capsys.readouterr().out)
    main(["rules", "-ojson"])
    assert as_yaml == json.loads(capsys.readouterr().out)


def test_the_plugin_takes_its_own_flags_first_too(capsys):
    assert kubectl_plugin(["--volcano-version", "1.10", "rules", "job-leaf-queue"]) == 0
    assert capsys.readouterr().out.startswith("job-leaf-queue: off")


def test_short_flags_can_be_joined():
    flags = load("jobs")[1].parse(["-Awowide"])
    assert (flags.all_namespaces, flags.watch, flags.output) == (True, True, "wide")
    assert load("jobs")[1].parse(["-A=false"]).all_namespaces is False


def test_check_takes_files_and_labels_as_kubectl_apply_does(run, tmp_path):
    (tmp_path / "a.yaml").write_text(
        JOB.replace("annotations:", "labels: {team: a}\n  annotations:"), "utf-8"
    )
    (tmp_path / "b.yaml").write_text(BAD_JOB, "utf-8")
    assert run("check", "-f", "a.yaml", "-R", "-f", "b.yaml", "-ojson").report["checked"] == 2
    ran = run("check", "-f", ".", "-l", "team=a", "-oyaml")
    assert (ran.status, yaml.safe_load(ran.out)["skipped"]) == (0, {"without those labels": 1})
    assert "no object with those labels" in run("check", ".", "-l", "team=b").err
    assert run("check", ".", "--as=ann").err == "vc-admission: --as has no effect without --cluster\n"


@pytest.mark.slow
def test_a_silent_api_server_is_given_up_after_the_request_timeout(run, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", os.devnull)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        ran = run("queues", f"--server=http://127.0.0.1:{silent.getsockname()[1]}", "--request-timeout=1")
    assert (ran.status, "silent for 1 s" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", sorted(COMMANDS)),
        ("-n team ex", ["explain"]),
        ("jobs --all", ["--all-namespaces"]),
        ("jobs -o ", ["json", "text", "wide", "yaml"]),
        ("check --output=s", ["sarif"]),
        ("rules fits-qu", ["fits-queue", "fits-quota"]),
        ("explain vc", ["vcjob/"]),
        ("check ", []),
        ("typo --con", ["--context"]),
        ("explain --kubeconfig /absent vcjob/", []),
    ],
)
def test_completion(line, expected):
    assert candidates(line.split(" ")) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shell", "script"),
    [
        (
            "bash",
            'source <(vc-admission completion bash); COMP_LINE="$LINE" COMP_POINT=99 _vc_admission; echo'
            " $COMPREPLY",
        ),
        ("fish", 'vc-admission completion fish | source; complete -C "$LINE"'),
    ],
)
@pytest.mark.parametrize("line", ["vc-admission jobs -o wi", "vc-admission jobs --output=wi"])
def test_a_shell_loads_its_script_and_completes(shell, script, line):
    if shutil.which(shell) is None:
        pytest.skip(f"there is no {shell}")
    environment = os.environ | {
        "LINE": line,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    shown = subprocess.run([shell, "-c", script], env=environment, capture_output=True, text=True).stdout
    assert shown == ("--output=wide\n" if shell == "fish" and "=" in line else "wide\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            JOB.replace("name: train", "generateName: train-"),
            "a.yaml:2: this Job has no name to look it up by",
        ),
        (JOB.replace("name: train", "name: a\n  namespace: ../b"), 'a.yaml:2: the namespace "../b" must be'),
        ("{apiVersion: v1, kind: Service}", "the input has no work"),
        ("\t[", "a.yaml:1: "),
    ],
)
@pytest.mark.parametrize("command", ["audit", "explain", "jobs"])
def test_a_file_that_names_no_work_is_refused_with_its_cause(run, tmp_path, command, content, cause):
    (tmp_path / "a.yaml").write_text(content, "utf-8")
    ran = run(command, "-f", "a.yaml", "--kubeconfig=absent")
    assert (ran.status, ran.err.startswith(f"vc-admission: -f: {cause}")) == (2, True), ran.err
