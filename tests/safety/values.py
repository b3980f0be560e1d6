"""Values at and past the edge of each type, put into fields that are picked from Volcano's own CRDs."""

import copy

QUANTITIES = (
    *(0, 1, -1, "1n", "100m", "1.5", "-0.5", "1Ki", "1e3", "1e-12", "8Ei", "-8Ei", "9e15", "1e16", "1e19"),
    *("9223372036854775807", "9223372036854775807m", "9223372036854775808", "1e400", "1e-400"),
    *("1e1.5", "1e.5", "2E+0.1", "1e-999999999", "1e999999999", "1e99999999999999999999"),
)
INTEGERS = (0, 1, 2, -1, 65535, 2**31 - 1, 2**31, -(2**31) - 1, 2**63 - 1)
TIMES = (
    *("2030-01-01T00:00:00Z", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z", "2030-01-01T00:00:00+24:00"),
    *("2030-01-01t00:00:00z", "2030-01-01T00:00:00+25:00", "2030-01-01T00:00:00x5Z"),
)
TEXTS = ("", "0", "1s", "-1s", "1d", "90", "2562047h", "2562048h", "root", "default", "absent", "*", "a" * 64)
RESOURCES = ("cpu", "cpu", "memory", "pods", "ephemeral-storage", "nvidia.com/gpu", "storage")


def _type_of(schema):
    if schema.get("x-kubernetes-int-or-string"):
        return "quantity" if "pattern" in schema else "integer"
    return "time" if schema.get("format") == "date-time" else schema.get("type")


def _leaves(schema, steps=()):
    """Each scalar field, as its type and the way to it. A step is a key or None, with the schema there."""
    if "properties" in schema:
        for name, part in sorted(schema["properties"].items()):
            yield from _leaves(part, (*steps, (name, part)))
    elif isinstance(part := schema.get("items") or schema.get("additionalProperties"), dict):
        yield from _leaves(part, (*steps, (None, part)))
    elif _type_of(schema) != "object":
        yield _type_of(schema), steps


class Fields:
    """The scalar fields of one kind, by type."""

    def __init__(self, crd):
        (version,) = crd["spec"]["versions"]
        parts = version["schema"]["openAPIV3Schema"]["properties"]
        written = ["spec"] if version.get("subresources") else ["spec", "status"]
        self._by_type = {}
        for type_name, steps in _leaves({"properties": {name: parts[name] for name in written}}):
            self._by_type.setdefault(type_name, []).append(steps)

    def with_edge_value(self, dice, obj):
        """A copy of the object in which one field has a value at an edge, and words that say which."""
        types = sorted(self._by_type)
        (type_name,) = dice.choices(types, [{"boolean": 1, "quantity": 6}.get(each, 4) for each in types])
        fields = self._by_type[type_name]
        # A pod template has most of the fields, and those near the top matter most to Volcano.
        (steps,) = dice.choices(fields, [0.45 ** len(each) for each in fields])
        changed = holder = copy.deepcopy(obj)
        path = ""
        for position, (name, schema) in enumerate(steps):
            if isinstance(holder, list):
                holder[:] = holder or [None]
                key = 0
            else:
                key = name or dice.choice(
                    RESOURCES if _type_of(schema) == "quantity" else ("worker", "other")
                )
            path += f".{key}"
            if position == len(steps) - 1:
                holder[key] = _edge_value(dice, schema)
            elif not (holder[key] if isinstance(holder, list) else holder.get(key)):
                holder[key] = _least(schema)
            holder = holder[key]
        return changed, f"{path[1:]} = {holder!r}"


def _edge_value(dice, schema):
    values = {"quantity": QUANTITIES, "integer": INTEGERS, "time": TIMES, "boolean": (True, False)}
    return dice.choice(schema.get("enum") or values.get(_type_of(schema), TEXTS))


def _least(schema):
    """The smallest value that the schema takes."""
    if "enum" in schema:
        return schema["enum"][0]
    if _type_of(schema) == "object":
        return {name: _least(schema["properties"][name]) for name in schema.get("required", ())}
    return {"array": [], "integer": 1, "quantity": 1, "boolean": False}.get(_type_of(schema), "a")
