"""What one look at the cluster reads. Each object and list is read once, however many steps ask for it.

A look that keeps asking about one kind, as one at all work does, lists that kind instead.
"""

from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import msgspec

from admission import kinds
from admission.cluster import (
    HYPER_NODES,
    NAMESPACES,
    NODES,
    PRIORITY_CLASSES,
    QUEUES,
    QUOTAS,
    SCHEDULER_CONFIGS,
    Cache,
    Cluster,
)
from admission.cluster.stores import resource_of
from admission.explain.brief_fields import decode_node, decode_pod
from admission.explain.fields import Event, event_of
from admission.explain.occupancy import BriefPod, Occupancy, Reference, brief_gang, brief_work_pod, owner_of
from admission.judge.discovery import Discovery
from admission.judge.live import fill_within
from admission.judge.objects import Judge
from admission.judge.reader import Absent, Reader
from admission.kinds import POD, POD_GROUP, ApiKind
from admission.kube import names
from admission.kube.decoding import Json
from admission.kube.objects import name_of, section
from admission.kube.taints import NO_EXECUTE, NO_SCHEDULE, Taint, is_lasting
from admission.settings import Settings

T = TypeVar("T")

CORDONED = Taint("node.kubernetes.io/unschedulable", "", NO_SCHEDULE)
# The most single reads of one kind, and the most namespaces that are read one by one.
_MAX_SINGLE_READS, _MAX_SINGLE_NAMESPACES = 25, 3
_EVERY_NAMESPACE = ""
# What the model of the scheduler needs, whichever rules are off.
_ALWAYS_READ: tuple[Cache[Any], ...] = (
    QUEUES,
    SCHEDULER_CONFIGS,
    NODES,
    HYPER_NODES,
    PRIORITY_CLASSES,
    QUOTAS,
)


@dataclass(frozen=True)
class Inquiry:
    """One look at the cluster, from one namespace or, without one, from none."""

    reader: Reader
    judge: Judge
    discovery: Discovery
    # How many seconds a step may take before it counts as stalled.
    grace: float
    namespace: str = ""
    # Whether only the causes are wanted, and not who holds the room or the place in line.
    is_brief: bool = False
    # A node's name -> its taints that come and go, which the rules' view leaves out.
    passing_taints: dict[str, list[Taint]] = field(default_factory=dict)
    # What has been read or worked out in this look, and what a second look keeps of that.
    _seen: dict[Hashable, Any] = field(default_factory=dict)
    _kept: dict[Hashable, Any] = field(default_factory=dict)
    _reads: Counter[Hashable] = field(default_factory=Counter)

    @staticmethod
    async def begin(reader: Reader, settings: Settings, grace: float) -> "Inquiry":
        """An inquiry that knows the cluster-scoped kinds, as far as the user may read them."""
        inquiry = Inquiry(reader, Judge(settings, complete=True, is_live=True), Discovery(reader), grace)
        for cache in inquiry._caches(per_namespace=False):
            visit, decode = (
                (inquiry._add_node, decode_node) if cache is NODES else (inquiry.judge.stores.add, None)
            )
            if (
                await reader.visit(cache.kind, resource_of(cache, settings), visit, decode)
                is Absent.FORBIDDEN
            ):
                inquiry.judge.do_without(cache)
        return inquiry

    async def within(self, namespace: str) -> "Inquiry":
        """The same look from a namespace, whose objects the rules then know too."""
        known = self._kept.setdefault("namespaces", set())
        if namespace not in known:
            known.add(namespace)
            for cache in self._caches(per_namespace=True):
                if len(known) > _MAX_SINGLE_NAMESPACES and await self._fill_whole(cache):
                    continue
                if not await fill_within(self.reader, self.judge, cache, [namespace]):
                    self.judge.do_without(cache)
        return replace(self, namespace=namespace)

    def again(self) -> "Inquiry":
        """A second look, which reads the work anew."""
        return replace(self, _seen={}, _reads=Counter())

    @property
    def cluster(self) -> Cluster:
        return self.judge.stores.cluster

    async def once(self, key: Hashable, read: Callable[[], Awaitable[T]]) -> T:
        if key not in self._seen:
            self._seen[key] = await read()
        found: T = self._seen[key]
        return found

    def worked_out(self, key: Hashable, work_out: Callable[[], T]) -> T:
        if key not in self._seen:
            self._seen[key] = work_out()
        found: T = self._seen[key]
        return found

    async def get(self, kind: ApiKind, name: str, namespace: str = "") -> Json | Absent:
        """An object in this namespace, in the one that is given, or of the whole cluster."""
        where = (namespace or self.namespace) if kind.namespaced else ""
        key = kind.key, where, name
        if (
            key not in self._seen
            and kind is not POD
            and (listed := await self._instead_of_one(kind, where)) is not None
        ):
            return msgspec.json.decode(listed[where, name]) if (where, name) in listed else Absent.MISSING
        return await self.once(key, partial(self.reader.get, kind, where, name))

    async def objects(self, kind: ApiKind) -> list[Json] | None:
        """A kind's objects in this look's namespace. None, here and below, if they may not be listed."""
        if (listed := await self._listed(kind, self.namespace)) is None:
            self.reader.forbidden[f"list {kind.within(self.namespace)}"] = kind
        return None if listed is None else list(map(msgspec.json.decode, listed.values()))

    async def owners(self, kind: ApiKind, namespace: str) -> dict[str, Reference | None]:
        """The uid of each of a kind's objects in a namespace -> its owner."""

        async def read() -> dict[str, Reference | None]:
            found: dict[str, Reference | None] = {}
            resource = replace(kind.within(namespace), metadata_only=True)
            await self.reader.visit(
                kind, resource, lambda o: found.update({o["metadata"]["uid"]: owner_of(o)})
            )
            return found

        return await self.once(("owners", kind.key, namespace), read)

    async def pods(self) -> list[BriefPod] | None:
        first, others = self._seen.get("other pods") or self._kept.get("other pods") or (self.namespace, None)
        if others is not None and first != self.namespace:
            return list(others.get(self.namespace, ()))
        read = partial(self.reader.collect, POD, self.namespace, brief_work_pod, decode=decode_pod)
        return await self.once(("pods", self.namespace), read)

    async def members(self, group: str) -> list[Json] | None:
        """The pods that name a PodGroup."""

        async def by_group() -> dict[str, list[BriefPod]] | None:
            return None if (pods := await self.pods()) is None else _grouped(pods, lambda pod: pod.group)

        found = await self.once(("members", self.namespace), by_group)
        return None if found is None else [pod.whole for pod in found.get(group, ())]

    async def events(self, obj: Json) -> list[Event] | None:
        """An object's Events, newest first."""
        return await self.events_where(uid=obj["metadata"].get("uid", ""))

    async def events_where(self, **about: str) -> list[Event] | None:
        """The Events about the object with this `uid`, or with this `kind` and `name`."""
        if not all(names.is_dns_subdomain(value.lower()) for value in about.values()):
            return []
        selector = ",".join(f"involvedObject.{key}={value}" for key, value in about.items())
        return await self._events(selector, tuple(about.values()))

    async def warnings(self) -> list[Event] | None:
        """The namespace's Events of the type Warning."""
        return await self._events("type=Warning", ())

    async def occupancy(self) -> Occupancy:
        """Who takes what. If the whole cluster may not be read, that is in this look's namespace."""
        if (
            "occupancy" not in self._seen
            and (found := await self.once(("occupancy", self.namespace), self._read_occupancy)).is_whole
        ):
            self._seen["occupancy"] = found
        occupancy: Occupancy = self._seen.get("occupancy") or self._seen["occupancy", self.namespace]
        return occupancy

    async def _instead_of_one(self, kind: ApiKind, namespace: str) -> dict[tuple[str, str], bytes] | None:
        """The list that has one of a kind's objects, if that has been read or is worth reading by now."""
        self._reads[kind.key] += 1
        for scope in (_EVERY_NAMESPACE, namespace):
            is_due = self._reads[kind.key] > _MAX_SINGLE_READS or ("list", kind.key, scope) in self._seen
            if is_due and (listed := await self._listed(kind, scope)) is not None:
                return listed
        return None

    async def _listed(self, kind: ApiKind, namespace: str) -> dict[tuple[str, str], bytes] | None:
        def entry(obj: Json) -> tuple[tuple[str, str], bytes]:
            return (obj["metadata"].get("namespace", ""), name_of(obj)), msgspec.json.encode(obj)

        async def read() -> dict[tuple[str, str], bytes] | None:
            found = await self.reader.quiet().collect(kind, namespace, entry)
            return None if found is None else dict(found)

        return await self.once(("list", kind.key, namespace), read)

    async def _events(self, selector: str, about: tuple[str, ...]) -> list[Event] | None:
        """`about` is the same selection, as a key of `_all_events`."""
        key = "events", self.namespace, selector
        self._reads["events"] += key not in self._seen
        for scope in (_EVERY_NAMESPACE, self.namespace) if self._reads["events"] > _MAX_SINGLE_READS else ():
            if (known := await self.once(("events", scope), partial(self._all_events, scope))) is not None:
                return known.get((self.namespace, *about), [])
        found = await self.once(
            key, partial(self.reader.collect, kinds.EVENT, self.namespace, event_of, selector)
        )
        return None if found is None else _newest_first(found)

    async def _all_events(self, namespace: str) -> dict[tuple[str, ...], list[Event]] | None:
        if (events := await self.reader.quiet().collect(kinds.EVENT, namespace, event_of)) is None:
            return None
        found = defaultdict(list)
        for event in _newest_first(events):
            where, uid, kind, name = (
                event.about.get(key, "") for key in ("namespace", "uid", "kind", "name")
            )
            for key in ((where, uid), (where, kind, name), *([(where,)] if event.is_warning else ())):
                found[key].append(event)
        return dict(found)

    async def _read_occupancy(self) -> Occupancy:
        own = await self.pods() if self.namespace else []
        # A second look is about the work itself, so it doesn't read the other namespaces' pods again.
        store = self._kept if self.namespace else self._seen
        if "other pods" not in store:
            selector = f"metadata.namespace!={self.namespace}" if self.namespace else ""
            found = await self.reader.collect(POD, "", brief_work_pod, selector, decode_pod)
            store["other pods"] = (
                self.namespace,
                None if found is None else _grouped(found, lambda pod: pod.own.namespace),
            )
        others = store["other pods"][1]
        # A gang whose pods we can't see would seem to run nothing.
        everywhere = None if others is None else await replace(self, namespace="").objects(POD_GROUP)
        groups = (
            everywhere
            if everywhere is not None
            else await self.objects(POD_GROUP)
            if self.namespace
            else None
        )
        pods = [*(own or ()), *(pod for each in (others or {}).values() for pod in each)]
        return Occupancy(pods, map(brief_gang, groups or ()), is_whole=None not in (own, everywhere))

    async def _fill_whole(self, cache: Cache[Any]) -> bool:
        """Fill a store from all namespaces, and say whether that is allowed."""
        if cache not in self._kept:
            resource = resource_of(cache, self.judge.settings)
            self._kept[cache] = await self.reader.quiet().visit(cache.kind, resource, self.judge.stores.add)
        return self._kept[cache] is not Absent.FORBIDDEN

    def _caches(self, *, per_namespace: bool) -> list[Cache[Any]]:
        def is_per_namespace(cache: Cache[Any]) -> bool:
            is_free = cache.kind.namespaced and not resource_of(cache, self.judge.settings).namespace
            return is_free or cache is NAMESPACES

        caches = dict.fromkeys([*_ALWAYS_READ, *self.judge.caches(stored_only=True), *self.judge.caches()])
        return [cache for cache in caches if is_per_namespace(cache) == per_namespace]

    def _add_node(self, node: Json) -> None:
        self.judge.stores.add(node)
        spec = section(node, "spec")
        taints = (Taint(t["key"], t.get("value", ""), t["effect"]) for t in spec.get("taints") or ())
        passing = [t for t in taints if t.effect in (NO_SCHEDULE, NO_EXECUTE) and not is_lasting(t)]
        if passing := list(dict.fromkeys([*passing, *([CORDONED] if spec.get("unschedulable") else ())])):
            self.passing_taints[name_of(node)] = passing


def _grouped(pods: Iterable[BriefPod], key: Callable[[BriefPod], str]) -> dict[str, list[BriefPod]]:
    found = defaultdict(list)
    for pod in pods:
        found[key(pod)].append(pod)
    return dict(found)


def _newest_first(events: list[Event]) -> list[Event]:
    # Times are in whole seconds. Events are listed in the order of their creation, which breaks ties.
    return sorted(events, key=lambda event: event.last_seen)[::-1]
