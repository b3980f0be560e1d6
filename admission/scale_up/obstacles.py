"""Runs those of our rules which say that work can't start, however many nodes there are."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from admission.cluster import Cache, Cluster
from admission.evaluator import Evaluator
from admission.kube.model import ObjectMeta
from admission.request import CREATE, Request
from admission.rule import Webhook
from admission.rules import job, podgroup
from admission.rules.job.model import Job
from admission.rules.podgroup.model import PodGroup, PodGroupSpec
from admission.scale_up.caches import Group

# The rules on capability and on --root-capacity are not here, because `room` also counts what runs.
JOB_RULES = frozenset(
    {
        *("job-names", "job-plugins", "job-plugin-fatal", "job-derived-names", "job-scheduler-name"),
        *("job-dependencies", "job-cannot-finish", "job-pod-template", "job-pod-conflict"),
        *("pod-security", "limit-range", "fits-quota"),
        *("priority-class", "runtime-class", "service-account", "volume-claim"),
    }
)
# A Job's queue is judged on its PodGroup too, which is in the queue that it really runs in.
GROUP_RULES = frozenset({"podgroup-leaf-queue", "queue-access"})
# A Job with this fault runs, and fails only at its end.
_STARTS_ALL_THE_SAME = "spec.minSuccess"


def _only(webhook: Webhook[Any], rules: frozenset[str]) -> Webhook[Any]:
    checks = [check for check in webhook.checks[CREATE] if check.rule.id in rules]
    return replace(webhook, checks={CREATE: checks}, exempt=None)


_JOBS, _GROUPS = _only(job.KIND.validate, JOB_RULES), _only(podgroup.KIND.validate, GROUP_RULES)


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
        for rule, finding in (*verdict.refusals, *verdict.warnings):
            if not finding.advisory and finding.path != _STARTS_ALL_THE_SAME:
                return f"{finding} [{rule}]"
        return ""
