"""The example files that ship with the package."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gacore.ga import GA
from gacore.validation import unknown


def example_files() -> dict[str, Path]:
    """By name. A wheel has a copy of examples/ inside the package, and a checkout has the folder beside it."""
    package = Path(__file__).parents[1]
    folder = package / "examples" if (package / "examples").is_dir() else package.parent / "examples"
    files = sorted(file for file in folder.iterdir() if file.suffix in (".toml", ".csv"))
    return {file.name.removesuffix(".toml"): file for file in files}


def example_file(name: str) -> Path:
    files = example_files()
    for file in files.values():
        if name.lower() in (file.name, file.stem):
            return file
    raise unknown("example", name, files)


def summaries() -> dict[str, str]:
    """The comment on each example's first line."""
    return {name: file.read_text("utf-8").partition("\n")[0].lstrip("# ") for name, file in example_files().items()}


def toml_text(ga: GA) -> str:
    """A file that `read_ga` reads as this GA."""
    return "\n".join("\n".join([f"[{name}]", *_pairs(section), ""]) for name, section in ga.to_dict().items())


def _pairs(table: Mapping[str, Any]) -> list[str]:
    present = ((key if key.isidentifier() else _value(key), value) for key, value in table.items() if value is not None)
    return [f"{key} = {_value(value)}" for key, value in present]


def _value(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(_pairs(value))} }}"
    return f"[{', '.join(map(_value, value))}]" if isinstance(value, list) else json.dumps(value, ensure_ascii=False)
