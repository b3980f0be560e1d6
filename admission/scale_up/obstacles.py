"""Runs those of our rules which say that work can't start, however many nodes there are."""

from collections.abc import Callable
from typing import Any

from admission.cluster import Cache, Cluster
from admission.engine import CREATE, Request
from admission.engine.evaluator import Evaluator
from admission.engine.verdict import Verdict
from admission.findings import Finding, Stage
from admission.kube.model import ObjectMeta
from admission.rules import job, podgroup
from admission.scale_up.caches import Group
from admission.volcano.job import Job
from admission.volcano.podgroup import PodGroup, PodGroupSpec

# The checks of a queue's room and of the nodes are not among these, because `room` also counts what runs.
_JOBS = job.KIND.validate.for_creates(lambda check: check.blocks is Stage.PODS)
# Those of them that hold for the pods of any operator.
_OF_ANY_POD = (
    *("job-pod-template", "pod-security", "limit-range", "fits-quota"),
    *("service-account", "priority-class", "runtime-class", "volume-claim"),
)
_TEMPLATES = _JOBS.for_creates(lambda check: check.rule.id in _OF_ANY_POD)
# A Job's queue is judged on its PodGroup, which is in the queue that it really runs in.
_GROUPS = podgroup.KIND.validate.for_creates(lambda check: check.blocks is Stage.ENTRY)


class Obstacles:
    """Finds the first obstacle, as the rule's ID and message. A rule counts unless it is switched off."""

    def __init__(self, cluster: Cluster) -> None:
        self._evaluator = Evaluator([_JOBS, _GROUPS], cluster)
        # An evaluator has one list of checks for each path.
        self._of_templates = Evaluator([_TEMPLATES], cluster)

    def caches(self) -> list[Cache[Any]]:
        """The caches that the rules read."""
        return self._evaluator.caches()

    def of_job(self, request: Request[Job]) -> str:
        return _first(self._evaluator.decide(_JOBS, CREATE, request))

    def of_templates(self, request: Request[Job]) -> str:
        """The obstacle for a Job that stands for another operator's workload. Its paths would mislead."""
        verdict = self._of_templates.decide(_TEMPLATES, CREATE, request)
        return _first(verdict, lambda finding: f"in one of its pod templates, {finding.message}")

    def of_group(self, group: Group) -> str:
        obj = PodGroup(ObjectMeta(group.name, namespace=group.namespace), PodGroupSpec(group.queue))
        return _first(self._evaluator.decide(_GROUPS, CREATE, Request(obj, None, group.namespace)))


def _first(verdict: Verdict, words: Callable[[Finding], str] = str) -> str:
    for rule, finding, _ in (*verdict.refusals, *verdict.warnings):
        if finding.blocks:
            return f"{words(finding)} [{rule}]"
    return ""
