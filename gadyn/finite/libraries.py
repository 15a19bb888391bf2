"""Telling libraries, which every process has alike, from the user's own code, which may change at any time."""

import hashlib
import random
import site
import sys
import sysconfig
from functools import cache
from pathlib import Path
from types import ModuleType

import numpy as np

from gacore.version import PACKAGES

CACHED_FUNCTION = type(cache(len))


def is_library(module: ModuleType) -> bool:
    """Whether a module is part of Python, of this toolkit, or of an installed package."""
    members = vars(module)
    if members.get("__name__", "").partition(".")[0] in PACKAGES:
        return True
    place = members.get("__file__") or next(iter(members.get("__path__", ())), None)
    if place is None:  # built into Python, or made in a notebook or by `exec`
        return members.get("__name__", "").partition(".")[0] in sys.stdlib_module_names
    return members.get("__name__") != "__main__" and _is_installed(str(place))


@cache
def _is_installed(place: str) -> bool:
    folders = {sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()}
    return any(Path(place).resolve().is_relative_to(Path(folder).resolve()) for folder in folders)


@cache
def source_hash(package: str) -> str:
    """A hash of a library's Python source. A version would not do: people reinstall their own packages under one."""
    if package in sys.stdlib_module_names:
        return ""
    members, digest = vars(sys.modules[package]), hashlib.sha256()
    files = [file for folder in members.get("__path__", ()) for file in sorted(Path(folder).rglob("*.py"))]
    for file in files or [Path(members["__file__"])]:
        digest.update(file.read_bytes())
    return digest.hexdigest()


def is_shared_generator(value: object) -> bool:
    """Whether this is the generator behind `random.random` or `numpy.random.rand`, of which each process has one."""
    return any(value is getattr(draw, "__self__", draw) for draw in (random.random, np.random.rand))
