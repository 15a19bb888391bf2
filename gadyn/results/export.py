"""JSON and CSV, for other programs to read."""

import csv
import io
import json
import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from gacore.description import Description
from gacore.scalars import is_symbolic
from gacore.spaces import Space
from gadyn.results.catalogue import entry_of, is_entry
from gadyn.results.numbers import is_number
from gadyn.results.records import has_fields, stored_values
from gadyn.results.text import Columns, full_text

_FORMULA_STARTS = ("=", "+", "-", "@")
_LONGEST_JSON_INTEGER = 10**4000


def json_text(value: Any) -> str:
    """Strict JSON, whose keys are the field names. NaN is null, and exact numbers and infinities are text."""
    return json.dumps(_plain(value), allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, complex | np.ndarray | np.generic) and np.iscomplexobj(value):
        return {"real": _plain(value.real), "imag": _plain(value.imag)}
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype == np.longdouble and value.dtype != float:
            return value.astype(str).tolist()
        is_plain = value.dtype.kind in "biuU" or (value.dtype.kind == "f" and np.isfinite(value).all())
        return value.tolist() if is_plain else _plain(value.tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else json.dumps(value)
    if (
        value is None
        or isinstance(value, float | str)
        or (isinstance(value, int) and abs(value) < _LONGEST_JSON_INTEGER)
    ):
        return value
    if is_number(value):
        return full_text(value)
    if is_entry(value):
        return value.to_dict() if isinstance(value, Description | Space) else _plain_entry(entry_of(value))
    if has_fields(type(value)):
        return _plain(stored_values(value))
    if isinstance(value, Mapping):
        return {full_text(key): _plain(item) for key, item in value.items()}
    return list(map(_plain, value))


def _plain_entry(entry: dict[str, Any]) -> Any:
    if "engine" in entry:
        name, settings = entry["arithmetic"]
        return {"engine": entry["engine"][0], "ga": _plain(entry["ga"]), "arithmetic": settings or name.lower()}
    return _plain(entry["parts"]) if "parts" in entry else entry.get("description", entry["name"])


def csv_text(columns: Columns) -> str:
    """A table with every digit. Text is quoted, which keeps leading zeros, and is never a formula."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(map(_csv_cell, columns))
    writer.writerows(zip(*map(_csv_column, columns.values()), strict=True))
    return text.getvalue()


def _csv_column(column: Any) -> Any:
    if not isinstance(column, np.ndarray):
        return map(_csv_cell, column)
    is_plain = column.dtype.kind in "biu" or (column.dtype.kind == "f" and not np.isnan(column).any())
    return column.tolist() if is_plain else map(_csv_cell, column.tolist())


def _csv_cell(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, Fraction | int) and abs(value.numerator) + value.denominator >= _LONGEST_JSON_INTEGER:
        return full_text(value)
    if isinstance(value, str) or (is_symbolic(value) and not value.is_number):
        label = str(value)
        return f"'{label}" if label.lstrip().startswith(_FORMULA_STARTS) else label
    return value
