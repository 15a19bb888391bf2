"""Named tuples passed by address. Numba passes them word by word, which is a quarter of a small generation's cost."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate

_INDEX = ir.IntType(32)


class Reference(types.Type):  # type: ignore[misc]
    """The address of a named tuple that stays as it is during a call. Its fields are read by name."""

    def __init__(self, target: Any) -> None:
        self.target = target
        fields = (f"{name}: {as_passed(kind)}" for name, kind in zip(target.fields, target.types, strict=True))
        super().__init__(f"&{target.instance_class.__name__}({', '.join(fields)})")

    @property
    def mangling_args(self) -> tuple[str, tuple[Any, ...]]:
        return "Reference", (self.target,)


def as_passed(kind: Any) -> Any:
    """The type in which a stage receives a value."""
    return Reference(kind) if isinstance(kind, types.BaseNamedTuple) else types.unliteral(kind)


def passed(builder: Any, kind: Any, value: Any) -> Any:
    """The value in that type."""
    return cgutils.alloca_once_value(builder, value) if isinstance(kind, types.BaseNamedTuple) else value


@extending.register_model(Reference)
def _model(manager: Any, kind: Reference) -> Any:
    return extending.models.PrimitiveModel(manager, kind, manager.lookup(kind.target).get_value_type().as_pointer())


@extending.infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:
        return as_passed(kind.target[kind.target.fields.index(name)]) if name in kind.target.fields else None


@extending.lower_getattr_generic(Reference)
def _field(context: Any, builder: Any, kind: Reference, address: Any, name: str) -> Any:
    index = kind.target.fields.index(name)
    address = builder.gep(address, [_INDEX(0), _INDEX(index)], inbounds=True)
    return address if isinstance(kind.target[index], types.BaseNamedTuple) else _read(builder, address)


def _read(builder: Any, address: Any) -> Any:
    """Load each word as a constant, so that LLVM can move it out of a loop that writes to arrays."""
    kind = address.type.pointee
    if not isinstance(kind, ir.Aggregate):
        value = builder.load(address)
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value
    value = kind(ir.Undefined)
    for k in range(len(kind)):
        part = _read(builder, builder.gep(address, [_INDEX(0), _INDEX(k)], inbounds=True))
        value = builder.insert_value(value, part, k)
    return value
