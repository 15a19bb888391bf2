"""Hashes that identify data and code by value, and that agree between processes.

Objects are taken apart by pickle's protocol, with cloudpickle's additions. A hash of the pickle itself, as in
`joblib.hash` and `dask.tokenize`, does not serve: it knows an importable function only by name, and a notebook's
function also by the cell that it was typed in.
"""

import builtins
import dataclasses
import dis
import hashlib
import importlib
import marshal
import os
import pickle
import re
import sys
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from gacore.description import Description
from gacore.errors import InputError
from gadyn.finite.libraries import CACHED_FUNCTION, is_library, is_shared_generator, source_hash
from gadyn.results.base import Result
from gadyn.results.records import is_ours

_ATOMS = {type(None), type(...), bool, int, float, complex, str, bytes}
_CODE_PARTS = ("code", "consts", "names", "varnames", "argcount", "kwonlyargcount", "flags", "exceptiontable")
_BOOKKEEPING = {
    *("__module__", "__doc__", "__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl"),
    *("__annotate_func__", "__annotations_cache__", "__annotations__", "__dataclass_fields__", "__builtins__"),
    *("__spec__", "__loader__", "__file__", "__cached__", "__path__", "__warningregistry__", "__classdictcell__"),
}
"""What Python itself keeps in classes and modules."""
_LOOKUPS_BY_TEXT = (eval, exec, globals, __import__, importlib.import_module)
_GLOBAL_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")


class Fingerprint(NamedTuple):
    digest: str
    reads: dict[str, str]
    """A hash of each outer name that the user's code reads, by which a change can be named."""


def fingerprint(value: object, role: str) -> Fingerprint:
    """Identify a value, with the user's code in it and all that this code reads."""
    hasher = _Hasher()
    try:
        return Fingerprint(hasher.digest(value).hex(), hasher.reads)
    except Exception as error:  # objects refuse to be pickled with errors of any kind
        through = f", which reads {' and through it '.join(hasher.trail)}" if hasher.trail else ""
        raise InputError(
            f"a store cannot tell this sweep from another, because it cannot identify the {role}{through}: {error}. "
            "Pass settings as plain data and open files and locks inside the function, or leave out `store`"
        ) from error


class _Hasher:
    def __init__(self) -> None:
        import cloudpickle

        self.reads: dict[str, str] = {}
        self.trail: list[str] = []
        self._reducers = cloudpickle.Pickler.dispatch_table
        self._seen: dict[int, tuple[object, bytes]] = {}  # an object is kept alive, so that its id stays its own
        self._depth = 0

    def digest(self, value: Any) -> bytes:
        if type(value) in _ATOMS or (type(value) in (tuple, list) and _ATOMS.issuperset(map(type, value))):
            return hashlib.sha256(marshal.dumps(value, 2)).digest()  # later versions record what is shared
        if id(value) not in self._seen:
            self._depth += 1
            self._seen[id(value)] = value, self.digest(("within itself", self._depth))
            parts = b"".join(map(self.digest, self._parts(value)))
            self._seen[id(value)] = value, hashlib.sha256(parts).digest()
            self._depth -= 1
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> tuple[Any, ...]:
        """A tag, and all that makes the value what it is."""
        kind = type(value)
        if kind in (tuple, list):
            return kind.__name__, *value
        if kind is dict:
            return "dict", list(value), list(value.values())
        if kind in (set, frozenset):
            return kind.__name__, sorted(map(self.digest, value))
        if kind is np.ndarray or isinstance(value, np.generic):
            return "array", kind.__name__, value.dtype, value.shape, _entries(np.asarray(value))
        if kind is CodeType:
            return "code", *(getattr(value, f"co_{part}") for part in _CODE_PARTS)
        if kind is MethodType:
            return "method", value.__func__, value.__self__
        if isinstance(value, ModuleType):
            return ("library", *_origin(value)) if is_library(value) else ("module", _members(value))
        if isinstance(value, Description | Result):
            return "record", kind, _settings(value)
        if any(value is lookup for lookup in _LOOKUPS_BY_TEXT):
            raise TypeError(f"{value.__name__} hides what is read")
        if value is sys.stdout or value is sys.stderr or is_shared_generator(value):
            return ("the process's own",)
        if callable(value) and (module := _library_of(value)) is not None:
            return "from a library", value.__qualname__, *_origin(module)
        if isinstance(value, type):
            return "class", value.__name__, kind, value.__bases__, _members(value)
        if kind is FunctionType:
            return "function", value.__code__, value.__name__, value.__defaults__, *self._surroundings(value)
        if kind is CACHED_FUNCTION or (kind.__module__.startswith("numba.") and hasattr(value, "__wrapped__")):
            return "wrapped", kind, value.__wrapped__, getattr(value, "targetoptions", None)
        recipe = self._reducers[kind](value) if kind in self._reducers else value.__reduce_ex__(4)
        if isinstance(recipe, str):
            return "global", pickle.dumps(value, 4)
        return "object", *(list(part) if isinstance(part, Iterator) else part for part in recipe)

    def _surroundings(self, function: FunctionType) -> tuple[Any, ...]:
        """What a function has beside its code. A library's globals do not count, as in a decorator's wrapper."""
        cells = {}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # not yet assigned
                cells[name] = cell.cell_contents
        module = sys.modules.get(function.__globals__.get("__name__", ""))
        if module is not None and vars(module) is function.__globals__ and is_library(module):
            return function.__kwdefaults__, cells, _origin(module)
        digests = []
        for name, value in _outer_values(function.__code__, function, cells):
            self.trail.append(name)
            digests.append(self.digest(value))
            if not isinstance(value, FunctionType):
                self.reads.setdefault(name, digests[-1].hex()[:16])
            self.trail.pop()
        return function.__kwdefaults__, vars(function), digests


def _outer_values(code: CodeType, function: FunctionType, cells: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The globals, closure and imports that code loads, by name."""
    steps = [step for step in dis.get_instructions(code) if step.opname not in ("EXTENDED_ARG", "PUSH_NULL")]
    known = dict(cells)
    for index, step in enumerate(steps):
        name = step.argval[-1] if isinstance(step.argval, tuple) and "FAST" in step.opname else step.argval
        scope: Mapping[str, Any] = {}
        if step.opname == "IMPORT_NAME":
            level, members = steps[index - 2].argval, steps[index - 1].argval
            with suppress(ImportError):
                module = __import__(name, function.__globals__, None, members or (), level)
                imported = {key: getattr(module, key, None) for key in members} if members else {name: module}
                known |= imported
                yield from (item for item in imported.items() if item[1] is not os.environ)
        elif step.opname.startswith("STORE") and (source := steps[index - 1]).opname.startswith("IMPORT"):
            if source.argval in known:  # it may be imported under another name
                known[step.argval[0] if isinstance(step.argval, tuple) else step.argval] = known[source.argval]
            scope = known if "LOAD" in step.opname else {}
        elif step.opname in _GLOBAL_LOADS:
            scope = ChainMap(function.__globals__, vars(builtins))
        elif "LOAD" in step.opname and ("DEREF" in step.opname or "FAST" in step.opname):
            scope = known
        if scope and name in scope:
            yield _narrowed(name, scope[name], islice(steps, index + 1, None))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _outer_values(constant, function, known)
        elif isinstance(constant, str) and {"query", "eval"} & {*code.co_names}:  # pandas looks up "@name"
            mentioned = re.findall(r"@(\w+)", constant)
            yield from ((name, function.__globals__[name]) for name in mentioned if name in function.__globals__)


def _narrowed(name: str, value: Any, following: Iterator[dis.Instruction]) -> tuple[str, Any]:
    """Of `module.name` only that attribute counts, and of `os.environ["NAME"]` only that variable."""
    while (step := next(following)).opname == "LOAD_ATTR" and isinstance(value, ModuleType):
        name, value = f"{name}.{step.argval}", getattr(value, step.argval, None)
    if value is os.environ or value is os.getenv:
        key = next(following) if step.argval == "get" else step
        is_named = key.opname == "LOAD_CONST" and isinstance(key.argval, str)
        return (f"${key.argval}", os.environ.get(key.argval)) if is_named else (name, sorted(os.environ.items()))
    return name, value


def _settings(record: Description | Result) -> dict[str, Any]:
    """Our own records have only caches beside their fields, but a user's class may keep settings there."""
    settings = {item.name: getattr(record, item.name) for item in dataclasses.fields(record) if item.init}
    if is_ours(type(record)):
        return settings
    caches = {name for name in vars(record) if isinstance(getattr(type(record), name, None), cached_property)}
    return settings | {name: value for name, value in sorted(vars(record).items()) if name not in caches}


def require_environment(reads: Mapping[str, str]) -> None:
    """Raise unless this process has the environment variables among the `reads` of a fingerprint."""
    for name, digest in reads.items():
        if name.startswith("$") and not _Hasher().digest(os.environ.get(name[1:])).hex().startswith(digest):
            raise InputError(
                f"the worker has another {name} than the one that the store records. Read it outside the function "
                "and pass its value, or start the workers again"
            )


def _members(owner: type | ModuleType) -> dict[str, Any]:
    return {name: value for name, value in sorted(vars(owner).items()) if name not in _BOOKKEEPING}


def _entries(array: Any) -> Any:
    if array.dtype.hasobject or array.dtype.kind == "T":
        return array.tolist()
    return (array.astype(str) if array.dtype.char in "gG" else array).tobytes()  # a long double's bytes have padding


def _library_of(value: Any) -> ModuleType | None:
    """The library in which a function or a class is found under its own name."""
    found = module = sys.modules.get(getattr(value, "__module__", None) or "")
    for name in getattr(value, "__qualname__", "").split("."):
        found = getattr(found, name, None)
    is_builtin_type = isinstance(value, type) and not value.__flags__ & (1 << 9)  # not made by a class statement
    return module if module is not None and (found is value or is_builtin_type) and is_library(module) else None


def _origin(module: ModuleType) -> tuple[str, str]:
    return module.__name__, source_hash(module.__name__.partition(".")[0])
