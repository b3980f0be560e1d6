"""Why work that ran has stopped: it was evicted, was killed for memory, failed, or ran out of retries."""

from admission.explain.evictions import eviction_of
from admission.explain.fields import node_of, statuses_of
from admission.explain.messages import plain
from admission.explain.result import Cause
from admission.explain.ways_out import kubectl, resubmitting, setting, submitter
from admission.explain.work import ExaminedWork
from admission.findings import counted, quoted
from admission.kube.decoding import Json
from admission.kube.objects import condition_of, name_of, phase_of, section
from admission.rules.workloads.model import Field
from admission.volcano.names import MAX_RETRY


def _last_exit(status: Json) -> Json:
    """How a container last ended, unless it has run since."""
    state = section(status, "state")
    return section(state, "terminated") or (
        {} if "running" in state else section(section(status, "lastState"), "terminated")
    )


def _failed_container(pod: Json) -> tuple[str, Json]:
    """The container that made a pod fail, and how it ended. One that was killed for memory comes first."""
    exits = [(each["name"], _last_exit(each)) for each in statuses_of(pod)]
    failed = [(name, end) for name, end in exits if end.get("exitCode") or end.get("reason") == "OOMKilled"]
    return min(failed, key=lambda item: item[1].get("reason") != "OOMKilled", default=("", {}))


def how_it_failed(pod: Json) -> str:
    return _failure(pod)[1]


def _failure(pod: Json) -> tuple[str, str]:
    """The ID and the words for why a pod failed, or why its container keeps failing."""
    status, name, disruption = section(pod, "status"), name_of(pod), condition_of(pod, "DisruptionTarget")
    container, end = _failed_container(pod)
    if status.get("reason") == "Evicted" or disruption.get("status") == "True":
        why = plain(status.get("message") or disruption.get("message") or disruption.get("reason", ""))
        return "evicted", f"pod {name} was evicted from node {node_of(pod)}: {why}"
    if end.get("reason") == "OOMKilled":
        limits = (
            Field(c)["resources.limits.memory"].text for c in _containers(pod) if c["name"] == container
        )
        limit = f"at its limit of {found}" if (found := next(limits, "")) else "as its node ran short of it"
        return "out-of-memory", f"container {quoted(container)} of pod {name} was killed for memory, {limit}"
    if container:
        return (
            "container-failed",
            f"container {quoted(container)} of pod {name} exited with code {end['exitCode']}",
        )
    why = plain(status.get("message") or status.get("reason", ""))
    return "container-failed", f"pod {name} has Failed" + (f": {why}" if why else "")


def _containers(pod: Json) -> list[Json]:
    return [*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"]]


def failure_of(work: ExaminedWork, pods: list[Json]) -> list[Cause]:
    """Why the first of these pods failed. The rest of a gang often exits with an error after it."""
    if not pods:
        return []
    failures = [(_failure(pod), pod) for pod in pods]
    (id, summary), pod = min(
        failures,
        key=lambda each: (
            each[0][0] == "container-failed",
            _failed_container(each[1])[1].get("finishedAt") or "",
        ),
    )
    more = [f"{counted(len(pods) - 1, 'other pod')} failed too"] if len(pods) > 1 else []
    if id == "container-failed":
        previous = () if phase_of(pod) == "Failed" else ("--previous",)
        way_out = submitter(
            f"read its log with {kubectl('logs', [pod], '--all-containers', *previous)}, and mend what it"
            " shows"
        )
    else:
        way_out = resubmitting(work, "with more `memory`" if id == "out-of-memory" else "")
    return [Cause(id, summary, [way_out], more)]


async def ended_for(work: ExaminedWork) -> list[Cause]:
    """Why work has ended without completing, as far as the cluster still shows it."""
    failed = [
        pod for pod in ([work.subject] if work.is_pod else work.pods or ()) if phase_of(pod) == "Failed"
    ]
    evicted = await eviction_of(work, [resubmitting(work, "")])
    return [*evicted, *failure_of(work, failed), *([] if work.is_pod else _out_of_retries(work))]


def _out_of_retries(work: ExaminedWork) -> list[Cause]:
    if work.job is None or phase_of(work.job) != "Failed":
        return []
    retries, allowed = (
        section(work.job, "status").get("retryCount") or 0,
        work.job["spec"].get("maxRetry") or MAX_RETRY,
    )
    if retries < allowed:
        return []
    evidence = (
        []
        if work.pods
        else ["Each restart deleted its pods, so the cluster no longer shows why they stopped"]
    )
    way_out = resubmitting(work, setting("maxRetry", 2 * allowed) + ", once what stops its pods is mended")
    return [
        Cause(
            "out-of-retries",
            f"it is out of retries: its policies restarted it {counted(retries, 'time')}, and maxRetry is"
            f" {allowed}",
            [way_out],
            evidence,
        )
    ]
