"""`check` and the server behind an API server with Volcano's CRDs give the same verdicts."""

import json
from collections import defaultdict

import pytest

from admission.documents.reader import read_documents
from loadtests.sandbox.cluster import Sandbox
from tests.cases import loader
from tests.cases.model import BOTH, NEW
from tests.check.samples import JOB
from tests.check.slips import dry_run

pytestmark = pytest.mark.api_server


def refusals(run, *arguments):
    report = run("check", "--output=json", *arguments).report
    assert report["errors"] == []
    return [finding for finding in report["findings"] if finding["severity"] == "refusal"]


def test_on_volcanos_examples(run, volcano_data):
    files = sorted((volcano_data / "examples").glob("*.yaml"))
    objects = [document.value for file in files for document in read_documents(file.read_bytes())]
    queues = {obj["metadata"]["name"]: obj["spec"] for obj in objects if obj["kind"] == "Queue"}
    with Sandbox(crds=volcano_data / "crds") as sandbox, sandbox.serving():
        for name in {obj["metadata"].get("namespace", "default") for obj in objects} - {"default"}:
            sandbox.create_namespace(name)
        for name in {obj["spec"].get("queue", "default") for obj in objects} - {"default", *queues}:
            sandbox.create_queue(name)
        verdicts = {}
        # Files of Queues come first, and stay.
        for file in sorted(files, key=lambda file: "queue" not in file.name):
            offline = not refusals(run, file)
            live = not refusals(run, file, "--cluster", f"--kubeconfig={sandbox.kubeconfig}")
            mode = "none" if "queue" in file.name else "server"
            done = sandbox.kubectl("create", "-f", file, f"--dry-run={mode}")
            verdicts[file.name] = (offline, live, done.returncode == 0)
        # `check` only warns of these two, because `kubectl apply` takes them.
        null_unknown = JOB.replace("queue: research", "colour: null")
        duplicate_key = JOB.replace("queue: research", "queue: a\n  queue: default")
        for text in (null_unknown, duplicate_key):
            assert sandbox.kubectl("apply", "-f-", "--dry-run=server", stdin=text).returncode == 0, text
        assert sandbox.kubectl("create", "-f-", "--dry-run=server", stdin=null_unknown).returncode == 1
    # The second has `priorityClass` for `priorityClassName`, which kubectl refuses.
    refused = ("invalid_", "kubecon-2019-china_task-priority_elastic-job")
    assert verdicts == {file.name: (not file.name.startswith(refused),) * 3 for file in files}


def stage(sandbox, scene, stored):
    while stored:
        sandbox.api.delete(stored.pop()).checked()
    for obj in scene.objects:
        if obj["kind"] == "Namespace":
            sandbox.api.apply(obj).checked()
            continue
        sandbox.api.create(obj).checked()
        stored.append(obj)
        if obj["kind"] == "Queue" and obj["status"]["state"]:
            status = obj["status"] | {"allocated": obj["status"]["allocated"] or {}}
            sandbox.api.patch(obj, {"status": status}, "status").checked()


def hook_pods_of(sandbox, schedulers):
    """As an operator does who sets --scheduler-name."""
    path = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/vc-admission"
    configuration = sandbox.api.request("GET", path).checked()
    for hook in configuration["webhooks"]:
        for condition in hook.get("matchConditions", ()):
            condition["expression"] = condition["expression"].replace('["volcano"]', json.dumps(schedulers))
    sandbox.api.replace(configuration).checked()
    sandbox.await_configurations()


def refused_by_check(run, folder, cases, flags):
    """Objects of one kind and name share a run, since none is counted against itself."""
    batches = defaultdict(list)
    for number, case in enumerate(cases):
        obj = case.ask.obj
        (folder / f"{number}.json").write_text(json.dumps(obj))
        batches[obj["kind"], obj["kind"] == "Queue" and obj["metadata"]["name"]].append(f"{number}.json")
    found = (finding for files in batches.values() for finding in refusals(run, *files, *flags))
    return {cases[int(finding["file"].removesuffix(".json"))].name for finding in found}


@pytest.mark.parametrize("version", BOTH)
def test_on_the_recorded_create_cases(run, tmp_path, volcano_data, version):
    by_scene = defaultdict(list)
    for case, *_ in loader.load(version):
        if case.ask.operation == "CREATE":
            by_scene[case.scene].append(case)
    ours, theirs, stored = set(), {}, []
    with Sandbox(crds=volcano_data / ("crds" if version == NEW else "crds-1.8.2"), queues=()) as sandbox:
        for scene, cases in by_scene.items():
            stage(sandbox, scene, stored)
            flags = (*scene.flags, f"--volcano-version={version}")
            ours |= refused_by_check(
                run, tmp_path, cases, (*flags, "--cluster", f"--kubeconfig={sandbox.kubeconfig}")
            )
            with sandbox.serving(*flags, "--cache-wait=0"):
                if schedulers := scene.settings.get("scheduler_names"):
                    hook_pods_of(sandbox, schedulers)
                answers = {case.name: dry_run(sandbox, case.ask.obj, case.ask.obj) for case in cases}
            theirs |= {name: answer for name, answer in answers.items() if not answer.ok}
    assert ours == theirs.keys(), {name: theirs[name].message for name in theirs.keys() - ours}
    assert 0 < len(ours) < sum(map(len, by_scene.values()))
