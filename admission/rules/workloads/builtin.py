"""Readers of Kubernetes' own workloads, whose PodGroups Volcano's controller makes from their pods."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from admission.cluster import QUEUE_NAME
from admission.documents import numbers
from admission.findings import counted
from admission.rules.workloads.model import DEFAULT_SCHEDULER_NAME, Field, Replicas, Shortfall, WorkloadPlan
from admission.settings import Settings
from admission.volcano.names import GROUP_NAME, MIN_MEMBER, TOPOLOGY_MODE, TOPOLOGY_TIER
from admission.volcano.versions import MIN_MEMBER_SINCE


def deployment(root: Field, settings: Settings) -> WorkloadPlan:
    replicas, strategy = root["spec.replicas"].count(1), root["spec.strategy"]
    plan = _plan(root, replicas, settings)
    if strategy["type"].text == "Recreate" or (batch := rollout_batch(strategy, replicas)) >= plan.gang:
        return plan
    problem = (
        f"a rollout makes {counted(batch, 'new pod')} at a time and waits for them, while the new gang needs"
        f" {plan.gang}, so no change of the template will get through"
    )
    way_out = "write rollingUpdate.maxSurge: 100%, or type: Recreate"
    return replace(plan, shortfall=Shortfall(strategy.path, problem, way_out))


def rollout_batch(strategy: Field, replicas: int) -> int:
    """How many new pods a rolling update makes before it waits for one of them to be ready."""
    surge = _share(strategy["rollingUpdate.maxSurge"], replicas, math.ceil)
    return max(surge + _share(strategy["rollingUpdate.maxUnavailable"], replicas, math.floor), 1)


def _share(field: Field, replicas: int, rounded: Callable[[Fraction], int]) -> int:
    """A count that may be written as a percentage of the replicas, and that is 25% by default."""
    percent = numbers.decimal(field.text.removesuffix("%"))
    return field.count(rounded(Fraction(replicas * (25 if percent is None else percent), 100)))


def stateful_set(root: Field, settings: Settings) -> WorkloadPlan:
    plan, policy = _plan(root, root["spec.replicas"].count(1), settings), root["spec.podManagementPolicy"]
    if policy.text == "Parallel":
        return plan
    problem = (
        f"OrderedReady makes a pod only when the last one is ready, so the gang of {plan.gang} is never"
        " complete"
    )
    return replace(plan, shortfall=Shortfall(policy.path, problem, "use Parallel"))


def job(root: Field, settings: Settings) -> WorkloadPlan:
    spec = root["spec"]
    at_once = spec["parallelism"].count(1)
    idle = spec["suspend"].value is True or spec["managedBy"].text not in ("", "kubernetes.io/job-controller")
    return _plan(root, 0 if idle else min(at_once, spec["completions"].count(at_once)), settings)


def cron_job(root: Field, settings: Settings) -> WorkloadPlan:
    suspended = root["spec.suspend"].value is True
    return (
        _plan(root["spec.jobTemplate"], 0, settings) if suspended else job(root["spec.jobTemplate"], settings)
    )


def min_member(text: str) -> int | None:
    """The gang that the annotation's text asks for, or None if the controller can't use it."""
    number = numbers.decimal(text)
    return number if number is not None and 0 <= number < 2**31 else None


def _plan(owner: Field, replicas: int, settings: Settings) -> WorkloadPlan:
    template = owner["spec.template"]
    annotations = template["metadata.annotations"]
    queue = annotations.entry(QUEUE_NAME)
    # A controller above this one, such as LeaderWorkerSet's, may put the pods in a PodGroup of its own.
    controlled = any(
        reference["controller"].value is True and reference["kind"].text != "CronJob"
        for reference in owner["metadata.ownerReferences"].items
    )
    grouped = bool(annotations.entry(GROUP_NAME).text) or (controlled and not queue.text)
    asked = owner["metadata.annotations"].entry(MIN_MEMBER)
    gang = min_member(asked.text) if not grouped and settings.volcano.has(MIN_MEMBER_SINCE) else None
    return WorkloadPlan(
        template["spec.schedulerName"].text or DEFAULT_SCHEDULER_NAME,
        (Replicas(replicas, template),),
        gang or 1,
        asked.path if gang else template.path,
        None if grouped else queue,
        owner_annotations=owner["metadata.annotations"],
        topology=Field() if grouped else _topology(annotations),
    )


def _topology(annotations: Field) -> Field:
    """The networkTopology that the controller makes of a pod's annotations."""
    tier = annotations.entry(TOPOLOGY_TIER)
    if (number := min_member(tier.text)) is None:
        return Field()
    mode = "soft" if annotations.entry(TOPOLOGY_MODE).text.lower() == "soft" else "hard"
    return Field({"mode": mode, "highestTierAllowed": number}, tier.path)
