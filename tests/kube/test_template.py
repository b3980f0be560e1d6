from itertools import islice

import pytest

from admission.kube.model import Container, PodSpec, PodTemplate
from admission.kube.template import template_findings
from loadtests.objects import container, template
from tests.kube.mutations import SEEDS
from tests.kube.template_cases import each_case, findings_in


@each_case
def test_paths_and_messages(template, says, warns):
    findings = findings_in(template)
    assert [finding.advisory for finding in findings] == [False] * len(says) + [True] * len(warns)
    for finding, start in zip(findings, says + warns, strict=True):
        assert str(finding).startswith(start)
        assert "hunter2" not in str(finding)


@pytest.mark.parametrize("name", SEEDS)
def test_realistic_templates_are_clean(name):
    assert findings_in(SEEDS[name]) == []


@pytest.mark.parametrize(
    "relaxed",
    [
        template(tolerations=[{"key": "sla", "operator": "Gt", "value": "950"}]),
        template(containers=[container(env=[{"name": "A", "valueFrom": {"fileKeyRef": {"key": "A"}}}])]),
        template(hostNetwork=True, hostUsers=False),
    ],
)
def test_what_a_feature_gate_allows_passes(relaxed):
    assert findings_in(relaxed) == []


def test_a_users_text_stays_short_and_on_one_line():
    text = "\x1b[2J\n" * 10_000
    findings = findings_in(template(nodeSelector={text: text}, hostname=text, restartPolicy=text))
    assert len(findings) == 4
    assert all(str(finding).isprintable() and len(str(finding)) < 500 for finding in findings)


def test_nothing_is_checked_beyond_the_findings_taken():
    def containers():
        yield Container()
        pytest.fail("the second container was read")

    findings = template_findings(PodTemplate(spec=PodSpec(containers=containers())))
    assert [finding.path for finding in islice(findings, 2)] == [
        "spec.containers[0].name",
        "spec.containers[0].image",
    ]
