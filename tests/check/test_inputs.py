"""The ways that people save and pass manifests."""

import io
import json
import os
import sys

import pytest

from admission.check import inputs
from admission.documents import tree
from admission.documents.reader import read_documents
from loadtests.objects import job
from tests.check.samples import BAD_JOB, JOB

AS_JSON = json.dumps(read_documents(JOB.encode())[0].value, indent="\t")
SAME = {
    "CRLF": JOB.replace("\n", "\r\n").encode(),
    "CR": JOB.replace("\n", "\r").encode(),
    "BOM": JOB.encode("utf-8-sig"),
    "UTF-16": JOB.encode("utf-16"),
    "no last line end": JOB.rstrip(),
    "spaces at line ends": JOB.replace("\n", "  \n"),
    "comments": JOB.replace("\n", " # déjà vu\n"),
    "single quotes": JOB.replace('"', "'").replace("train\n", "'train'\n").replace("kind:", '"kind":'),
    "empty documents": f"---\n# Source: chart/templates/none.yaml\n---\n{JOB}...\n---\n",
    "joined with cat": b"---\n" + JOB.encode("utf-8-sig"),
    "JSON": AS_JSON,
    "JSON with a BOM and CRLF": AS_JSON.replace("\n", "\r\n").encode("utf-8-sig"),
    "JSON in UTF-16": AS_JSON.encode("utf-16"),
    "a List": f'{{"apiVersion": "v1", "kind": "List", "items": [{AS_JSON}]}}',
}
BOMB = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 10}]\n" for n in range(1, 12))
TOWER = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 200))
UNREADABLE = {
    "a tab": (JOB.replace("  name: train", "\tname: train"), "5: this line is indented with a tab"),
    "a Helm value": (JOB.replace("research", "{{ .Values.queue }}"), "10: this is an unrendered template"),
    "a Helm block": ("{{- if .Values.on }}\n" + JOB + "{{- end }}\n", "1: this is an unrendered template"),
    "a Helm include": (
        JOB.replace("    owner:", '    {{- include "x" . | nindent 4 }}\n    owner:'),
        "7: this is an unrendered template",
    ),
    "Latin-1": (JOB.encode("latin-1"), "7: this line is not UTF-8"),
    "binary": (b"\x1f\x8b\x08\0\0\0", " this is a binary file"),
    "a fence": (f"```yaml\n{JOB}```\n", "1: this line is a Markdown fence"),
    "a no-break space": (JOB.replace("apiVersion: ", "apiVersion:\xa0"), "2: this line has a no-break space"),
    "a comment in JSON": ("// saved\n" + AS_JSON, "1: neither YAML"),
    "a conflict": (
        JOB.replace("spec:\n  q", "<<<<<<< HEAD\nspec:\n  q"),
        "9: this line marks a merge conflict",
    ),
    "bad indentation": (JOB.replace("      replicas", "     replicas"), "13: broken YAML: did not find"),
    "cut-off JSON": ('{"kind": "Job",\n"spec": {"a": 1', "3: broken JSON"),
    "no kind": (JOB.replace("kind: Job\n", ""), "2: this object has no kind"),
    "no apiVersion": (JOB.replace("apiVersion", "apiversion"), "2: this object has no apiVersion"),
    "a bare list": (f"[{AS_JSON}]", "1: kubectl takes no bare list"),
    "an alias bomb": (BOMB, "7: aliases expand to more than the limit of 16 MiB"),
    "depth through aliases": (TOWER, "100: values are nested deeper than the limit of 100"),
    "deep YAML": ("- " * 1_000_000, "1: values are nested deeper"),
    "deep JSON": ('{"a":' * 200_000 + "1" + "}" * 200_000, "1: values are nested deeper"),
}


@pytest.mark.parametrize("name", SAME)
def test_a_variant_gives_the_clean_files_result(check, name):
    ran = check(SAME[name], "--show-patched", "-o", "json")
    assert ran == check(JOB, "--show-patched", "-o", "json")
    (patched,) = ran.report["objects"]
    assert patched["metadata"]["annotations"] == {"owner": "Zoë Müller", "started": "2024-01-15"}


@pytest.mark.parametrize("name", UNREADABLE)
def test_what_cannot_be_read_gets_its_line_and_cause(check, name):
    content, message = UNREADABLE[name]
    status, out, err = check(content)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith(f"in.yaml:{message}")


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        ("kind: Job", "kind: job", 1, '3: api-server: kind: "job" is not a kind; use Job'),
        ("kind: Job", "kind: Job.", 1, "only ASCII letters and digits; did you mean Job?"),
        ("kind: Job", "kind: Jobs", 0, "so nothing is checked; did you mean Job? (warning)"),
        ("v1alpha1", "v1", 1, '2: api-server: apiVersion: "batch.volcano.sh/v1" has no Job'),
        ("name: train", "name: Zoë", 1, '5: api-server: metadata.name: "Zoë" must be'),
        ("name: train", "name:", 1, "5: api-server: metadata.name: is missing"),
        ("name: worker", "name: no", 1, "12: field-types: spec.tasks[0].name: must be a string"),
    ],
)
def test_a_slip_is_named(check, old, new, status, message):
    ran = check(JOB.replace(old, new))
    assert (ran.status, message in ran.out) == (status, True), ran


@pytest.mark.parametrize("content", ["", "# nothing\n---\n"])
def test_empty_input_is_a_fault_unless_allowed(check, content):
    ran = check(content)
    assert (ran.status, "in.yaml is empty" in ran.err, "nothing to check" in ran.err) == (2, True, True)
    assert check(content, "--allow-empty").status == 0


def test_the_size_limit(check):
    ran = check(b"#" * (inputs.LARGEST_MIB * 2**20 + 1))
    assert (ran.status, ran.err) == (2, "in.yaml: is larger than the limit of 32 MiB; split it\n")


def test_the_limit_of_values(check, monkeypatch):
    monkeypatch.setattr(tree, "MAX_VALUES", 10)
    assert check(JOB) == (2, "", "in.yaml: has more than the limit of 10 values; split it\n")


def test_other_files_are_checked_beside_a_missing_one(check):
    ran = check(BAD_JOB, "gone.yaml")
    assert (ran.status, ran.err) == (2, "gone.yaml: can't be read: No such file or directory\n")
    assert ran.out.startswith("in.yaml:14: job-counts")


def test_standard_input(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(BAD_JOB.encode())))
    assert run("check", "-").out.startswith("<stdin>:14: job-counts")


def test_a_folder_is_walked_and_each_file_read_once(run, tmp_path):
    files = {"a/b/job.YML": BAD_JOB, "a/values.yaml": "size: 1", "a/notes.txt": "{", "a/.git/x.json": "{"}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    (tmp_path / "a/loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "a/pipe.yaml")
    report = run("check", "a", "a/b/job.YML", "-ojson").report
    assert (report["checked"], report["skipped"]) == (1, {"without apiVersion and kind": 1})
    assert ({finding["file"] for finding in report["findings"]}, report["errors"]) == ({"a/b/job.YML"}, [])


def test_items_of_a_typed_list_take_its_kind(check):
    item = {key: job(tasks=[])[key] for key in ("metadata", "spec")}
    listed = {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "JobList", "items": [item]}
    assert check([listed]).found == [("train", "job-names")]
