"""Checks that a Queue accepts work, which the rules for Jobs, PodGroups and pods share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from itertools import islice

from admission.cluster import ROOT_QUEUE, Cluster
from admission.cluster.bounds import MAX_NAME_LENGTH
from admission.cluster.queues import is_listed
from admission.disclosure import is_reserved
from admission.findings import Finding, listed, quoted
from admission.volcano import versions

_MAX_CANDIDATES = 50


def submissions(count: int) -> str:
    """A count as a phrase for a message, such as "2 unfinished submissions"."""
    return f"{count} unfinished {'submission' if count == 1 else 'submissions'}"


def _takes_work(name: str, namespace: str, cluster: Cluster) -> bool:
    """Whether work that names this queue would get an open leaf that has room and allows its namespace."""
    name = cluster.queue_for(namespace, name)
    queue = cluster.queues.get(name)
    if queue is None or queue.state != "Open" or queue.deleting:
        return False
    if cluster.settings.volcano.has(versions.QUEUE_HIERARCHY) and any(leaf_queue_findings(name, "", cluster)):
        return False
    for guard in cluster.path_to_root(name):
        if guard.allowed_namespaces and not is_listed(namespace, guard.allowed_namespaces):
            return False
        cap = guard.max_jobs
        if cap is not None and cluster.ledger.unfinished_within(guard.name, besides=("", "")) >= cap:
            return False
    return True


def missing_queue(name: str, cluster: Cluster, would_do: Callable[[str], bool]) -> str:
    """The message that a queue does not exist. It suggests a similar name for which `would_do` is true."""
    # A single typo leaves one half of a name intact. Comparing only names that share a half keeps this quick.
    start, end = name[: len(name) // 2], name[len(name) // 2 + 1 :]
    names = cluster.queues.keys() if len(name) <= MAX_NAME_LENGTH else ()
    similar = (known for known in names if known.startswith(start) or known.endswith(end))
    candidates = list(islice(similar, _MAX_CANDIDATES))
    matches = get_close_matches(name, candidates, n=3, cutoff=0.75) if candidates else []
    meant = next(filter(would_do, matches), None)
    way_out = f"did you mean {quoted(meant)}?" if meant else "`kubectl get queues` lists those that do"
    return f"queue {quoted(name)} does not exist; {way_out}"


def open_queue_findings(name: str, path: str, namespace: str, cluster: Cluster) -> Iterator[Finding]:
    """A finding at `path` if the queue is missing or not open."""
    queue = cluster.queues.get(name)
    if queue is None:
        if cluster.complete:
            message = missing_queue(name, cluster, lambda other: _takes_work(other, namespace, cluster))
            yield Finding(path, message, fault=f"{name} is missing")
    elif queue.deleting:
        yield Finding(path, f"queue {quoted(name)} is being deleted; use another queue")
    elif not queue.state:
        # Only a warning: Volcano's controller will open a queue that has no state, and the work waits until
        # then.
        if cluster.complete:
            message = f"queue {quoted(name)} has no state yet; this waits until Volcano's controller opens it"
            yield Finding(path, message, advisory=True)
    elif queue.state != "Open":
        yield Finding(path, f"queue {quoted(name)} is {queue.state}, not Open; open it or use another")


def leaf_queue_findings(name: str, path: str, cluster: Cluster, namespace: str = "") -> Iterator[Finding]:
    """A finding at `path` if the queue is root or has children."""
    if name == ROOT_QUEUE:
        yield Finding(path, 'queue "root" only holds other queues; use one that has no children')
    elif children := cluster.children(name):
        names = listed(child.name for child in children if not is_reserved(child.name, namespace, cluster))
        names = names or "see `kubectl get queues`"
        yield Finding(path, f"queue {quoted(name)} has children ({names}); use one that has none")
