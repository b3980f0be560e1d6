"""All the work that Volcano schedules, one row for each piece, whichever operator made it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from admission import kinds
from admission.explain import held
from admission.explain.diagnosis import diagnose
from admission.explain.fields import annotation_of, reserved_part
from admission.explain.inquiry import Inquiry
from admission.explain.line import can_start, places_in, why_no_line
from admission.explain.occupancy import BriefGang, BriefPod, Reference, reference_to
from admission.explain.owners import owners_above
from admission.explain.result import Cause, Explanation, State
from admission.explain.target import Finder, Target
from admission.explain.work import group_name_for
from admission.explain.workloads import diagnose_gang
from admission.kube import selectors
from admission.kube.decoding import Json
from admission.kube.model import LabelSelector
from admission.kube.objects import phase_of
from admission.kube.quantity import Amounts, total
from admission.names import PARKING_QUEUE, SUBMITTED_BY
from admission.rules.workloads.model import Field
from admission.volcano.names import QUEUE_NAME


class WorkState(StrEnum):
    """The state of a piece of work. Rows are shown in the order of these members."""

    RUNNING = "running"
    # It has its nodes, and waits for its containers.
    STARTING = "starting"
    # It starts when its turn has come.
    WAITING = "waiting"
    # It waits for a slot or for room in a quota, before it gets in its queue's line.
    HELD = "held"
    # It won't start or go on until somebody acts.
    STUCK = "stuck"
    UNKNOWN = "unknown"
    FINISHED = "finished"


@dataclass(frozen=True)
class Selection:
    """Which work is wanted. An empty field selects all."""

    namespace: str = ""
    queue: str = ""
    labels: LabelSelector = LabelSelector()  # noqa: RUF009


@dataclass(frozen=True)
class WorkRow:
    work: Reference
    queue: str
    state: WorkState
    # The pods that it needs or has, and what they ask for together.
    pods: int
    size: Amounts
    # When it began to wait, as the API server writes times. Empty unless it waits or is stuck.
    waiting_since: str
    submitter: str
    position: int | None = None
    cause: Cause | None = None
    # What keeps it out of the line, if that is not its first cause.
    obstacle: Cause | None = None


@dataclass(frozen=True)
class WorkList:
    rows: list[WorkRow]
    # Why no row has a position, or an empty string.
    why_no_line: str


class _Lister:
    def __init__(self, inquiry: Inquiry, selection: Selection) -> None:
        self._inquiry, self._selection = inquiry, selection
        self._queues = inquiry.cluster.with_descendants(selection.queue) if selection.queue else None
        self._places: dict[str, dict[Reference, int]] = {}

    async def of_gang(self, gang: BriefGang) -> WorkRow | None:
        queue, key = gang.queue, f"{gang.own.namespace}/{gang.own.name}"
        line = None
        if queue == PARKING_QUEUE and self._selection.namespace in ("", gang.own.namespace):
            line = await held.held_work(self._inquiry)
            if (job := line.jobs.get(key)) is not None:
                queue = self._inquiry.cluster.queue_for(job.namespace, job.queue)
        if not self._wants(gang.own.namespace, queue):
            return None
        owners = await owners_above(self._inquiry, gang.owner or next((pod.owner for pod in gang.pods), None))
        top = _submitted(owners) or await self._inquiry.get(
            kinds.POD_GROUP, gang.own.name, gang.own.namespace
        )
        if not isinstance(top, dict) or not selectors.selects(self._selection.labels, top):
            return None
        count = max(len(gang.pods), gang.members)
        size = reserved_part(gang.asked if len(gang.pods) >= max(gang.members, 1) else gang.minimum)
        row = WorkRow(reference_to(top), queue, WorkState.RUNNING, count, size, "", _submitter(top, owners))
        if line is not None:
            causes = held.causes_of(self._inquiry, line, key, is_overdue=False)
            state = WorkState.HELD if can_start(causes) else WorkState.STUCK
            position, cause = held.place_of(line, key), next(iter(causes), None)
            return replace(row, state=state, waiting_since=gang.created, position=position, cause=cause)
        if gang.has_ended and not (owners and kinds.JOB.describes(owners[0])):
            return replace(row, state=WorkState.FINISHED)
        wanted = Field(next(iter(owners), None))["spec.replicas"].count(0)
        if (
            gang.phase == "Running"
            and len(gang.pods) >= max(wanted, 1)
            and all(p.is_untroubled for p in gang.pods)
        ):
            return row
        row = _explained(
            row, await diagnose_gang(self._inquiry, gang), gang.created, has_nodes=not gang.is_waiting
        )
        if row.state is WorkState.WAITING:
            if gang.queue not in self._places:
                self._places[gang.queue] = await places_in(self._inquiry, gang.queue)
            return replace(row, position=self._places[gang.queue].get(gang.own))
        return row

    async def without_group(self, obj: Json, owners: list[Json], pods: list[BriefPod]) -> WorkRow | None:
        """The row for a Job that has no PodGroup, or for pods that have none."""
        top, namespace = _submitted(owners) or obj, obj["metadata"]["namespace"]
        if self._selection.namespace not in ("", namespace) or not selectors.selects(
            self._selection.labels, top
        ):
            return None
        within = replace(await self._inquiry.within(namespace), is_brief=True)
        named = Field(obj)["spec.queue"].text or annotation_of(obj, QUEUE_NAME)
        if not self._wants(namespace, queue := within.cluster.queue_for(namespace, named)):
            return None
        count = len(pods) or sum(task["replicas"].count(0) for task in Field(obj)["spec.tasks"].items)
        size = reserved_part(total([(1, pod.requests) for pod in pods]))
        row = WorkRow(reference_to(top), queue, WorkState.FINISHED, count, size, "", _submitter(top, owners))
        if phase_of(obj) == "Completed":
            return row
        return _explained(
            row,
            await diagnose(within, obj),
            obj["metadata"]["creationTimestamp"],
            has_nodes=any(p.node for p in pods),
        )

    def _wants(self, namespace: str, queue: str) -> bool:
        return self._selection.namespace in ("", namespace) and (
            self._queues is None or queue in self._queues
        )


def _submitted(owners: list[Json]) -> Json | None:
    """The object that stands for the work. Each Job of a CronJob or a JobFlow is work of its own."""
    return next((each for each in reversed(owners) if each["kind"] not in ("CronJob", "JobFlow")), None)


def _submitter(top: Json, owners: list[Json]) -> str:
    return next(filter(None, (annotation_of(each, SUBMITTED_BY) for each in (top, *owners))), "")


def _explained(row: WorkRow, explanation: Explanation, since: str, *, has_nodes: bool) -> WorkRow:
    causes = explanation.causes
    if explanation.state in (State.RUNNING, State.FINISHED, State.UNKNOWN):
        state = WorkState(explanation.state)
    elif has_nodes:
        state = WorkState.STUCK if causes else WorkState.STARTING
    else:
        state = WorkState.WAITING if can_start(causes) else WorkState.STUCK
    waits = state in (WorkState.WAITING, WorkState.STUCK) and not has_nodes
    return replace(
        row,
        state=state,
        waiting_since=since if waits else "",
        cause=next(iter(causes), None),
        obstacle=next((c for c in causes[1:] if can_start(causes[:1]) and not can_start([c])), None),
    )


async def list_work(inquiry: Inquiry, selection: Selection) -> WorkList:
    if selection.namespace:
        inquiry = await inquiry.within(selection.namespace)
    occupancy, lister = await inquiry.occupancy(), _Lister(inquiry, selection)
    jobs = await inquiry.objects(kinds.JOB) or []
    rows = [await lister.of_gang(gang) for gang in occupancy.gangs.values()]
    for job in jobs:
        if (job["metadata"]["namespace"], group_name_for(job)) not in occupancy.gangs:
            rows.append(await lister.without_group(job, [job], []))
    ours, alone = inquiry.judge.settings.scheduler_names, defaultdict(list)
    for pod in occupancy.pods:
        is_jobs = pod.owner is not None and pod.owner.key == kinds.JOB.key
        if pod.scheduler in ours and not (pod.is_leaving or is_jobs) and occupancy.gang_of(pod) is None:
            alone[pod.owner or pod.own].append(pod)
    for pods in alone.values():
        first = min(pods, key=lambda pod: bool(pod.node))
        rows.append(await lister.without_group(first.whole, await owners_above(inquiry, first.owner), pods))
    return WorkList(_one_for_each(filter(None, rows)), await why_no_line(inquiry))


async def only_named(
    found: WorkList, targets: Sequence[Target], finder: Finder
) -> tuple[WorkList, list[Target]]:
    """The rows that the targets name, and the targets that name none. An empty kind or namespace is any."""
    meant = {
        word: {(kind.api_version.rpartition("/")[0], kind.kind) async for kind in finder.meant_by(word)}
        for word in {each.word for each in targets} - {""}
    }
    by_name = defaultdict(list)
    for target in targets:
        by_name[target.name].append(target)
    rows, matched = [], set()
    for row in found.rows:
        kind = row.work.api_version.rpartition("/")[0], row.work.kind
        naming = [
            each
            for each in by_name[row.work.name]
            if each.namespace in ("", row.work.namespace) and (not each.word or kind in meant[each.word])
        ]
        matched.update(naming)
        rows += [row] if naming else []
    return replace(found, rows=rows), [each for each in targets if each not in matched]


def _one_for_each(rows: Iterable[WorkRow]) -> list[WorkRow]:
    """The rows in order. Of work with several PodGroups, as in a rollout, one that waits is kept."""
    order = list(WorkState)
    telling = (
        WorkState.STUCK,
        WorkState.HELD,
        WorkState.WAITING,
        WorkState.STARTING,
        WorkState.RUNNING,
        WorkState.UNKNOWN,
        WorkState.FINISHED,
    )
    chosen = {row.work: row for row in sorted(rows, key=lambda row: -telling.index(row.state))}
    return sorted(
        chosen.values(),
        key=lambda row: (
            row.state is WorkState.FINISHED,
            row.queue,
            order.index(row.state),
            row.position or 0,
            row.waiting_since,
            row.work.namespace,
            row.work.name,
        ),
    )
