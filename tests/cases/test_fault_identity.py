"""Findings whose figures move keep their path and `fault`, and their `excess` rises as they get worse."""

import pytest

from loadtests.objects import job, queue, task
from tests.builders import BUILT_IN, WITH_HIERARCHY, cpus, node, quota, stored_queue
from tests.reviewing import Judge

ORG = stored_queue("org", capability={"cpu": 1}, deserved={"cpu": 1})
# A rule -> an object that is worse for a higher number, and its cluster.
WORSENING = [
    ("queue-weight", lambda n: queue("q", weight=-n), []),
    ("queue-quantities", lambda n: queue("q", capability={"cpu": -n}), []),
    ("queue-resource-order", lambda n: queue("q", capability={"cpu": 1}, deserved={"cpu": n}), []),
    ("queue-nested-capability", lambda n: queue("q", parent="org", capability={"cpu": n}), [ORG]),
    ("queue-children-sums", lambda n: queue("q", parent="org", deserved={"cpu": n}), [ORG]),
    (
        "queue-root-capability",
        lambda n: queue("q", capability={"cpu": n}),
        [WITH_HIERARCHY, stored_queue("root", capability={"cpu": 1})],
    ),
    ("fits-queue", lambda n: cpus(n, queue="org"), [ORG]),
    ("fits-quota", cpus, [quota({"cpu": 1})]),
    ("gang-needs-scale-up", cpus, [node(cpu=1)]),
    ("job-derived-names", lambda n: job("j" * 50, plugins={"svc": []}, tasks=[task("t" * 10, n)]), []),
]


@pytest.mark.parametrize(("rule", "build", "cluster"), WORSENING, ids=[rule for rule, *_ in WORSENING])
def test_a_worse_figure_is_the_same_fault_with_more_excess(rule, build, cluster):
    def finding(number):
        obj = build(number)
        verdict = Judge((*BUILT_IN, *cluster))(f"/{obj['kind'].lower()}s/validate", obj).verdict
        (found,) = (
            problem.finding for problem in verdict.refusals + verdict.warnings if problem.rule == rule
        )
        return found

    bad, worse = finding(12), finding(13)
    assert bad.fault
    assert (bad.path, bad.fault) == (worse.path, worse.fault)
    assert 0 < bad.excess < worse.excess
