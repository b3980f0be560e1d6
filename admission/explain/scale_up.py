"""What the scale-up controller has done for a gang. Its Events tell, since tenants can't see its pods."""

import time

from admission.documents import numbers
from admission.explain.fields import Event
from admission.explain.messages import duration, plain
from admission.explain.result import Cause
from admission.explain.ways_out import operator, submitter
from admission.explain.work import ExaminedWork
from admission.findings import quoted
from admission.judge.reader import Absent
from admission.names import GIVE_UP_AFTER, Reason

# The causes that more nodes would mend. A queue's room is also held to the nodes' total.
_WANT_OF_NODES = frozenset(
    {
        *("gang-needs-scale-up", "pod-fits-node", "gang-fits-nodes", "fits-beside-guarantees"),
        *("no-node", "cluster-full", "queue-full", "queue-share-used", "unexplained"),
    }
)
# An Event's reason -> the cause's ID and its way out.
_CAUSES = {
    Reason.GIVEN_UP: (
        "scale-up-given-up",
        operator("see that the autoscaler has a pool that fits these pods, and may grow it"),
    ),
    Reason.NOT_REQUESTED: (
        "scale-up-declined",
        submitter("mend that, or wait for room; nodes are then asked for"),
    ),
    Reason.FAILED: ("scale-up-failed", operator("look at the log of vc-admission scale-up")),
}


async def with_scale_up(work: ExaminedWork, progress: str, causes: list[Cause]) -> tuple[str, list[Cause]]:
    """The progress and the causes of work that waits for the scheduler, given what scale-up has reported."""
    queue = work.inquiry.cluster.queues.get(work.queue_name)
    if isinstance(work.group, Absent) or (
        queue is not None and not (queue.scale_up and queue.state == "Open")
    ):
        return progress, causes
    if (events := await work.inquiry.events(work.job or work.group)) is None:
        return progress, causes
    latest = next((event for event in events if event.reason in tuple(Reason)), None)
    if latest is None or latest.reason in (Reason.ARRIVED, Reason.NOT_NEEDED) or _has_run_out(latest):
        return progress, _not_acting(work, causes) + causes
    others = [cause for cause in causes if cause.id not in _WANT_OF_NODES]
    if latest.reason == Reason.REQUESTED:
        ago = duration(max(time.time() - latest.last_seen, 0))
        return f"it is waiting for nodes: {ago} ago, scale-up {plain(latest.message)}", others
    if not causes and latest.reason == Reason.NOT_REQUESTED:
        # Work that nothing holds back may need no new node.
        return progress, causes
    name, way_out = _CAUSES[Reason(latest.reason)]
    reported = Cause(name, plain(latest.message), [way_out])
    return progress, [*others, reported, *(cause for cause in causes if cause.id in _WANT_OF_NODES)]


def _has_run_out(event: Event) -> bool:
    """Whether a request is so old that a running controller would have given it up."""
    allowed = numbers.decimal(event.annotations.get(GIVE_UP_AFTER, ""))
    return allowed is not None and time.time() - event.last_seen > allowed + 60


def _not_acting(work: ExaminedWork, causes: list[Cause]) -> list[Cause]:
    """The cause for a gang that no autoscaler can see, if its queue has opted in and nothing came of it."""
    if work.pods or not work.is_overdue or not any(cause.id == "gang-needs-scale-up" for cause in causes):
        return []
    return [
        Cause(
            "scale-up-not-acting",
            f"queue {quoted(work.queue_name)} has scale-up, but no Event says that nodes are asked for",
            [operator("see whether vc-admission scale-up runs, and what its log says")],
            from_silence=True,
        )
    ]
