"""Which of the cluster's names a message may hold. Anyone can send the server a review, in any user's name.

Anyone may know the PriorityClasses, the RuntimeClasses, and the Queues that a namespace may use.
"""

from __future__ import annotations

import re
from typing import Any

from msgspec.structs import replace

from admission.cluster import DEFAULT_QUEUE, POD_GROUPS, QUEUES, Cluster
from admission.cluster.queues import is_listed
from admission.findings import Finding, quoted
from admission.rule import Check
from admission.settings import NamesShown

_QUOTED_NAME = re.compile(r'"([-.a-z0-9]+)"')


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
    if shows_all_names(cluster) or cluster.queues.get(queue) is None:
        return False
    return any(
        each.allowed_namespaces and not is_listed(namespace, each.allowed_namespaces)
        for each in cluster.path_to_root(queue)
    )


def routed_queue(queue: str, namespace: str, cluster: Cluster) -> str:
    """The words for the queue that a namespace's work goes to when it names none."""
    is_known = queue == DEFAULT_QUEUE or shows_own_names(cluster) or cluster.queues.get(queue) is not None
    if is_known and not is_reserved(queue, namespace, cluster):
        return f"queue {quoted(queue)}"
    return "its namespace's queue (see `kubectl describe namespace`)"


def without_reserved_queues(finding: Finding, check: Check[Any], namespace: str, cluster: Cluster) -> Finding:
    """The finding, in its rule's general words if it names a reserved Queue.

    The whole message goes, because it may also give that queue's capability or load. Doing this for every
    rule in one place means that a new rule can't forget it.
    """
    if finding.is_screened or not (QUEUES in check.reads or POD_GROUPS in check.reads):
        return finding
    for name in _QUOTED_NAME.findall(finding.message):
        if name.endswith("..."):
            # `quoted` has cut a long name short.
            names = [each.name for each in cluster.queues.values() if each.name.startswith(name[:-3])]
        else:
            names = [name]
        if any(is_reserved(each, namespace, cluster) for each in names):
            finds = check.rule.finds
            message = (
                f"{finds[0].lower()}{finds[1:]}; the details are about a reserved queue, so see"
                " `vc-admission check --cluster` or `kubectl describe queues`"
            )
            return replace(finding, message=message)
    return finding
