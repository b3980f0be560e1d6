"""Taints that keep pods off a node, and which of them are there to stay."""

from typing import NamedTuple

NO_SCHEDULE, NO_EXECUTE = "NoSchedule", "NoExecute"

# The keys of taints that mark a node's condition: starting, unhealthy, cordoned, or about to be removed.
_TEMPORARY_PREFIXES = (
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "node.cluster.x-k8s.io/",
    "readiness.k8s.io/",
    "ToBeDeletedByClusterAutoscaler",
    "DeletionCandidateOfClusterAutoscaler",
    "ignore-taint.cluster-autoscaler.kubernetes.io/",
    "startup-taint.cluster-autoscaler.kubernetes.io/",
    "status-taint.cluster-autoscaler.kubernetes.io/",
    "karpenter.sh/disrupt",
    "karpenter.sh/unregistered",
    "aws-node-termination-handler/",
    "cloud.google.com/impending-node-termination",
    "volcano.sh/offline-job-evicting",
)
# Network and storage agents use such a key until they are up, as in `node.cilium.io/agent-not-ready`.
_TEMPORARY_SUFFIX = "not-ready"


class Taint(NamedTuple):
    key: str
    value: str
    effect: str

    def __str__(self) -> str:
        """As `kubectl taint` spells it."""
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"


def is_lasting(taint: Taint) -> bool:
    """Whether the taint keeps pods away, and is not one that comes and goes with the node's condition."""
    temporary = taint.key.startswith(_TEMPORARY_PREFIXES) or taint.key.endswith(_TEMPORARY_SUFFIX)
    return taint.effect in (NO_SCHEDULE, NO_EXECUTE) and not temporary
