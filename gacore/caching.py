"""Numba's cache on disk, made safe to share and to damage.

Each formula has a folder for each machine and each state of its sources. Numba alone notices only changes to the
function's own file, lets two writers give one file name to different code, and raises where a file is cut off.
"""

import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from threading import get_ident
from traceback import walk_tb
from typing import Any

_folders: dict[Callable[..., Any], Path] = {}


class _BusyError(Exception):
    """New machine code is ready, but cannot be saved now."""


def cache_folder(function: Callable[..., Any], sources: Iterable[bytes]) -> Path:
    from platformdirs import user_cache_dir

    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("gadyn"))
    name = f"{function.__qualname__.replace('<locals>.', '')}-{_digest([function.__module__.encode(), *sources])}"
    _folders[function] = root / _machine() / name
    return _folders[function]


@cache
def _machine() -> str:
    """A name for the versions, the processor and the settings that machine code depends on."""
    import llvmlite.binding as llvm
    import numba
    import numpy

    settings = [getattr(numba.config, name) for name in ("CPU_FEATURES", "ENABLE_AVX", "OPT", "BOUNDSCHECK")]
    host = llvm.get_process_triple(), llvm.get_host_cpu_features().flatten()
    versions = sys.implementation.cache_tag, llvm.llvm_version_info, numpy.__version__
    processor = numba.config.CPU_NAME or llvm.get_host_cpu_name()
    return f"numba-{numba.__version__}-{processor}-{_digest([repr((settings, host, versions)).encode()])[:8]}"


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def with_cache[Compiled](decorate: Callable[[bool], Compiled], folder: Path) -> Compiled:
    """`decorate(True)` with the cache in `folder` and nowhere else, or `decorate(False)` if that is unwritable."""
    from numba import config

    _take_turns()
    previous = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(folder), "UserProvidedCacheLocator"
    try:
        return decorate(True)
    except RuntimeError as error:
        if not _is_from_cache(error):
            raise
        return decorate(False)
    finally:
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = previous


def surviving_damage[Answer](
    function: Callable[..., Any], attempt: Callable[[bool], Answer], failure: Exception | None = None
) -> Answer:
    """`attempt(True)`, which compiles `function` through its cache, and may have met a `failure` already.

    A cache that fails is cleared and tried again, and in the end left out, by `attempt(False)`. No work is repeated,
    because Numba is done with the cache before a kernel starts.
    """
    for _ in range(2):
        if failure is not None and not isinstance(failure, _BusyError):
            if not _is_from_cache(failure):
                raise failure
            shutil.rmtree(_folders[function], ignore_errors=True)
        try:
            return attempt(True)
        except Exception as error:
            if not _is_from_cache(error) and not isinstance(error, _BusyError):
                raise
            failure = error
    return attempt(False)


def _is_from_cache(error: Exception) -> bool:
    """A damaged pickle can raise anything, so this goes by where the error arose."""
    return any(frame.f_globals.get("__name__") == "numba.core.caching" for frame, _ in walk_tb(error.__traceback__))


@cache
def _take_turns() -> None:
    """Lock a folder from the end of a compilation until it is saved. A process that finds it locked saves nothing."""
    if sys.platform == "win32":
        return
    import fcntl

    from numba.core import event

    held: dict[int, int] = {}  # by thread

    class Turn(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            pass

        def on_end(self, ended: Any) -> None:
            if ended.kind == "numba:compiler_lock":
                if get_ident() in held:
                    os.close(held.pop(get_ident()))
                return
            dispatcher = ended.data["dispatcher"]
            if dispatcher.py_func in _folders and (path := dispatcher.stats.cache_path):
                try:
                    os.makedirs(path, exist_ok=True)
                    held[get_ident()] = lock = os.open(Path(path) / "lock", os.O_WRONLY | os.O_CREAT, 0o666)
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except (BlockingIOError, PermissionError) as error:
                    raise _BusyError from error
                except OSError:
                    pass  # a file system without locks

    for kind in ("numba:compile", "numba:compiler_lock"):
        event.register(kind, Turn())
