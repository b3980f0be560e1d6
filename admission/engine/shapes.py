"""Shapes: what the objects of a sweep have in common, so that its checks need not run on each of them.

A kind names the fields that differ from run to run. Its shape is its JSON without them. That JSON is both the
memo's key and all that a check with `sees=SHAPE` is given, so no such check can depend on anything else.
"""

from collections.abc import Callable, Iterable
from functools import reduce
from types import GenericAlias
from typing import Any, Generic, TypeVar, get_args, get_origin

import msgspec
from msgspec import Struct, structs

from admission.cluster.unseen import UNSEEN
from admission.kube.decoding import Encoded
from admission.kube.model import Model
from admission.settings import Settings

T = TypeVar("T")
# A field's name in Python -> the fields that are hidden within it. Empty if all of it is hidden.
_Hidden = dict[str, "_Hidden"]
# Gives the type and default of a field that is hidden, or of one that is not. None leaves the field out.
_Redeclare = Callable[[structs.FieldInfo, bool], tuple[Any, Any] | None]

# A larger object is always judged in full.
MAX_OBJECT_BYTES = 32 * 2**10
_ABSENT = msgspec.Raw()
_encode = msgspec.json.Encoder().encode


class Shaping(Generic[T]):
    """How one kind's objects are split into their shape and the rest.

    `hidden` has the dotted paths of the varying fields in `fields`, which is the kind's view unless that
    leaves a part untyped. `is_plain` gets those fields, and says whether they are free of faults. Any other
    object is judged in full.
    """

    def __init__(
        self,
        view: type[T],
        hidden: Iterable[str],
        is_plain: Callable[[Any, Settings], bool],
        fields: type[Any] | None = None,
    ) -> None:
        tree: _Hidden = {"metadata": {}}
        for path in hidden:
            reduce(lambda level, name: level.setdefault(name, {}), path.split("."), tree)
        self._is_plain = is_plain
        self._decode_shape = msgspec.json.Decoder(_derived(fields or view, tree, _kept_as_json)).decode
        self._decode_rest = msgspec.json.Decoder(_derived(fields or view, tree, _hidden_only)).decode
        # The view that a shape is decoded into. Each hidden field of it fails when it is used.
        self.view: type[T] = _derived(view, tree, _guarded, extends=True)

    def split(self, json: Encoded, settings: Settings) -> tuple[bytes, object] | None:
        """The object's shape and its decoded metadata, or None if it has to be judged in full."""
        if len(json) > MAX_OBJECT_BYTES:
            return None
        try:
            rest, shape = self._decode_rest(json), self._decode_shape(json)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return None
        return (_encode(shape), rest.metadata) if self._is_plain(rest, settings) else None


def _kept_as_json(field: structs.FieldInfo, is_hidden: bool) -> tuple[Any, Any] | None:
    return None if is_hidden else (msgspec.Raw, _ABSENT)


def _hidden_only(field: structs.FieldInfo, is_hidden: bool) -> tuple[Any, Any] | None:
    default = field.default_factory() if field.default is msgspec.NODEFAULT else field.default
    return (field.type, default) if is_hidden else None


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
