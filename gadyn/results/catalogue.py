"""The descriptions, spaces, models and functions in a result, each stored once. Python code is stored by name only."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from gacore.arithmetic import Arithmetic
from gacore.description import Description
from gacore.engine import Engine
from gacore.errors import InputError
from gacore.ga import GA
from gacore.model import Model
from gacore.partitions import Partition, space_from_dict
from gacore.spaces import Space
from gacore.stored import is_declared, stored_name
from gadyn.results.records import build_record, descendants, find_class, is_ours, record_class, reference, stored_values

_ADVICE = "is Python code, which a file holds by name only; build it again to compute with it"


@dataclass(frozen=True)
class NameOnly:
    """What a loaded result has in place of a user's own code: enough to print and save it, but not to compute."""

    name: str
    known: dict[str, Any] = field(default_factory=dict, compare=False)
    entry: dict[str, Any] = field(default_factory=dict, compare=False)

    def __getattr__(self, attribute: str) -> Any:
        if attribute in vars(self).get("known", ()):
            return self.known[attribute]
        raise _Missing(f"{vars(self).get('name')} {_ADVICE}")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise InputError(f"{self.name} {_ADVICE}")

    def __repr__(self) -> str:
        return f"{self.name} (stored by name only)"


class _Missing(InputError, AttributeError):
    """An AttributeError too, so that `hasattr` works."""


def is_entry(value: object) -> bool:
    """Whether `value` goes in the catalogue."""
    return isinstance(value, Description | Space | Model) or callable(value)


def code_name(value: object) -> str:
    """The name of a function or a model."""
    name = getattr(value, "name", None) or getattr(value, "__name__", None)
    return name if isinstance(name, str) else stored_name(type(value))


def entry_of(value: Any) -> dict[str, Any]:
    """All that is stored of a value. The keys `ga`, `space` and `parts` hold things that have entries of their own."""
    if isinstance(value, NameOnly):
        return value.entry
    if isinstance(value, GA):
        return {"name": "GA", "parts": stored_values(value), "length": value.length}
    if isinstance(value, Description):
        family = next(cls for cls in Description.__subclasses__() if isinstance(value, cls))
        own = {} if is_ours(type(value)) else {"own": True}
        return {"name": value.kind, "family": stored_name(family), "description": value.to_dict(), **own}
    if isinstance(value, Space):
        return {"name": value.kind, "states": value.to_dict()}
    entry: dict[str, Any] = {"name": code_name(value)}
    if isinstance(value, Model):
        arithmetic = [stored_name(type(value.arithmetic)), stored_values(value.arithmetic)]
        entry |= {"ga": value.ga, "space": value.space, "arithmetic": arithmetic, "observable": value.observable}
    if isinstance(value, Engine):
        entry |= {"engine": reference(type(value)), "length": value.length}
    return entry


def _linked(entry: dict[str, Any], link: Any) -> dict[str, Any]:
    """The entry with `link` applied to each thing in it that has an entry of its own."""
    parts = {"parts": {name: link(part) for name, part in entry["parts"].items()}} if "parts" in entry else {}
    return entry | parts | {key: link(entry[key]) for key in ("ga", "space") if key in entry}


def _description(family: type[Description], entry: dict[str, Any]) -> Description:
    """A user's class may have the kind of one of ours, and neither stands in for the other."""
    arguments = dict(entry["description"])
    kind = arguments.pop("kind")
    classes = [cls for cls in descendants(family) if cls.kind == kind and "__dataclass_fields__" in vars(cls)]
    ours, own = [cls for cls in classes if is_ours(cls)], [cls for cls in classes if not is_ours(cls)]
    if not (found := own if entry.get("own") else ours or own):  # format 1 does not say whose it is
        raise InputError(f"{kind} {_ADVICE}")
    restored: Description = found[-1].from_arguments(arguments)
    return restored


class Catalogue:
    """Entries of plain data that refer to earlier ones by number, so that many models share one large table."""

    def __init__(self, entries: list[dict[str, Any]] | None = None) -> None:
        self.entries = entries or []
        self._numbers: dict[int, int] = {}
        self._objects: dict[int, Any] = {}
        self._last_engine: Engine | None = None

    def add(self, value: object) -> int | None:
        if value is None:
            return None
        if id(value) not in self._numbers:
            self.entries.append(_linked(entry_of(value), self.add))
            self._numbers[id(value)] = number = len(self.entries) - 1
            self._objects[number] = value  # kept alive, so that its id stays its own
        return self._numbers[id(value)]

    def get(self, number: int | None) -> Any:
        if number is None:
            return None
        if number not in self._objects:
            entry = self.entries[number]
            is_format_1_model = isinstance(entry.get("space"), list)
            self._objects[number] = self._restore(
                self._upgraded(entry) if is_format_1_model else _linked(entry, self.get)
            )
        return self._objects[number]

    def _upgraded(self, entry: dict[str, Any]) -> dict[str, Any]:
        """Format 1 gave only the size of a space, so an engine's partition is asked of its class."""
        (kind, size), ga, engine = entry["space"], self.get(entry["ga"]), find_class(entry["name"], None, Engine)
        if ga is None or engine is None or not issubclass(engine, Engine):
            return entry | {"ga": ga, "space": space_from_dict({"kind": kind, "size": size})}
        return entry | {"ga": ga, "space": engine.partition_for(ga), "engine": reference(engine)}

    def _restore(self, entry: dict[str, Any]) -> Any:
        if "states" in entry:
            return space_from_dict(entry["states"])
        known: dict[str, Any] = {key: entry[key] for key in ("length", "observable", "ga", "space") if key in entry}
        if "space" in entry:
            name, settings = entry["arithmetic"]
            known |= {"arithmetic": build_record(record_class(name), settings), "labels": entry["space"].labels}
        with suppress(InputError):  # it needs a function or a class of the user's that is not defined here
            if "family" in entry and (family := find_class(entry["family"], None, Description)):
                return _description(family, entry)
            if "parts" in entry:
                known |= entry["parts"]
                return build_record(GA, entry["parts"])
            if "engine" in entry and (model := self._engine(entry, known["arithmetic"])):
                return model
        return NameOnly(entry["name"], known, entry)

    def _engine(self, entry: dict[str, Any], arithmetic: Arithmetic) -> Engine | None:
        """The engine, if its GA, partition and arithmetic are all that it takes to build the very same one."""
        (name, module), ga, space, last = entry["engine"], entry["ga"], entry["space"], self._last_engine
        engine: type[Engine] | None = find_class(name, module, Engine)
        if engine is None or not isinstance(ga, GA) or not (is_declared(engine) or engine.__init__ is Engine.__init__):
            return None
        is_chosen = engine.partition_for(ga).to_dict() != space.to_dict()
        if is_chosen and not isinstance(space, Partition):
            return None
        shares_arrays = last is not None and type(last) is engine and last.arithmetic == arithmetic
        self._last_engine = engine.on(space if is_chosen else None, ga, arithmetic, last if shares_arrays else None)
        return self._last_engine
