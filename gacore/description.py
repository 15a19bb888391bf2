"""Descriptions: immutable data that validates itself, compares by value and has named parameters."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields
from fractions import Fraction
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self, dataclass_transform

from gacore.errors import InputError
from gacore.scalars import Number, exact, is_symbolic
from gacore.stored import stored_fields
from gacore.validation import REAL, Bounds, is_sequence, unknown

_LISTED = 16
"""Entries of longer lists are parameters too, but `parameters` does not spell them out."""


class Parameter(NamedTuple):
    """A number of a GA or a model that an analysis can vary.

    Parameters
    ----------
    value : number
        Its present value.
    bounds : Bounds
        The values that it may take.

    Examples
    --------
    >>> import gadyn as gd
    >>> value, bounds = gd.GA(gd.Needle(10, 6), mutation=0.1).parameter("mutation.rate")
    >>> value, bounds.low, bounds.high
    (0.1, 0, 1)
    """

    value: Number
    bounds: Bounds


def number(bounds: Bounds = REAL, *, default: Any = MISSING, many: bool | None = False) -> Any:
    """A dataclass field that holds a number, a tuple of them (`many=True`) or either (`many=None`)."""
    return field(default=default, metadata={"bounds": bounds, "many": many})


def part(family: type[Description], *, default: Any = MISSING) -> Any:
    """A dataclass field that holds a description of the given family, or a tuple of them."""
    return field(default=default, metadata={"family": family})


@dataclass_transform(frozen_default=True, field_specifiers=(field, number, part))
def immutable[Class](cls: type[Class]) -> type[Class]:
    """`dataclass(frozen=True)`, in a form that tells type checkers which `number` and `part` fields are required."""
    return dataclass(frozen=True)(cls)


@immutable
class Description:
    """The base of landscapes, operators and the GA. Subclasses are frozen dataclasses."""

    kind: ClassVar[str]
    """The name in files. By default it is the class's name in lower case with hyphens, less "Crossover"."""
    default_kind: ClassVar[str | None] = None

    def __init_subclass__(cls) -> None:
        if "kind" not in vars(cls):
            name = cls.__name__.removesuffix("Crossover")
            cls.kind = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", name).lower()

    def __post_init__(self) -> None:
        for name, label, bounds, many, is_optional in _numbers(type(self)):
            value = getattr(self, name)
            if value is None and is_optional:
                continue
            is_many = many or (many is None and type(value) is not float and is_sequence(value))
            kept = bounds.check_all(label, value) if is_many else bounds.check(label, value)
            if kept is not value:
                object.__setattr__(self, name, kept)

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

    def with_parameter(self, path: str, value: object) -> Self:
        """A copy with another value at a dotted path. It is checked as a new description is."""
        changed: Self = self._replaced(self, path, value, path)
        return changed

    def _replaced(self, owner: Any, rest: str, value: object, path: str) -> Any:
        """`owner` with `value` at the `rest` of the path."""
        name, deeper, rest = rest.partition(".")
        child = self._child(owner, name, path)
        child = self._replaced(child, rest, value, path) if deeper else value
        if isinstance(owner, Description):
            kind = type(owner)
            arguments = {key: getattr(owner, key) for key in _arguments(kind)}
            arguments[name] = child
            return kind(**arguments)
        if isinstance(owner, tuple):
            return (*owner[: int(name)], child, *owner[int(name) + 1 :])
        return {**owner, name if name in owner else int(name): child}

    def _child(self, owner: Any, name: str, path: str) -> Any:
        if isinstance(owner, Description) and name in _arguments(type(owner)):
            return getattr(owner, name)
        if isinstance(owner, tuple) and name.isdecimal() and int(name) < len(owner):
            return owner[int(name)]
        if isinstance(owner, Mapping) and name in owner:
            return owner[name]
        if isinstance(owner, Mapping) and name.isdecimal() and int(name) in owner:
            return owner[int(name)]
        if owner is None and path.startswith("crossover."):
            raise InputError(f"this GA has no crossover, so no {path!r}; use UniformCrossover(rate=0)")
        raise unknown("parameter", path, self.parameters)

    def to_dict(self) -> dict[str, Any]:
        """Plain data that JSON can hold and `from_dict` reads. Fractions become text such as "1/100"."""
        names = stored_fields(type(self), _arguments(type(self)))
        values = {key: _plain(getattr(self, name)) for key, name in names.items()}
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
        known = {key: _arguments(cls)[name] for key, name in stored_fields(cls, _arguments(cls)).items()}
        for name in arguments:
            if name not in known:
                raise unknown(f"{cls.kind} key", name, known)
        for name, item in known.items():
            if name not in arguments and item.default is MISSING and item.default_factory is MISSING:
                raise InputError(f"{cls.kind} needs a value for {name!r}")
        return cls(**{known[key].name: _restored(value, known[key]) for key, value in arguments.items()})

    @classmethod
    def kinds(cls) -> dict[str, type[Self]]:
        """Every concrete description of this family, by kind. Families are not dataclasses themselves."""
        found = {cls.kind: cls} if "__dataclass_fields__" in vars(cls) else {}
        for subclass in cls.__subclasses__():
            found |= subclass.kinds()
        return found


def _init_fields(cls: type) -> dict[str, Field[Any]]:
    return {item.name: item for item in fields(cls) if item.init}


def _number_fields(cls: type) -> list[tuple[str, str, Bounds, bool | None, bool]]:
    """Each `number` field's name, label in errors, bounds and `many`, and whether it may be None."""
    return [
        (name, f"{cls.__name__} {name}", item.metadata["bounds"], item.metadata["many"], item.default is None)
        for name, item in _arguments(cls).items()
        if "bounds" in item.metadata
    ]


_arguments: Callable[[type], dict[str, Field[Any]]] = cache(_init_fields)
_numbers: Callable[[type], list[tuple[str, str, Bounds, bool | None, bool]]] = cache(_number_fields)


def _bounds(item: Field[Any]) -> Bounds | None:
    """A plain `float` field, as in a user's own selection rule, is a parameter without bounds."""
    plain = REAL if item.type in (float, "float") else None
    bounds: Bounds | None = item.metadata.get("bounds", plain)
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
        return {str(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, tuple):
        return [_plain(entry) for entry in value]
    meant = value if isinstance(value, Fraction) else exact(value)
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
