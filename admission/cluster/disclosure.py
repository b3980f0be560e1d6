"""Which of the cluster's names a message may hold. Anyone can send the server a review, in any user's name.

Anyone may know the PriorityClasses, the RuntimeClasses, and the Queues that a namespace may use.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from admission import kinds
from admission.cluster import DEFAULT_QUEUE, CachedQueue, Cluster
from admission.cluster.queues import is_barred
from admission.findings import Finding, quoted
from admission.settings import NamesShown


def shows_own_names(cluster: Cluster) -> bool:
    """Whether a message may name the objects in the request's namespace."""
    return cluster.settings.names_shown >= NamesShown.OWN_NAMESPACE


def shows_all_names(cluster: Cluster) -> bool:
    """Whether a message may name anything: other namespaces, reserved Queues, Nodes' labels and taints."""
    return cluster.settings.names_shown is NamesShown.ALL


def own_object(noun: str, name: str, command: str, cluster: Cluster) -> str:
    """The words for an object in the request's namespace: its name, or the command that shows it."""
    return f"{noun} {quoted(name)}" if shows_own_names(cluster) else f"a {noun} (see `{command}`)"


def is_reserved(queue: str, namespace: str, cluster: Cluster) -> bool:
    """Whether the queue is kept from this namespace, and so must not be described to it."""
    return _is_any_reserved([queue], namespace, cluster)


def _is_any_reserved(queues: Iterable[str], namespace: str, cluster: Cluster) -> bool:
    if shows_all_names(cluster):
        return False
    reached: dict[str, CachedQueue] = {}
    for name in queues:
        # The queues are often each other's ancestors.
        if name not in reached and cluster.queues.get(name) is not None:
            reached.update((each.name, each) for each in cluster.path_to_root(name))
    return any(is_barred(namespace, each) for each in reached.values())


def routed_queue(queue: str, namespace: str, cluster: Cluster) -> str:
    """The words for the queue that a namespace's work goes to when it names none."""
    is_known = queue == DEFAULT_QUEUE or shows_own_names(cluster) or cluster.queues.get(queue) is not None
    if is_known and not is_reserved(queue, namespace, cluster):
        return f"queue {quoted(queue)}"
    return "its namespace's queue (see `kubectl describe namespace`)"


def without_reserved_queues(finding: Finding, in_general: str, namespace: str, cluster: Cluster) -> Finding:
    """The finding, in its rule's general words if a reserved Queue is among its subjects.

    The whole message goes, because it may also give that queue's capability or load.
    """
    queues = finding.subject.names if finding.subject and finding.is_about(kinds.QUEUE) else ()
    if not _is_any_reserved(queues, namespace, cluster):
        return finding
    way_out = (
        "the details are about a reserved queue, so see"
        " `vc-admission check --cluster` or `kubectl describe queues`"
    )
    return replace(finding, problem=in_general[0].lower() + in_general[1:], way_out=way_out, note="")
