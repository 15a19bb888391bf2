"""The one place where formulas become machine code.

A formula is a plain Python function, so it runs on any kind of number. `compiled` gives its float64
form. Numba is imported on first use, and its cache is keyed by every source file that a kernel reaches,
because Numba alone notices only changes to the kernel's own file.
"""

import hashlib
import os
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, cast, overload

from gacore.lanes import teach_numba

_options: dict[Callable[..., Any], dict[str, Any]] = {}
_natives: dict[Callable[..., Any], Any] = {}
_unregistered: list[Callable[..., Any]] = []
_kernels: dict[Callable[..., Any], Callable[..., Any]] = {}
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


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """The machine-code form of a formula. It releases the GIL, and is cached on disk where possible."""
    if function not in _kernels:
        with _lock:
            if function not in _kernels:
                _kernels[function] = _compile(function)
    return cast(Function, _kernels[function])


def _compile(function: Callable[..., Any]) -> Any:
    import numba

    teach_numba()
    while _unregistered:
        _register(_unregistered.pop())
    kernel = numba.njit(nogil=True, **_options[function])(function)
    directory = _cache_directory(function)
    if directory is not None:
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(directory)
        try:
            kernel.enable_caching()
        finally:
            numba.config.CACHE_DIR = previous
    return kernel


def _register(function: Callable[..., Any]) -> None:
    from numba.extending import overload as numba_overload

    options = {**_options[function], "no_cfunc_wrapper": True}
    numba_overload(function, jit_options=options, strict=False)(
        lambda *args, **kwargs: _natives.get(function, function)
    )


def _cache_directory(function: Callable[..., Any]) -> Path | None:
    from platformdirs import user_cache_dir

    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("gadyn")
    directory = Path(root) / source_digest(function)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError:
        return None
    return directory


def source_digest(function: Callable[..., Any]) -> str:
    """A hash of the files and constants that go into a formula, through all the formulas it calls."""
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
            value = getattr(value, "__wrapped__", value) if type(value).__name__ == "_Intrinsic" else value
            if isinstance(value, FunctionType):
                pending.append(value)
            elif isinstance(value, int | float | tuple):
                constants.add(f"{name}={value!r}")
    digest = hashlib.sha256(repr(sorted(constants)).encode())
    for file in sorted(files):
        digest.update(Path(file).read_bytes())
    return digest.hexdigest()[:20]


def _names(code: CodeType) -> set[str]:
    nested = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*nested)
