"""Readers of Kubernetes' own workloads, whose PodGroups Volcano's controller makes from their pods."""

from dataclasses import replace

from admission.cluster import QUEUE_NAME
from admission.documents import numbers
from admission.rules.workloads.model import Field, Replicas, WorkloadPlan
from admission.settings import Settings
from admission.volcano.names import GROUP_NAME
from admission.volcano.versions import MIN_MEMBER_SINCE

MIN_MEMBER = "scheduling.volcano.sh/group-min-member"


def deployment(root: Field, settings: Settings) -> WorkloadPlan:
    return _plan(root, root["spec.replicas"].count(1), settings)


def stateful_set(root: Field, settings: Settings) -> WorkloadPlan:
    return replace(deployment(root, settings), one_by_one=root["spec.podManagementPolicy"].text != "Parallel")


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
        template["spec.schedulerName"].text or "default-scheduler",
        (Replicas(replicas, template),),
        gang or 1,
        asked.path if gang else template.path,
        None if grouped else queue,
        owner_annotations=owner["metadata.annotations"],
    )
