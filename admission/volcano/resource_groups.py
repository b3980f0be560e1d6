"""The resource groups of `--admission-conf`, which steer matching pods to nodes and schedulers."""

from collections.abc import Mapping

import msgspec

from admission.documents.errors import ConfigurationError, error_at
from admission.documents.reader import read_configuration
from admission.documents.scalars import as_written
from admission.documents.tree import Unreadable
from admission.findings import printable, quoted
from admission.kube.decoding import decode, type_finding, without_nulls
from admission.kube.model import Affinity, Model, Toleration

_GROUP_ANNOTATION = "volcano.sh/resource-group"


class _Match(Model):
    key: str = ""
    # An annotation is written "key: value". Without the quotes, YAML makes a map of it.
    value: tuple[str | dict[str, str], ...] = ()


class _WrittenGroup(Model):
    resource_group: str = ""
    object: _Match = _Match()
    scheduler_name: str = ""
    tolerations: tuple[Toleration, ...] = ()
    labels: dict[str, str] = msgspec.field(default_factory=dict)
    affinity: str = ""


class _GroupsFile(Model):
    resource_groups: tuple[_WrittenGroup, ...] = ()


class ResourceGroup(msgspec.Struct, frozen=True):
    """The pods that a group matches, by namespace or annotation, and what it sets on them."""

    namespaces: frozenset[str]
    annotations: frozenset[tuple[str, str]]
    scheduler_name: str
    tolerations: list[dict[str, object]]
    labels: Mapping[str, str]
    affinity: object

    def matches(self, namespace: str, annotations: Mapping[str, str]) -> bool:
        return namespace in self.namespaces or any(annotations.get(k) == v for k, v in self.annotations)


def parse(content: bytes) -> tuple[ResourceGroup, ...]:
    """The groups in a file's content, in order. Raises `ConfigurationError`."""
    try:
        document = without_nulls(read_configuration(content, as_written))
        entries = msgspec.convert(document, _GroupsFile, strict=False).resource_groups
    except Unreadable as error:
        raise error_at(error.line, str(error)) from None
    except msgspec.ValidationError as error:
        raise ConfigurationError(str(type_finding(error))) from None
    return tuple(_group(entry, f"resourceGroups[{index}]") for index, entry in enumerate(entries))


def _group(entry: _WrittenGroup, path: str) -> ResourceGroup:
    namespaces: set[str] = set()
    annotations: set[tuple[str, str]] = set()
    if entry.object.key == "namespace":
        namespaces.update(value for value in entry.object.value if isinstance(value, str))
    elif entry.object.key == "annotation":
        for value in entry.object.value:
            annotations.update((value if isinstance(value, dict) else _annotations(value)).items())
    elif entry.object.key:
        raise ConfigurationError(
            f"{path}.object.key: {quoted(entry.object.key)} is not namespace or annotation"
        )
    else:
        annotations.add((_GROUP_ANNOTATION, entry.resource_group))
    tolerations = [
        {key: value for key, value in msgspec.to_builtins(toleration).items() if value not in ("", None)}
        for toleration in entry.tolerations
    ]
    affinity = _affinity(entry.affinity, f"{path}.affinity") if entry.affinity else None
    return ResourceGroup(
        frozenset(namespaces),
        frozenset(annotations),
        entry.scheduler_name,
        tolerations,
        entry.labels,
        affinity,
    )


def _annotations(text: str) -> dict[str, str]:
    """The annotations in a text, read as YAML as in Volcano. `key:value` is no map, so it has none."""
    try:
        pairs = msgspec.convert(read_configuration(text.encode(), as_written), dict[str, str | None])
    except (Unreadable, msgspec.ValidationError):
        return {}
    return {key: value or "" for key, value in pairs.items()}


def _affinity(json: str, path: str) -> object:
    try:
        decode(Affinity, json.encode())
    except msgspec.DecodeError as error:
        raise ConfigurationError(
            f"{path}: is not a pod's affinity in JSON: {printable(str(error))}"
        ) from None
    return msgspec.json.decode(json)
