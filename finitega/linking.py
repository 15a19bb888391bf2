"""Kernels in stages, each compiled when it is first reached.

Numba compiles all that a kernel might call, and optimises it again inside every caller, mostly for operators that
are not in use. A stage is instead a kernel of its own, with its own place in the cache, and compiled code calls it
by an address that it asks for once.

This is the only file that leans on what Numba does not document, and it is why Numba's version is bounded. With plain
calls the first simulation takes 25 s in place of 8, and with reference counting a generation of 128 strings takes
1.8 times as long.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, cast

from numba import types
from numba.core import cgutils

from finitega.intrinsics import intrinsic
from finitega.references import as_passed, passed
from gacore.compilation import Kernel, formula, is_jit_disabled
from gacore.errors import InputError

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
        signature = _RESULTS[function.__annotations__["return"]](*map(as_passed, arguments))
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
        map(partial(passed, builder), given.args[0], cgutils.unpack_tuple(builder, values[0]), strict=True)
    )
    status, result = convention.call_function(
        builder, builder.load(slot), signature.return_type, signature.args, arguments
    )
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return result
