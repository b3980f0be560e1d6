"""A `networkTopology` that no HyperNode can meet, or that the scheduler drops without a word."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, cast

from admission.cluster import HYPER_NODES, NODES, SCHEDULER_CONFIGS, Cluster
from admission.cluster.disclosure import shows_all_names
from admission.engine import OFF, WARN, Request, rule
from admission.findings import Finding, Findings, Stage, closest, counted, quoted
from admission.rules.capacity.gang import JobGang, Work, gang_of, is_jobs_own
from admission.rules.capacity.node_fit import fit_of
from admission.rules.capacity.pod_needs import placements
from admission.rules.plugins import without_plugin
from admission.volcano.devices import is_reserved_on_nodes
from admission.volcano.job import Job, NetworkTopology
from admission.volcano.scheduler.config import TOPOLOGY_PLUGIN
from admission.volcano.scheduler.model import Answer
from admission.volcano.scheduler.packing import EqualPods
from admission.volcano.scheduler.topology import Domain, domains, highest_tier, may_hold

# Each costs a look at every HyperNode.
_MAX_CONSTRAINTS = 8


class _Constraint(NamedTuple):
    """One `networkTopology` of the work."""

    path: str
    asked: NetworkTopology
    # The position of the task or sub-group that it is for. None for the whole gang.
    part: int | None = None


def _constraints(work: Work) -> Iterator[_Constraint]:
    if work.spec.network_topology is not None:
        yield _Constraint("spec.networkTopology", work.spec.network_topology)
    if work.KIND == "Job":
        for position, task in enumerate(work.spec.tasks):
            if task.partition_policy is not None and (asked := task.partition_policy.network_topology):
                yield _Constraint(f"spec.tasks[{position}].partitionPolicy.networkTopology", asked, position)
    else:
        for position, sub_group in enumerate(work.spec.sub_group_policy):
            if asked := sub_group.network_topology:
                yield _Constraint(f"spec.subGroupPolicy[{position}].networkTopology", asked, position)


def _own_constraints(request: Request[Work], cluster: Cluster) -> list[_Constraint]:
    found = list(islice(_constraints(request.obj), _MAX_CONSTRAINTS))
    return [] if not found or is_jobs_own(request, cluster) else found


def _drops_topology(cluster: Cluster) -> bool:
    scheduler = cluster.scheduler
    # Files that bring HyperNodes, and no ConfigMap, are likely for a scheduler that is set up for them.
    is_in_doubt = scheduler.config.is_assumed and bool(cluster.hyper_nodes.keys())
    return scheduler.keeps_topology is Answer.NO and not is_in_doubt


@rule(
    "topology-ignored",
    WARN,
    until={(1, 11): OFF},
    assumes_latest=True,
    reads=[SCHEDULER_CONFIGS, HYPER_NODES],
    best_effort=True,
)
def ignored(request: Request[Work], cluster: Cluster) -> Findings:
    """A networkTopology that the scheduler drops, so that the pods run anywhere.

    From Volcano 1.14 the scheduler heeds it only with the plugin `network-topology-aware`, and only if some
    HyperNode has the `highestTierName`. Correct the name, or have the plugin added.
    """
    for path, asked, _ in _own_constraints(request, cluster):
        if _drops_topology(cluster):
            problem = without_plugin(TOPOLOGY_PLUGIN, "it ignores this and the pods run anywhere", cluster)
            yield Finding(path, problem, "have the plugin added, or remove this")
            return
        name, known = asked.highest_tier_name, {each.tier_name for each in cluster.hyper_nodes.values()}
        if name and name not in known and asked.highest_tier_allowed is None and cluster.complete:
            meant = closest(name, known - {""}) if shows_all_names(cluster) else ""
            yield Finding(
                f"{path}.highestTierName",
                f"no HyperNode has the tier name {quoted(name)}, so the scheduler drops the constraint and"
                " the"
                " pods run anywhere",
                f"did you mean {quoted(meant)}?" if meant else "use a tierName of `kubectl get hypernodes`",
                fault=f"no tier {name}",
            )


@rule(
    "gang-fits-hypernode",
    WARN,
    until={(1, 11): OFF},
    assumes_latest=True,
    reads=[SCHEDULER_CONFIGS, NODES, HYPER_NODES],
    best_effort=True,
    blocks=Stage.NODES,
)
def gang_fits_hyper_node(request: Request[Work], cluster: Cluster) -> Findings:
    """A gang or partition that is larger than any HyperNode which its hard networkTopology allows.

    Its pods may not span HyperNodes, so none of them starts. Allow a higher tier, or ask for fewer or smaller
    pods. Enforce it only where no autoscaler adds nodes to the HyperNodes.
    """
    for path, asked, part in _own_constraints(request, cluster):
        index, hyper_nodes = cluster.scheduler.nodes, cluster.hyper_nodes.values()
        tier = highest_tier(asked, hyper_nodes)
        if index is None or tier is None or _drops_topology(cluster):
            continue
        allowed = domains(tier, hyper_nodes, index)
        if allowed is None or not (what := _too_large(request, part, allowed, cluster)):
            continue
        is_sure = cluster.scheduler.keeps_topology is Answer.YES
        yield Finding(
            path,
            f"no HyperNode up to tier {tier} can hold {what}, even when it is empty, so"
            f" {'none of them starts' if is_sure else 'they wait for ever if the scheduler heeds this'}",
            "allow a higher tier, or ask for fewer or smaller pods",
            advisory=not is_sure,
            fault="above any HyperNode",
        )


def _too_large(request: Request[Work], part: int | None, allowed: list[Domain], cluster: Cluster) -> str:
    """The words for the pods that have to share a HyperNode, if they fit the cluster and none of these."""
    gang, index = gang_of(request, cluster), cluster.node_index
    if not isinstance(gang, JobGang):
        needs = [(name, amount) for name, amount in gang.enqueued_as.items() if is_reserved_on_nodes(name)]

        def has_enough(nodes: int) -> bool:
            return all(amount <= index.total(name, nodes) for name, amount in needs)

        is_short = part is None and has_enough(index.all) and not any(has_enough(d.nodes) for d in allowed)
        return "the pods of its minResources" if is_short else ""
    job = cast("Request[Job]", request)
    unfit, shortage, pods, members = fit_of(job, cluster)
    if unfit or shortage or not pods:
        return ""
    if part is not None:
        (needed, nodes), policy = placements(job, cluster)[part], job.obj.spec.tasks[part].partition_policy
        if policy is None or needed is None or not any(map(is_reserved_on_nodes, needed.requests)):
            return ""
        members = min(policy.partition_size, gang.pods[part][0])
        pods = [EqualPods(members, members, needed.requests, nodes)]
    if members < 1 or any(may_hold(domain, pods, members, index) for domain in allowed):
        return ""
    return f"the {counted(members, 'pod')} of {'its gang' if part is None else 'one partition'}"
