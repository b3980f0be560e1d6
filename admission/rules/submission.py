"""Whether a Queue takes work: asked alike for Jobs, PodGroups and pods."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice

from admission.cluster import ROOT_QUEUE, Cluster
from admission.findings import Finding, listed, quoted

_MOST_CANDIDATES = 50
_LONGEST_NAME = 253


def submissions(count: int) -> str:
    return f"{count} unfinished {'submission' if count == 1 else 'submissions'}"


def missing_queue(name: str, cluster: Cluster) -> str:
    """Say that the queue does not exist, and which one may have been meant."""
    # One slip of the finger leaves one half of a name intact. Comparing only those keeps this quick.
    start, end = name[: len(name) // 2], name[len(name) // 2 + 1 :]
    names = cluster.queues.keys() if len(name) <= _LONGEST_NAME else ()
    similar = (known for known in names if known.startswith(start) or known.endswith(end))
    candidates = list(islice(similar, _MOST_CANDIDATES))
    matches = get_close_matches(name, candidates, n=1, cutoff=0.75) if candidates else []
    way_out = f"did you mean {quoted(matches[0])}?" if matches else "`kubectl get queues` lists those that do"
    return f"queue {quoted(name)} does not exist; {way_out}"


def open_queue_findings(name: str, path: str, cluster: Cluster) -> Iterator[Finding]:
    queue = cluster.queues.get(name)
    if queue is None:
        if cluster.complete:
            yield Finding(path, missing_queue(name, cluster), fault=f"{name} is missing")
    elif not queue.state:
        # Volcano's controller takes such a queue for open, and the scheduler holds its work until it is.
        if cluster.complete:
            message = f"queue {quoted(name)} has no state yet; this waits until Volcano's controller opens it"
            yield Finding(path, message, advisory=True)
    elif queue.state != "Open":
        yield Finding(path, f"queue {quoted(name)} is {queue.state}, not Open; open it or use another")


def leaf_queue_findings(name: str, path: str, cluster: Cluster) -> Iterator[Finding]:
    if name == ROOT_QUEUE:
        yield Finding(path, 'queue "root" only holds other queues; use one that has no children')
    elif children := cluster.children(name):
        names = listed(child.name for child in children)
        yield Finding(path, f"queue {quoted(name)} has children ({names}); use one that has none")
