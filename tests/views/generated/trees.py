"""Generates a tree of Queues, and another of the same Queues that it is to be changed into."""

from loadtests import objects

_TOP_CPUS = 24


def _tree(random, top, inner, leaves):
    """Each Queue's spec, from the top down. The children keep within their parent's amounts."""
    specs = {top: {"parent": "root", "capability": {"cpu": _TOP_CPUS}, "deserved": {"cpu": _TOP_CPUS}}}
    left = {top: _TOP_CPUS}
    for name in (*random.sample(inner, len(inner)), *leaves):
        parent = random.choice([each for each in specs if each not in leaves])
        most = specs[parent]["capability"]["cpu"]
        capability = random.randint(max(most // 3, 1), most)
        left[name] = deserved = random.randint(0, min(left[parent], capability) * 2 // 3)
        left[parent] -= deserved
        specs[name] = {"parent": parent, "capability": {"cpu": capability}, "deserved": {"cpu": deserved}}
    return specs


def reshape(random, prefix):
    """The Queues before, from the top down; those after, in any order; and the leaves, which stay leaves."""
    inner = [f"{prefix}-in{number}" for number in range(random.randint(1, 3))]
    leaves = [f"{prefix}-leaf{number}" for number in range(random.randint(2, 4))]
    new = [f"{prefix}-new"] * random.randint(0, 1)
    before, after = _tree(random, prefix, inner, leaves), _tree(random, prefix, inner + new, leaves)
    queues = [[objects.queue(name, **spec) for name, spec in specs.items()] for specs in (before, after)]
    random.shuffle(queues[1])
    return *queues, leaves
