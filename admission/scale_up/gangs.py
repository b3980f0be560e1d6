"""A waiting gang, worked out from its PodGroup, its pods and its Job."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from admission.kube.quantity import Amounts, add_to, total
from admission.kube.usage import Demand, demand_of
from admission.scale_up.caches import Group, MemberPod, PodState, StoredJob
from admission.scale_up.jobs import JobPlan
from admission.scale_up.members import Member
from admission.scale_up.shares import rest_of, shares_of
from admission.scale_up.templates import Template, templates_of

_TOO_COMPLEX = "its pods are of too many kinds, or have too many resources, selectors or tolerations"
_TOO_FEW_PODS = "it has fewer pods that Volcano can place than its minimum"
_UNKNOWN_SIZE = "its PodGroup has no minResources that says what the members without a pod need"
_UNKNOWN_COUNT = (
    "its PodGroup's minResources is for more than its one pod, and minMember doesn't say for how many"
)


class GangProgress(NamedTuple):
    """How far a gang has come. When one of these rises, its pods are about to be seen or to take room."""

    admitted: bool
    pods: int
    unseen: int
    bound: int


class WaitingGang(msgspec.Struct, frozen=True, gc=False):
    """A gang of which fewer members than its minimum are bound."""

    group: Group
    job: StoredJob | None
    progress: GangProgress
    # What the members of the smallest gang that are not bound need in their queue.
    needs: Amounts = {}
    # What those without a pod will be charged in quotas.
    uncharged: Demand = {}
    # The members that the autoscaler sees by itself.
    unschedulable: Sequence[Member] = ()
    # The placeholders for the others, with the number of each.
    templates: Mapping[Template, int] = {}
    # Why nodes would not make it start, if they wouldn't.
    obstacle: str = ""


class _EqualMembers(NamedTuple):
    """A number of equal members."""

    state: PodState
    task: str
    number: int
    member: Member | None


def has_started(group: Group, pods: Collection[MemberPod]) -> bool:
    """Whether the gang's minimum is bound, or was and has left no pod that waits."""
    bound = Counter(pod.task for pod in pods if pod.state is PodState.BOUND)
    if bound.total() == len(pods) and group.phase == "Running":
        return True
    minimum = max(group.min_member, 1)
    floors = _floors_in_force(group.task_minimums, minimum, pods)
    return bound.total() >= minimum and all(bound[task] >= floor for task, floor in floors.items())


def holdings(pods: Collection[MemberPod]) -> Amounts:
    """What the pods hold on their nodes."""
    return total([(1, pod.holds.amounts) for pod in pods if pod.holds is not None])


def waiting_gang(
    group: Group, pods: Collection[MemberPod], job: StoredJob | None, plan: JobPlan | None
) -> WaitingGang:
    """The gang of a group that has not started. Only a Pending Job has a `plan`."""
    states = Counter(pod.state for pod in pods)
    progress = GangProgress(group.admitted, len(pods), states[PodState.UNSEEN], states[PodState.BOUND])
    gang = WaitingGang(group, job, progress)
    minimum, floors = max(group.min_member, 1), group.task_minimums
    candidates = [_EqualMembers(pod.state, pod.task, 1, pod.member) for pod in pods]
    if plan is not None:
        if plan.obstacle:
            return replace(gang, obstacle=plan.obstacle)
        # After an edit, the PodGroup trails the Job.
        minimum = min(group.min_member or plan.minimum, plan.minimum or group.min_member) or 1
        floors = {task.name: task.minimum for task in plan.tasks}
        candidates += _absent(plan, pods)
    picked, missing = _smallest(candidates, minimum, _floors_in_force(floors, minimum, pods))
    held = holdings(pods)
    if missing and (
        job is not None or states[PodState.OUT_OF_REACH] or group.phase not in ("Pending", "Inqueue")
    ):
        return replace(gang, obstacle=_TOO_FEW_PODS)
    if job is None and (missing or (minimum == len(pods) == 1 and not group.admitted)):
        taken = total([(1, held), *((1, pod.member.usage.amounts) for pod in pods if pod.member)])
        rest = rest_of(group.min_resources, taken)
        if missing and rest:
            picked += [_EqualMembers(PodState.ABSENT, "", *share) for share in shares_of(rest, missing)]
        elif missing or rest:
            return replace(gang, obstacle=_UNKNOWN_SIZE if missing else _UNKNOWN_COUNT)
    return _sized(gang, picked, [each.member for each in candidates if each.member], held)


def _sized(
    gang: WaitingGang, picked: list[_EqualMembers], everyone: Sequence[Member], held: Amounts
) -> WaitingGang:
    """The gang with what the picked members need, and with their placeholders."""
    group = gang.group
    unbound = [(each.state, each.number, each.member) for each in picked if each.member is not None]
    needs: dict[str, int] = {}
    for _, count, member in unbound:
        add_to(needs, member.usage.amounts, count)
    if not group.admitted:
        # The scheduler admits it by what its PodGroup states.
        needs |= {n: more for n, more in rest_of(group.min_resources, held).items() if more > needs.get(n, 0)}
    absent = [(count, member.usage) for state, count, member in unbound if state is PodState.ABSENT]
    gang = replace(gang, needs=needs, uncharged=demand_of(absent))
    if absent and group.admitted and (gang.job is not None or not gang.progress.pods):
        # Its pods are due now. If they don't come, it is not for want of nodes.
        return gang
    hidden = [(count, member) for state, count, member in unbound if state is not PodState.UNSCHEDULABLE]
    if (templates := templates_of(group, hidden, everyone)) is None:
        return replace(gang, obstacle=_TOO_COMPLEX)
    seen = [member for state, _, member in unbound if state is PodState.UNSCHEDULABLE]
    return replace(gang, templates=templates, unschedulable=seen)


def _absent(plan: JobPlan, pods: Collection[MemberPod]) -> list[_EqualMembers]:
    """The Job's replicas that have no pod. Those that will name their node are as good as bound."""
    made = Counter(pod.task for pod in pods)
    return [
        _EqualMembers(PodState.BOUND, task.name, count, None)
        if task.pinned
        else _EqualMembers(PodState.ABSENT, task.name, count, task.member)
        for task in plan.tasks
        if (count := task.replicas - made[task.name]) > 0
    ]


def _floors_in_force(
    floors: Mapping[str, int], minimum: int, pods: Collection[MemberPod]
) -> Mapping[str, int]:
    """The tasks' minimums. They don't count if they exceed the gang's, or if a pod doesn't name its task."""
    return floors if sum(floors.values()) <= minimum and all(pod.task for pod in pods) else {}


def _smallest(
    candidates: list[_EqualMembers], minimum: int, floors: Mapping[str, int]
) -> tuple[list[_EqualMembers], int]:
    """The members of the smallest gang, and the number that it lacks.

    Each task gives its own minimum, and the rest comes from any task. Members that need no placeholder come
    first in both.
    """
    owed, spare = dict(floors), minimum - sum(floors.values())
    picked = []
    for each in sorted(candidates, key=lambda each: each.state):
        if each.state is PodState.OUT_OF_REACH:
            break
        for_task = min(each.number, owed.get(each.task, 0))
        if for_task:
            owed[each.task] -= for_task
        beyond = min(each.number - for_task, spare)
        spare -= beyond
        if for_task or beyond:
            picked.append(each._replace(number=for_task + beyond))
    return picked, spare + sum(owed.values())
