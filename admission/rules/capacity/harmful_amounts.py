"""Amounts in one gang's minimum that crash the scheduler, or that make it admit nobody else's work."""

from typing import cast

from msgspec.structs import replace

from admission.cluster import NODES, POD_GROUPS, SCHEDULER_CONFIGS, Cluster
from admission.engine import ENFORCE, Request, rule
from admission.findings import Finding, Findings, Stage, key_path
from admission.kube.quantity import MILLI, UNIT, Amounts, figure, show
from admission.kube.resource_names import is_scheduled
from admission.kube.usage import PODS
from admission.rules.accounts import is_controller
from admission.rules.capacity.gang import JobGang, Work, gang_before, gang_of, is_jobs_own
from admission.rules.submission import with_doubt
from admission.volcano.devices import is_reserved_on_nodes
from admission.volcano.podgroup import PodGroup

_LARGEST_INT64 = 2**63 - 1
# The scheduler counts memory and pods in whole units, and every other resource in thousandths.
_MOST_IN_UNITS, _MOST_IN_THOUSANDTHS = _LARGEST_INT64 * UNIT, _LARGEST_INT64 * MILLI


def uncountable(amounts: Amounts, path: str) -> Findings:
    """A finding for each amount in the list at `path` that is negative, or turns so in the scheduler."""
    for name, amount in amounts.items():
        if 0 <= amount <= _MOST_IN_THOUSANDTHS or not is_scheduled(name):
            continue
        if amount < 0:
            problem = f"{figure(name, amount)} is negative, which crashes the scheduler"
            yield Finding(key_path(path, name), problem, "use 0 or more")
        elif amount > _MOST_IN_UNITS or name not in ("memory", PODS):
            problem = f"{figure(name, amount)} is past what the scheduler can count, and crashes it"
            yield Finding(key_path(path, name), problem, "ask for less")


@rule("amount-crashes-scheduler", ENFORCE, outlasts_work=True)
def crashing_amount(request: Request[Work], cluster: Cluster) -> Findings:
    """An amount in a gang's minimum, or in a pod, that is negative or overflows 64 bits.

    The scheduler then crashes at each start, for everyone. It counts bytes of memory, and thousandths of
    every other resource, so the limits are about 8Ei and 9P. Ask for a real amount.
    """
    gang = gang_of(request, cluster)
    if not isinstance(gang, JobGang):
        yield from uncountable(gang.enqueued_as, gang.path)
    elif max(gang.whole.values(), default=0) > _MOST_IN_THOUSANDTHS:
        # A negative amount in a template is reported with the template's other faults.
        for amounts in (*(usage.amounts for count, usage in gang.pods if count), gang.enqueued_as):
            for found in uncountable({name: each for name, each in amounts.items() if each > 0}, ""):
                yield replace(found, path="spec.tasks", fault=f"too much in {found.path}")
                return


@rule(
    "gang-blocks-cluster",
    ENFORCE,
    reads=[NODES],
    consults=[SCHEDULER_CONFIGS],
    follows=[SCHEDULER_CONFIGS, POD_GROUPS],
    best_effort=True,
    outlasts_work=True,
)
def blocks_cluster(request: Request[Work], cluster: Cluster) -> Findings:
    """A minimum above the whole cluster, for a gang that is past the scheduler's check of its size.

    The overcommit plugin reserves that much for a PodGroup that is Inqueue or Running, and so admits no other
    work in any queue. Ask for less. Leave a new PodGroup's `status` to the scheduler.
    """
    scheduler = cluster.scheduler.config
    if (scheduler.is_known and "overcommit" not in scheduler.gates) or cluster.scheduler.nodes is None:
        return
    if (reserved := _reserved_before(request, cluster)) is None:
        return
    gang = gang_of(request, cluster)
    for name, amount in gang.enqueued_as.items():
        nodes = cluster.node_index.registered.get(name, 0)
        is_too_much = amount > reserved.get(name, 0) and cluster.scheduler.overcommits(name, amount)
        if is_too_much and is_reserved_on_nodes(name):
            problem = (
                f"the scheduler would reserve {figure(name, amount)} for this gang, of the {show(nodes)} that"
                " today's nodes have, and admit no other work"
            )
            yield with_doubt(Finding(gang.path, problem, "ask for less", blocks=Stage.NODES), cluster)


def _reserved_before(request: Request[Work], cluster: Cluster) -> Amounts | None:
    """What the scheduler has reserved for the gang so far, or None if it will reserve nothing."""
    before = gang_before(request, cluster)
    if request.obj.KIND == "Job":
        metadata = request.obj.metadata
        group = cluster.pod_groups.get(f"{request.namespace}/{metadata.name}-{metadata.uid}")
        return before.enqueued_as if before is not None and group is not None and group.enqueued else None
    new, old = request.obj, cast("PodGroup | None", request.old)
    # What the controller writes for a Job was judged on the Job.
    if is_controller(request.user, cluster) and is_jobs_own(request, cluster):
        return None
    if before is None or old is None:
        # A restored PodGroup that says Running has no pods yet, and the scheduler puts it back to Pending.
        return {} if new.status.phase == "Inqueue" else None
    if new.status.phase not in ("Inqueue", "Running"):
        return None
    return before.enqueued_as if old.status.phase == new.status.phase else {}
