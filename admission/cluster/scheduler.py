"""What the scheduler's configuration makes true."""

from __future__ import annotations

from typing import Any

import msgspec
import yaml

from admission.cluster.cache import Cache, Json
from admission.kube.model import Model
from admission.request import without_nulls

_KEY = "volcano-scheduler.conf"
_VOTERS = ("overcommit", "proportion", "capacity", "resourcequota")
_OVERCOMMIT_FACTOR = 1.2


class SchedulerConfig(msgspec.Struct, frozen=True, gc=False):
    """With its defaults, it lets no rule predict anything."""

    # Whether a Job's pods are bound only together.
    gang: bool = False
    # Whether a queue's capability is enforced, and whether it is inherited.
    capability: bool = False
    hierarchy: bool = False
    # The plugins that can keep a PodGroup Pending, and so keep its Job's pods from being created.
    gates: tuple[str, ...] = ()
    overcommit_factor: float = _OVERCOMMIT_FACTOR


DEFAULT_SCHEDULER = SchedulerConfig(gang=True, capability=True, gates=("overcommit", "proportion"))


class _Plugin(Model):
    name: str = ""
    enable_hierarchy: bool = False
    enable_job_ready: bool = True
    enable_job_enqueued: bool = True
    arguments: dict[str, Any] = msgspec.field(default_factory=dict)


class _Tier(Model):
    plugins: tuple[_Plugin, ...] = ()


class _File(Model):
    actions: str = ""
    tiers: tuple[_Tier, ...] = ()


def _project(obj: Json) -> SchedulerConfig | None:
    data = obj.get("data") or {}
    texts = [data[_KEY]] if _KEY in data else [text for key, text in data.items() if key.endswith(".conf")]
    if len(texts) != 1:
        return None
    try:
        file = msgspec.convert(without_nulls(yaml.safe_load(texts[0])), _File)
    except (yaml.YAMLError, msgspec.ValidationError):
        # The scheduler goes on with whatever it had before, which we can't know.
        return SchedulerConfig()
    plugins = {plugin.name: plugin for tier in file.tiers for plugin in tier.plugins}
    factor = plugins.get("overcommit", _Plugin()).arguments.get("overcommit-factor")
    enqueues = "enqueue" in [action.strip() for action in file.actions.split(",")]
    return SchedulerConfig(
        gang="gang" in plugins and plugins["gang"].enable_job_ready,
        capability="proportion" in plugins or "capacity" in plugins,
        hierarchy="capacity" in plugins and plugins["capacity"].enable_hierarchy,
        gates=_gates(file.tiers) if enqueues else (),
        overcommit_factor=factor
        if isinstance(factor, int | float) and 1 <= factor < 1e9
        else _OVERCOMMIT_FACTOR,
    )


def _gates(tiers: tuple[_Tier, ...]) -> tuple[str, ...]:
    """The first tier that votes on a PodGroup decides, and later tiers are never asked."""
    for tier in tiers:
        if voters := tuple(p.name for p in tier.plugins if p.name in _VOTERS and p.enable_job_enqueued):
            return voters
    return ()


SCHEDULER_CONFIGS: Cache[SchedulerConfig] = Cache("v1", "ConfigMap", "configmaps", _project)
