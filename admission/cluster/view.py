"""The read-only view of the cluster that rules get."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from itertools import chain

import msgspec
from msgspec.structs import astuple

from admission.cluster.bounds import MAX_NAME_LENGTH
from admission.cluster.cache import Table
from admission.cluster.classes import CachedPriorityClass, CachedRuntimeClass
from admission.cluster.ledger import Ledger
from admission.cluster.namespaces import CachedLimitRange, CachedNamespace, CachedQuota, least_defaults
from admission.cluster.references import CachedJobTemplate, CachedName, CachedStamp
from admission.cluster.unseen import UNSEEN
from admission.cluster.work import CachedJob, CachedPodGroup, job_key_of
from admission.kube.quantity import Amounts
from admission.kube.usage import NO_DEFAULTS, PodShape, Usage, pod_usage
from admission.names import PARKING_QUEUE
from admission.settings import Settings
from admission.volcano import versions
from admission.volcano.names import DEFAULT_QUEUE, ROOT_QUEUE
from admission.volcano.scheduler.config import DEFAULT_SCHEDULER, UNKNOWN_SCHEDULER, SchedulerConfig
from admission.volcano.scheduler.model import Scheduler
from admission.volcano.scheduler.node_index import CachedNode, NodeIndex
from admission.volcano.scheduler.queues import CachedQueue, Guarantees, lineage
from admission.volcano.scheduler.topology import CachedHyperNode

# For each queue. Resources are named by tenants.
_MAX_ROOMS_KEPT = 16


class Cluster(msgspec.Struct, dict=True):
    """The flags and the cached objects that a verdict can depend on."""

    settings: Settings
    # False when the view holds only some of the cluster's objects, so that absence proves nothing.
    complete: bool
    # Whether the view is of a real cluster, and not of files.
    is_live: bool

    # What changes seldom. `generation` counts its changes.
    queues: Table[CachedQueue]
    namespaces: Table[CachedNamespace]
    limit_ranges: Table[CachedLimitRange]
    nodes: Table[CachedNode]
    scheduler_configs: Table[SchedulerConfig]
    runtime_classes: Table[CachedRuntimeClass]
    priority_classes: Table[CachedPriorityClass]
    service_accounts: Table[CachedName]
    hyper_nodes: Table[CachedHyperNode]
    node_index: NodeIndex
    guarantees: Guarantees
    generation: int

    # What changes all the time. The memo hides these from a check, since `generation` doesn't cover them.
    jobs: Table[CachedJob] = UNSEEN
    pod_groups: Table[CachedPodGroup] = UNSEEN
    quotas: Table[CachedQuota] = UNSEEN
    claims: Table[CachedName] = UNSEEN
    job_templates: Table[CachedJobTemplate] = UNSEEN
    job_flows: Table[CachedStamp] = UNSEEN
    cron_jobs: Table[CachedStamp] = UNSEEN
    ledger: Ledger = UNSEEN
    # Gives the seconds since the epoch.
    now: Callable[[], float] = UNSEEN

    @cached_property
    def slow_part(self) -> Cluster:
        """The same view without what `generation` doesn't cover, which is each field that has a default."""
        return Cluster(*astuple(self)[: -len(self.__struct_defaults__)])

    def __setattr__(self, name: str, value: object) -> None:
        """Set a field, and drop what is cached. Each change of a slow cache sets `generation`."""
        super().__setattr__(name, value)
        for cached in ("scheduler", "slow_part", "_least_rooms", "_guards"):
            vars(self).pop(cached, None)

    @cached_property
    def scheduler(self) -> Scheduler:
        """The model of this cluster's scheduler."""
        release = self.settings.volcano
        config = self.scheduler_configs.get(self.settings.scheduler_config)
        config = config or (UNKNOWN_SCHEDULER if self.is_live else DEFAULT_SCHEDULER)
        # No Node at all means unknown ones, as in a federation.
        nodes = self.node_index if self.complete and self.nodes.keys() else None
        return Scheduler(config.on(release), release, self.queues.get, self.guarantees, nodes)

    @cached_property
    def _least_rooms(self) -> dict[str, dict[str, int]]:
        return {}

    def is_within_all_limits(self, queue: str, needs: Amounts) -> bool:
        """Whether no capability, no guarantee and no total of the nodes stands in the way of this much.

        It spares the rules their search in the usual case. False says nothing.
        """
        if (rooms := self._least_rooms.get(queue)) is None:
            if self.queues.get(queue) is None:
                return False
            rooms = self._least_rooms[queue] = {}
        for resource, needed in needs.items():
            if (room := rooms.get(resource)) is None:
                if len(rooms) >= _MAX_ROOMS_KEPT or len(resource) > MAX_NAME_LENGTH:
                    return False
                room = rooms[resource] = self.scheduler.least_room(queue, resource)
            if needed > room:
                return False
        return True

    @property
    def default_priority_class(self) -> CachedPriorityClass | None:
        """The class of pods that name none. Of several marked `globalDefault`, the lowest counts."""
        marked = self.priority_classes.by("default", "true")
        return min(marked, key=lambda found: found.value) if marked else None

    def children(self, queue: str) -> Collection[CachedQueue]:
        return self.queues.by("parent", queue)

    def with_descendants(self, queue: str) -> set[str]:
        """The names of the queue and of all below it."""
        found, due = set(), [queue]
        while due:
            found.add(name := due.pop())
            due += [child.name for child in self.children(name) if child.name not in found]
        return found

    def holds_queues(self, queue: str) -> bool:
        """Whether this is root or has children. In a hierarchy, a PodGroup in it stops the scheduler."""
        return queue == ROOT_QUEUE or bool(self.children(queue))

    def lineage(self, name: str) -> list[CachedQueue]:
        return lineage(name, self.queues.get)

    def path_to_root(self, name: str) -> list[CachedQueue]:
        """The queue and its ancestors, nearest first and root last, whatever gap or cycle lies between."""
        found: dict[str, CachedQueue] = {}
        has_tree = self.settings.volcano.has(versions.ROOT_IS_BUILT_IN)
        while name not in found and (queue := self.queues.get(name)) is not None:
            found[name] = queue
            if has_tree:
                name = queue.parent
        if has_tree and ROOT_QUEUE not in found and (root := self.queues.get(ROOT_QUEUE)) is not None:
            found[ROOT_QUEUE] = root
        return list(found.values())

    @cached_property
    def _guards(self) -> dict[str, list[CachedQueue]]:
        return {}

    def guards_of(self, queue: str) -> list[CachedQueue]:
        """The queue and its ancestors, nearest first, but only those with allowed-namespaces or max-jobs."""
        if (guards := self._guards.get(queue)) is None:
            guards = [q for q in self.path_to_root(queue) if q.allowed_namespaces or q.max_jobs is not None]
            if self.queues.get(queue) is not None:
                self._guards[queue] = guards
        return guards

    def follows_namespace(self, queue: str) -> bool:
        """Whether a PodGroup for this queue goes to the one that its namespace names, if it names one."""
        if not self.settings.namespace_queues:
            return False
        if queue == DEFAULT_QUEUE:
            return self.settings.volcano.has(versions.NAMESPACE_REPLACES_DEFAULT_QUEUE)
        return not queue

    def queue_for(self, namespace: str, queue: str) -> str:
        """The queue that a PodGroup for this queue ends up in."""
        if not self.follows_namespace(queue):
            return queue or DEFAULT_QUEUE
        found = self.namespaces.get(namespace)
        return found.queue if found is not None and found.queue else DEFAULT_QUEUE

    def jobs_in(self, queue: str) -> list[CachedJob]:
        """The stored, unfinished Jobs whose PodGroups go to the queue. Suspended Jobs are among them."""
        named = self.jobs.by("queue", queue)
        if not self.follows_namespace(DEFAULT_QUEUE):
            return list(named)
        if queue == DEFAULT_QUEUE:
            return [job for job in named if self.queue_for(job.namespace, queue) == queue]
        routed = (self.jobs.by("routable", each.name) for each in self.namespaces.by("queue", queue))
        return [*named, *chain.from_iterable(routed)]

    def work_in(self, queue: str) -> list[CachedJob | CachedPodGroup]:
        """The stored, unfinished Jobs and stand-alone PodGroups in the queue itself."""
        groups = self.pod_groups.by("queue", queue)
        alone = (group for group in groups if not (group.finished or self.is_jobs_own(group.key, queue)))
        return [*self.jobs_in(queue), *alone]

    def queues_in_use(self) -> list[CachedQueue]:
        """The queues that work or a namespace names, and the default one. No other has work in it."""
        named = (table.indexed("queue") for table in (self.jobs, self.pod_groups, self.namespaces))
        return list(filter(None, map(self.queues.get, dict.fromkeys(chain([DEFAULT_QUEUE], *named)))))

    def is_jobs_own(self, group_key: str, queue: str) -> bool:
        """Whether a PodGroup with this key and queue is the one that the controller makes for a Job.

        An `ownerReference` alone doesn't make it so, since anyone can write one. The name has to hold the
        uid of an unfinished Job, and the queue has to be that Job's, or the one for held work.
        """
        key = job_key_of(group_key)
        job = self.jobs.get(key)
        if job is None:
            expected = self.ledger.expected_group(key)
            return expected is not None and expected[0] == group_key and queue in (expected[1], PARKING_QUEUE)
        in_its_queue = queue in (PARKING_QUEUE, job.queue, self.queue_for(job.namespace, job.queue))
        return group_key == job.group_key and not job.finished and in_its_queue

    def usages(self, namespace: str, pods: Iterable[tuple[int, PodShape]]) -> tuple[tuple[int, Usage], ...]:
        """What each of these pods will count for, once the API server has defaulted it in the namespace."""
        ranges = self.limit_ranges.by("namespace", namespace)
        defaults = least_defaults(ranges) if ranges else NO_DEFAULTS
        usages, pod_level = [], self.settings.pods_keep_pod_resources
        for count, pod in pods:
            found = self.runtime_classes.get(pod.runtime_class)
            usages.append(
                (count, pod_usage(pod, defaults, found.overhead if found else None, pod_level=pod_level))
            )
        return tuple(usages)
