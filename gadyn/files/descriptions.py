"""A GA from a TOML file."""

import inspect
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from gacore.description import Description
from gacore.errors import InputError
from gacore.ga import GA
from gacore.landscapes.base import Landscape
from gacore.validation import unknown
from gadyn.files.sources import read_text
from gadyn.files.tables import read_fitness_table, read_unitation_table
from gadyn.results.atomic import FilePath

_FAMILIES: dict[str, type[Description]] = {item.name: item.metadata["family"] for item in fields(GA)}
_READERS: dict[str, Callable[..., Landscape]] = {"table": read_fitness_table, "unitation-table": read_unitation_table}
_BARE_FRACTION = re.compile(r"(?<![^\[,=\s])-?\d+/\d+(?![^\],}\s])")


def read_ga(path: FilePath, settings: Mapping[str, Any] | None = None) -> GA:
    """Read a GA from a TOML file, with the sections landscape, selection, crossover and mutation.

    A section holds a `kind` and that class's arguments, and one that is left out means the GA's default.

    Parameters
    ----------
    path : str or path-like
        The file. A fitness table stands for a file that names that table and nothing else.
    settings : mapping, optional
        Changes to the file's values by dotted path, as in {"crossover.kind": "none", "mutation.rate": "1/100"}.

    Returns
    -------
    GA

    Examples
    --------
    >>> import gadyn as gd, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "ga.toml").write_text('landscape = {kind = "needle", length = 4, height = 3}')
    ...     gd.read_ga(f"{folder}/ga.toml", {"mutation.rate": 0.1}) == gd.GA(gd.Needle(4, 3), mutation=0.1)
    True
    """
    is_table = _is_table(Path(path).expanduser())
    text = "" if is_table else read_text(path)
    try:
        sections = {name: _section(name, value) for name, value in _tidy(_parsed(text)).items()}
        if is_table:
            sections["landscape"] = {"file": Path(path).name}
        changes = [(_key(name), _tidy(value)) for name, value in (settings or {}).items()]
        # A new kind discards the file's keys that it does not take, but none of the settings.
        changes.sort(key=lambda change: (change[0].count("."), not change[0].endswith(".kind")))
        later = [(name, value) for name, value in changes if not _change(sections, name, value)]
        if "landscape" not in sections:
            raise InputError("there is no [landscape] section; `gadyn example plateau` prints a whole file")
        folder = Path(path).expanduser().parent
        ga = GA.from_dict({name: _resolved(section, _FAMILIES[name], folder) for name, section in sections.items()})
        for name, value in later:
            ga = ga.with_parameter(name, value)
    except InputError as error:
        raise type(error)(error.cause if is_table else f"{path}: {error.cause}", *error.remedies) from None
    return ga


def _is_table(file: Path) -> bool:
    """A name such as data.txt does not tell, so such a file is a table unless it has one of a GA's sections."""
    if file.suffix.lower() in (".csv", ".tsv", ".toml") or not file.is_file():
        return file.suffix.lower() in (".csv", ".tsv")
    text = read_text(file, "latin-1")
    return bool(text.strip()) and not re.search(rf"(?im)(^|\[)\W*({'|'.join(_FAMILIES)})\W?\s*[\].=]", text)


def read_setting(text: str) -> tuple[str, Any]:
    """The path and the value in "PATH=VALUE". A value is written as in TOML, but text and fractions need no quotes."""
    name, _, value = (part.strip() for part in text.partition("="))
    if not name or not value:
        raise InputError(f"the setting {text!r} must be PATH=VALUE, such as mutation.rate=1/100")
    try:
        return name, tomllib.loads("value = " + _BARE_FRACTION.sub(r'"\g<0>"', value))["value"]
    except tomllib.TOMLDecodeError:
        return name, value


def _parsed(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
        raise InputError(
            f"{line.strip()[:80]!r} is not valid TOML: {error}; numbers are written as 0.01, and words and "
            'fractions in straight quotes, as "1/100"'
        ) from None


def _key(name: str) -> str:
    return re.sub(r"[-\s]+", "_", name.strip().lower())


def _tidy(value: Any) -> Any:
    """The data with its keys in lower case with underscores, and without spaces around its text."""
    if isinstance(value, list):
        return list(map(_tidy, value))
    if not isinstance(value, Mapping):
        return value.strip() if isinstance(value, str) else value
    tidy = {}
    for name, entry in value.items():
        if _key(name) in tidy:
            raise InputError(f"the key {name!r} is given twice, in two spellings; keep one")
        tidy[_key(name)] = _tidy(entry)
    return tidy


def _section(name: str, value: Any) -> dict[str, Any]:
    """A section as a table. A bare word stands for its kind, and a bare number for its rate."""
    if name not in _FAMILIES:
        raise unknown("section", name, _FAMILIES)
    if isinstance(value, dict):
        return value
    if isinstance(value, str) and value[:1].isalpha():
        return {"kind": value}
    if name in ("mutation", "crossover") and not (isinstance(value, list) and dict in map(type, value)):
        return {"rate": value}
    raise InputError(f"{name} must be one [{name}] section with a kind and its arguments, not {value!r}")


def _kind(given: Any, family: type[Description]) -> Any:
    """The kind that `given` spells, in any case, with or without hyphens, or as the name of its class."""
    letters = re.sub(r"[-_\s]", "", str(given).lower())
    spellings = {s: kind for kind, cls in family.kinds().items() for s in (kind.replace("-", ""), cls.__name__.lower())}
    return {"none": "none", **spellings}.get(letters, given)


def _change(sections: dict[str, dict[str, Any]], path: str, value: Any) -> bool:
    """Put a setting among the file's data. False if it points inside a list or a table, which a GA must do."""
    name, *keys = path.split(".")
    if not keys:
        sections[name] = _section(name, value)
    elif len(keys) == 1:
        section = sections.setdefault(name, _section(name, {}))
        if keys == ["kind"]:
            family = _FAMILIES[name]
            kind = _kind(value, family)
            taken = inspect.signature(family.kinds()[kind]).parameters if str(kind) in family.kinds() else ()
            if kind != _kind(section.get("kind"), family):
                sections[name] = section = {key: entry for key, entry in section.items() if key in taken}
        section[keys[0]] = value
    return len(keys) < 2


def _resolved(data: Any, family: type[Description], folder: Path) -> Any:
    """A section with its kinds spelled as `from_dict` wants them, and with each `file` read."""
    if isinstance(data, list):
        return [_resolved(entry, family, folder) for entry in data]
    if not isinstance(data, dict):
        return data
    data = {
        key: _kind(entry, family) if key == "kind" else _resolved(entry, family, folder) for key, entry in data.items()
    }
    if data.get("kind") == "none" and len(data) > 1:
        extra = next(key for key in data if key != "kind")
        raise InputError(f'the {family.__name__.lower()} has kind "none", so it takes no {extra!r}; give another kind')
    if family is not Landscape or "file" not in data or str(kind := data.get("kind", "table")) not in _READERS:
        return data
    options = {key: entry for key, entry in data.items() if key not in ("kind", "file")}
    _, *known = inspect.signature(_READERS[kind]).parameters
    for key in options:
        if key not in known:
            raise unknown("key beside `file`", key, known)
    return _READERS[kind](folder / Path(str(data["file"])).expanduser(), **options).to_dict()
