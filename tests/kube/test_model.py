import msgspec
import pytest
import yaml
from msgspec import inspect

from admission.kube.model import PodSpec
from tests.kube.mutations import TEMPLATE, Mutator, alternatives

JSON_TYPES = {
    inspect.StructType: "object",
    inspect.DictType: "object",
    inspect.VarTupleType: "array",
    inspect.StrType: "string",
    inspect.BoolType: "boolean",
}


def model_types(kind, path=""):
    """Every (path, type) in the model. A type is None for a choice of number or string."""
    kind, *others = alternatives(kind)
    yield path, None if others else kind
    if isinstance(kind, inspect.StructType):
        for field in kind.fields:
            yield from model_types(field.type, f"{path}.{field.encode_name}")
    elif isinstance(kind, inspect.VarTupleType):
        yield from model_types(kind.item_type, f"{path}[]")
    elif isinstance(kind, inspect.DictType):
        yield from model_types(kind.value_type, f"{path}{{}}")


def schema_types(schema, path=""):
    yield path, schema.get("format") or schema.get("type")
    for name, field in schema.get("properties", {}).items():
        yield from schema_types(field, f"{path}.{name}")
    if "items" in schema:
        yield from schema_types(schema["items"], f"{path}[]")
    if "additionalProperties" in schema:
        yield from schema_types(schema["additionalProperties"], f"{path}{{}}")


def test_the_model_has_the_fields_and_types_of_volcanos_schema(volcano_data):
    crd = yaml.load((volcano_data / "crds" / "batch.volcano.sh_jobs.yaml").read_bytes(), yaml.CSafeLoader)
    job = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    theirs = dict(schema_types(job["properties"]["tasks"]["items"]["properties"]["template"]))
    ours = {
        path: f"int{kind.le.bit_length() + 1}"
        if isinstance(kind, inspect.IntType)
        else JSON_TYPES.get(type(kind))
        for path, kind in model_types(TEMPLATE)
    }
    assert {path: ours.get(path, "missing") for path in theirs} == theirs
    assert all(".metadata." in path for path in ours.keys() - theirs.keys())


@pytest.mark.slow
def test_mutations_reach_every_field():
    mutator = Mutator(1)
    for _ in range(10_000):
        mutator.template()
    structs = {kind.cls: kind for _, kind in model_types(TEMPLATE) if isinstance(kind, inspect.StructType)}
    fields = {(cls, field.encode_name) for cls, kind in structs.items() for field in kind.fields}
    # No template may have ephemeral containers, so what is in one makes no difference.
    assert {
        (cls, name) for cls, name in fields - mutator.reached if cls.__name__ != "EphemeralContainer"
    } == set()


@pytest.mark.parametrize(
    ("spec", "same_as_absent"),
    [
        ({"hostPID": False, "nodeName": "", "volumes": [], "nodeSelector": {}, "fromTheFuture": 1}, True),
        ({"automountServiceAccountToken": False}, False),
        ({"priority": 0}, False),
        ({"securityContext": {}}, False),
    ],
)
def test_zero_differs_from_absent_only_where_kubernetes_tells_them_apart(spec, same_as_absent):
    assert (msgspec.convert(spec, PodSpec) == PodSpec()) is same_as_absent
