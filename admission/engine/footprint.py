"""What a write changes and what its verdict relies on, so that two writes which race can be told."""

from collections.abc import Callable, Collection

import msgspec

from admission.cluster import Cluster

# Something that is true of the cluster: a topic, and the name of the queue that it is about.
Fact = tuple[str, str]

# The topics: a queue's place and resources, whether it can take work, and whether it has any.
TREE, TAKES_WORK, HAS_WORK = "tree", "takes work", "has work"


class Footprint(msgspec.Struct, frozen=True, gc=False):
    """How one write bears on others. A later write is held back if it relies on a fact that this changes."""

    # The object's kind and key. The API server itself puts the writes of one object in order.
    subject: tuple[str, str]
    changes: Collection[Fact]
    relies_on: Collection[Fact]
    # Whether a view of the cluster shows this write.
    is_seen: Callable[[Cluster], bool]
