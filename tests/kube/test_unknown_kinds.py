"""A probe, hook or source of a kind from a newer Kubernetes passes, while an empty one does not."""

import msgspec
import pytest

from admission.kube.model import PodTemplate
from admission.kube.template import template_findings
from admission.kube.unknown_kinds import without_unknown_kinds
from loadtests.objects import container, job, task, template
from tests.builders import cron_job
from tests.reviewing import Judge


def in_container(**fields):
    return template(containers=[container(), container("second", **fields)])


def in_volume(**source):
    return template(volumes=[{"name": "v", **source}])


# A part that must set one of several kinds -> a template with that part, given its kind.
UNIONS = {
    "probe": lambda kind: in_container(readinessProbe={"periodSeconds": 5, **kind}),
    "hook": lambda kind: in_container(lifecycle={"preStop": kind}),
    "valueFrom": lambda kind: in_container(env=[{"name": "A", "valueFrom": kind}]),
    "envFrom": lambda kind: in_container(envFrom=[{"prefix": "A", **kind}]),
    "downward item": lambda kind: in_volume(downwardAPI={"items": [{"path": "a", **kind}]}),
    "projected item": lambda kind: in_volume(
        projected={"sources": [{"downwardAPI": {"items": [{"path": "a", **kind}]}}]}
    ),
    "resource claim": lambda kind: template(resourceClaims=[{"name": "a", **kind}]),
    "fc": lambda kind: in_volume(fc=kind),
    "flocker": lambda kind: in_volume(flocker=kind),
}


def findings(written):
    view = msgspec.convert(written, PodTemplate)
    return [str(finding) for finding in without_unknown_kinds(template_findings(view), view, lambda: written)]


@pytest.mark.parametrize("union", UNIONS)
def test_an_unknown_kind_passes_and_none_at_all_does_not(union):
    assert findings(UNIONS[union]({"future": {}})) == []
    for nothing in ({}, {"future": None}):
        (finding,) = findings(UNIONS[union](nothing))
        assert "sets none of" in finding


def test_volumes_and_projections_of_an_unknown_kind_pass():
    assert (
        findings(in_volume(future={})) == findings(in_volume(projected={"sources": [{"future": {}}]})) == []
    )


def test_the_known_fields_beside_an_unknown_kind_are_still_checked():
    (finding,) = findings(in_container(readinessProbe={"future": {}, "periodSeconds": -1}))
    assert "periodSeconds: -1 is out of range" in finding


@pytest.mark.parametrize(("kind", "allowed"), [({"future": {}}, True), ({}, False)])
def test_a_job_and_a_cron_job_get_that_answer(kind, allowed):
    written = job(queue="default", tasks=[task(template=UNIONS["probe"](kind))])
    assert Judge()("/jobs/validate", written).allowed is allowed
    scheduled = cron_job()
    scheduled["spec"]["jobTemplate"] = {"spec": written["spec"]}
    assert Judge()("/cronjobs/validate", scheduled).allowed is allowed
