"""Who holds the resources that the work waits for."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple, TypeVar

from admission.cluster import DEFAULT_QUEUE
from admission.explain.fields import group_name_of, node_of, requests_of, usage_of
from admission.explain.work import ExaminedWork
from admission.judge.reader import Absent
from admission.kinds import NODE, POD, POD_GROUP, ApiKind
from admission.kube.decoding import Json
from admission.kube.objects import controller_of, name_of, phase_of, section
from admission.kube.quantity import Amounts, amounts, figure
from admission.kube.scopes import Scope, covers
from admission.kube.usage import Usage

T = TypeVar("T")

_MAX_NAMED = 5
_UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"


class _Pod(NamedTuple):
    owner: str
    group_key: str
    node: str
    usage: Usage


class _Group(NamedTuple):
    owner: str
    key: str
    # What the scheduler keeps for an admitted group whose pods have no nodes yet.
    reserved: Amounts


async def in_queues(work: ExaminedWork, queues: Collection[str], resource: str) -> list[str]:
    """A line of evidence on who holds a resource in these queues; none if nobody visible does."""

    def admitted(obj: Json) -> _Group | None:
        spec = section(obj, "spec")
        if (spec.get("queue") or DEFAULT_QUEUE) not in queues or phase_of(obj) == "Completed":
            return None
        reserved = amounts(spec.get("minResources")) if phase_of(obj) == "Inqueue" else {}
        return _Group(_owner(obj), _key(obj, name_of(obj)), reserved)

    groups, all_groups = await _everywhere(work, POD_GROUP, "", admitted)
    pods, all_pods = await _everywhere(work, POD, _UNFINISHED, _pod)
    placed: Counter[str] = Counter()
    for pod in pods:
        placed[pod.group_key] += pod.usage.amounts.get(resource, 0) if pod.node else 0
    held: Counter[str] = Counter()
    for group in groups:
        if group.key != _own_key(work):
            held[group.owner] += max(placed[group.key], group.reserved.get(resource, 0))
    return _line(held, resource, whole=all_groups and all_pods)


async def on_nodes(work: ExaminedWork, resource: str) -> list[str]:
    """The same for the whole cluster's nodes."""
    pods, whole = await _everywhere(work, POD, _UNFINISHED, _pod)
    return _line(_totals(work, [pod for pod in pods if pod.node], resource), resource, whole=whole)


async def in_the_way_of(work: ExaminedWork, pod: Json, resource: str) -> list[str]:
    """The same for the nodes that match the pod's nodeSelector, and lack room because of other pods."""
    asked, selector = requests_of(pod).get(resource, 0), section(pod["spec"], "nodeSelector")

    def candidate(node: Json) -> tuple[str, int] | None:
        size = amounts(section(section(node, "status"), "allocatable")).get(resource, 0)
        fits = size >= asked and selector.items() <= section(node["metadata"], "labels").items()
        return (name_of(node), size) if fits else None

    if (nodes := await work.inquiry.reader.collect(NODE, "", candidate)) is None:
        return []
    pods, whole = await _everywhere(work, POD, _UNFINISHED, _pod)
    used: Counter[str] = Counter()
    for each in pods:
        used[each.node] += each.usage.amounts.get(resource, 0)
    # A gang can need several pods on one node, so a node counts once it has no room for all that wait.
    crowded = {name for name, size in nodes if used[name] + asked * len(work.unplaced) > size}
    return _line(_totals(work, [p for p in pods if p.node in crowded], resource), resource, whole=whole)


async def in_quota(work: ExaminedWork, scopes: tuple[Scope, ...], resource: str) -> list[str]:
    """The same for a ResourceQuota with these scopes."""
    inquiry = work.inquiry
    pods = await inquiry.reader.collect(POD, inquiry.namespace, _pod, _UNFINISHED) or []
    covered = [pod for pod in pods if covers(scopes, pod.usage.traits)]
    return _line(_totals(work, covered, resource), resource, whole=True)


async def _everywhere(
    work: ExaminedWork, kind: ApiKind, selector: str, keep: Callable[[Json], T | None]
) -> tuple[list[T], bool]:
    """The objects in every namespace and True, or else those in the work's own and False."""
    reader = work.inquiry.reader
    if (found := await reader.collect(kind, "", keep, selector)) is not None:
        return found, True
    return await reader.collect(kind, work.inquiry.namespace, keep, selector) or [], False


def _pod(obj: Json) -> _Pod:
    return _Pod(_owner(obj), _key(obj, group_name_of(obj)), node_of(obj), usage_of(obj))


def _key(obj: Json, name: str) -> str:
    return f"{obj['metadata']['namespace']}/{name}"


def _own_key(work: ExaminedWork) -> str:
    return "" if isinstance(work.group, Absent) else _key(work.group, name_of(work.group))


def _owner(obj: Json) -> str:
    owner = controller_of(obj) or {"kind": obj["kind"], "name": name_of(obj)}
    return f"{owner['kind']} {_key(obj, owner['name'])}"


def _totals(work: ExaminedWork, pods: list[_Pod], resource: str) -> Counter[str]:
    held: Counter[str] = Counter()
    for pod in pods:
        if pod.group_key != _own_key(work):
            held[pod.owner] += pod.usage.amounts.get(resource, 0)
    return held


def _line(held: Counter[str], resource: str, *, whole: bool) -> list[str]:
    largest = (+held).most_common()
    if not largest:
        return []
    named = ", ".join(f"{owner} ({figure(resource, amount)})" for owner, amount in largest[:_MAX_NAMED])
    more = f", and {len(largest) - _MAX_NAMED} more" if len(largest) > _MAX_NAMED else ""
    return [f"Held{'' if whole else ', in this namespace,'} by {named}{more}"]
