"""Shapes: what the objects of a team or a sweep have in common, so that checks need not run on each of them.

A kind names the fields that differ from run to run. Its shape is its JSON without them. That JSON is both the
memo's key and all that a check is given there, so nothing that is remembered can depend on anything else.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import reduce
from types import GenericAlias
from typing import Any, Generic, Protocol, TypeVar, get_args, get_origin

import msgspec
from msgspec import Struct, structs

from admission.cluster import Cluster
from admission.cluster.unseen import UNSEEN
from admission.kube.decoding import Encoded
from admission.kube.model import Model
from admission.settings import Settings

T = TypeVar("T")
# A field's name in Python -> the fields that are hidden within it. Empty if all of it is hidden.
_Hidden = dict[str, "_Hidden"]
# Gives the type and default of a field that is hidden, or of one that is not. None leaves the field out.
_Redeclare = Callable[[structs.FieldInfo, bool], tuple[Any, Any] | None]

_ABSENT = msgspec.Raw()
_encode = msgspec.json.Encoder().encode


class Parts(Struct, frozen=True, gc=False):
    """An object split into the memo's keys, and the metadata that is in none of them."""

    shape: bytes
    # For each level, what it adds to the one before.
    details: tuple[Hashable, ...]
    metadata: object


class Shaping(Protocol[T]):
    """How one kind's objects are taken apart, and put together again level by level."""

    def split(self, json: Encoded, settings: Settings) -> Parts | None:
        """The object's parts, or None if it has to be judged in full. It may raise a decoding error."""

    def decode(self, shape: bytes, cluster: Cluster) -> T:
        """The view of a shape, in which each hidden field fails when it is used."""

    def reveal(self, obj: T, level: int, detail: Any) -> T | None:
        """The view with a level's detail put in, or None if the object has to be judged in full."""


class Splitter(Generic[T]):
    """Decodes a view's JSON in two: the metadata and the fields at the `hidden` paths, and all the others.

    A hidden field with a name in `undecoded` is left as JSON.
    """

    def __init__(self, view: type[T], hidden: Iterable[str], undecoded: Iterable[str] = ()) -> None:
        tree: _Hidden = {"metadata": {}}
        for path in hidden:
            reduce(lambda level, name: level.setdefault(name, {}), path.split("."), tree)
        as_json = dict.fromkeys(undecoded, (msgspec.Raw, _ABSENT))
        self._decode_shape = msgspec.json.Decoder(_derived(view, tree, _kept_as_json)).decode
        self.hidden_part: Callable[[Encoded], T] = msgspec.json.Decoder(
            _derived(view, tree, lambda field, is_hidden: _declared(field, as_json) if is_hidden else None)
        ).decode
        # The view that a shape is decoded into.
        self.guarded_view: type[T] = _derived(view, tree, _guarded, extends=True)

    def shape(self, json: Encoded) -> bytes:
        return _encode(self._decode_shape(json))


def _kept_as_json(field: structs.FieldInfo, is_hidden: bool) -> tuple[Any, Any] | None:
    return None if is_hidden else (msgspec.Raw, _ABSENT)


def _declared(field: structs.FieldInfo, instead: Mapping[str, tuple[Any, Any]]) -> tuple[Any, Any]:
    default = field.default_factory() if field.default is msgspec.NODEFAULT else field.default
    return instead.get(field.name, (field.type, default))


def _guarded(field: structs.FieldInfo, is_hidden: bool) -> tuple[Any, Any] | None:
    return (field.type, UNSEEN) if is_hidden else None


def _derived(view: Any, hidden: _Hidden, redeclare: _Redeclare, *, extends: bool = False) -> Any:
    """A view with the fields that `redeclare` gives, at every level. If it `extends`, it has the rest too."""
    declared = []
    for field in structs.fields(view):
        is_list = get_origin(field.type) is tuple
        part = get_args(field.type)[0] if is_list else field.type
        if (within := hidden.get(field.name)) and isinstance(part, type) and issubclass(part, Struct):
            part = _derived(part, within, redeclare, extends=extends)
            declared.append(
                (field.name, GenericAlias(tuple, (part, ...)), ()) if is_list else (field.name, part, part())
            )
        elif (changed := redeclare(field, within == {})) is not None:
            declared.append((field.name, *changed))
    names = dict(zip(view.__struct_fields__, view.__struct_encode_fields__, strict=True))
    bases = (view if extends else Model,)
    return msgspec.defstruct(view.__name__, declared, bases=bases, rename=names, omit_defaults=True)
