"""What following the advice gives is valid to a real API server, under Volcano's own CRDs."""

import pytest

from loadtests.sandbox.cluster import Sandbox
from tests.kube.oracle import dry_run
from tests.rules.advice import template_rows
from tests.rules.advice.rows import admit, follow, read
from tests.rules.advice.table import ROWS


def kept(value, stored):
    """Whether all that was written is in what the API server made of it, defaults aside."""
    if isinstance(value, dict):
        return all(key in stored and kept(each, stored[key]) for key, each in value.items())
    return stored == value


@pytest.mark.parametrize(("release", "version"), [("1.15.1", (1, 15)), ("1.8.2", (1, 8))])
def test_the_crds_take_each_advised_value_and_keep_it(volcano_program, release, version):
    crds = volcano_program(release).parent / "crds"
    rows = [row for row in ROWS if row.obj and row.settings.get("volcano_version", (1, 15)) == version]
    faults, count = [], 0
    with Sandbox(crds=crds, queues=()) as sandbox:
        for outcome in (outcome for row in rows for outcome in follow(row)):
            obj, _ = admit(outcome.obj, None, outcome.cluster, outcome.settings)
            # A pod needs a service account, and neither other namespaces nor the operators' CRDs exist here.
            is_elsewhere = obj["metadata"].get("namespace", "default") != "default"
            if (
                obj["kind"] == "Pod"
                or is_elsewhere
                or obj["apiVersion"].startswith(("kubeflow", "ray", "spark"))
            ):
                continue
            count += 1
            answer = sandbox.api.create(obj, dry_run=True)
            if not answer.ok:
                faults.append((outcome.written, answer.message))
            elif not all(kept(value, read(answer.body, path)) for path, value in outcome.written.items()):
                faults.append((outcome.written, "is not what was stored"))
    assert count
    assert not faults


def test_kubernetes_takes_each_mended_template_and_keeps_the_advised_numbers(control_plane):
    faults = []
    for outcome in (outcome for row in template_rows.ROWS for outcome in follow(row)):
        answer = dry_run(control_plane, outcome.obj["spec"]["tasks"][0]["template"])
        if not answer.ok:
            faults.append((outcome.written, answer.message))
            continue
        for path, value in outcome.written.items():
            if isinstance(value, int):
                parent, _, field = path.removeprefix("spec.tasks[0].").rpartition(".")
                # The API server leaves a 0 out, and gives a quantity back as text.
                stored = read(answer.body, parent).get(field, 0) if "[" not in field else value
                if str(stored) != str(value):
                    faults.append((path, value, stored))
    assert not faults
