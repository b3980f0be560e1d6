"""On seeded slips, `check` agrees with a strict dry run under Volcano's CRDs, behind our server.

VC_ADMISSION_SLIPS sets the number of slips for each release. It also prints the figures.
"""

import json
import os
import random
from pathlib import Path

import pytest

from loadtests.sandbox import peers
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.crds import crds_in
from tests.check.slips import dry_run, slipped, valid_objects
from tests.crd_fields import apply_crd_defaults

pytestmark = pytest.mark.api_server

COUNT = int(os.environ.get("VC_ADMISSION_SLIPS", "240"))


def crd_folder(volcano_data, version):
    """The folder beside Volcano's programs if there is one, as it has every kind."""
    program = peers.program(version)
    return (
        program.parent / "crds" if program else volcano_data / {"1.15.1": "crds"}.get(version, "crds-1.8.2")
    )


def refused_by_check(run, objects, *flags):
    """The first refusal of each object, by its index. Queues bear on each other, so each runs alone."""
    files = [f"{index}.json" for index in range(len(objects))]
    for file, obj in zip(files, objects, strict=True):
        Path(file).write_text(json.dumps(obj))
    queues = {file for file, obj in zip(files, objects, strict=True) if obj["kind"] == "Queue"}
    refused = {}
    for batch in [[file for file in files if file not in queues], *([file] for file in sorted(queues))]:
        report = run("check", "--complete", "-ojson", *flags, *batch).report
        assert report["errors"] == []
        for finding in report["findings"]:
            if finding["severity"] == "refusal":
                refused.setdefault(
                    int(Path(finding["file"]).stem), f"{finding['path']}: {finding['message']}"
                )
    return refused


@pytest.mark.parametrize("version", ["1.15.1", "1.8.2"])
def test_check_agrees_with_the_cluster(run, capsys, volcano_data, version):
    folder, flag = crd_folder(volcano_data, version), f"--volcano-version={version}"
    kinds = {"Pod", "Deployment", *(crd["spec"]["names"]["kind"] for crd in crds_in(folder))}
    seeds = json.loads(json.dumps([each for kind, each in valid_objects().items() if kind in kinds]))
    for valid in (valid for of_kind in seeds for valid in of_kind):
        # An older release takes the object without the fields that came later.
        if version == "1.8.2":
            apply_crd_defaults(valid, (1, 8))
    dice = random.Random(version)
    with Sandbox(crds=folder) as sandbox, sandbox.serving(flag, "--cache-wait=0"):
        # A few of the pod templates need a newer CRD, or write a quantity as a fraction, which no CRD takes.
        for valid, *_ in seeds:
            assert (answer := dry_run(sandbox, valid, valid)).ok, answer.message
        seeds = [[valid for valid in of_kind if dry_run(sandbox, valid, valid).ok] for of_kind in seeds]
        originals = [dice.choice(seeds[index % len(seeds)]) for index in range(COUNT)]
        objects, slips = zip(*(slipped(valid, dice) for valid in originals), strict=True)
        answers = [dry_run(sandbox, obj, valid) for obj, valid in zip(objects, originals, strict=True)]
        # The dry runs stand for kubectl's, which take far longer.
        sample = dice.sample(range(COUNT), COUNT // 30)
        for index in sample:
            done = sandbox.kubectl("apply", "--dry-run=server", "-f-", stdin=json.dumps(objects[index]))
            assert (done.returncode == 0) == answers[index].ok, (slips[index], done.stderr)
    theirs = {index for index, answer in enumerate(answers) if not answer.ok}
    ours = refused_by_check(run, objects, flag)
    missed = [(slips[index], answers[index].message) for index in sorted(theirs - ours.keys())]
    wrongly_refused = [(slips[index], ours[index]) for index in sorted(ours.keys() - theirs)]
    with capsys.disabled():
        if "VC_ADMISSION_SLIPS" in os.environ:
            print(f"\n{version}: {COUNT} slips, {len(theirs)} refused, {len(sample)} also sent with kubectl")
            print(
                *missed, f"{len(missed)} missed", *wrongly_refused, f"{len(wrongly_refused)} wrong", sep="\n"
            )
    assert wrongly_refused == []
    assert len(missed) <= COUNT // 100, missed
    assert COUNT // 2 < len(theirs) < COUNT
    # The real CRDs, through the JSON Schema library, give the same verdicts. CEL is not evaluated there.
    same = [index for index, obj in enumerate(objects) if obj["kind"] not in ("Queue", "HyperNode")]
    by_crds = refused_by_check(run, [objects[index] for index in same], flag, f"--crds={folder}")
    assert {same[index] for index in by_crds} == ours.keys() & same
