"""Descriptions: immutable data that validates itself, compares by value and has named parameters."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields, is_dataclass
from fractions import Fraction
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self

from gacore.errors import InputError
from gacore.scalars import Number, exact, is_symbolic
from gacore.validation import REAL, Bounds, is_sequence, unknown

_LISTED = 16
"""Entries of longer lists are parameters too, but `parameters` does not spell them out."""


class Parameter(NamedTuple):
    value: Number
    bounds: Bounds


def number(bounds: Bounds = REAL, default: Any = MISSING, *, many: bool | None = False) -> Any:
    """A dataclass field that holds a number, a tuple of them (`many=True`) or either (`many=None`)."""
    return field(default=default, metadata={"bounds": bounds, "many": many})


def part(family: type[Description], default: Any = MISSING) -> Any:
    """A dataclass field that holds a description of the given family, or a tuple of them."""
    return field(default=default, metadata={"family": family})


@dataclass(frozen=True)
class Description:
    """The base of landscapes, operators and the GA. Subclasses are frozen dataclasses."""

    kind: ClassVar[str]
    """The name in files: the class's name in lower case with hyphens, less "Crossover"."""
    default_kind: ClassVar[str | None] = None

    def __init_subclass__(cls) -> None:
        if "kind" not in vars(cls):
            name = cls.__name__.removesuffix("Crossover")
            cls.kind = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", name).lower()

    def __post_init__(self) -> None:
        for name, item in _arguments(type(self)).items():
            value, bounds = getattr(self, name), item.metadata.get("bounds")
            if bounds is None or (value is None and item.default is None):
                continue
            many = item.metadata["many"]
            check = bounds.check_all if many or (many is None and is_sequence(value)) else bounds.check
            object.__setattr__(self, name, check(f"{type(self).__name__} {name}", value))

    @property
    def parameters(self) -> dict[str, Parameter]:
        """Every number in the description, by dotted path."""
        return {
            path: parameter
            for item in fields(self)
            for path, parameter in _parameters(item.name, getattr(self, item.name), _bounds(item))
        }

    def parameter(self, path: str) -> Parameter:
        """The value and bounds at a dotted path such as "mutation.rate" or "landscape.values.0"."""
        value: Any = self
        bounds = None
        for name in path.split("."):
            owner, value = value, self._child(value, name, path)
            if isinstance(owner, Description):
                bounds = _bounds(owner.__dataclass_fields__[name])
        if bounds is None or isinstance(value, tuple):
            raise unknown("parameter", path, self.parameters)
        return Parameter(value, bounds)

    def with_parameter(self, path: str, value: Any) -> Self:
        """A copy with another value at a dotted path."""

        def rebuild(owner: Any, names: list[str]) -> Any:
            if not names:
                return value
            name = names[0]
            child = rebuild(self._child(owner, name, path), names[1:])
            if isinstance(owner, Description):
                kind = type(owner)
                return kind(**{key: child if key == name else getattr(owner, key) for key in _arguments(kind)})
            if isinstance(owner, tuple):
                return (*owner[: int(name)], child, *owner[int(name) + 1 :])
            return {**owner, name: child}

        changed: Self = rebuild(self, path.split("."))
        return changed

    def _child(self, owner: Any, name: str, path: str) -> Any:
        if isinstance(owner, Description) and name in _arguments(type(owner)):
            return getattr(owner, name)
        if isinstance(owner, tuple) and name.isdecimal() and int(name) < len(owner):
            return owner[int(name)]
        if isinstance(owner, Mapping) and name in owner:
            return owner[name]
        if owner is None and path.startswith("crossover."):
            raise InputError(f"this GA has no crossover, so no {path!r}; use UniformCrossover(rate=0)")
        raise unknown("parameter", path, self.parameters)

    def to_dict(self) -> dict[str, Any]:
        """Plain data that JSON can hold and `from_dict` reads. Fractions become text such as "1/100"."""
        values = {name: _plain(getattr(self, name)) for name in _arguments(type(self))}
        return {"kind": self.kind, **values}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The member of this family that `data["kind"]` names, with the other keys as its arguments."""
        family = cls.__name__.lower()
        if not isinstance(data, Mapping):
            raise InputError(f"{family} is {data!r}, but must be a table with a kind and its arguments")
        arguments, kinds = dict(data), cls.kinds()
        kind = arguments.pop("kind", cls.default_kind or (cls.kind if cls.kind in kinds else None))
        if kind is None:
            raise InputError(f"the {family} has no kind; the choices are: {', '.join(kinds)}")
        if not isinstance(kind, str) or kind not in kinds:
            raise unknown(f"{family} kind", kind, kinds)
        return kinds[kind].from_arguments(arguments)

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """This very class from the plain data of its arguments."""
        known = _arguments(cls)
        for name in arguments:
            if name not in known:
                raise unknown(f"{cls.kind} key", name, known)
        for name, item in known.items():
            if name not in arguments and item.default is MISSING and item.default_factory is MISSING:
                raise InputError(f"{cls.kind} needs a value for {name!r}")
        return cls(**{name: _restored(value, known[name]) for name, value in arguments.items()})

    @classmethod
    def kinds(cls) -> dict[str, type[Self]]:
        """Every concrete description of this family, by kind. Families are not dataclasses themselves."""
        found = {cls.kind: cls} if "__dataclass_fields__" in vars(cls) and is_dataclass(cls) else {}
        for subclass in cls.__subclasses__():
            found |= subclass.kinds()
        return found


def _init_fields(cls: type) -> dict[str, Field[Any]]:
    return {item.name: item for item in fields(cls) if item.init}


_arguments: Callable[[type], dict[str, Field[Any]]] = cache(_init_fields)


def _bounds(item: Field[Any]) -> Bounds | None:
    """A plain `float` field, as in a user's own selection rule, is a parameter without bounds."""
    plain = REAL if item.type in (float, "float") else None
    bounds: Bounds | None = item.metadata.get("bounds", item.metadata.get("entries", plain))
    return bounds


def _parameters(path: str, value: Any, bounds: Bounds | None) -> Iterator[tuple[str, Parameter]]:
    if isinstance(value, Description):
        yield from ((f"{path}.{name}", inner) for name, inner in value.parameters.items())
    elif isinstance(value, tuple | Mapping):
        entries = value.items() if isinstance(value, Mapping) else enumerate(value)
        for _, (key, entry) in zip(range(_LISTED), entries, strict=False):
            yield from _parameters(f"{path}.{key}", entry, bounds)
    elif bounds is not None and value is not None:
        yield path, Parameter(value, bounds)


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Description):
        return value.to_dict()
    if isinstance(value, Mapping):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, tuple):
        return [_plain(entry) for entry in value]
    meant = exact(value)
    if isinstance(meant, Fraction):
        return str(meant)
    if is_symbolic(value) and value.is_Symbol:
        return {"symbol": value.name, "assumptions": value.assumptions0}
    raise InputError(f"cannot store the expression {value}; give a number or a single symbol")


def _restored(value: Any, item: Field[Any]) -> Any:
    if isinstance(value, list):
        return [_restored(entry, item) for entry in value] if {dict, list} & set(map(type, value)) else value
    if not isinstance(value, Mapping):
        return value
    if "family" in item.metadata:
        return None if value == {"kind": "none"} else item.metadata["family"].from_dict(value)
    if value.keys() == {"symbol", "assumptions"}:
        import sympy

        return sympy.Symbol(value["symbol"], **value["assumptions"])
    return {key: _restored(entry, item) for key, entry in value.items()}
