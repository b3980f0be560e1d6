"""The rule for a Queue's limits on running work, and for the name under which held work is parked."""

from admission.cluster import Cluster
from admission.cluster.queues import job_limit
from admission.cluster.slots import RUNNING_LIMITS
from admission.engine import ENFORCE, Request, rule
from admission.findings import Finding, Findings, key_path, quoted
from admission.names import MAX_RUNNING_PER_USER, PARKING_QUEUE
from admission.rules.queue.model import Queue
from admission.settings import Settings


@rule("queue-running-limits", ENFORCE)
def running_limits(request: Request[Queue], cluster: Cluster) -> Findings:
    """A limit on running work that is no whole number or would have no effect, or the name vc-admission-held.

    The annotations `vc-admission/max-running-jobs`, and the same with `-per-user` or `-per-namespace`, need
    the dispatcher. Write a number from 0 up, and turn it on first. Held work is parked under that name, and
    would start if a Queue had it.
    """
    if request.obj.name == PARKING_QUEUE:
        yield Finding("metadata.name", "held work is parked under this name", "use another")
    for annotation in RUNNING_LIMITS:
        if (text := request.obj.metadata.annotations.get(annotation)) is None:
            continue
        path = key_path("metadata.annotations", annotation)
        if job_limit(text) is None:
            yield Finding(path, f"{quoted(text)} is not a whole number from 0 up")
        # A command doesn't know the server's flags, and its requests have no sender.
        elif request.user and (why := _why_no_effect(annotation, cluster.settings)):
            yield Finding(path, f"would have no effect, because {why}", "remove it until then")


def _why_no_effect(annotation: str, settings: Settings) -> str:
    if not settings.dispatcher:
        return "no dispatcher runs (the chart's value dispatch.enabled starts one)"
    if annotation == MAX_RUNNING_PER_USER and not settings.stamps_submitter:
        return "work is not stamped with its submitter (the chart's value stampSubmitter)"
    return settings.cannot_hold
