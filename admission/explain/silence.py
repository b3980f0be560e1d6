"""What is said when a step is overdue and nothing shows why: a program that is not acting, or "unknown"."""

from admission.explain.inquiry import Inquiry
from admission.explain.messages import plain
from admission.explain.result import Cause
from admission.explain.ways_out import operator
from admission.explain.work import ExaminedWork
from admission.kube.objects import condition_of, name_of


def silent_controller(work: ExaminedWork, task: str) -> list[Cause]:
    if not work.is_overdue:
        return []
    return [
        not_acting(
            work.inquiry, "controller", f"in {work.idle_for} it has not {task}, and it reports no error"
        )
    ]


def not_acting(inquiry: Inquiry, program: str, observed: str) -> Cause:
    namespace = inquiry.judge.settings.webhook_namespace
    return Cause(
        f"{program}-not-acting",
        f"Volcano's {program} is not acting on it: {observed}",
        [operator(f"look at the {program}'s pod and log in {namespace}")],
        from_silence=True,
    )


def unknown_cause(inquiry: Inquiry, progress: str, evidence: list[str], programs: str) -> Cause:
    """`programs` are those whose logs may tell."""
    if inquiry.reader.forbidden:
        why, way_out = "nothing that you may read says why", operator("run this command with more rights")
    else:
        why, way_out = (
            "nothing in the cluster says why",
            operator(f"look for the cause in the log of {programs}"),
        )
    summary = f"{progress}, and the cause is unknown: {why}"
    return Cause("unexplained", summary, [way_out], evidence, from_silence=True, tells_progress=True)


async def unexplained(work: ExaminedWork, progress: str) -> Cause:
    evidence = [f"Nothing has changed for {work.idle_for}"]
    if work.ruled_out:
        evidence.append(f"Ruled out: {', '.join(dict.fromkeys(work.ruled_out))}")
    evidence += await _last_words(work)
    return unknown_cause(work.inquiry, progress, evidence, "Volcano's scheduler and controller")


async def _last_words(work: ExaminedWork) -> list[str]:
    """What the scheduler last said of a pod that waits, or else of the PodGroup."""
    for pod in work.unplaced:
        if message := condition_of(pod, "PodScheduled").get("message"):
            return [f"The scheduler last said of pod {name_of(pod)}: {plain(message)}"]
    events = await work.inquiry.events(work.group) if isinstance(work.group, dict) else None
    return [
        f"The scheduler last said of the PodGroup: {plain(event.message)}" for event in (events or ())[:1]
    ]
