"""What every typed view shares."""

from typing import Annotated, dataclass_transform

import msgspec

Int32 = Annotated[int, msgspec.Meta(ge=-(2**31), le=2**31 - 1)]
Int64 = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]


# Subclasses inherit `frozen` at run time; the decorator tells type checkers so.
@dataclass_transform(frozen_default=True, field_specifiers=(msgspec.field,))
class Model(msgspec.Struct, rename="camel", frozen=True, gc=False):
    """Ignores unknown fields. Frozen, so that one empty instance can be the default of a field."""
