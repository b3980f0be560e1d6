"""What a controller or an operator could not create for the work, as its Events tell, and what refused it."""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from admission import kinds
from admission.cluster import QUEUES
from admission.cluster.queues import is_barred
from admission.explain import queues, quotas
from admission.explain.fields import Event
from admission.explain.messages import duration, plain
from admission.explain.occupancy import Reference, owner_of, queue_reference, reference_to
from admission.explain.owners import leads_to
from admission.explain.result import Cause, WayOut
from admission.explain.verdicts import about
from admission.explain.ways_out import kubectl, operator, resubmitting, submitter, to_another_queue, waiting
from admission.explain.work import ExaminedWork
from admission.findings import quoted
from admission.judge.reader import Absent
from admission.kinds import ApiKind
from admission.kube import names
from admission.names import ALLOWED_NAMESPACES, MAX_JOBS, REFUSED

# The reason of an Event -> what could not be created.
_FAILURES = {
    "PodGroupError": "its PodGroup",
    "PVCError": "its claims",
    "PluginError": "what its plugins need",
    "SparkApplicationSubmissionFailed": "its driver",
}
# Other reasons, such as FailedCreate, FailedCreatePod and FailedToCreateHeadPod.
_FAILED_TO_CREATE = re.compile(
    r"Failed(?:To)?(?:Create(?!PodSandBox|PodContainer)|SyncPodGroup)|Creat(?:e|ion)\w*(?:Failed|Error)"
)
# An operator that we don't know still quotes the API server.
_QUOTES_A_REFUSAL = re.compile(r'" is (?:forbidden|invalid): |denied the request|failed calling webhook')
_ABOUT_A_GROUP = re.compile(r"podgroups?\b", re.IGNORECASE)
_AS_ASKED = "with the change that the message asks for"


def _creating(
    kind: ApiKind, field: str, by: Callable[[str], WayOut], *flags: str
) -> Callable[[ExaminedWork, str], list[WayOut]]:
    """The ways out for an object that a pod names in `field`, and that is missing."""

    def ways(work: ExaminedWork, name: str) -> list[WayOut]:
        where = ("-n", work.inquiry.namespace) if kind.namespaced else ()
        command = " ".join(("kubectl create", kind.kind.lower(), name, *where, *flags))
        has_command = names.is_dns_subdomain(name) and kind is not kinds.RUNTIME_CLASS
        return [
            by(f"create the {kind.kind}" + (f": `{command}`" if has_command else "")),
            resubmitting(work, f"without `{field}`, or with one that exists"),
        ]

    return ways


class _Refusal(NamedTuple):
    """A kind of refusal by the API server."""

    id: str
    # Its group, if it has one, is the name of the object that is missing or full.
    pattern: str
    # The kind of object that decides it, which the findings that foresee it are about.
    decided_by: ApiKind | None
    ways_out: Callable[[ExaminedWork, str], list[WayOut]]


def _mending(how: str, *others: WayOut) -> Callable[[ExaminedWork, str], list[WayOut]]:
    return lambda work, _: [resubmitting(work, how), *others]


_REFUSALS = (
    _Refusal(
        "webhook-refusal",
        r"admission webhook .* denied|ValidatingAdmissionPolicy |^create of a \w+ was refused",
        None,
        _mending(_AS_ASKED, operator("change that policy")),
    ),
    _Refusal(
        "webhook-unreachable",
        r"failed calling webhook",
        None,
        lambda *_: [operator("bring that webhook's server back, or remove its configuration")],
    ),
    _Refusal("quota-full", r"exceeded quota: ([^,]+)", kinds.QUOTA, lambda *_: list(quotas.WAYS_OUT)),
    _Refusal(
        "quota-refusal",
        r"failed quota: |status unknown for quota",
        kinds.QUOTA,
        _mending("with the values that the quota counts set in every container"),
    ),
    _Refusal(
        "pod-security",
        r"violates PodSecurity",
        kinds.NAMESPACE,
        _mending(_AS_ASKED, operator("lower the namespace's Pod Security level")),
    ),
    _Refusal(
        "limit-range",
        r"(?:usage|ratio) per (?:Container|Pod) is",
        kinds.LIMIT_RANGE,
        _mending("with requests and limits within the bounds that `kubectl describe limitrange` shows"),
    ),
    _Refusal(
        "priority-class-missing",
        r"no PriorityClass with name (\S+)",
        kinds.PRIORITY_CLASS,
        _creating(kinds.PRIORITY_CLASS, "priorityClassName", operator, "--value=0"),
    ),
    _Refusal(
        "runtime-class-missing",
        r'RuntimeClass "(.*?)" not found',
        kinds.RUNTIME_CLASS,
        _creating(kinds.RUNTIME_CLASS, "runtimeClassName", operator),
    ),
    _Refusal(
        "service-account-missing",
        r'serviceaccount "(.*?)" not found',
        kinds.SERVICE_ACCOUNT,
        _creating(kinds.SERVICE_ACCOUNT, "serviceAccountName", submitter),
    ),
    _Refusal("invalid-object", r" is invalid: ", None, _mending(_AS_ASKED)),
    _Refusal("creation-failed", "", None, _mending(_AS_ASKED)),
)
# The kinds of objects that can make the API server refuse a pod.
DECIDERS = tuple(dict.fromkeys(each.decided_by for each in _REFUSALS if each.decided_by))


def _is_failure(event: Event) -> bool:
    if event.reason == REFUSED:
        return event.message.startswith("create")
    is_known = event.reason in _FAILURES or _FAILED_TO_CREATE.match(event.reason)
    return bool(is_known or (event.is_warning and _QUOTES_A_REFUSAL.search(event.message)))


async def latest_failure(work: ExaminedWork, since: float = 0) -> Event | Absent | None:
    """The latest failure to create something for the work. FORBIDDEN if Events may not be read."""
    inquiry = work.inquiry
    if work.job is not None:
        events, maker = await inquiry.events(work.job), None
    else:
        # An operator may report on an object in between, as KubeRay does on a RayJob's RayCluster.
        of_group = owner_of(work.group) if isinstance(work.group, dict) else None
        events, maker = await inquiry.warnings(), of_group or reference_to((work.owners or [work.subject])[0])
    for event in events or ():
        if event.last_seen >= since and _is_failure(event):
            fields = (event.about.get(key, "") for key in ("apiVersion", "kind", "namespace", "name", "uid"))
            if maker is None or await leads_to(inquiry, Reference(*fields), maker):
                return event
    return Absent.FORBIDDEN if events is None else None


async def refusal_in(work: ExaminedWork, event: Event) -> list[Cause]:
    """The cause that such an Event stands for."""
    message = plain(event.message)
    is_ours = event.reason == REFUSED or ".vc-admission.volcano.sh" in message
    what = _FAILURES.get(event.reason) or (
        "its PodGroup"
        if _ABOUT_A_GROUP.search(f"{event.reason} {message[:200]}")
        else "its Job"
        if event.about.get("kind") == "CronJob"
        else "its pods"
    )
    if is_ours and (
        named := re.search(r'spec\.queue: queue "([^"]+)"(?:, an ancestor of "([^"]+)")?', message)
    ):
        work.refused_queue = named[2] or named[1]
    if is_ours and (causes := await _refused_for_queue(work, message)):
        return [replace(causes[0], evidence=[f"vc-admission refuses {what}: {message}"])]
    refusal, found = next((each, found) for each in _REFUSALS if (found := re.search(each.pattern, message)))
    if refusal.id == "quota-full" and (causes := await quotas.refusing_quota(work, message)):
        return causes
    missing = found[1] if found.groups() else ""
    if _is_past(work, refusal, missing) or (work.refused_queue and work.inquiry.judge.can_list(QUEUES)):
        ago = duration(time.time() - event.last_seen)
        summary = f"{what} could not be created {ago} ago, for a reason that holds no longer"
        return [Cause("retry-pending", summary, [waiting("for the next try")], [message], from_silence=True)]
    findings = about(work.findings, refusal.decided_by) if refusal.decided_by else []
    if refusal.id == "invalid-object":
        findings = [entry for entry in work.findings if entry.refuses and entry.finding.subject is None]
    ways = refusal.ways_out(work, missing)
    return [Cause(refusal.id, f"{what} can't be created: {message}", ways, findings=findings)]


def _is_past(work: ExaminedWork, refusal: _Refusal, missing: str) -> bool:
    """Whether the object that was missing exists by now, or the quota that was full has room."""
    cluster = work.inquiry.cluster
    if refusal.id == "quota-full":
        return any(quota.name == missing for quota in cluster.quotas.by("namespace", work.inquiry.namespace))
    known = {
        kinds.PRIORITY_CLASS: cluster.priority_classes.get(missing),
        kinds.RUNTIME_CLASS: cluster.runtime_classes.get(missing),
        kinds.SERVICE_ACCOUNT: cluster.service_accounts.get(f"{work.inquiry.namespace}/{missing}"),
    }
    return refusal.decided_by is not None and known.get(refusal.decided_by) is not None


async def _refused_for_queue(work: ExaminedWork, message: str) -> list[Cause]:
    """The queue's part in a refusal by our own server, if it still holds."""
    if "[queue-max-jobs]" not in message:
        return await barred_from_queue(work)
    capped = [q for q in work.inquiry.cluster.guards_of(work.queue_name) if q.max_jobs is not None]
    counts = re.search(r'queue "([^"]+)".*? has (\d+)', message)
    ways = [waiting("for other work in the queue to end")] if all(q.max_jobs for q in capped) else []
    if counts and counts[1] in (queue.name for queue in capped):
        command = kubectl(
            "annotate", [queue_reference(counts[1])], "--overwrite", f"{MAX_JOBS}={int(counts[2]) + 1}"
        )
        ways.append(operator(f"raise the cap: {command}"))
    summary = (
        f"vc-admission refuses its PodGroup, because queue {quoted(work.queue_name)} takes no more work under"
        f" {MAX_JOBS}"
    )
    return [Cause("queue-max-jobs", summary, [*ways, to_another_queue(work, "that has room")])]


async def barred_from_queue(work: ExaminedWork) -> list[Cause]:
    """A queue for which our own server refuses a new PodGroup from this namespace."""
    inquiry, name = work.inquiry, work.queue_name
    if causes := await queues.takes_no_group(work):
        return causes
    if (queue := inquiry.cluster.queues.get(name)) is not None and queue.state in ("Closed", "Closing"):
        return [queues.not_open(work, queue.state)]
    for guard in inquiry.cluster.guards_of(name):
        if is_barred(inquiry.namespace, guard):
            allowed = f"{ALLOWED_NAMESPACES}={','.join((*guard.allowed_namespaces, inquiry.namespace))}"
            command = kubectl("annotate", [queue_reference(guard.name)], "--overwrite", allowed)
            summary = (
                f"vc-admission refuses its PodGroup, because queue {quoted(guard.name)} takes no work from"
                f" namespace {inquiry.namespace}"
            )
            return [
                Cause(
                    "queue-access",
                    summary,
                    [operator(f"let the namespace in: {command}"), to_another_queue(work, "that it may use")],
                )
            ]
    return []
