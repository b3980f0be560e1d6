"""What a gang lacks on today's nodes, and the placeholders that make the autoscaler buy just that."""

from collections import Counter
from collections.abc import Mapping

import msgspec

from admission.kube.quantity import Amounts, total
from admission.scale_up.gangs import WaitingGang
from admission.scale_up.templates import Template, kept_off
from admission.scale_up.usage import ClusterUsage

# The most nodes that a placeholder is kept off by name.
MAX_AVOIDED_NODES = 256


class NodeShortfall(msgspec.Struct, frozen=True, gc=False):
    templates: Mapping[Template, int] = {}
    # What the members that find no room request together. New nodes have at least that much.
    lacking: Amounts = {}
    # Whether every member finds room. Anti-affinity may still keep one out, so such a gang keeps its
    # templates.
    fits: bool = False
    # The nodes that the templates keep off.
    avoided: frozenset[str] = frozenset()


def shortfall_of(gang: WaitingGang, usage: ClusterUsage, before: NodeShortfall) -> NodeShortfall:
    parts = gang.parts
    if not parts:
        return NodeShortfall()
    left = usage.room.left_over([part.pods for part in parts])
    if not any(left):
        return NodeShortfall(
            gang.templates if any(part.pods.keeps_apart for part in parts) else {}, fits=True
        )
    lacking = total([(number, part.pods.needs.requests) for number, part in zip(left, parts, strict=True)])
    usual, seen = NodeShortfall(gang.templates, lacking), usage.room_for_autoscaler
    if not usage.expendable_pods and all(part.pods == part.as_seen for part in parts):
        return usual
    # The autoscaler knows nothing of a Queue's node groups, and counts the room of expendable pods as free.
    # If it thinks too little is missing, and buys nothing for the real pods, it is shown only the members
    # that have no room, in a form that fits no node of today.
    if sum(seen.left_over([part.as_seen for part in parts])) >= sum(left):
        return usual
    if any(seen.left_over([part.as_seen for part in parts if part.is_visible])):
        return usual
    short = [(number, part) for number, part in zip(left, parts, strict=True) if number]
    avoided = frozenset(name for _, part in short for name in seen.nodes_with_room(part.pods.needs))
    # The list doesn't shrink, because each change of it replaces the placeholders.
    avoided = avoided | before.avoided if len(avoided | before.avoided) <= MAX_AVOIDED_NODES else avoided
    if len(avoided) > MAX_AVOIDED_NODES:
        return usual
    templates: Counter[Template] = Counter()
    for number, part in short:
        templates[kept_off(part.template, avoided)] += number
    return NodeShortfall(dict(templates), lacking, avoided=avoided)
