"""Rules that only `audit` runs: settings that this scheduler can't act on, and GPUs outside any queue."""

from typing import Any, NamedTuple

from admission.cluster import QUEUES, ROOT_QUEUE, SCHEDULER_CONFIGS, Cluster
from admission.engine import CREATE, WARN, Request, Webhook, rule
from admission.findings import Finding, Findings, listed, quoted
from admission.kinds import ApiKind
from admission.kube.quantity import Amounts, figure
from admission.volcano.scheduler.config import SchedulerConfig
from admission.volcano.scheduler.queues import CachedQueue

_QUEUE_PLUGINS = {"capacity", "proportion"}


class DeviceHolder(NamedTuple):
    """The pods of one owner that hold GPUs or the like, and are in no PodGroup."""

    pods: int
    devices: Amounts
    scheduler: str


# What these rules judge.
SetUp = SchedulerConfig | CachedQueue | DeviceHolder


@rule("queue-setting-unread", WARN, can_enforce=False, reads=[SCHEDULER_CONFIGS, QUEUES])
def unread_setting(request: Request[SetUp], cluster: Cluster) -> Findings:
    """A Queue's deserved, parent, weight or limits, where no plugin of the scheduler reads them.

    Only capacity reads `deserved`, and only with `enableHierarchy` does it hold a queue to its parent. Only
    proportion reads `weight`. Add that plugin, or remove the setting, which has no effect.
    """
    queue, scheduler = request.obj, cluster.scheduler
    if not isinstance(queue, CachedQueue) or queue.name == ROOT_QUEUE or not scheduler.config.is_known:
        return
    plugins = scheduler.config.plugins
    unread = (
        ("spec.deserved", queue.deserved and "capacity" not in plugins, "the plugin capacity"),
        (
            "spec.parent",
            queue.parent != ROOT_QUEUE and not scheduler.inherits,
            "capacity with enableHierarchy",
        ),
        ("spec.weight", queue.weight != 1 and "proportion" not in plugins, "the plugin proportion"),
        ("spec.capability", queue.limits and not _QUEUE_PLUGINS & plugins, "proportion or capacity"),
        ("spec.guarantee", queue.guarantee and not _QUEUE_PLUGINS & plugins, "proportion or capacity"),
    )
    for path, is_unread, reader in unread:
        if is_unread:
            yield Finding(path, f"has no effect on scheduling, since the scheduler doesn't run {reader}")


@rule("scheduler-plugins-conflict", WARN, can_enforce=False, reads=[SCHEDULER_CONFIGS])
def two_queue_plugins(request: Request[SetUp], cluster: Cluster) -> Findings:
    """The plugins capacity and proportion together.

    Each holds a queue to a share of its own making, so work waits for a limit that its Queue doesn't show.
    Keep one: capacity for `deserved` and parents, proportion for weights.
    """
    if isinstance(config := request.obj, SchedulerConfig) and config.plugins >= _QUEUE_PLUGINS:
        yield Finding("tiers", "has both capacity and proportion, so a queue gets only what both allow it")


@rule("eviction-cannot-happen", WARN, can_enforce=False, reads=[SCHEDULER_CONFIGS, QUEUES])
def no_eviction(request: Request[SetUp], cluster: Cluster) -> Findings:
    """Reclaiming or preemption that is set up by half, so that it can't happen.

    Each needs its action, and a plugin that picks the pods: capacity or proportion to reclaim, and priority
    or drf to preempt. The gang plugin in that plugin's tier spares every gang's minimum. Add what is missing,
    or give the gang plugin `enableReclaimable: false` or `enablePreemptable: false`.
    """
    if not isinstance(config := request.obj, SchedulerConfig) or not config.is_known:
        return
    queues = [queue for queue in cluster.queues.values() if queue.name != ROOT_QUEUE]
    if {"reclaim", "gangreclaim"}.isdisjoint(config.actions):
        if "capacity" in config.plugins and (owed := [queue.name for queue in queues if queue.deserved]):
            problem = (
                "lacks reclaim, so what others borrow is never taken back for the queues"
                f" {listed(sorted(owed))}"
            )
            yield Finding("actions", problem)
    elif not any(queue.reclaimable for queue in queues):
        yield Finding("actions", "has reclaim, but no Queue is reclaimable, so nothing is ever reclaimed")
    if "reclaim" in config.actions:
        yield from _without_victims("reclaim", config.reclaimers, _QUEUE_PLUGINS)
    if "preempt" in config.actions:
        yield from _without_victims("preempt", config.preemptors, {"priority", "drf", "tdm"})


def _without_victims(action: str, tiers: tuple[tuple[str, ...], ...], pickers: set[str]) -> Findings:
    picking = [tier for tier in tiers if pickers & set(tier)]
    if any("extender" in tier for tier in tiers):
        return
    if not picking:
        yield Finding(
            "tiers", f"has none of {', '.join(sorted(pickers))} to decide whose pods {action} takes"
        )
    elif all("gang" in tier for tier in picking):
        beside = " and ".join(sorted(pickers & {name for tier in picking for name in tier}))
        yield Finding(
            "tiers", f"has gang beside {beside}, so {action} takes only spare pods, and never a whole gang"
        )


@rule("devices-outside-queues", WARN, can_enforce=False)
def side_door(request: Request[SetUp], cluster: Cluster) -> Findings:
    """Pods that hold GPUs on the nodes, and go through no queue.

    No queue is charged for them, while the scheduler shares those GPUs out as if they were there to be had.
    Give the pods Volcano's scheduler and a queue, or keep their nodes from Volcano with its
    `--node-selector`.
    """
    if isinstance(holder := request.obj, DeviceHolder):
        held = ", ".join(figure(*item) for item in holder.devices.items())
        pods = "its pod holds" if holder.pods == 1 else f"its {holder.pods:,} pods hold"
        yield Finding(
            "spec.schedulerName", f"{pods} {held} through {quoted(holder.scheduler)}, and no queue is charged"
        )


# No server serves this. It lets `audit` run the rules through the evaluator, which applies their modes.
SET_UP: Webhook[Any] = Webhook(
    ApiKind("", "", "set-up"), object, {CREATE: (unread_setting, two_queue_plugins, no_eviction, side_door)}
)
