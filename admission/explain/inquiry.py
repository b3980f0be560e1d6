"""What one look at the cluster reads. Each object and list is read once, however many steps ask for it."""

from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from admission import kinds
from admission.cluster import NAMESPACES, NODES, Cache, Cluster
from admission.cluster.stores import resource_of
from admission.explain.brief_fields import NodeFields, PodFields
from admission.explain.fields import Event, event_of
from admission.explain.occupancy import BriefPod, Occupancy, Reference, brief_gang, brief_pod, owner_of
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

_UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"
CORDONED = Taint("node.kubernetes.io/unschedulable", "", NO_SCHEDULE)


@dataclass(frozen=True)
class Inquiry:
    """One look at the cluster, from one namespace."""

    reader: Reader
    judge: Judge
    discovery: Discovery
    # How many seconds a step may take before it counts as stalled.
    grace: float
    namespace: str = ""
    # A node's name -> its taints that come and go, which the rules' view leaves out.
    passing_taints: dict[str, list[Taint]] = field(default_factory=dict)
    # What has been read or worked out in this look, and what a second look keeps of that.
    _seen: dict[Hashable, Any] = field(default_factory=dict)
    _kept: dict[Hashable, Any] = field(default_factory=dict)

    @staticmethod
    async def begin(reader: Reader, settings: Settings, grace: float) -> "Inquiry":
        """An inquiry that knows the cluster-scoped kinds, as far as the user may read them."""
        inquiry = Inquiry(reader, Judge(settings, complete=True, is_live=True), Discovery(reader), grace)
        for cache in inquiry._caches(per_namespace=False):
            visit, fields = (
                (inquiry._add_node, NodeFields) if cache is NODES else (inquiry.judge.stores.add, None)
            )
            if (
                await reader.visit(cache.kind, resource_of(cache, settings), visit, fields)
                is Absent.FORBIDDEN
            ):
                inquiry.judge.do_without(cache)
        return inquiry

    async def within(self, namespace: str) -> "Inquiry":
        """The same look from a namespace, whose objects the rules then know too."""
        if namespace not in self._kept:
            self._kept[namespace] = True
            for cache in self._caches(per_namespace=True):
                if not await fill_within(self.reader, self.judge, cache, [namespace]):
                    self.judge.do_without(cache)
        return replace(self, namespace=namespace)

    def again(self) -> "Inquiry":
        """A second look, which reads the work anew."""
        return replace(self, _seen={})

    @property
    def cluster(self) -> Cluster:
        return self.judge.stores.cluster

    async def once(self, key: Hashable, read: Callable[[], Awaitable[T]]) -> T:
        if key not in self._seen:
            self._seen[key] = await read()
        found: T = self._seen[key]
        return found

    async def get(self, kind: ApiKind, name: str, namespace: str = "") -> Json | Absent:
        """An object in this namespace, in the one that is given, or of the whole cluster."""
        where = (namespace or self.namespace) if kind.namespaced else ""
        return await self.once((kind.key, where, name), partial(self.reader.get, kind, where, name))

    async def objects(self, kind: ApiKind) -> list[Json] | None:
        """A kind's objects in this namespace. None, here and below, if they may not be listed."""
        read = partial(self.reader.collect, kind, self.namespace, lambda obj: obj)
        return await self.once((kind.key, self.namespace), read)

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
        read = partial(self.reader.collect, POD, self.namespace, partial(brief_pod, keeps_json=True))
        return await self.once(("pods", self.namespace), read)

    async def members(self, group: str) -> list[Json] | None:
        """The pods that name a PodGroup."""

        async def by_group() -> dict[str, list[BriefPod]] | None:
            found: dict[str, list[BriefPod]] = {}
            for pod in (pods := await self.pods()) or ():
                found.setdefault(pod.group, []).append(pod)
            return None if pods is None else found

        found = await self.once(("members", self.namespace), by_group)
        return None if found is None else [pod.whole for pod in found.get(group, ())]

    async def events(self, obj: Json) -> list[Event] | None:
        """An object's Events, newest first."""
        return await self.events_where(uid=obj["metadata"].get("uid", ""))

    async def events_where(self, **about: str) -> list[Event] | None:
        """The Events about objects with these fields, such as `kind` and `name`."""
        if not all(names.is_dns_subdomain(value.lower()) for value in about.values()):
            return []
        return await self._events(",".join(f"involvedObject.{key}={value}" for key, value in about.items()))

    async def warnings(self) -> list[Event] | None:
        """The namespace's Events of the type Warning."""
        return await self._events("type=Warning")

    async def occupancy(self) -> Occupancy:
        return await self.once("occupancy", self._read_occupancy)

    async def _events(self, selector: str) -> list[Event] | None:
        read = partial(self.reader.collect, kinds.EVENT, self.namespace, event_of, selector)
        found = await self.once(("events", self.namespace, selector), read)
        # Times are in whole seconds. Events are listed in the order of their creation, which breaks ties.
        return None if found is None else sorted(found, key=lambda event: event.last_seen)[::-1]

    async def _read_occupancy(self) -> Occupancy:
        own = await self.pods() if self.namespace else []
        if (key := ("others' pods", self.namespace)) not in self._kept:
            selector = f"{_UNFINISHED},metadata.namespace!={self.namespace}"
            self._kept[key] = await self.reader.collect(POD, "", brief_pod, selector, PodFields)
        others, gangs = self._kept[key], await self.reader.collect(POD_GROUP, "", brief_gang)
        is_whole = None not in (own, others, gangs)
        if gangs is None and self.namespace:
            gangs = list(map(brief_gang, await self.objects(POD_GROUP) or ()))
        # A gang whose pods we can't see would seem to run nothing.
        seen = [gang for gang in gangs or () if others is not None or gang.own.namespace == self.namespace]
        return Occupancy([*(own or ()), *(others or ())], seen, is_whole=is_whole)

    def _caches(self, *, per_namespace: bool) -> list[Cache[Any]]:
        def is_per_namespace(cache: Cache[Any]) -> bool:
            is_free = cache.kind.namespaced and not resource_of(cache, self.judge.settings).namespace
            return is_free or cache is NAMESPACES

        caches = dict.fromkeys([*self.judge.caches(stored_only=True), *self.judge.caches()])
        return [cache for cache in caches if is_per_namespace(cache) == per_namespace]

    def _add_node(self, node: Json) -> None:
        self.judge.stores.add(node)
        spec = section(node, "spec")
        taints = (Taint(t["key"], t.get("value", ""), t["effect"]) for t in spec.get("taints") or ())
        passing = [t for t in taints if t.effect in (NO_SCHEDULE, NO_EXECUTE) and not is_lasting(t)]
        if passing := list(dict.fromkeys([*passing, *([CORDONED] if spec.get("unschedulable") else ())])):
            self.passing_taints[name_of(node)] = passing
