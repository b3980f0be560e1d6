"""Choosing work and Queues by name, file, label and namespace, on the demo's busy cluster."""

import json

import pytest
import yaml

from admission.cli.candidates import candidates
from loadtests import busy_cluster, objects
from loadtests.busy_cluster import NAMESPACE
from loadtests.sandbox.cluster import Sandbox
from tests.views.running import run

pytestmark = pytest.mark.api_server

LABELLED = {"metadata": {"labels": {"team": "a"}}}


@pytest.fixture(scope="module")
def cluster():
    with Sandbox() as sandbox:
        busy_cluster.furnish(sandbox)
        for obj in (
            objects.job("huge", {"namespace": NAMESPACE}),
            objects.queue("lab"),
            objects.queue("vision"),
        ):
            sandbox.api.patch(obj, LABELLED).checked()
        sandbox.api.create(objects.job("asr", LABELLED["metadata"], queue="absent")).checked()
        yield sandbox


@pytest.fixture
def folder(tmp_path):
    """Files as a team keeps them: work in its own namespace and in none, a Queue, and what is neither."""
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}}
    given = [
        objects.job("huge", {"namespace": NAMESPACE}),
        objects.job("asr"),
        objects.queue("speech"),
        service,
    ]
    given[1]["metadata"].pop("namespace", None)
    (tmp_path / "all.yaml").write_text(yaml.safe_dump_all(given))
    return tmp_path


def named(cluster, command, words, key=""):
    rows = run(cluster, command, "-ojson", *words.split()).report[key or command]
    return [f"{row.get('namespace', '')}/{row['name']}".lstrip("/") for row in rows]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("asr", {"default/asr"}),
        ("-A asr", {"default/asr", "ml/asr"}),
        ("-n ml vcjob/asr jobs.batch.volcano.sh/huge", {"ml/asr", "ml/huge"}),
        ("-f FOLDER", {"default/asr", "ml/huge"}),
        ("-f FOLDER -n ml", {"ml/asr", "ml/huge"}),
    ],
)
def test_jobs(cluster, folder, words, expected):
    assert set(named(cluster, "jobs", words.replace("FOLDER", str(folder)))) == expected


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("lab", ["lab", "speech", "vision"]),
        ("-A queue/vision default", ["default", "vision"]),
        ("-l team=a", ["lab", "vision"]),
        ("-f FOLDER", ["speech"]),
    ],
)
def test_queues(cluster, folder, words, expected):
    assert named(cluster, "queues", words.replace("FOLDER", str(folder))) == expected


def test_a_part_of_the_tree_is_drawn_as_a_tree(cluster):
    assert [line.split()[0] for line in run(cluster, "queues", "-l", "team=a").out.splitlines()[1:3]] == [
        "lab",
        "└─vision",
    ]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("-n ml vcjob/asr vcjob/huge", ["ml/asr", "ml/huge"]),
        ("-n ml vcjob asr huge", ["ml/asr", "ml/huge"]),
        ("-n ml vcjob -l team=a", ["ml/huge"]),
        ("vcjob -A -l team", ["default/asr", "ml/huge"]),
        ("vcjob -l team=b", []),
        ("-f FOLDER", ["ml/huge", "default/asr", "speech"]),
    ],
)
def test_explain(cluster, folder, words, expected):
    assert (
        named(cluster, "explain", "--grace=0s " + words.replace("FOLDER", str(folder)), "items") == expected
    )


def test_explain_goes_on_past_a_missing_object_and_exits_with_the_highest_status(cluster):
    assert run(cluster, "explain", "-nml", "vcjob", "asr", "huge").status == 1
    ran = run(cluster, "explain", "-nml", "vcjob", "absent", "huge")
    assert (ran.status, "ml/huge is stuck" in ran.out, 'no Volcano Job "absent"' in ran.err) == (
        2,
        True,
        True,
    )


@pytest.mark.parametrize(
    "words", ["jobs absent", "jobs pod/asr", "jobs typo/asr", "queues absent", "queues pod/lab"]
)
def test_a_name_that_matches_nothing_is_an_error(cluster, words):
    ran = run(cluster, *words.split())
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)


def test_audit_by_label_and_in_all_namespaces(cluster):
    def found(*flags):
        return {
            f"{f['namespace']}/{f['name']}"
            for f in run(cluster, "audit", "-ojson", *flags).report["findings"]
        }

    assert found("-n", NAMESPACE, "-l", "team=a") == {"ml/huge"}
    assert found("-n", NAMESPACE, "-A", "-l", "team=a") == {"ml/huge", "default/asr"}
    assert found("-l", "team=b") == set()


@pytest.mark.parametrize("words", ["audit", "explain -nml vcjob/huge", "jobs -nml asr", "queues default"])
def test_yaml_has_what_json_has(cluster, words):
    as_json, as_yaml = (run(cluster, *words.split(), f"-o{form}").out for form in ("json", "yaml"))
    assert yaml.safe_load(as_yaml) == json.loads(as_json)


def test_wide_keeps_the_columns_that_a_narrow_terminal_loses(cluster, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    assert ["SIZE" in run(cluster, "jobs", "-A", *flags).out for flags in ([], ["-owide"])] == [False, True]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("explain -n ml vcjob/s", ["vcjob/sweep-1", "vcjob/sweep-2"]),
        ("explain vcjob ", ["asr"]),
        ("jobs -n m", ["ml"]),
        ("jobs --queue=v", ["vision"]),
        ("queues l", ["lab"]),
    ],
)
def test_names_are_completed_from_the_cluster(cluster, line, expected):
    assert candidates([f"--kubeconfig={cluster.kubeconfig}", *line.split(" ")]) == expected
