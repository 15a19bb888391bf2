"""Records (dataclasses and named tuples), and finding a class by the name that a file gives."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from gacore.arithmetic import Arithmetic
from gacore.errors import InputError
from gacore.stored import declared_class, is_declared, stored_fields, stored_name
from gacore.version import PACKAGES


class Record:
    """A base whose subclasses a file may name, whether or not they declare a stored form."""


def has_fields(cls: type[Any]) -> bool:
    return is_dataclass(cls) or (issubclass(cls, tuple) and hasattr(cls, "_fields"))


def record_fields(cls: type[Any]) -> dict[str, str]:
    """{name in files: name in the code} for the fields that make a record."""
    return stored_fields(cls, [item.name for item in fields(cls) if item.init] if is_dataclass(cls) else cls._fields)


def stored_values(record: object) -> dict[str, Any]:
    """A record's fields, by their names in files."""
    return {stored: getattr(record, name) for stored, name in record_fields(type(record)).items()}


def field_dims(cls: type[Any], name: str) -> tuple[str, ...]:
    """The dimension names that `along` gave a field."""
    return cls.__dataclass_fields__[name].metadata.get("dims", ()) if is_dataclass(cls) else ()


def descendants(cls: type[Any]) -> Iterator[type[Any]]:
    for subclass in cls.__subclasses__():
        yield subclass
        yield from descendants(subclass)


def is_ours(cls: type) -> bool:
    return cls.__module__.partition(".")[0] in PACKAGES


def reference(cls: type) -> tuple[str, str | None]:
    """How a file names a class. Only one that declares no name needs its module."""
    return stored_name(cls), None if is_declared(cls) else cls.__module__


def find_class(name: str, module: str | None, *bases: type) -> type[Any] | None:
    """The class that a file names, among those already defined: a file never causes an import."""
    named = [cls for base in bases for cls in descendants(base) if stored_name(cls) == name][::-1]
    exact = (cls for cls in named if cls.__module__ == module)
    return next(exact, None) or declared_class(name) or next(iter(named), None)


def record_class(name: str, module: str | None = None) -> type[Any]:
    cls = find_class(name, module, Record, Arithmetic) or getattr(sys.modules.get(module or ""), name, None)
    if isinstance(cls, type) and has_fields(cls):  # another library's constructor could do anything
        if is_declared(cls) or issubclass(cls, Record | Arithmetic | tuple) or is_ours(cls):
            return cls
        raise InputError(f'the file holds a {name}, which is no Result; declare it with @gadyn.stored_as("{name}")')
    raise InputError(f"the file holds a {name}, which is not defined here; import {module or 'its module'} first")


def build_record(cls: type[Any], values: Mapping[str, Any]) -> Any:
    """A record from its `stored_values`. A field that they lack takes its default."""
    names = record_fields(cls)
    if unknown := values.keys() - names.keys():
        raise InputError(f"{cls.__name__} has no field {min(unknown)!r} here; use the code that wrote the file")
    return cls(**{names[key]: value for key, value in values.items()})
