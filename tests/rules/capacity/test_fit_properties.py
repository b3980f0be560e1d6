"""The index of Nodes and the proofs of packing, against plain and slow ways to the same answers."""

import random
from collections import Counter
from itertools import product

import pytest

from admission.cluster import NODES
from admission.volcano.scheduler.node_index import CachedNode, NodeIndex
from admission.volcano.scheduler.packing import EqualPods, shortage
from informers.store import Store
from tests.rules.capacity.generated_fit import some_nodes


def can_be_packed(tasks, members, sizes):
    """Try every number of each task's pods on every node."""
    placed = {(0,) * len(tasks)}
    for position, size in enumerate(sizes):
        choices = product(*(range(t.replicas + 1) if t.nodes >> position & 1 else [0] for t in tasks))
        fitting = [
            counts
            for counts in choices
            if all(
                sum(n * t.requests[r] for n, t in zip(counts, tasks, strict=True)) <= size[r] for r in size
            )
        ]
        placed = {
            tuple(min(a + b, t.replicas) for a, b, t in zip(before, more, tasks, strict=True))
            for before in placed
            for more in fitting
        }
    return any(
        sum(counts) >= members and all(n >= t.minimum for n, t in zip(counts, tasks, strict=True))
        for counts in placed
    )


def test_a_shortage_is_claimed_only_where_no_packing_exists_and_nearly_always_there():
    rng, seen = random.Random(1), Counter()
    for _ in range(1500):
        sizes = [{"cpu": rng.randint(4, 16), "memory": rng.randint(4, 16)} for _ in range(rng.randint(1, 4))]
        index, tasks = NodeIndex(), []
        for position, size in enumerate(sizes):
            index.changed(None, CachedNode(size, True, f"node-{position}"))
        for _ in range(rng.randint(1, 3)):
            requests, replicas = {"cpu": rng.randint(1, 6), "memory": rng.randint(1, 6)}, rng.randint(1, 3)
            nodes = rng.choice([index.all, rng.randint(1, index.all)])
            for resource, amount in requests.items():
                nodes &= index.having(resource, amount)[0]
            tasks.append(EqualPods(replicas, rng.randint(0, replicas), requests, nodes))
        members = rng.randint(max(1, sum(t.minimum for t in tasks)), sum(t.replicas for t in tasks))
        claimed, packs = shortage(tasks, members, index) is not None, can_be_packed(tasks, members, sizes)
        assert not (claimed and packs), (sizes, tasks, members)
        assert claimed or packs or len(tasks) > 1
        seen[claimed, packs] += 1
    assert seen[True, False] > 10 * seen[False, False] > 0


def contents(index, names):
    """Everything in an index by node name, whichever bits the nodes were given."""
    return [
        {
            (key, value): {name for name in names if attribute.equal_to(value) & index.named(name)}
            for key, attribute in attributes.items()
            for value in attribute.values()
        }
        for attributes in (index.labels, index.taints, index.resources)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_after_any_changes_the_index_equals_a_new_one(seed):
    rng, store, index = random.Random(seed), Store(), NodeIndex()
    store.observe(index.changed)
    for _ in range(200):
        node = NODES.project(rng.choice(some_nodes(rng, rng.choice("ab"))))
        store.remove(node.name) if rng.random() < 0.4 else store.put(node.name, node)
        fresh = NodeIndex()
        for each in store.values():
            fresh.changed(None, each)
        assert contents(index, store.keys()) == contents(fresh, store.keys())
        large = [n.name for n in store.values() if n.allocatable["cpu"] >= node.allocatable["cpu"]]
        assert index.having("cpu", node.allocatable["cpu"])[0] == sum(map(index.named, large))
    assert index.all.bit_length() <= 8
