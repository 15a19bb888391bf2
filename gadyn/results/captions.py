"""The line that names the GA behind a result, in the words of a TOML file."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import fields
from typing import Any

from gacore.description import Description
from gacore.mutation import BitFlip
from gadyn.results.catalogue import NameOnly
from gadyn.results.text import cell_text

_MOST_ENTRIES = 8


def model_of(result: object) -> Any:
    """The model of a result, or of the first in a list of them."""
    first = result[0] if isinstance(result, Sequence) and result else None
    return getattr(result, "model", None) or getattr(first, "model", None)


def ga_of(result: object) -> Any:
    return getattr(result, "ga", None) or getattr(model_of(result), "ga", None)


def caption(ga: Any, varied: Container[str] = ()) -> str:
    """Every part of a GA, defaults included. The dotted paths in `varied` are given no value."""
    parts = [_described(ga.landscape, "landscape", varied)]
    for role in ("selection", "crossover", "mutation"):
        part = getattr(ga, role)
        is_idle = isinstance(part, BitFlip) and part.rate == 0 and not part.back_rate
        is_varied = any(f"mutation.{name}" in varied for name in ("rate", "back_rate", "flips"))
        parts.append(f"no {role}" if part is None or (is_idle and not is_varied) else _described(part, role, varied))
    if (replacement := getattr(ga, "replacement", None)) is not None:
        parts.append(_described(replacement, "replacement", varied))
    return "GA: " + "; ".join(parts)


def _described(part: Description | NameOnly, path: str, varied: Container[str]) -> str:
    kind = part.name if isinstance(part, NameOnly) else part.kind
    title = kind if path == "landscape" or "." in path else f"{kind.removesuffix(f'-{path}')} {path}"
    settings = []
    for name in [] if isinstance(part, NameOnly) else [item.name for item in fields(part) if item.init]:
        value, inner = getattr(part, name), f"{path}.{name}"
        if inner in varied or (inner == "mutation.rate" and "mutation.flips" in varied):
            settings.append(f"{name} varied")
        elif isinstance(value, tuple | Mapping) and (name == "values" or len(value) > _MOST_ENTRIES):
            settings.append(f"{len(value):,} {name if name.endswith(('s', 'loci')) else name + 's'}")
        elif isinstance(value, Description) or not (
            value is None or (isinstance(value, tuple) and not value) or callable(value)
        ):
            settings.append(f"{name} {_shown(value, inner, varied)}")
    return f"{title} ({', '.join(settings)})" if settings else title


def _shown(value: Any, path: str, varied: Container[str]) -> str:
    if isinstance(value, Description):
        return _described(value, path, varied)
    if isinstance(value, tuple | Mapping):
        entries = value.items() if isinstance(value, Mapping) else enumerate(value)
        shown = {key: _shown(entry, f"{path}.{key}", varied) for key, entry in list(entries)[:_MOST_ENTRIES]}
        texts = [f"{key}: {text}" if isinstance(value, Mapping) else text for key, text in shown.items()]
        return f"[{', '.join(texts + ['…'] * (len(value) > _MOST_ENTRIES))}]"
    return "varied" if path in varied else cell_text(value)
