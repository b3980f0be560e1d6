"""The rule for a Queue's node group affinity."""

from admission.cluster import SCHEDULER_CONFIGS, Cluster
from admission.engine import WARN, Request, rule
from admission.findings import Finding, Findings
from admission.rules.plugins import without_plugin
from admission.rules.queue.model import Queue, QueueAffinity
from admission.volcano.scheduler.config import NODE_GROUP_PLUGIN


@rule("queue-affinity-ignored", WARN, reads=[SCHEDULER_CONFIGS], best_effort=True)
def affinity_ignored(request: Request[Queue], cluster: Cluster) -> Findings:
    """A Queue's affinity, where the scheduler lacks the nodegroup plugin.

    Only that plugin reads it, so the queue's work runs on any node. Add `nodegroup` to the scheduler's
    configuration.
    """
    if request.obj.spec.affinity != QueueAffinity() and cluster.scheduler.config.lacks(NODE_GROUP_PLUGIN):
        outcome = "it ignores this and the queue's work runs on any node"
        yield Finding(
            "spec.affinity",
            without_plugin(NODE_GROUP_PLUGIN, outcome, cluster),
            "have the plugin added, or remove this",
        )
