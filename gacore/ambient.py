"""Keeping the caller's NumPy error settings out of the results.

Rare frequencies underflow as a matter of course. After `np.seterr(all="raise")` that would end an analysis or,
worse, make a search take a good state for one outside the map.
"""

from functools import cached_property
from types import FunctionType
from typing import Any

import numpy as np

from gacore.description import Description
from gacore.model import Model
from gacore.spaces import Space

_DEFAULTS = np.errstate(all="warn", under="ignore")
_ENTRY_POINTS = ("step", "jacobian", "parameter_derivative", "mean_fitness", "lift")
"""What users call on a model. Solvers call its other members, and too often to pay a microsecond each time."""


def with_default_errstate(package: dict[str, Any]) -> None:
    """Make the functions in a package's `__all__`, and its classes' methods, run under NumPy's default settings."""
    for name in package["__all__"]:
        value = package[name]
        if isinstance(value, FunctionType):
            package[name] = _DEFAULTS(value)
            package[name].__module__ = package["__name__"]  # where pickle must look for it
        elif isinstance(value, type) and not issubclass(value, Description | Space):
            _wrap_methods(value)


def _wrap_methods(cls: type) -> None:
    for name, member in list(vars(cls).items()):
        if name.startswith("_") or (issubclass(cls, Model) and name not in _ENTRY_POINTS):
            continue
        if isinstance(member, FunctionType):
            setattr(cls, name, _DEFAULTS(member))
        elif isinstance(member, cached_property):
            member.func = _DEFAULTS(member.func)
