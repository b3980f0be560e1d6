"""A waiting gang, worked out from its PodGroup, its pods and the templates of those that it lacks."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from admission.kube.quantity import Amounts, add_to, total
from admission.kube.usage import Demand, demand_of
from admission.scale_up.caches import Group, MemberPod, PodState, StoredJob
from admission.scale_up.free_room import PodsToPlace
from admission.scale_up.jobs import JobPlan
from admission.scale_up.members import Member
from admission.scale_up.templates import Template

_TOO_FEW_PODS = "it has fewer pods that Volcano can place than its minimum"


class GangProgress(NamedTuple):
    """How far a gang has come. When one of these rises, its pods are about to be seen or to take room."""

    admitted: bool
    pods: int
    unseen: int
    bound: int


class EqualMembers(NamedTuple):
    """A number of equal members."""

    state: PodState
    task: str
    number: int
    member: Member | None


class GangPart(NamedTuple):
    """Equal members that have no node, with the placeholder that would stand for one."""

    template: Template
    # What the scheduler holds them to, and what the autoscaler does.
    pods: PodsToPlace
    as_seen: PodsToPlace
    # Whether the autoscaler sees their own pods.
    is_visible: bool


class WaitingGang(msgspec.Struct, frozen=True, gc=False):
    """A gang of which fewer members than its minimum are bound."""

    group: Group
    job: StoredJob | None
    progress: GangProgress
    # The part of its `minResources` that it doesn't hold yet. The scheduler keeps that once it has admitted
    # it.
    promised: Amounts
    # What all its pods that wait for a node ask for.
    waiting: Amounts
    # What it needs in its queue: the members of the smallest gang that are not bound, or else what is
    # promised.
    needs: Amounts
    # What those without a pod will be charged in quotas.
    uncharged: Demand = {}
    parts: Sequence[GangPart] = ()
    # The placeholders for the members that the autoscaler can't see, with the number of each.
    templates: Mapping[Template, int] = {}
    # Why it gets no nodes, whatever room there is.
    obstacle: str = ""
    # Whether its work wants no pods now, so that there is nothing to report either.
    is_idle: bool = False


def has_started(group: Group, pods: Collection[MemberPod]) -> bool:
    """Whether the gang's minimum is bound, or was and has left no pod that waits."""
    bound = Counter(pod.task for pod in pods if pod.state is PodState.BOUND)
    if group.phase == "Running" and all(pod.state in (PodState.BOUND, PodState.FAILED) for pod in pods):
        return True
    minimum = max(group.min_member, 1)
    floors = _floors_in_force(group.task_minimums, minimum, pods)
    return bound.total() >= minimum and all(bound[task] >= floor for task, floor in floors.items())


def holdings(pods: Collection[MemberPod]) -> Amounts:
    """What the pods hold on their nodes."""
    return total([(1, pod.holds.amounts) for pod in pods if pod.holds is not None])


def still_asked(pods: Collection[MemberPod]) -> Amounts:
    """What the pods that wait for a node ask for."""
    return total([(1, pod.member.usage.amounts) for pod in pods if pod.member is not None])


def bare_gang(group: Group, pods: Collection[MemberPod], job: StoredJob | None) -> WaitingGang:
    """The gang of a group that has not started, with no members picked."""
    states = Counter(pod.state for pod in pods)
    progress = GangProgress(group.admitted, len(pods), states[PodState.UNSEEN], states[PodState.BOUND])
    promised = _beyond(group.min_resources, holdings(pods))
    return WaitingGang(group, job, progress, promised, still_asked(pods), promised)


def with_members(
    gang: WaitingGang, pods: Collection[MemberPod], plan: JobPlan | None
) -> tuple[WaitingGang, list[EqualMembers]]:
    """The gang with what it needs, and its members that have to get nodes now."""
    group = gang.group
    minimum, floors = max(group.min_member, 1), group.task_minimums
    candidates = [EqualMembers(pod.state, pod.task, 1, pod.member) for pod in pods]
    if plan is not None and plan.tasks:
        # After an edit, the PodGroup trails the Job.
        minimum = min(group.min_member or plan.minimum, plan.minimum or group.min_member) or 1
        floors = {task.name: task.minimum for task in plan.tasks if task.name}
        candidates += _absent(plan, pods)
    picked, spare, missing = _smallest(candidates, minimum, _floors_in_force(floors, minimum, pods))
    if missing:
        return replace(gang, obstacle=_TOO_FEW_PODS), []
    unbound = [each for each in picked if each.member is not None]
    if not group.admitted:
        # The scheduler admits it by what its PodGroup states, which may be for more than the smallest gang.
        if plan is not None and plan.follower is not None:
            spare.append(EqualMembers(PodState.ABSENT, "", 1, plan.follower))
        unbound += _to_cover(_beyond(gang.promised, _requests(unbound)), spare if gang.job is None else [])
    needs = _requests(unbound)
    if not group.admitted:
        add_to(needs, _beyond(gang.promised, needs))
    absent = [(e.number, e.member.usage) for e in unbound if e.member and e.state is PodState.ABSENT]
    # An admitted gang's pods are due now. If they don't come, it is not for want of nodes.
    return replace(
        gang, needs=needs, uncharged=demand_of(absent)
    ), [] if absent and group.admitted else unbound


def _requests(members: list[EqualMembers]) -> dict[str, int]:
    return total([(each.number, each.member.usage.amounts) for each in members if each.member is not None])


def _beyond(stated: Amounts, taken: Amounts) -> dict[str, int]:
    """The amounts by which `stated` exceeds `taken`."""
    return {
        name: amount - taken.get(name, 0) for name, amount in stated.items() if amount > taken.get(name, 0)
    }


def _to_cover(rest: Amounts, spare: list[EqualMembers]) -> list[EqualMembers]:
    """As many of the spare members as it takes to ask for the rest, or all that help."""
    added = []
    for each in spare:
        amounts = each.member.usage.amounts if each.member is not None else {}
        needed = max(
            (-(-rest[name] // amounts[name]) for name in rest if amounts.get(name, 0) > 0), default=0
        )
        if number := min(needed, each.number):
            added.append(each._replace(number=number))
            rest = _beyond(rest, _requests(added[-1:]))
    return added


def _absent(plan: JobPlan, pods: Collection[MemberPod]) -> list[EqualMembers]:
    """The replicas that have no pod. Those that will name their node are as good as bound."""
    made = Counter(pod.task for pod in pods if pod.task)
    return [
        EqualMembers(PodState.BOUND, task.name, count, None)
        if task.pinned
        else EqualMembers(
            PodState.ABSENT if task.member else PodState.OUT_OF_REACH, task.name, count, task.member
        )
        for task in plan.tasks
        if (count := task.replicas - made[task.name]) > 0
    ]


def _floors_in_force(
    floors: Mapping[str, int], minimum: int, pods: Collection[MemberPod]
) -> Mapping[str, int]:
    """The tasks' minimums. They don't count if they exceed the gang's, or if a pod doesn't name its task."""
    return floors if sum(floors.values()) <= minimum and all(pod.task for pod in pods) else {}


def _smallest(
    candidates: list[EqualMembers], minimum: int, floors: Mapping[str, int]
) -> tuple[list[EqualMembers], list[EqualMembers], int]:
    """The members of the smallest gang, the spare ones, and the number that the gang lacks.

    Each task gives its own minimum, and the rest comes from any task. Members that need no placeholder come
    first in both.
    """
    owed, unassigned = dict(floors), minimum - sum(floors.values())
    picked, spare = [], []
    for each in sorted(candidates, key=lambda each: each.state):
        if each.state >= PodState.OUT_OF_REACH:
            break
        for_task = min(each.number, owed.get(each.task, 0))
        if for_task:
            owed[each.task] -= for_task
        beyond = min(each.number - for_task, unassigned)
        unassigned -= beyond
        if for_task or beyond:
            picked.append(each._replace(number=for_task + beyond))
        if rest := each.number - for_task - beyond:
            spare.append(each._replace(number=rest))
    return picked, spare, unassigned + sum(owed.values())
