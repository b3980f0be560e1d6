"""The names in a Queue's capability, deserved and guarantee."""

from admission.cluster import NODES, Cluster
from admission.cluster.disclosure import shows_all_names
from admission.engine import WARN, Request, rule
from admission.findings import Finding, Findings, key_path, quoted
from admission.kube.resource_names import is_scheduled
from admission.rules.capacity.ruled_out import similar_name, similar_resource
from admission.rules.queue.model import RESOURCE_PATHS, Queue
from admission.volcano.devices import is_counted_on_nodes

_STANDARD = ("cpu", "memory", "ephemeral-storage", "pods")
_SHORT_NAMES = {"mem": "memory", "ram": "memory", "cores": "cpu", "storage": "ephemeral-storage"}
# Only so many names of one Queue are compared with the nodes' resources, which is slow.
_MAX_COMPARISONS = 32
_SIMILAR = "`kubectl describe nodes` shows a similar name"


@rule("queue-resource-names", WARN, consults=[NODES], best_effort=True)
def resource_names(request: Request[Queue], cluster: Cluster) -> Findings:
    """A name in capability, deserved or guarantee that is no resource.

    The scheduler ignores it, so the queue has no such limit or share. Use `cpu`, `memory`, or a name from a
    Node's allocatable, without a quota's `requests.` or `limits.` before it.
    """
    index, comparisons = cluster.node_index, 0
    for resources, path in RESOURCE_PATHS.items():
        old = request.old.spec.written(resources) if request.old is not None else {}
        for name in request.obj.spec.written(resources):
            if name in _STANDARD or name in old:
                continue
            if not is_scheduled(name):
                meant = _meant(name, cluster)
                way_out = (
                    f"did you mean {quoted(meant)}?" if meant else "use a name from a Node's allocatable"
                )
                problem = f"{quoted(name)} is no resource, so the scheduler ignores this amount"
                yield Finding(key_path(path, name), problem, way_out)
            elif name not in index.resources and is_counted_on_nodes(name):
                comparisons += 1
                if comparisons <= _MAX_COMPARISONS and (meant := similar_resource(name, index)):
                    hint = f"did you mean {quoted(meant)}?" if shows_all_names(cluster) else _SIMILAR
                    problem = f"no node today has {quoted(name)}"
                    yield Finding(key_path(path, name), problem, hint, advisory=True)


def _meant(name: str, cluster: Cluster) -> str:
    bare = name.removeprefix("requests.").removeprefix("limits.").removeprefix("count/")
    on_nodes = cluster.node_index.resources if shows_all_names(cluster) else ()
    known = [*_STANDARD, *filter(is_scheduled, on_nodes)]
    if bare in known or (name.startswith("requests.") and is_scheduled(bare)):
        return bare
    # A device without its vendor, such as `gpu`.
    device = next((each for each in known if each.endswith(f"/{bare.lower().removesuffix('s')}")), "")
    return _SHORT_NAMES.get(bare.lower()) or device or similar_name(bare, known)
