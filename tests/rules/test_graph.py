import random
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from admission.rules.graph import _a_cycle


def test_a_cycle_is_found_exactly_where_graphlib_finds_one():
    rng = random.Random(1)
    for _ in range(3000):
        graph = {name: rng.choices("abcdefgh", k=rng.randrange(3)) for name in rng.sample("abcdefgh", 6)}
        cycle = _a_cycle(graph)
        try:
            TopologicalSorter(graph).prepare()
        except CycleError:
            assert all(target in graph[name] for name, target in pairwise([*cycle, cycle[0]]))
        else:
            assert cycle == []
