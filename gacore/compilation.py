"""The one place where formulas become machine code.

A formula is a plain Python function, so it runs on any kind of number. `compiled` gives its float64 form. Numba is
imported on first use, and `gacore.caching` keeps the machine code on disk.
"""

import inspect
import threading
from collections.abc import Callable, Iterator
from functools import cache, partial
from types import CodeType, FunctionType
from typing import Any, cast, overload

import numpy as np

from gacore.caching import cache_folder, surviving_damage, with_cache
from gacore.simd import register_simd

_options: dict[Callable[..., Any], dict[str, Any]] = {}
_natives: dict[Callable[..., Any], Any] = {}
_unregistered: list[Callable[..., Any]] = []
_lock = threading.RLock()


@overload
def formula[Function: Callable[..., Any]](function: Function, /) -> Function: ...
@overload
def formula[Function: Callable[..., Any]](
    *, reorder: bool = False, inline: bool = False, native: Callable[..., Any] | None = None
) -> Callable[[Function], Function]: ...
def formula(
    function: Any = None,
    /,
    *,
    reorder: bool = False,
    inline: bool = False,
    native: Callable[..., Any] | None = None,
) -> Any:
    """Mark a function as compilable, and callable from other formulas.

    `reorder` lets the compiler reassociate and fuse arithmetic, which is safe for sums of one sign.
    `inline` forces the body into its callers. `native` is compiled in place of the body, for the few
    functions whose Python form must look at the kind of number.
    """

    def mark(function: Callable[..., Any]) -> Callable[..., Any]:
        _options[function] = {
            "error_model": "numpy",
            "fastmath": {"reassoc", "contract", "nsz"} if reorder else False,
            "forceinline": inline,
        }
        if native is not None:
            _natives[function] = native
        _unregistered.append(function)
        return function

    return mark if function is None else mark(function)


def is_jit_disabled() -> bool:
    """Whether the user has set NUMBA_DISABLE_JIT, so that formulas run as Python."""
    import numba

    return bool(numba.config.DISABLE_JIT)


class Kernel:
    """A formula's Numba dispatcher, which releases the GIL. No fault of its cache reaches the caller."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        import numba

        self._function = function
        self._build = partial(_build, function, partial(numba.njit, nogil=True, **options))
        self._dispatcher = self._build(cached=True)

    def call(self, *arguments: Any) -> Any:
        try:
            return self._dispatcher(*arguments)
        except SystemError as error:
            raise _interruption(error) from None
        except Exception as error:
            failure = error
        return self.use(lambda dispatcher: dispatcher(*arguments), failure)

    def use[Answer](self, action: Callable[[Any], Answer], failure: Exception | None = None) -> Answer:
        """`action(dispatcher)`, for an action that may compile, and may have met a `failure` already."""

        def attempt(cached: bool) -> Answer:
            if not cached:
                self._dispatcher = self._build(cached=False)
            try:
                return action(self._dispatcher)
            except SystemError as error:
                raise _interruption(error) from None

        return surviving_damage(self._function, attempt, failure)


def _interruption(error: BaseException) -> BaseException:
    """Numba runs Python code to hand back an array, and what a signal raises there comes wrapped in SystemErrors."""
    while isinstance(error, SystemError) and error.__cause__ is not None:
        error = error.__cause__
    return error


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """The machine-code form of a formula, which takes its arguments by position.

    Let it return one array at most: if Ctrl-C meets a garbage collection while Numba builds a tuple of arrays, the
    tuple comes back broken.
    """
    return cast(Function, _compiled(function))


@cache
def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    return np.errstate(all="ignore")(function) if is_jit_disabled() else Kernel(function).call


def call(function: Any, arguments: tuple[Any, ...]) -> None:
    """Call a formula that was passed as an argument, and returns nothing. In machine code it is a `pointer`."""
    function(*arguments)


def pointer(function: Callable[..., None], arrays: int) -> Any:
    """What machine code can `call` in place of a formula that takes a number and so many contiguous vectors.

    Callers are compiled and cached once, whichever formula they are given.
    """
    if is_jit_disabled():
        return function
    with _lock:  # two threads must get one callback, because its address is good only while it is kept
        return _callback(function, arrays).address


@cache
def _callback(function: Callable[..., None], arrays: int) -> Any:
    from numba import cfunc, types

    signature = types.void(types.float64, *[types.float64[::1]] * arrays)
    return surviving_damage(function, partial(_build, function, partial(cfunc, signature)))


def _build(function: Callable[..., Any], decorator: Callable[..., Any], cached: bool) -> Any:
    """`decorator(**options)(function)`, once Numba knows every formula."""
    from numba.extending import overload as numba_overload

    with _lock:
        register_simd()
        _register_call()
        while _unregistered:
            known = _unregistered.pop()
            options = {**_options[known], "no_cfunc_wrapper": True}
            numba_overload(known, jit_options=options, strict=False)(_implementation(_natives.get(known, known)))

        def decorate(cache: bool) -> Any:
            return decorator(cache=cache, **_options[function])(function)

        return with_cache(decorate, cache_folder(function, _sources(function))) if cached else decorate(False)


def _implementation(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: function


@cache
def _register_call() -> None:
    from llvmlite import ir
    from numba import extending, types

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, arguments = values[0], [builder.extract_value(values[1], k) for k in range(len(signature.args[1]))]
        kind = ir.FunctionType(context.get_value_type(types.none), [value.type for value in arguments])
        return builder.call(builder.inttoptr(address, kind.as_pointer()), arguments)

    def result(address: Any, arguments: Any) -> Any:
        number, *arrays = arguments.types
        are_vectors = all((array.dtype, array.ndim, array.layout) == (types.float64, 1, "C") for array in arrays)
        return types.none if number == types.float64 and are_vectors else None

    extending.type_callable(call)(lambda _: result)
    extending.lower_builtin(call, types.Integer, types.BaseTuple)(code)


def _sources(function: Callable[..., Any]) -> Iterator[bytes]:
    """The files and constants that go into a formula, through all the formulas that it calls."""
    files, constants = {__file__}, set()
    seen, pending = set(), [cast(FunctionType, function)]
    while pending:
        current = pending.pop()
        if current in seen:
            continue
        seen.add(current)
        files.add(current.__code__.co_filename)
        pending += [_natives[current]] if current in _natives else []
        for name in _names(current.__code__):
            value = current.__globals__.get(name)
            if callable(value) and isinstance(definition := inspect.unwrap(value), FunctionType):
                pending.append(definition)
            elif isinstance(value, int | float | tuple):
                constants.add(f"{name}={value!r}")
    yield repr(sorted(constants)).encode()
    for file in sorted(files):
        with open(file, "rb") as source:
            yield source.read()


def _names(code: CodeType) -> set[str]:
    nested = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*nested)
