"""The objects that a Job's pods name: their classes, their ServiceAccount and their claims.

Any of them may be created a moment after the Job, so these rules warn, and wait briefly for their caches.
"""

from collections.abc import Iterable
from itertools import islice

from admission import kinds
from admission.cluster import CLAIMS, PRIORITY_CLASSES, RUNTIME_CLASSES, SERVICE_ACCOUNTS, Cluster
from admission.cluster.bounds import MAX_NAME_LENGTH
from admission.cluster.classes import DEFAULT_PREEMPTION_POLICY, CachedPriorityClass, CachedRuntimeClass
from admission.cluster.disclosure import shows_all_names, shows_own_names
from admission.engine import WARN, Request, rule
from admission.findings import (
    Finding,
    Findings,
    Stage,
    Subject,
    closest,
    inside,
    key_path,
    quoted,
    sharing_a_half,
)
from admission.kinds import ApiKind
from admission.kube.model import PodSpec
from admission.kube.quantity import amounts
from admission.volcano.job import Job
from admission.volcano.pods import priority_class_of

_REFUSED = "so the API server refuses the pods"
# What a pod gets if it names no class and the cluster has no default one.
_NO_CLASS = CachedPriorityClass("", 0, DEFAULT_PREEMPTION_POLICY, global_default=False)
# Bounds on the search for a similar name, which must not grow with the cluster.
_MAX_NAMES_SCANNED = 500
_MAX_NAMES_COMPARED = 8


def _pod_path(index: int) -> str:
    return f"spec.tasks[{index}].template.spec"


def _missing(
    path: str, kind: ApiKind, name: str, consequence: str, existing: Iterable[str], lister: str = ""
) -> Finding:
    """The finding for a name that nothing has. It suggests a similar one of the `existing` names.

    With `lister`, those names may not be shown, and it gives that command instead.
    """
    scanned = islice(existing, _MAX_NAMES_SCANNED if len(name) <= MAX_NAME_LENGTH and not lister else 0)
    meant = closest(name, islice(sharing_a_half(name, scanned), _MAX_NAMES_COMPARED), 0.75)
    way_out = f"did you mean {quoted(meant)}?" if meant else "create it, or name one that exists"
    problem = f"{'claim' if kind is kinds.CLAIM else kind.kind} {quoted(name)} does not exist, {consequence}"
    note = f"see `{lister}`" if lister else ""
    return Finding(path, problem, way_out, note, Subject(kind, (name,)), fault=f"no {name}")


@rule(
    "priority-class",
    WARN,
    reads=[PRIORITY_CLASSES],
    best_effort=True,
    warning_waits=True,
    blocks=Stage.PODS,
)
def priority_class(request: Request[Job], cluster: Cluster) -> Findings:
    """A PriorityClass that doesn't exist, or a priority or preemptionPolicy that isn't the class's.

    The API server refuses the pods, and the controller then terminates the Job. Name a class that exists, and
    leave `priority` and `preemptionPolicy` to it.
    """
    spec, reported_jobs_class = request.obj.spec, False
    for index, task in enumerate(spec.tasks):
        pod = task.template.spec
        name = priority_class_of(task, spec, cluster.settings.volcano)
        if task.replicas <= 0 or not (name or pod.priority is not None or pod.preemption_policy is not None):
            continue
        found = cluster.priority_classes.get(name) if name else cluster.default_priority_class or _NO_CLASS
        if found is not None:
            if name or cluster.complete:
                yield from (inside(_pod_path(index), each) for each in _against_priority_class(pod, found))
        elif cluster.complete and (pod.priority_class_name or not reported_jobs_class):
            reported_jobs_class = reported_jobs_class or not pod.priority_class_name
            path = f"{_pod_path(index) if pod.priority_class_name else 'spec'}.priorityClassName"
            yield _missing(path, kinds.PRIORITY_CLASS, name, _REFUSED, cluster.priority_classes.keys())


def _against_priority_class(pod: PodSpec, found: CachedPriorityClass) -> Findings:
    source = f"PriorityClass {quoted(found.name)}" if found.name else "a pod without a PriorityClass"
    for field, written, value in (
        ("priority", pod.priority, found.value),
        ("preemptionPolicy", pod.preemption_policy, found.preemption_policy),
    ):
        if written is not None and written != value:
            yield Finding(
                field,
                f"is {quoted(written)}, but {source} has {quoted(value)}, {_REFUSED}",
                "remove it, and name a class that has this value",
                subject=Subject(kinds.PRIORITY_CLASS),
                fault="not the class's",
            )


@rule(
    "runtime-class",
    WARN,
    reads=[RUNTIME_CLASSES],
    best_effort=True,
    warning_waits=True,
    blocks=Stage.PODS,
)
def runtime_class(request: Request[Job], cluster: Cluster) -> Findings:
    """A RuntimeClass that doesn't exist, or an overhead or node selector that contradicts the class's.

    The API server refuses the pods, and the controller then terminates the Job. Name a class that exists, and
    leave the overhead and the class's own node labels to it.
    """
    for index, task in enumerate(request.obj.spec.tasks):
        pod = task.template.spec
        name = pod.runtime_class_name
        if task.replicas <= 0 or not (name or pod.overhead):
            continue
        found = cluster.runtime_classes.get(name) if name else CachedRuntimeClass({}, {}, ())
        if found is not None:
            yield from (
                inside(_pod_path(index), each) for each in _against_runtime_class(pod, found, cluster)
            )
        elif name and cluster.complete:
            path = f"{_pod_path(index)}.runtimeClassName"
            yield _missing(path, kinds.RUNTIME_CLASS, name, _REFUSED, cluster.runtime_classes.keys())


def _against_runtime_class(pod: PodSpec, found: CachedRuntimeClass, cluster: Cluster) -> Findings:
    if pod.overhead and amounts(pod.overhead) != found.overhead:
        yield Finding(
            "overhead",
            f"is not that of the pod's RuntimeClass, {_REFUSED}",
            "remove it",
            subject=Subject(kinds.RUNTIME_CLASS),
        )
    for label, value in found.node_selector.items():
        if (own := pod.node_selector.get(label, value)) != value:
            selected = quoted(value) if shows_all_names(cluster) else "another value"
            yield Finding(
                key_path("nodeSelector", label),
                f"is {quoted(own)}, but RuntimeClass {quoted(pod.runtime_class_name)} selects"
                f" {selected}, {_REFUSED}",
                "remove it",
                subject=Subject(kinds.RUNTIME_CLASS),
            )


@rule(
    "service-account",
    WARN,
    reads=[SERVICE_ACCOUNTS],
    best_effort=True,
    warning_waits=True,
    blocks=Stage.PODS,
)
def service_account(request: Request[Job], cluster: Cluster) -> Findings:
    """A ServiceAccount that doesn't exist.

    The API server refuses the pods, and the controller then terminates the Job. Create the account in the
    Job's namespace, or name one that exists.
    """
    for index, task in enumerate(request.obj.spec.tasks):
        pod = task.template.spec
        name = pod.service_account_name or pod.service_account
        # Kubernetes gives each namespace its `default` account, if need be a moment after the Job.
        if name in ("", "default") or task.replicas <= 0 or not cluster.complete:
            continue
        if cluster.service_accounts.get(f"{request.namespace}/{name}") is None:
            field = "serviceAccountName" if pod.service_account_name else "serviceAccount"
            existing = (each.name for each in cluster.service_accounts.by("namespace", request.namespace))
            lister = "" if shows_own_names(cluster) else "kubectl get serviceaccounts"
            yield _missing(
                f"{_pod_path(index)}.{field}", kinds.SERVICE_ACCOUNT, name, _REFUSED, existing, lister
            )


@rule(
    "volume-claim",
    WARN,
    reads=[CLAIMS],
    best_effort=True,
    warning_waits=True,
    blocks=Stage.PODS,
)
def volume_claim(request: Request[Job], cluster: Cluster) -> Findings:
    """A PersistentVolumeClaim that doesn't exist.

    Without a claim of `spec.volumes` the Job gets no pods, and without one of a template's volumes its pods
    get no node. Create the claim in the Job's namespace, or name one that exists.
    """
    spec = request.obj.spec
    if not cluster.complete:
        return
    for index, volume in enumerate(spec.volumes):
        if _is_missing(name := volume.volume_claim_name, request, cluster):
            path = f"spec.volumes[{index}].volumeClaimName"
            yield _missing_claim(path, name, "so the Job gets no pods", request, cluster)
    for index, task in enumerate(spec.tasks):
        for position, own in enumerate(task.template.spec.volumes if task.replicas > 0 else ()):
            if own.persistent_volume_claim is None:
                continue
            if _is_missing(name := own.persistent_volume_claim.claim_name, request, cluster):
                path = f"{_pod_path(index)}.volumes[{position}].persistentVolumeClaim.claimName"
                yield _missing_claim(path, name, "so the pods get no node", request, cluster)


def _is_missing(claim: str, request: Request[Job], cluster: Cluster) -> bool:
    return bool(claim) and cluster.claims.get(f"{request.namespace}/{claim}") is None


def _missing_claim(
    path: str, name: str, consequence: str, request: Request[Job], cluster: Cluster
) -> Finding:
    existing = (each.name for each in cluster.claims.by("namespace", request.namespace))
    lister = "" if shows_own_names(cluster) else "kubectl get pvc"
    return _missing(path, kinds.CLAIM, name, consequence, existing, lister)
