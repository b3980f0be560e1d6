"""Node fit: whether each pod that the work needs has a node, and whether its gang fits on them together."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple, cast

from msgspec.structs import replace

from admission.cluster import NODES, QUEUES, SCHEDULER_CONFIGS, Cluster
from admission.cluster.disclosure import shows_all_names
from admission.engine import COUNTS, WARN, Request, once_for, rule
from admission.findings import Finding, Findings, Stage
from admission.kube.quantity import figure
from admission.kube.usage import PODS
from admission.names import SCALE_UP
from admission.rules.capacity.gang import JobGang, gang_of
from admission.rules.capacity.nodes import fits_cluster, needs_scale_up, scale_up_promise, too_little
from admission.rules.capacity.pod_needs import placements
from admission.rules.capacity.ruled_out import nodes_in_words, why_no_node
from admission.rules.updates import as_before
from admission.volcano.job import Job
from admission.volcano.scheduler.node_filters import PodNeeds, nodes_for
from admission.volcano.scheduler.packing import EqualPods, NodeShortage

_MAX_TASKS_REPORTED = 5
_SCALE_UP_HINT = f'a queue with {SCALE_UP}: "true" asks for nodes'


class NodeFit(NamedTuple):
    """How one Job's gang fits today's nodes. At most one of the first two fields is set."""

    # The tasks that the gang needs and that no node can run, by their position.
    unfit: Sequence[tuple[int, PodNeeds]] = ()
    shortage: NodeShortage | None = None
    # The pods that have to be placed together, and how many of them.
    pods: Sequence[EqualPods] = ()
    members: int = 0


_FITS = NodeFit()


@once_for(COUNTS)
def fit_of(request: Request[Job], cluster: Cluster) -> NodeFit:
    if (index := cluster.scheduler.nodes) is None or not index.all:
        return _FITS
    gang = cast(JobGang, gang_of(request, cluster))
    together = cluster.scheduler.config.gang
    # The scheduler ignores the tasks' minimums if the Job's is below their sum.
    minimums_hold = together and gang.minimum >= sum(gang.minimums)
    # Even a Job without a minimum needs one pod that can run.
    members = missing = max(gang.minimum, 1)
    unfit, required, to_pack = [], [], []
    for position, (needs, nodes) in enumerate(placements(request, cluster)):
        if not (replicas := gang.pods[position][0]):
            continue
        # The scheduler starts a gang without waiting for the pods that ask for nothing.
        awaited = needs is not None and len(needs.requests) > (PODS in needs.requests)
        minimum = gang.minimums[position] if awaited and minimums_hold else 0
        if needs is not None and not nodes:
            unfit.append((position, needs))
            if minimum > 0:
                required.append((position, needs))
            continue
        missing -= replicas
        # A task that depends on another may get the room that the other has left.
        if needs is None or not awaited or request.obj.spec.tasks[position].depends_on is not None:
            members -= replicas
        else:
            to_pack.append(EqualPods(replicas, minimum, needs.requests, nodes))
    if required or (unfit and missing > 0):
        return NodeFit(required or unfit)
    members = max(members, sum([pods.minimum for pods in to_pack]))
    if not (together and gang.by_volcano):
        return _FITS
    shortage = cluster.scheduler.place(to_pack, members)[1] if members > 1 else None
    return NodeFit((), shortage, to_pack, members)


def _faults_in_totals(request: Request[Job], cluster: Cluster) -> tuple[str, ...]:
    """The faults that the rules on the cluster's totals find."""
    checks = (fits_cluster, needs_scale_up) if request.old is None else (fits_cluster,)
    return tuple(finding.fault for check in checks for finding in check.find(request, cluster))


@rule(
    "pod-fits-node",
    WARN,
    reads=[SCHEDULER_CONFIGS, NODES],
    consults=[QUEUES],
    best_effort=True,
    blocks=Stage.NODES,
)
def pod_fits_node(request: Request[Job], cluster: Cluster) -> Findings:
    """A pod that the work needs, and that none of today's nodes can run.

    One node has to meet the pod's selector, required affinity and requests at once, and have no taint that
    the pod doesn't tolerate. Change what the message names, or add such a node. A pool that is scaled to zero
    draws this warning too, so enforce it only where the nodes are fixed. In a queue with
    `vc-admission/scale-up`, it only ever warns.
    """
    if not (unfit := fit_of(request, cluster).unfit):
        return
    index, totals = cluster.node_index, cluster.node_index.registered
    old = dict(fit_of(as_before(request), cluster).unfit) if request.old is not None else {}
    in_totals = _faults_in_totals(request, cluster)
    for position, needs in islice(
        (item for item in unfit if old.get(item[0]) != item[1]), _MAX_TASKS_REPORTED
    ):
        # That a single pod is larger than all the nodes together is what those rules say.
        untold = {
            n: amount
            for n, amount in needs.requests.items()
            if too_little(n) not in in_totals or amount <= totals.get(n, 0)
        }
        repeats = in_totals if nodes_for(replace(needs, requests=untold), index) else ()
        written = request.obj.spec.tasks[position].template.spec.node_selector
        if why := why_no_node(needs, index, None if shows_all_names(cluster) else written):
            promise = scale_up_promise(request, cluster)
            yield Finding(
                f"spec.tasks[{position}].template.spec",
                f"no node today can run this pod{_cost_to_others(request, cluster)}: {why.reasons}",
                why.way_out,
                promise or ("" if why.is_slip else _SCALE_UP_HINT),
                advisory=bool(promise),
                fault="fits no node",
                repeats=repeats,
            )


def _cost_to_others(request: Request[Job], cluster: Cluster) -> str:
    """A clause for work that the scheduler will enqueue, and then keep over half of some resource for."""
    if request.old is not None or not cluster.scheduler.config.queue_gates:
        return ""
    reserved, totals = gang_of(request, cluster).enqueued_as, cluster.node_index.registered
    pairs = [(amount, totals.get(resource, 0)) for resource, amount in reserved.items()]
    if all(amount <= total for amount, total in pairs) and any(2 * amount > total for amount, total in pairs):
        return ", and while it waits it can keep other work from starting"
    return ""


@rule(
    "gang-fits-nodes",
    WARN,
    reads=[SCHEDULER_CONFIGS, NODES],
    consults=[QUEUES],
    best_effort=True,
    blocks=Stage.NODES,
)
def gang_fits_nodes(request: Request[Job], cluster: Cluster) -> Findings:
    """A gang whose pods each fit a node, but can't all be placed at once.

    Two pods of 17 CPUs don't fit on nodes of 32 and 8, even if both are empty, so neither starts. Ask for
    fewer or smaller pods, or add nodes. Enforce it only where no autoscaler adds them. In a queue with
    `vc-admission/scale-up`, it only ever warns.
    """
    found = fit_of(request, cluster).shortage
    if found is None:
        return
    if request.old is not None:
        before = fit_of(as_before(request), cluster)
        if before.unfit or (before.shortage and not _is_worse(found, before.shortage)):
            return
    problem = (
        f"its pods need {found.needed} times {figure(found.resource, found.piece)}"
        if found.resource
        else f"{found.needed} of its pods must run at once"
    )
    problem += f", and on the {nodes_in_words(found.nodes)} that they can use there is room for {found.room}"
    promise = scale_up_promise(request, cluster)
    yield Finding(
        JobGang.path,
        f"the gang doesn't fit today's nodes, even if they are empty: {problem}",
        promise or "ask for fewer or smaller pods, or add nodes",
        "" if promise else _SCALE_UP_HINT,
        advisory=bool(promise),
        fault="can't be packed",
        # Where the scheduler is set up for an autoscaler, a gang that waits for nodes is the usual case.
        refusal_only=cluster.scheduler.config.expects_scale_up,
        repeats=_faults_in_totals(request, cluster),
    )


def _is_worse(new: NodeShortage, old: NodeShortage) -> bool:
    is_alike = (new.resource, new.piece) == (old.resource, old.piece)
    return is_alike and new.needed - new.room > old.needed - old.room
