"""The scheduler's configuration, as far as it decides which gangs start."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

import msgspec
from msgspec.structs import replace

from admission.documents.reader import read_configuration
from admission.documents.tree import Unreadable
from admission.kube.decoding import Json
from admission.kube.model import Model
from admission.volcano import versions

_KEY = "volcano-scheduler.conf"
_QUEUE_PLUGINS = frozenset({"proportion", "capacity"})
# The plugins that vote on enqueueing. We can't predict sla or extender, whose yes skips every later tier.
_VOTERS = (*_QUEUE_PLUGINS, "overcommit", "resourcequota", "sla", "extender")
_OVERCOMMIT_FACTOR = 1.2
# Volcano's plugins that have no say in the order of gangs. One that we don't know may have.
_KEEP_ORDER = frozenset(
    {
        *("binpack", "capacity", "cdp", "conformance", "deviceshare", "extender", "network-topology-aware"),
        *(
            "nodegroup",
            "nodeorder",
            "numa-aware",
            "overcommit",
            "pdb",
            "predicates",
            "proportion",
            "rescheduling",
        ),
        *("resource-strategy-fit", "resourcequota", "task-topology", "usage"),
    }
)
_PROTECTORS = ("cdp", "conformance", "drf", "extender", "gang", "pdb")
_PREEMPTORS, _RECLAIMERS = (*_PROTECTORS, "priority", "tdm"), (*_PROTECTORS, *_QUEUE_PLUGINS)
_CHARTS_PLUGINS = (
    "priority",
    "gang",
    "conformance",
    "overcommit",
    "drf",
    "predicates",
    "nodeorder",
    "binpack",
)
NODE_GROUP_PLUGIN, TOPOLOGY_PLUGIN = "nodegroup", "network-topology-aware"
_USUAL_ACTIONS = frozenset(
    action for action, since in versions.SCHEDULER_ACTIONS.items() if since == versions.OLDEST
)


class NodeGroupPlugin(msgspec.Struct, frozen=True, gc=False):
    """The settings of the nodegroup plugin."""

    # Whether a queue without an affinity gets no node at all. If not, it gets the nodes that are in no group.
    is_strict: bool
    # Whether such a queue has the affinity of its nearest ancestor that has one.
    is_inherited: bool


class SchedulerConfig(msgspec.Struct, frozen=True, gc=False):
    """The scheduler's behaviour. The defaults stand for an unknown configuration, and assume no plugin."""

    # Whether a Job's pods are bound only together.
    gang: bool = False
    # Whether pods are held to their queue's capability, and whether that is inherited.
    capability: bool = False
    hierarchy: bool = False
    # By tier, the plugins that vote on whether a PodGroup leaves Pending, and so its Job gets pods.
    voters: tuple[tuple[str, ...], ...] = ()
    overcommit_factor: float = _OVERCOMMIT_FACTOR
    # If the configuration names the capacity plugin: its meaning to an older scheduler that lacks it.
    without_capacity: SchedulerConfig | None = None
    # Whether the predicates plugin runs, and whether it holds pods to node labels and to taints.
    predicates: bool = False
    node_affinity: bool = False
    taints: bool = False
    # Whether the plugins that compare a gang with today's nodes are told not to, as an autoscaler needs.
    expects_scale_up: bool = False
    # The actions as written. Empty only for an unknown configuration.
    actions: tuple[str, ...] = ()
    # The names of the plugins, whatever their switches say.
    plugins: frozenset[str] = frozenset()
    # Whether no ConfigMap was given, so that this is only the usual configuration.
    is_assumed: bool = False
    # The plugins that order a queue's gangs, the one that decides first coming first.
    job_order: tuple[str, ...] = ()
    # By tier, the plugins that pick the pods to evict: for other work in the queue, and for another queue.
    preemptors: tuple[tuple[str, ...], ...] = ()
    reclaimers: tuple[tuple[str, ...], ...] = ()
    # None unless that plugin keeps pods off nodes.
    node_groups: NodeGroupPlugin | None = None

    @property
    def is_known(self) -> bool:
        return bool(self.actions)

    def lacks(self, plugin: str) -> bool:
        """Whether the plugin is known, or assumed, not to run."""
        return self.is_known and plugin not in self.plugins

    def on(self, release: versions.Release) -> SchedulerConfig:
        """What the configuration means to that release's scheduler."""
        if not _USUAL_ACTIONS.issuperset(self.actions) and _may_reject(self.actions, release):
            return UNKNOWN_SCHEDULER
        if self.without_capacity is not None and release.lacks(versions.CAPACITY_PLUGIN):
            return self.without_capacity
        if self is DEFAULT_SCHEDULER and release.version == versions.CHART_USES_CAPACITY:
            return _DEFAULT_WITH_CAPACITY
        return self

    @property
    def gates(self) -> tuple[str, ...]:
        """The plugins that decide on enqueueing: those of the first tier that votes."""
        return self.voters[0] if self.voters else ()

    @property
    def queue_gates(self) -> bool:
        """Whether a PodGroup is enqueued only if its queue has room for its `minResources`."""
        return not _QUEUE_PLUGINS.isdisjoint(self.gates)


# For a ConfigMap that is absent or unreadable, or that the scheduler rejects. The scheduler then reads
# another file, keeps its last good configuration, or has fallen back to its built-in one. We can't see which.
UNKNOWN_SCHEDULER = SchedulerConfig()
# The configuration in Volcano's chart, which is assumed for files that are checked without a cluster.
DEFAULT_SCHEDULER = SchedulerConfig(
    actions=("enqueue", "allocate", "backfill"),
    gang=True,
    capability=True,
    voters=(("overcommit", "proportion"),),
    predicates=True,
    node_affinity=True,
    taints=True,
    plugins=frozenset({*_CHARTS_PLUGINS, "proportion"}),
    is_assumed=True,
    job_order=("priority", "gang", "drf"),
)
_DEFAULT_WITH_CAPACITY = replace(
    DEFAULT_SCHEDULER, voters=(("overcommit", "capacity"),), plugins=frozenset({*_CHARTS_PLUGINS, "capacity"})
)


class _Plugin(Model):
    """One plugin's entry. A switch that is absent or null is on, except for the hierarchy."""

    name: str | None = None
    enable_hierarchy: bool | None = None
    enable_job_order: bool | None = None
    enable_job_ready: bool | None = None
    enable_preemptable: bool | None = None
    enable_reclaimable: bool | None = None
    enable_job_enqueued: bool | None = None
    enabled_allocatable: bool | None = None
    enable_predicate: bool | None = None
    arguments: dict[Any, Any] | None = None


class _Tier(Model):
    plugins: tuple[_Plugin, ...] | None = None


class _SchedulerFile(Model):
    actions: str = ""
    tiers: tuple[_Tier, ...] | None = None


def read_config_map(obj: Json) -> SchedulerConfig:
    data = obj.get("data") or {}
    texts = [data[_KEY]] if _KEY in data else [text for key, text in data.items() if key.endswith(".conf")]
    try:
        (text,) = texts
        file = msgspec.convert(read_configuration(text.encode()), _SchedulerFile)
    except (Unreadable, msgspec.ValidationError, ValueError):
        return UNKNOWN_SCHEDULER
    tiers = [list(tier.plugins or ()) for tier in file.tiers or ()]
    if any(map(_has_conflict, tiers)):
        return UNKNOWN_SCHEDULER
    config = _config(file.actions, tiers)
    others = [[plugin for plugin in tier if plugin.name != "capacity"] for tier in tiers]
    return config if others == tiers else replace(config, without_capacity=_config(file.actions, others))


def _has_conflict(tier: list[_Plugin]) -> bool:
    """Whether a tier has proportion beside drf with its hierarchy on, which the scheduler rejects."""
    has_hierarchy = any(plugin.name == "drf" and plugin.enable_hierarchy for plugin in tier)
    return has_hierarchy and any(plugin.name == "proportion" for plugin in tier)


def _may_reject(actions: tuple[str, ...], release: versions.Release) -> bool:
    """Whether the release's scheduler may reject a configuration for an action that it doesn't have."""
    if release.is_known and release.version in versions.UNKNOWN_ACTIONS_SKIPPED:
        return False
    known = versions.SCHEDULER_ACTIONS
    return not all(action in known and release.has(known[action]) for action in actions)


def _config(actions: str, tiers: list[list[_Plugin]]) -> SchedulerConfig:
    plugins = {plugin.name: plugin for tier in tiers for plugin in tier}
    voters = [
        tuple(p.name for p in tier if p.name and p.name in _VOTERS and p.enable_job_enqueued is not False)
        for tier in tiers
    ]
    named = tuple(dict.fromkeys(action.strip() for action in actions.split(",")))
    predicates = "predicates" in plugins and plugins["predicates"].enable_predicate is not False
    switches = (plugins["predicates"].arguments or {}) if predicates else {}
    size_gates = [p for p in plugins.values() if p.name in (*_QUEUE_PLUGINS, "overcommit")]
    return SchedulerConfig(
        gang="gang" in plugins and plugins["gang"].enable_job_ready is not False,
        capability=any(
            p.name in _QUEUE_PLUGINS and p.enabled_allocatable is not False for p in plugins.values()
        ),
        hierarchy="capacity" in plugins and bool(plugins["capacity"].enable_hierarchy),
        voters=tuple(filter(None, voters)) if "enqueue" in named else (),
        actions=named,
        job_order=tuple(
            name for tier in _by_tier(tiers, "enable_job_order") for name in tier if name not in _KEEP_ORDER
        ),
        preemptors=_by_tier(tiers, "enable_preemptable", _PREEMPTORS),
        reclaimers=_by_tier(tiers, "enable_reclaimable", _RECLAIMERS),
        plugins=frozenset(filter(None, plugins)),
        overcommit_factor=_factor(plugins.get("overcommit", _Plugin())),
        predicates=predicates,
        node_affinity=predicates and switches.get("predicate.NodeAffinityEnable", True) is True,
        taints=predicates and switches.get("predicate.TaintTolerationEnable", True) is True,
        expects_scale_up=bool(size_gates) and all(p.enable_job_enqueued is False for p in size_gates),
        node_groups=_node_groups(plugins.get(NODE_GROUP_PLUGIN)),
    )


def _node_groups(plugin: _Plugin | None) -> NodeGroupPlugin | None:
    if plugin is None or plugin.enable_predicate is False:
        return None
    return NodeGroupPlugin((plugin.arguments or {}).get("strict") is not False, bool(plugin.enable_hierarchy))


def _by_tier(
    tiers: list[list[_Plugin]], switch: str, among: Container[str] | None = None
) -> tuple[tuple[str, ...], ...]:
    """The names of the plugins that have this switch on."""
    return tuple(
        tuple(
            p.name
            for p in tier
            if p.name and getattr(p, switch) is not False and (among is None or p.name in among)
        )
        for tier in tiers
    )


def _factor(overcommit: _Plugin) -> float:
    factor = (overcommit.arguments or {}).get("overcommit-factor")
    if isinstance(factor, bool) or not isinstance(factor, int | float) or not factor >= 1:
        return _OVERCOMMIT_FACTOR
    return factor
