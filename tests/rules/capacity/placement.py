"""Builders of Nodes with labels and taints, and of the pod settings that select them."""

from loadtests import objects
from tests.builders import node, stored_queue

HOST_NAME = "kubernetes.io/hostname"
POD, GANG = "pod-fits-node", "gang-fits-nodes"
BESIDE, GUARANTEE, NAMES = "fits-beside-guarantees", "queue-guarantee-fits", "queue-resource-names"


def machine(name="node", labels=None, taints=(), **allocatable):
    """A Ready Node. A taint is spelled as for `kubectl taint`."""
    metadata = {"name": name, "labels": {HOST_NAME: name, **(labels or {})}}
    return node(name, **allocatable) | {"metadata": metadata, "spec": {"taints": [*map(_taint, taints)]}}


def _taint(text):
    pair, _, effect = text.partition(":")
    key, _, value = pair.partition("=")
    return {"key": key, "value": value, "effect": effect}


def expression(key, operator, *values):
    return {"key": key, "operator": operator, "values": list(values)}


def term(*expressions, fields=()):
    return {"matchExpressions": list(expressions), "matchFields": list(fields)}


def requiring(*terms):
    """A pod's affinity."""
    return {
        "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": list(terms)}}
    }


def guarantee(**amounts):
    """The fields of a Queue's spec."""
    return {"guarantee": {"resource": amounts}, "deserved": amounts}


def guaranteed(name="hoard", **amounts):
    return objects.queue(name, **guarantee(**amounts))


def stored_guarantee(name="hoard", parent="root", **amounts):
    return stored_queue(name, parent=parent, **guarantee(**amounts))
