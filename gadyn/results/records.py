"""Records (dataclasses and named tuples), and finding a class by the name that a file gives."""

import sys
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any

from gacore.arithmetic import Arithmetic
from gacore.description import Description
from gacore.errors import InputError
from gacore.stored import declared_class, stored_fields

_PACKAGES = ("gadyn", "gacore", "unitation", "fullmodel", "finitega")


def is_model(value: object) -> bool:
    return hasattr(type(value), "linearise")


def is_record(value: object) -> bool:
    """Whether `value` is stored field by field. Descriptions and models have forms of their own."""
    return _has_fields(type(value)) and not isinstance(value, Description) and not is_model(value)


def record_fields(cls: type[Any]) -> dict[str, str]:
    """{name in files: name in the code} for the fields that make a record."""
    return stored_fields(cls, [item.name for item in fields(cls) if item.init] if is_dataclass(cls) else cls._fields)


def stored_values(record: Any) -> dict[str, Any]:
    """A record's fields, by their names in files."""
    return {stored: getattr(record, name) for stored, name in record_fields(type(record)).items()}


def field_dims(cls: type[Any], name: str) -> tuple[str, ...]:
    """The dimension names that `along` gave a field."""
    return cls.__dataclass_fields__[name].metadata.get("dims", ()) if is_dataclass(cls) else ()


def descendants(cls: type[Any]) -> Iterator[type[Any]]:
    for subclass in cls.__subclasses__():
        yield subclass
        yield from descendants(subclass)


def record_class(name: str, module: str) -> type[Any]:
    """A record class that is already defined. A file never causes an import, and a class may have moved."""
    from gadyn.results.base import Result

    if (declared := declared_class(name)) is not None:
        return declared
    ours = (other for key, other in list(sys.modules.items()) if key.partition(".")[0] in _PACKAGES)
    candidates = [
        *(cls for base in (Result, Arithmetic) for cls in descendants(base)),
        *(vars(other).get(name) for other in ours),
    ]
    named = [cls for cls in candidates if isinstance(cls, type) and cls.__name__ == name and _has_fields(cls)]
    if not named:
        raise InputError(f"the file holds a {name}, which is not defined here; import {module} first")
    return next((cls for cls in reversed(named) if cls.__module__ == module), named[0])


def _has_fields(cls: type[Any]) -> bool:
    return is_dataclass(cls) or (issubclass(cls, tuple) and hasattr(cls, "_fields"))
