"""Realistic pod templates with a few seeded mistakes, of the right JSON types, in any field of the model."""

import copy
import random
from collections import defaultdict
from pathlib import Path

import yaml
from msgspec import inspect

from admission.kube.model import PodTemplate

SEEDS = {
    name: template
    for file in sorted(Path(__file__).with_name("seeds").glob("*.yaml"))
    for name, template in yaml.safe_load(file.read_text()).items()
}
TEMPLATE = inspect.type_info(PodTemplate)

TEXTS = [
    *(
        "",
        "",
        " ",
        "a",
        "A",
        "0",
        "80",
        "-1",
        "007",
        "+1",
        "a b",
        "a_b",
        "a.b",
        "a-",
        "-a",
        "a--b",
        "a=b",
        "é",
    ),
    *(
        ".",
        "..",
        "../a",
        "a/../b",
        "..a",
        "a..b",
        "/",
        "/a",
        "a/b",
        "a/b/c",
        "Example.com/a",
        "a:b",
        "a\\b",
        "a\n",
    ),
    *("a" * length for length in (15, 16, 63, 64, 253, 254)),
]
NUMBERS = [
    -1,
    0,
    0,
    1,
    2,
    31,
    100,
    101,
    255,
    256,
    511,
    512,
    599,
    600,
    65535,
    65536,
    2**31 - 1,
    2**31,
    2**32 + 1,
]
QUANTITIES = [
    0,
    1,
    -1,
    0.5,
    1000,
    "0",
    "1m",
    "100u",
    "1500m",
    "-1Gi",
    "3Mi",
    "1Ki",
    "64Gi",
    "1e3",
    "1GB",
    "1gi",
    "",
]
KEYS = [
    *("cpu", "memory", "storage", "gpu", "pods", "ephemeral-storage", "hugepages-1Gi", "hugepages-x"),
    *("example.com/fpga", "requests.example.com/a", "kubernetes.io/batteries", "k8s.io/a"),
    "kubernetes.io/config.mirror",
    "controller.kubernetes.io/pod-deletion-cost",
    "scheduler.alpha.kubernetes.io/tolerations",
    "container.seccomp.security.alpha.kubernetes.io/main",
    "container.apparmor.security.beta.kubernetes.io/main",
]
# Near misses and rare spellings that the seeds don't have, by field.
WORDS = {
    "operator": ["Lt", "NotIn", "Equals"],
    "restartPolicy": ["Always", "Never", "OnFailure"],
    "protocol": ["SCTP", "HTTP"],
    "scheme": ["HTTPS"],
    "type": ["Unconfined", "Socket", "FileOrCreate"],
    "kind": ["PersistentVolumeClaim", "Shared"],
    "accessModes": ["ReadWriteOncePod", "ReadOnlyMany"],
    "fieldPath": [
        "spec.host",
        "spec.nodeName",
        "status.phase",
        "status.hostIPs",
        "metadata.annotations['A/b']",
    ],
    "resource": ["requests.hugepages-2Mi", "requests.ephemeral-storage", "limits.nvidia.com/gpu"],
    "ip": ["127.0.0.01", "127.0.0.256", "::ffff:127.0.0.1", "::1%lo", "127.1"],
    "searches": ["_tcp.example.com", "example.com.", "a_b.example.com"],
    "iqn": ["eui.02004567A425678D", "iqn.2001-04.com.example"],
}


def alternatives(kind):
    members = kind.types if isinstance(kind, inspect.UnionType) else [kind]
    return [member for member in members if not isinstance(member, inspect.NoneType)]


def slots(value, kind=TEMPLATE, field=None):
    """Every (parent, key, type, (class, field name)) below a value."""
    kind = alternatives(kind)[0]
    if isinstance(kind, inspect.StructType):
        present = [f for f in kind.fields if f.encode_name in value]
        children = [(f.encode_name, f.type, (kind.cls, f.encode_name)) for f in present]
    elif isinstance(kind, inspect.VarTupleType):
        children = [(i, kind.item_type, field) for i in range(len(value))]
    elif isinstance(kind, inspect.DictType):
        children = [(key, kind.value_type, field) for key in value]
    else:
        return
    for key, child_kind, child_field in children:
        yield value, key, child_kind, child_field
        yield from slots(value[key], child_kind, child_field)


def _examples():
    """The seeds' values, by field name and type."""
    examples = defaultdict(list)
    for seed in SEEDS.values():
        for parent, key, kind, (_, name) in slots(seed):
            examples[name, _shape(kind)].append(parent[key])
    return examples


def _shape(kind):
    kind, *others = alternatives(kind)
    if isinstance(kind, inspect.VarTupleType):
        return (_shape(kind.item_type),)
    if isinstance(kind, inspect.StructType):
        return kind.cls
    return type(kind), getattr(kind, "le", None), len(others)


EXAMPLES = _examples()


class Mutator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        # The (class, field name) pairs that have been changed, added or removed.
        self.reached = set()

    def template(self):
        template = copy.deepcopy(self.pick(list(SEEDS.values())))
        for _ in range(self.pick([1, 1, 1, 2, 3])):
            if found := list(slots(template)):
                self.mutate(*self.pick(found))
        return template

    def mutate(self, parent, key, kind, field):
        value, first, chance = parent[key], alternatives(kind)[0], self.random.random()
        self.reached.add(field)
        if chance < 0.15:
            del parent[key]
        elif chance < 0.25 or not isinstance(value, dict | list):
            parent[key] = self.value(kind, field[1], value)
        elif isinstance(first, inspect.StructType):
            self.add_field(value, first)
        elif isinstance(first, inspect.DictType):
            item = self.value(first.value_type, field[1])
            if value and chance < 0.6:
                item = value.pop(self.pick(list(value)))
            value[self.pick(self.pick([KEYS, TEXTS]))] = item
        elif value and chance < 0.6:
            value.append(copy.deepcopy(self.pick(value)))
        else:
            value.append(self.value(first.item_type, field[1]))

    def add_field(self, value, kind):
        absent = [field for field in kind.fields if field.encode_name not in value]
        if not absent or self.random.random() < 0.05:
            value["fromTheFuture"] = {"a": 1}
            return
        field = self.pick(absent)
        self.reached.add((kind.cls, field.encode_name))
        value[field.encode_name] = self.value(field.type, field.encode_name)

    def value(self, kind, name, old=None):
        examples = EXAMPLES.get((name, _shape(kind)))
        options = alternatives(kind)
        kind = self.pick(options)
        is_scalar = not isinstance(kind, inspect.StructType | inspect.VarTupleType | inspect.DictType)
        if examples and self.random.random() < (0.25 if is_scalar else 0.7):
            return copy.deepcopy(self.pick(examples))
        if len(options) == 3:
            return self.pick(QUANTITIES)
        if isinstance(kind, inspect.BoolType):
            return self.pick([True, False]) if old is None else not old
        if isinstance(kind, inspect.IntType):
            return self.pick([number for number in NUMBERS if number <= kind.le])
        if isinstance(kind, inspect.StrType):
            return self.text(name, old)
        if isinstance(kind, inspect.VarTupleType):
            return [self.value(kind.item_type, name) for _ in range(self.pick([0, 1, 1, 4]))]
        value = {}
        if isinstance(kind, inspect.StructType):
            for _ in range(self.pick([0, 1, 2])):
                self.add_field(value, kind)
        return value

    def text(self, name, old):
        chance = self.random.random()
        if chance < 0.3 and name in WORDS:
            return self.pick(WORDS[name])
        if chance < 0.6 and isinstance(old, str):
            at = self.random.randint(0, len(old))
            typo = old[:at] + self.pick("-_./ :A0") + old[at:]
            return self.pick([typo, typo, old.upper(), old.lower(), old[:at], old[at:]])
        return self.pick(TEXTS)
