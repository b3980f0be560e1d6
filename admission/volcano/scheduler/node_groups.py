"""The nodes that the nodegroup plugin leaves a queue's pods."""

from admission.kube.model.scheduling import NodeSelectorRequirement
from admission.volcano import versions
from admission.volcano.names import NODE_GROUP, ROOT_QUEUE
from admission.volcano.scheduler.model import Scheduler
from admission.volcano.scheduler.queues import lineage

NO_NODE = NodeSelectorRequirement(NODE_GROUP, "In", ())


def node_group_requirement(queue: str, scheduler: Scheduler) -> NodeSelectorRequirement | None:
    """What a node's labels have to meet for the queue's pods. It is `NO_NODE` if none can, and None if any.

    Where the configuration is unknown, a queue's own groups count: the pods can run there either way.
    """
    plugin, release = scheduler.config.node_groups, scheduler.release
    has_options = not release.lacks(versions.NODE_GROUP_OPTIONS)
    chain = [*lineage(queue, scheduler.queue_named), *filter(None, [scheduler.queue_named(ROOT_QUEUE)])]
    counted = chain if plugin is not None and plugin.is_inherited and has_options else chain[:1]
    groups = next((each.node_groups for each in counted if each.node_groups is not None), None)
    if plugin is None or release.lacks(versions.NODE_GROUP_PLUGIN):
        is_doubtful = groups and not scheduler.config.is_known
        return NodeSelectorRequirement(NODE_GROUP, "In", groups or ()) if is_doubtful else None
    if groups is None and has_options and not plugin.is_strict:
        return NodeSelectorRequirement(NODE_GROUP, "DoesNotExist")
    return NodeSelectorRequirement(NODE_GROUP, "In", groups or ())
