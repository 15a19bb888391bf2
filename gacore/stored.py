"""The names under which classes and their fields go into files, apart from their names in the code."""

from collections.abc import Callable, Iterable
from typing import NamedTuple


class _Schema(NamedTuple):
    name: str
    renamed: dict[str, str]


_schemas: dict[type, _Schema] = {}


def stored_as[Class: type](name: str, /, **renamed: str) -> Callable[[Class], Class]:
    """Declare a class's stored form, so that renaming it or one of its fields changes no file.

    It serves results and whatever they hold: records, engines, partitions and arithmetics. A subclass does not
    inherit it. A field that an older file lacks takes its default.

    Parameters
    ----------
    name : str
        What files call the class. Without a declaration, they use its name and module.
    **renamed : str
        What files call a field, where that is not its name in the code.

    Returns
    -------
    callable
        A class decorator, which goes above `@dataclass`.

    Examples
    --------
    >>> import gadyn as gd
    >>> from dataclasses import dataclass
    >>> @gd.stored_as("Fixation", generation="time")
    ... @dataclass(frozen=True, eq=False, repr=False)
    ... class FixationTime(gd.Result):
    ...     generation: int
    ...     share: float = 1
    >>> FixationTime(12).to_json(), FixationTime(12).to_dataset().attrs["result"]
    ('{"time": 12, "share": 1}', 'Fixation')
    """

    def declare(cls: Class) -> Class:
        other = declared_class(name)
        if other is not None and other.__module__ != cls.__module__:  # a notebook may define one class again
            raise TypeError(f"{other.__module__}.{other.__name__} is already stored as {name!r}; choose another name")
        _schemas[cls] = _Schema(name, renamed)
        return cls

    return declare


def declared_class(name: str) -> type | None:
    """The class that was last declared under this name."""
    return next((cls for cls in reversed(_schemas) if _schemas[cls].name == name), None)


def is_declared(cls: type) -> bool:
    return cls in _schemas


def stored_name(cls: type) -> str:
    return _schemas[cls].name if cls in _schemas else cls.__name__


def stored_fields(cls: type, names: Iterable[str]) -> dict[str, str]:
    """{name in files: name in the code} for these fields. A field keeps the name that a base class gave it."""
    renamed = {
        new: old for base in cls.__mro__[::-1] if base in _schemas for new, old in _schemas[base].renamed.items()
    }
    return {renamed.get(name, name): name for name in names}
