"""Runs those of our rules which say that work can't start, however many nodes there are."""

from typing import Any

from admission.cluster import Cache, Cluster
from admission.engine import CREATE, Request, Webhook
from admission.engine.evaluator import Evaluator
from admission.findings import Stage
from admission.kube.model import ObjectMeta
from admission.rules import job, podgroup
from admission.scale_up.caches import Group
from admission.volcano.job import Job
from admission.volcano.podgroup import PodGroup, PodGroupSpec

# The checks of a queue's room and of the nodes are not among these, because `room` also counts what runs.
_JOBS = job.KIND.validate.for_creates(lambda check: check.blocks is Stage.PODS)
# A Job's queue is judged on its PodGroup, which is in the queue that it really runs in.
_GROUPS = podgroup.KIND.validate.for_creates(lambda check: check.blocks is Stage.ENTRY)


class Obstacles:
    """Finds the first obstacle, as the rule's ID and message. A rule counts unless it is switched off."""

    def __init__(self, cluster: Cluster) -> None:
        self._evaluator = Evaluator([_JOBS, _GROUPS], cluster)

    def caches(self) -> list[Cache[Any]]:
        """The caches that the rules read."""
        return self._evaluator.caches()

    def of_job(self, request: Request[Job]) -> str:
        return self._first(_JOBS, request)

    def of_group(self, group: Group) -> str:
        obj = PodGroup(ObjectMeta(group.name, namespace=group.namespace), PodGroupSpec(group.queue))
        return self._first(_GROUPS, Request(obj, None, group.namespace))

    def _first(self, webhook: Webhook[Any], request: Request[Any]) -> str:
        verdict = self._evaluator.decide(webhook, CREATE, request)
        for rule, finding, _ in (*verdict.refusals, *verdict.warnings):
            if finding.blocks:
                return f"{finding} [{rule}]"
        return ""
