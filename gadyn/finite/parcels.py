"""Calls that cross to another process with the user's code, and all that it reads, by value.

Pickle sends a function by name. A worker then cannot find a notebook's function or a lambda, and runs an importable
one with its own copy of the module, which may be out of date.
"""

import dis
import io
import os
import pickle
import random
import sys
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache, lru_cache, partial
from pkgutil import resolve_name
from types import CodeType, FunctionType, ModuleType
from typing import Any
from weakref import WeakValueDictionary

import cloudpickle
import numpy as np

from gacore.errors import InputError
from gadyn.finite.libraries import CACHED_FUNCTION, is_library, is_shared_generator

_registry_lock = threading.Lock()
_posted: WeakValueDictionary[tuple[int, str], Parcel] = WeakValueDictionary()


class Parcel:
    """A call for an executor. It is packed only if the executor pickles it, so threads share the objects themselves."""

    def __init__(self, call: Callable[[], Any], modules: list[ModuleType]) -> None:
        self._call, self._modules = call, modules
        self._token = uuid.uuid4().hex
        _posted[os.getpid(), self._token] = self

    def __call__(self) -> Any:
        return self._call()

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            packed = _packed(self._call, self._modules)
        except Exception as error:  # of any kind. It comes back as the call's own, since executors bury one from here
            packed = _packed(partial(_refuse, str(error)), [])
        return partial, (_open, packed, self._token)

    def __dask_tokenize__(self) -> str:
        return self._token  # Dask would answer an equal call with the result of the earlier one


def users_modules() -> list[ModuleType]:
    """The imported modules whose Python source is the user's own."""
    modules = {name: module for name, module in list(sys.modules.items()) if type(module) is ModuleType}
    return [
        module
        for name, module in modules.items()
        if vars(module).get("__name__") == name and str(vars(module).get("__file__")).endswith(".py")
        if name != "__main__" and not is_library(module)
    ]


def outcome(future: Future[Any]) -> Any:
    """What a parcel's call returned. If it raised an error, so does this, with the worker's traceback as the cause."""
    try:
        return future.result()
    except _WorkerError as failure:
        raise pickle.loads(failure.args[1]) from failure


class _WorkerError(Exception):
    """Carries an error whose class may exist only in a notebook."""

    def __str__(self) -> str:
        return str(self.args[0])


def _open(packed: bytes, token: str) -> Any:
    if (parcel := _posted.get((os.getpid(), token))) is not None:
        return parcel()  # on a Dask thread of the sender's process, where unpacking would overwrite its classes
    _reseed(os.getpid())
    try:
        unpacker = pickle.Unpickler(io.BytesIO(packed))
        call = unpacker.load()
        while modules := unpacker.load():
            sys.modules.update(modules)
        return call()
    except Exception as error:
        raise _WorkerError(repr(error), cloudpickle.dumps(error)) from error


def _refuse(cause: str) -> None:
    raise InputError(
        f"the work cannot be sent to another process: {cause}. Open files, locks and connections inside the "
        "function, or leave out `executor` to run on threads"
    )


@cache
def _reseed(process: int) -> None:
    """Forked workers would all draw the same numbers from `numpy.random.rand`."""
    np.random.seed()  # noqa: NPY002


def _packed(call: Callable[[], Any], modules: list[ModuleType]) -> bytes:
    file = io.BytesIO()
    with _registry_lock:
        registered = cloudpickle.list_registry_pickle_by_value()
        added = [module for module in modules if module.__name__ not in registered]
        try:
            for module in added:
                cloudpickle.register_pickle_by_value(module)
            _Packer(file, modules).pack(call)
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)
    return file.getvalue()


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, modules: list[ModuleType]) -> None:
        super().__init__(file)
        self._unsent, self._imported = {module.__name__: module for module in modules}, set[str]()
        self._homes = {id(value): f"{one.__name__}:{name}" for one in modules for name, value in vars(one).items()}

    def pack(self, call: Callable[[], Any]) -> None:
        """Write the call, then the user's modules that its functions import as they run, and then an empty dict."""
        self.dump(call)
        while True:
            wanted = [name for name in self._unsent if name.rpartition(".")[2] in self._imported]
            self.dump({name: self._unsent.pop(name) for name in wanted})
            if not wanted:
                return

    def reducer_override(self, value: Any) -> Any:
        if type(value) is CodeType:
            names = (
                step.argval for step in dis.get_instructions(value) if step.opname in ("IMPORT_NAME", "IMPORT_FROM")
            )
            self._imported.update(part for name in names for part in name.split("."))
        if type(value) is CACHED_FUNCTION and not is_library(
            sys.modules.get(value.__module__, sys.modules["__main__"])
        ):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if is_shared_generator(value):
            return resolve_name, (
                "random:random.__self__" if type(value) is random.Random else "numpy.random:rand.__self__",
            )
        # A plain copy of a generator would give every task the same numbers.
        if type(value) is np.random.Generator:
            return np.random.Generator, (type(value.bit_generator)(value.integers(2**63, size=4)),)
        if type(value) is np.random.RandomState:
            return np.random.RandomState, (value.randint(2**31, size=8),)
        if type(value) is random.Random:
            return random.Random, (value.getrandbits(256),)
        if id(value) in self._homes and not isinstance(value, type | FunctionType | ModuleType):
            try:
                cloudpickle.dumps(value)
            except (
                TypeError,
                RuntimeError,
                pickle.PicklingError,
            ):  # a module's lock or connection: the worker has its own
                return resolve_name, (self._homes[id(value)],)
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], settings: dict[str, Any]) -> Any:
    return lru_cache(**settings)(function)
