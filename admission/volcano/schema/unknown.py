"""Words the finding for an unknown field, with the name, the level or the release that was probably meant."""

from collections.abc import Iterator
from itertools import accumulate

from msgspec.structs import replace

from admission.findings import Finding, Wording, closest, listed, printable
from admission.kube.decoding import Json
from admission.volcano.schema import Schema
from admission.volcano.schema.description import lifetime_of
from admission.volcano.schema.paths import Steps, path_of
from admission.volcano.schema.structure import Unknown, member_schema
from admission.volcano.schema.values import has_type
from admission.volcano.versions import show

# How many levels up and down a misplaced field is looked for. A list and its items count as one level.
_MAX_LEVELS = 3
_MAX_NAME_LENGTH = 80


def unknown_finding(field: Unknown, schema: Schema) -> Finding:
    """The finding for one field. It is advisory where the cluster may take the object all the same."""
    path = path_of(field.steps)
    if other_release := _other_release(field.steps, schema):
        finding, is_slip = Finding(path, *other_release), True
    else:
        # The schema of the root, and of each value on the way down to the field's parent.
        parents = list(accumulate(field.steps[:-1], member_schema, initial=schema.root))
        way_out = _way_out(field, parents)
        is_slip = bool(way_out)
        known = parents[-1].get("properties", {})
        offer = f", or use one of {listed(known)}" if 0 < len(known) <= 8 else ""
        finding = Finding(path, "is not a known field", printable(way_out) or f"remove it{offer}")
    if field.value is None:
        note = "it is null, so `kubectl apply` drops it, but `create` refuses it"
        return replace(finding, note=note, advisory=True)
    if schema.is_outdated and not is_slip:
        way_out = "if it is a new one, check with --cluster"
        return Finding(path, "is not a field that we know", way_out, advisory=True)
    return finding


def _other_release(steps: Steps, schema: Schema) -> Wording | None:
    lifetime = lifetime_of(schema.api_version, schema.kind, steps)
    if lifetime is None:
        return None
    here = "the CRD" if schema.release is None else str(schema.release)
    if lifetime.before and not (schema.release and schema.release.lacks(lifetime.since)):
        return f"was dropped in Volcano {show(lifetime.before)}, and {here} lacks it", "remove it"
    if lifetime.since:
        return f"came with Volcano {show(lifetime.since)}, and {here} lacks it", "remove it, or upgrade"
    return None


def _way_out(field: Unknown, parents: list[Json]) -> str:
    """The likeliest mend, or nothing. A close name beats another level, which beats a distant name."""
    name = str(field.steps[-1])[:_MAX_NAME_LENGTH]
    unused = {_folded(key): key for key in parents[-1].get("properties", ()) if key not in field.neighbours}
    if right := unused.get(_folded(name)):
        return f"write it as {right}"
    near = closest(_folded(name), unused, 0.7)
    is_close = bool(closest(_folded(name), [near], 0.85))
    homes = (
        (distance, home)
        for distance, home, part in _nearby(field.steps[:-1], parents)
        if name in part.get("properties", ()) and has_type(field.value, part["properties"][name])
    )
    distance, home = min(homes, key=lambda found: found[0], default=(0, None))
    if home is not None and (distance == 1 or not is_close):
        return f"move it under {home}" if home else "move it to the top level"
    return f"did you mean {unused[near]}?" if near else ""


def _folded(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()


def _nearby(steps: Steps, parents: list[Json]) -> Iterator[tuple[int, str, Json]]:
    """The distance, path and schema of each object that is a few levels from the end of the steps."""
    above = [(depth, part) for depth, part in enumerate(parents) if "properties" in part]
    for up, (depth, part) in enumerate(reversed(above[-_MAX_LEVELS:])):
        level = [(path_of(steps[:depth]), part)]
        for distance in range(up, _MAX_LEVELS + 1):
            yield from ((distance, path, each) for path, each in level)
            level = [
                (
                    f"{path}.{name}{'[]' if 'items' in child else ''}".lstrip("."),
                    member_schema(child, 0) or child,
                )
                for path, each in level
                for name, child in each.get("properties", {}).items()
                if name != "status"
            ]
