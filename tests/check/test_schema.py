"""Unknown fields, the rest of the schema, and where the schema comes from."""

import json
import subprocess
import sys

import pytest

from admission import kinds
from admission.volcano.schema import description
from admission.volcano.schema.sources import in_manifests
from admission.volcano.versions import Release
from loadtests.objects import container, job, pod, pod_group, queue, task, template
from loadtests.sandbox.crds import crds_in
from tests.builders import cron_job, hyper_node, job_flow, with_spec
from tests.check.samples import JOB

POD = "spec.tasks[0].template.spec"
# These have no effect on validation, or are written in another way in our description.
IGNORED = {"description", "anyOf", "x-kubernetes-map-type", "x-kubernetes-validations"}
IGNORED |= {"minProperties", "maxProperties"}


def in_pod(**spec):
    return job(tasks=[task(template=template(**spec))])


def said(check, obj, *flags):
    """The findings on one object, or a list of them, as `rule: path: message`."""
    findings = check(obj if isinstance(obj, list) else [obj], *flags).report["findings"]
    return [f"{finding['rule']}: {finding['path']}: {finding['message']}" for finding in findings]


def flattened(schema, path=""):
    parts = schema.get("properties", {}) | {
        k: schema[k] for k in ("items", "additionalProperties") if k in schema
    }
    for keyword, value in schema.items():
        if keyword not in (*IGNORED, "properties", "items", "additionalProperties") and value != "atomic":
            yield f"{path} {keyword}={sorted(value) if keyword == 'required' else value}"
    for name, part in parts.items():
        if path or name != "metadata":
            yield from flattened(part, f"{path}.{name}")


@pytest.mark.parametrize(
    ("folder", "release"), [("crds", Release((1, 15), 1)), ("crds-1.8.2", Release((1, 8), 2))]
)
def test_the_description_is_that_of_volcanos_crds(volcano_data, folder, release):
    schemas = in_manifests(crds_in(volcano_data / folder))
    assert len(schemas) >= 3
    assert schemas.keys() <= kinds.DESCRIBED.keys()
    for (_, kind), schema in schemas.items():
        assert set(flattened(description.of_volcano(kind, release))) == set(flattened(schema)), kind


@pytest.mark.parametrize(
    ("obj", "path", "way_out"),
    [
        (pod_group(minMembers=2) | {"spec": {"minMembers": 2}}, "spec.minMembers", "did you mean minMember?"),
        (job(minavailable=1), "spec.minavailable", "write it as minAvailable"),
        (job(min_available=1), "spec.min_available", "write it as minAvailable"),
        (queue("a", {"spec": {"weight": 2}}), "metadata.spec", "move it to the top level"),
        (job(metadata={"label": {}}), "metadata.label", "did you mean labels?"),
        (job(labels={"a": "b"}), "spec.labels", "move it under metadata"),
        (job(tasks=[task(tolerations=[])]), "spec.tasks[0].tolerations", f"move it under {POD}"),
        (job(replicas=2), "spec.replicas", "move it under spec.tasks[]"),
        (in_pod(image="a"), f"{POD}.image", f"move it under {POD}.containers[]"),
        (in_pod(priorityClass="a"), f"{POD}.priorityClass", "did you mean priorityClassName?"),
        (in_pod(containers=[container(port=[])]), f"{POD}.containers[0].port", "did you mean ports?"),
        (
            in_pod(volumes=[{"name": "a", "emptyDir": {"size": "1Gi"}}]),
            f"{POD}.volumes[0].emptyDir.size",
            'remove it, or use one of "medium", "sizeLimit"',
        ),
        (job(**{"a/b\n": 1}), r'spec["a/b\n"]', "remove it"),
        (pod(nodeselector={}), "spec.nodeselector", "write it as nodeSelector"),
        (job(metadata={"namespace": "kube-system"}, queu="a"), "spec.queu", "did you mean queue?"),
    ],
)
def test_an_unknown_field_gets_its_likely_mend(check, obj, path, way_out):
    assert said(check, obj) == [f"unknown-field: {path}: is not a known field; {way_out}"]


def test_an_unknown_field_has_its_line_and_its_modes(check):
    text = JOB.replace("restartPolicy", "restartPolice")
    assert f"in.yaml:17: unknown-field: {POD}.restartPolice" in check(text).out
    modes = ("enforce", "warn", "off")
    ran = [check(text, f"--rule=unknown-field={mode}") for mode in modes]
    assert [(each.status, "unknown-field" in each.out) for each in ran] == [(1, True), (0, True), (0, False)]


def test_a_null_unknown_field_only_warns(check):
    ran = check([job(tasks=[task(template=template() | {"metadata": {"creationTimestamp": None}})])])
    assert (ran.status, ran.found) == (0, [("train", "unknown-field")])


def test_a_duplicate_key_is_a_warning_but_a_merged_one_is_not(check):
    ran = check(JOB.replace("      replicas: 2\n", "      replicas: 1\n      replicas: 2\n"))
    assert ran.status == 0
    assert ran.out.startswith("in.yaml:14: duplicate-key: spec.tasks[0].replicas: is also written on line 13")
    assert "duplicate" not in check(JOB.replace("  queue:", "  <<: {queue: other}\n  queue:")).out


@pytest.mark.parametrize(
    ("obj", "version", "message"),
    [
        (queue("a", deserved={}), "1.8", "spec.deserved: came with Volcano 1.9, and 1.8 lacks it"),
        (in_pod(resources={}), "1.11", f"{POD}.resources: came with Volcano 1.12, and 1.11 lacks it"),
        (in_pod(schedulingGates=[]), "1.8.0", f"{POD}.schedulingGates: came with Volcano 1.8.1"),
        (cron_job(), "1.12", "kind: CronJob came with Volcano 1.13, and 1.12 lacks it"),
    ],
)
def test_what_came_later_is_named_with_its_release(check, obj, version, message):
    assert any(message in each for each in said(check, obj, f"--volcano-version={version}"))
    assert said(check, obj) == []


def test_on_a_newer_volcano_only_a_likely_slip_is_refused(check):
    newer = "--volcano-version=1.99"
    volume = {"name": "a", "holograph": {}}
    assert check([in_pod(volumes=[volume]), queue("a", dequeueStrategy="lifo")], newer).status == 0
    assert check([job(minAvailble=1)], newer).status == 1


def test_a_pod_may_have_fields_that_no_crd_has_and_fractions_without_quotes(check):
    half = [container(resources={"requests": {"cpu": 0.5}})]
    assert said(check, pod(containers=half, schedulingGroup={"podGroupName": "a"})) == []


BROKEN = [
    (job(minSuccess=0), "spec.minSuccess: 0 is too low; use 1 or more"),
    (queue("a", weight=65536), "spec.weight: 65536 is too high; use 65535 or less"),
    (job(priorityClassName="High"), 'spec.priorityClassName: "High" is not valid; use at most 253 lower'),
    (
        job(networkTopology={"mode": "Hard"}),
        'spec.networkTopology.mode: "Hard" is not known; did you mean hard?',
    ),
    (with_spec(job_flow(["a"]), jobRetainPolicy="keep"), "use one of retain, delete"),
    (with_spec(hyper_node({"exactMatch": {"name": "a"}}), tier=None), "spec.tier: is required; add it"),
    (queue("a", reclaimable="true"), "spec.reclaimable: must be true or false, not"),
    (queue("a", type="x" * 254), "spec.type: has 254 characters; give at most 253"),
    (
        in_pod(containers=[container(resources={"requests": {"cpu": 0.5}})]),
        "requests.cpu: must be a whole number or a string, not 0.5; put it in quotes",
    ),
    (
        in_pod(containers=[container(env=[{"name": "A"}, {"name": "A"}])]),
        'env[1].name: item 0 has the same name ("A")',
    ),
    (job(metadata={"labels": {"a": "b c"}}), 'metadata.labels["a"]: "b c" is not valid'),
    (job(metadata={"labels": {"a": 1}}), "metadata.labels.a: must be a string, not 1; put it in quotes"),
    (pod(containers=[]), "spec.containers"),
]


@pytest.mark.parametrize(("obj", "message"), BROKEN)
def test_a_value_that_breaks_the_schema_is_refused_once(check, obj, message):
    ran = check([obj])
    (refusal,) = (each for each in ran.report["findings"] if each["severity"] == "refusal")
    assert message in f"{refusal['path']}: {refusal['message']}"


def test_the_real_crds_give_the_same_findings(check, volcano_data):
    objects = [obj for obj, _ in BROKEN]
    assert sorted(said(check, objects, f"--crds={volcano_data / 'crds'}")) == sorted(said(check, objects))


def test_the_status_of_a_new_job_is_not_validated(check):
    assert said(check, job() | {"status": {"running": -1}}) == []


def write_crd(tmp_path, spec):
    root = {"type": "object", "properties": {"spec": spec}}
    version = {"name": "v1beta1", "served": True, "schema": {"openAPIV3Schema": root}}
    crd = {"group": "scheduling.volcano.sh", "names": {"kind": "Queue"}, "versions": [version]}
    crd = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": crd}
    (tmp_path / "crd.json").write_text(json.dumps(crd))
    return "--crds=crd.json"


def test_a_given_crd_knows_fields_and_keywords_that_we_do_not(check, tmp_path):
    fields = {"weight": {"type": "integer"}, "reclaimable": {"type": "boolean"}}
    fields["shares"] = {"type": "integer", "multipleOf": 2, "default": 2}
    flag = write_crd(tmp_path, {"type": "object", "properties": fields})
    assert said(check, queue("a", shares=4), flag) == []
    assert check([queue("a")], flag, "--show-patched").report["objects"][0]["spec"]["shares"] == 2
    assert said(check, queue("a", shares=3), flag) == [
        'field-schema: spec.shares: breaks the CRD\'s multipleOf: "2"'
    ]
    assert "came with Volcano 1.9, and the CRD lacks it" in said(check, queue("a", deserved={}), flag)[0]


def test_unusable_crds_stop_the_run(check, tmp_path):
    for flag, message in (
        ("--crds=gone", "gone: can't be read"),
        ("--crds=in.yaml", "holds no CustomResourceDefinition"),
        (write_crd(tmp_path, {"type": "dictionary"}), "is not valid at openAPIV3Schema.properties.spec.type"),
    ):
        ran = check([queue("a")], flag)
        assert (ran.status, message in ran.err) == (2, True), ran


def test_the_json_schema_library_is_imported_only_for_real_crds():
    source = (
        "import sys, admission.cli; admission.cli.main(['check', '-']); print('jsonschema' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", source], input=JOB.encode(), capture_output=True, check=True)
    assert done.stdout.split()[-1] == b"False"


def test_a_policy_sets_these_rules_by_namespace(check, tmp_path):
    (tmp_path / "policy").write_text(
        "version: 1\noverrides: [{namespaces: [lab], rules: {unknown-field: off}}]"
    )
    objects = [job(name, {"namespace": name}, colour="red") for name in ("lab", "prod")]
    assert check(objects, "--policy=policy").found == [("prod", "unknown-field")]
