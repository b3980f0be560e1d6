"""Checks that a Queue accepts work, which the rules for Jobs, PodGroups and pods share."""

from collections.abc import Callable
from difflib import get_close_matches
from itertools import islice

from msgspec.structs import replace

from admission.cluster import ROOT_QUEUE, Cluster
from admission.cluster.bounds import MAX_NAME_LENGTH
from admission.cluster.disclosure import is_reserved
from admission.cluster.queues import is_barred
from admission.findings import Finding, Findings, about_queues, listed, quoted, sharing_a_half
from admission.volcano import versions

_MAX_CANDIDATES = 50


# The faults of a queue that takes no work. Other rules, and `explain`, know a finding by them.
is_missing, is_no_leaf, is_in_state = "{} is missing".format, "{} is no leaf".format, "{} is {}".format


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
    for guard in cluster.guards_of(name):
        if is_barred(namespace, guard):
            return False
        cap = guard.max_jobs
        if cap is not None and cluster.ledger.unfinished_within(guard.name, besides=("", "")) >= cap:
            return False
    return True


def missing_queue(path: str, name: str, cluster: Cluster, would_do: Callable[[str], bool]) -> Finding:
    """The finding that a queue does not exist. It suggests a similar name for which `would_do` is true."""
    known = cluster.queues.keys() if len(name) <= MAX_NAME_LENGTH else ()
    matches = get_close_matches(name, list(islice(sharing_a_half(name, known), _MAX_CANDIDATES)), 3, 0.75)
    meant = next(filter(would_do, matches), None)
    way_out = f"did you mean {quoted(meant)}?" if meant else "`kubectl get queues` lists those that do"
    subject = about_queues(name, meant or name)
    return Finding(
        path, f"queue {quoted(name)} does not exist", way_out, subject=subject, fault=is_missing(name)
    )


def open_queue_findings(name: str, path: str, namespace: str, cluster: Cluster) -> Findings:
    """A finding at `path` if the queue is missing or not open."""
    queue = cluster.queues.get(name)
    if queue is None:
        if cluster.complete:
            yield missing_queue(path, name, cluster, lambda other: _takes_work(other, namespace, cluster))
    elif queue.deleting:
        yield _not_open(path, name, "deleted", "is being deleted", "use another queue")
    elif not queue.state:
        # Only a warning: Volcano's controller will open a queue that has no state, and the work waits until
        # then.
        if cluster.complete:
            found = _not_open(
                path, name, "", "has no state yet", "this waits until Volcano's controller opens it"
            )
            yield replace(found, advisory=True)
    elif queue.state != "Open":
        yield _not_open(path, name, queue.state, f"is {queue.state}, not Open", "open it or use another")


def _not_open(path: str, name: str, state: str, problem: str, way_out: str) -> Finding:
    return Finding(
        path,
        f"queue {quoted(name)} {problem}",
        way_out,
        subject=about_queues(name),
        fault=is_in_state(name, state),
    )


def leaf_queue_findings(name: str, path: str, cluster: Cluster, namespace: str = "") -> Findings:
    """A finding at `path` if the queue is root or has children."""
    if name == ROOT_QUEUE:
        problem, way_out = 'queue "root" only holds other queues', "use one that has no children"
    elif children := cluster.children(name):
        names = listed(child.name for child in children if not is_reserved(child.name, namespace, cluster))
        names = names or "see `kubectl get queues`"
        problem, way_out = f"queue {quoted(name)} has children ({names})", "use one that has none"
    else:
        return
    yield Finding(path, problem, way_out, subject=about_queues(name), fault=is_no_leaf(name))


def with_doubt(finding: Finding, cluster: Cluster) -> Finding:
    """A refusal that prevents a halt, with a note if the halt is only possible."""
    note = "this assumes the worst, as the scheduler's ConfigMap is missing, unreadable or invalid"
    return finding if cluster.scheduler.config.is_known else replace(finding, note=note)
