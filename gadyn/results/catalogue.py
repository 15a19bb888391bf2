"""The descriptions, models and functions in a result, each stored once. Python code is stored by name only."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields
from functools import partial
from typing import Any

from gacore.arithmetic import Arithmetic, as_arithmetic
from gacore.description import Description
from gacore.engine import Engine
from gacore.errors import InputError
from gacore.ga import GA
from gacore.spaces import Euclidean, Simplex
from gadyn.results.records import descendants, is_model, record_class


@dataclass(frozen=True)
class NameOnly:
    """What a loaded result has in place of a user's own code: enough to print it, but not to compute."""

    name: str
    known: dict[str, Any] = field(default_factory=dict, compare=False)

    def __getattr__(self, attribute: str) -> Any:
        if attribute in vars(self).get("known", ()):
            return self.known[attribute]
        raise _Missing(f"{vars(self).get('name')} {_ADVICE}")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise InputError(f"{self.name} {_ADVICE}")

    def __repr__(self) -> str:
        return f"{self.name} (stored by name only)"


_ADVICE = "is Python code, which a file holds by name only; build it again to compute with it"


class _Missing(InputError, AttributeError):
    """An AttributeError too, so that `hasattr` works."""


def is_entry(value: object) -> bool:
    """Whether `value` goes in the catalogue."""
    return isinstance(value, Description | NameOnly) or is_model(value) or callable(value)


def code_name(value: Any) -> str:
    """The name of a function, or of a model that is not one of the engines."""
    name = getattr(value, "name", None) or getattr(value, "__name__", None)
    return name if isinstance(name, str) else type(value).__name__


class Catalogue:
    """Entries of plain data that refer to earlier ones by number, so that many models share one large table."""

    def __init__(self, entries: list[dict[str, Any]] | None = None) -> None:
        self.entries = entries or []
        self._numbers: dict[int, int] = {}
        self._objects: dict[int, Any] = {}
        self._last_engine: Engine | None = None

    def add(self, value: Any) -> int | None:
        if value is None:
            return None
        if id(value) not in self._numbers:
            self.entries.append(self._entry(value))
            self._numbers[id(value)] = number = len(self.entries) - 1
            self._objects[number] = value  # kept alive, so that its id stays its own
        return self._numbers[id(value)]

    def get(self, number: int | None) -> Any:
        if number is None:
            return None
        if number not in self._objects:
            self._objects[number] = self._restore(self.entries[number])
        return self._objects[number]

    def _entry(self, value: Any) -> dict[str, Any]:
        if isinstance(value, GA):
            parts = {item.name: self.add(getattr(value, item.name)) for item in fields(value)}
            return {"name": "GA", "parts": parts, "length": value.length}
        if isinstance(value, Description):
            family = next(cls for cls in Description.__subclasses__() if isinstance(value, cls))
            return {"name": type(value).__name__, "family": family.__name__, "description": value.to_dict()}
        entry: dict[str, Any] = {"name": code_name(value)}
        if hasattr(value, "length"):
            entry["length"] = value.length
        if hasattr(value, "space"):
            entry |= {
                "ga": self.add(value.ga),
                "arithmetic": [type(value.arithmetic).__name__, asdict(value.arithmetic)],
                "observable": value.observable,
                "space": ["simplex" if isinstance(value.space, Simplex) else "euclidean", value.space.size],
            }
        return entry

    def _restore(self, entry: dict[str, Any]) -> Any:
        known: dict[str, Any] = {key: entry[key] for key in ("length", "observable") if key in entry}
        if "space" in entry:
            (shape, size), (arithmetic, settings) = entry["space"], entry["arithmetic"]
            known["space"] = Simplex(size) if shape == "simplex" else Euclidean(size)
            known["arithmetic"] = as_arithmetic(record_class(arithmetic, Arithmetic.__module__)(**settings))
            known["ga"] = self.get(entry["ga"])
        try:
            for family in Description.__subclasses__():
                if family.__name__ == entry.get("family"):
                    return family.from_dict(entry["description"])
            if "parts" in entry:
                known |= (parts := {name: self.get(number) for name, number in entry["parts"].items()})
                return GA(**parts)
            for engine in descendants(Engine):
                if engine.__name__ == entry["name"] and "space" in known:
                    known["labels"] = partial(engine.labels, NameOnly(entry["name"], known))
                    return self._engine(engine, known["ga"], known["arithmetic"])
        except InputError:
            pass  # it needs a function or a class of the user's that is not defined here
        return NameOnly(entry["name"], known)

    def _engine(self, engine: Callable[..., Engine], ga: GA, arithmetic: Arithmetic) -> Engine:
        last = self._last_engine
        if last is not None and type(last) is engine and last.arithmetic == arithmetic:
            self._last_engine = last.with_parameter(lambda _: ga, None)  # shares the large arrays
        else:
            self._last_engine = engine(ga, arithmetic)
        return self._last_engine
