"""Kernels in stages, each compiled when it is first reached.

Numba compiles all that a kernel might call, and optimises it again inside every caller, mostly for operators that
are not in use. A stage is instead a kernel of its own, with its own place in the cache, and compiled code calls it
by an address that it asks for once. Named tuples are passed by address too, since passing them word by word is a
quarter of a small generation's cost.

This is the only file that leans on what Numba does not document, and it is why Numba's version is bounded. With plain
calls the first simulation takes 38 s in place of 8, and a generation of 128 strings takes 2.9 times as long.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, cast

from llvmlite import ir
from numba import extending, typeof, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate

from finitega.intrinsics import intrinsic
from gacore.compilation import Kernel, formula, is_jit_disabled
from gacore.errors import InputError

_CALLS_BEFORE_BINDING = 50
_INDEX = ir.IntType(32)
_RESULTS = {None: types.none, bool: types.boolean, int: types.int64, float: types.float64}
_stages: dict[tuple[str, str], Callable[..., Any]] = {}
_linked: list[Any] = []
"""An address is good only while its compiled code is kept."""


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """The compiled form of a formula that allocates nothing, and so need not count references to arrays.

    Counting is atomic: it would be much of a small generation's cost, and threads would contend for it.
    """
    if is_jit_disabled():
        raise InputError("finite populations run only as machine code, but NUMBA_DISABLE_JIT is set; unset it")
    return cast(Function, _kernel(function, False).call)


def calls(function: Callable[..., int], *arguments: Any) -> Iterator[int]:
    """The results of calling a `kernel` again and again. Typing its arguments is most of a short call's cost."""
    for _ in range(_CALLS_BEFORE_BINDING):
        yield kernel(function)(*arguments)
    entry = _kernel(function, False).use(lambda dispatcher: dispatcher.compile(tuple(map(typeof, arguments))))
    while True:
        yield entry(*arguments)


@cache
def _kernel(function: Callable[..., Any], is_stage: bool) -> Kernel:
    return Kernel(function, _nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=is_stage)


def stage[Function: Callable[..., Any]](function: Function) -> Function:
    """Make a function a stage, for kernels and other stages to call.

    Its annotation gives the type of its result. It gets named tuples by reference, and reads their fields by name.
    """
    name = function.__module__, function.__name__
    _stages[name] = formula(function)

    def define(_: Any, *arguments: Any) -> Any:
        signature = _RESULTS[function.__annotations__["return"]](*map(_as_passed, arguments))
        given = types.StarArgTuple.from_types([types.unliteral(kind) for kind in arguments])
        return signature.return_type(given), partial(_call, name, signature)

    return cast(Function, intrinsic(define))


def _address(name: tuple[str, str], signature: Any) -> int:
    result = _kernel(_stages[name], True).use(lambda dispatcher: dispatcher.get_compile_result(signature))
    _linked.append(result)
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def _call(name: tuple[str, str], signature: Any, context: Any, builder: Any, given: Any, values: Any) -> Any:
    convention, module = context.call_conv, builder.module
    pointer = convention.get_function_type(signature.return_type, signature.args).as_pointer()
    slot = cgutils.add_global_variable(module, pointer, module.get_unique_name("stage"))
    slot.linkage, slot.initializer = "internal", pointer(None)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(slot))):
        python = context.get_python_api(builder)
        lock = python.gil_ensure()
        finder = python.unserialize(python.serialize_object(partial(_address, name, signature)))
        address = python.call_function_objargs(finder, [])
        python.decref(finder)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, address)):  # Ctrl-C, for one
            python.gil_release(lock)
            convention.return_exc(builder)
        builder.store(builder.bitcast(python.long_as_voidptr(address), pointer), slot)
        python.decref(address)
        python.gil_release(lock)
    arguments = list(
        map(partial(_passed, builder), given.args[0], cgutils.unpack_tuple(builder, values[0]), strict=True)
    )
    status, result = convention.call_function(
        builder, builder.load(slot), signature.return_type, signature.args, arguments
    )
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return result


class Reference(types.Type):  # type: ignore[misc]
    """The address of a named tuple that stays as it is during a call, for code that counts no references."""

    def __init__(self, target: Any) -> None:
        self.target = target
        fields = (f"{name}: {_as_passed(kind)}" for name, kind in zip(target.fields, target.types, strict=True))
        super().__init__(f"&{target.instance_class.__name__}({', '.join(fields)})")

    @property
    def mangling_args(self) -> tuple[str, tuple[Any, ...]]:
        return "Reference", (self.target,)


def _as_passed(kind: Any) -> Any:
    """The type in which a stage receives a value."""
    return Reference(kind) if isinstance(kind, types.BaseNamedTuple) else types.unliteral(kind)


def _passed(builder: Any, kind: Any, value: Any) -> Any:
    """The value in that type."""
    return cgutils.alloca_once_value(builder, value) if isinstance(kind, types.BaseNamedTuple) else value


@extending.register_model(Reference)  # type: ignore[untyped-decorator]
def _model(manager: Any, kind: Reference) -> Any:
    return extending.models.PrimitiveModel(manager, kind, manager.lookup(kind.target).get_value_type().as_pointer())


@extending.infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:
        return _as_passed(kind.target[kind.target.fields.index(name)]) if name in kind.target.fields else None


@extending.lower_getattr_generic(Reference)  # type: ignore[untyped-decorator]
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
