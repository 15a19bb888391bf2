"""Text that tells one piece of work from another, across processes."""

import dis
import hashlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from fractions import Fraction
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

from gacore.description import Description

_CONSTANTS = (int, float, str, Fraction, tuple, range, np.generic, np.ndarray, Description, FunctionType, partial)


def fingerprint(value: Any) -> str:
    """A hash of data, or of a function's code with the constants and the functions of its module that it reads.

    Lists, dicts and other objects that a function merely refers to are left out, as are names that it assigns
    to: they are as likely to be logs and counters as settings.
    """
    return hashlib.sha256(repr(_outline(value, set())).encode()).hexdigest()[:24]


def _outline(value: Any, seen: set[int]) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return _outline(value.tolist(), seen)
    if isinstance(value, partial):
        return _outline((value.func, value.args, value.keywords), seen)
    if isinstance(value, MethodType):
        return _outline((value.__func__, value.__self__), seen)
    if isinstance(value, FunctionType):
        return _function(value, seen)
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, _outline(value.co_consts, seen)
    if is_dataclass(value) and not isinstance(value, type):
        return type(value).__name__, [_outline(getattr(value, item.name), seen) for item in fields(value)]
    if isinstance(value, Mapping):
        return sorted(repr((_outline(key, seen), _outline(item, seen))) for key, item in value.items())
    if isinstance(value, set | frozenset):
        return sorted(repr(_outline(item, seen)) for item in value)
    if isinstance(value, tuple | list):
        return [_outline(item, seen) for item in value]
    if " at 0x" in repr(value):  # an address differs from one process to the next
        return type(value).__name__, _function_of(value, seen), _constants(getattr(value, "__dict__", {}), seen)
    return repr(value)


def _function_of(instance: Any, seen: set[int]) -> Any:
    return _outline(type(instance).__call__, seen) if callable(instance) else None


def _function(function: FunctionType, seen: set[int]) -> Any:
    if id(function) in seen or (function.__module__ or "").partition(".")[0] == "gadyn":
        return function.__qualname__
    seen.add(id(function))
    code = function.__code__
    cells = {name: cell.cell_contents for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True)}
    used = {(step.opname, step.argval) for step in _steps(code) if "GLOBAL" in step.opname or "DEREF" in step.opname}
    read = {name for _, name in used} - {name for operation, name in used if operation.startswith("STORE")}
    scope = {name: cells.get(name, function.__globals__.get(name)) for name in read}
    for name, value in scope.items():
        if isinstance(value, FunctionType) and value.__module__ != function.__module__:
            scope[name] = value.__qualname__
    return _outline((code, function.__defaults__, function.__kwdefaults__), seen), _constants(scope, seen)


def _constants(scope: Mapping[str, Any], seen: set[int]) -> Any:
    return [(name, _outline(scope[name], seen)) for name in sorted(scope) if isinstance(scope[name], _CONSTANTS)]


def _steps(code: CodeType) -> list[dis.Instruction]:
    nested = (_steps(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return sum(nested, list(dis.get_instructions(code)))
