"""Sheets from delimited text, from JSON, from a DataFrame and from a dict."""

import csv
import io
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, takewhile, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from gacore.errors import InputError, Remedy
from gacore.validation import is_sequence
from gadyn.files.options import setting
from gadyn.files.sheets import WHOLE, Sheet, is_numeral
from gadyn.results.atomic import FilePath

type IsHeading = Callable[[str], bool]

_DELIMITERS = ("\t", ";", ",", "|", " ")
_SAMPLED_LINES, _SAMPLED_CHARACTERS = 200, 100_000
_MAGELLAN = re.compile(r"\s*[2-9]([ \t]+[2-9])+[ \t]*[\r\n][-+.\deE\s]+")
_R_ROW = re.compile(r'[\r\n]"1",[^"]')
_SPLIT = re.compile(r"[-+−]?\d+,\d+([eE].+|%)?")
"""Two cells that may be one number with a decimal comma."""


class _Line(NamedTuple):
    number: int
    cells: list[str]
    """Without the empty ones at the end, which `width` counts."""
    width: int

    @property
    def is_data(self) -> bool:
        return sum(map(bool, self.cells)) > 1 and any(map(is_numeral, self.cells)) and self.cells[0][:1] != "#"


def read_text(path: FilePath, encoding: str = "utf-8-sig", *remedies: Remedy) -> str:
    try:
        return Path(path).expanduser().read_text(encoding)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError, LookupError:
        cause = f"cannot read {path} as {encoding.removesuffix('-sig')} text"
        raise InputError(cause, *remedies, "save it as UTF-8, and a spreadsheet as CSV") from None


def read_sheet(source: Any, is_heading: IsHeading, encoding: str) -> Sheet:
    """`is_heading` knows the names that mark a header. Without one, the first of two columns is the key."""
    if isinstance(source, str | os.PathLike):
        text = read_text(source, str(encoding), setting('the file\'s own, such as "utf-16"', encoding="cp1252"))
        return _from_text(text, str(source), is_heading)
    if isinstance(source, io.TextIOBase):
        return _from_text(source.read(), getattr(source, "name", "the text"), is_heading)
    if hasattr(source, "columns") and hasattr(source, "reset_index"):
        frame = source.dropna(how="all")
        index_is_data = any(name is not None for name in frame.index.names) or frame.index.dtype.kind not in "iu"
        table = frame.reset_index(allow_duplicates=True) if index_is_data else frame
        columns = [(name, column.to_numpy()) for name, column in table.items()]
        return _from_columns("the DataFrame", columns, list(frame.index))
    if hasattr(source, "items"):
        return _from_mapping(source, "the dict", is_heading)
    raise InputError(f"cannot read a table from a {type(source).__name__}; give a path, a DataFrame or a dict")


def _from_text(text: str, origin: str, is_heading: IsHeading) -> Sheet:
    def merit(delimiter: str) -> tuple[bool, int]:
        lines = list(islice(_lines(text[:_SAMPLED_CHARACTERS], delimiter, origin), _SAMPLED_LINES))
        header, counted, start = _layout(lines, is_heading)
        body = sum(line.is_data for line in lines[start:])
        return bool(counted) or (header is not None and any(map(is_heading, header.cells))), body

    text = text.removeprefix("\ufeff")
    if re.match(r'\s*\{\s*"', text) or (str(origin).lower().endswith(".json") and "{" in text):
        try:
            data = json.loads(text, object_pairs_hook=_without_repeats)
        except json.JSONDecodeError as error:
            raise InputError(f"{origin} is not valid JSON: {error}") from None
        if not isinstance(data, dict):
            raise InputError(f"{origin} holds a JSON list; give gpmap's object, or one from genotypes to fitness")
        return _from_mapping(data, origin, is_heading)
    if _MAGELLAN.fullmatch(text) and " " in text:  # it takes any white space between numbers
        text = text.replace("\t", " ")
    merits = {delimiter: merit(delimiter) for delimiter in _DELIMITERS}
    most = max(body for _, body in merits.values())
    delimiter = max((key for key, (_, body) in merits.items() if 2 * body >= most), key=merits.__getitem__)
    lines = list(_lines(text, delimiter, origin))
    if any("\n" in cell for line in lines for cell in line.cells):
        list(_lines(text, delimiter, origin, strict=True))  # a stray quote would swallow the rows after it
    header, counted, start = _layout(lines[:_SAMPLED_LINES], is_heading)
    names = header.cells if header else [""] * (max(counted, default=0) + 1) + ["fitness"]
    lines = [line for line in lines[start:] if line.cells != names and not line.cells[0].startswith(("#", "```"))]
    if header is None and not lines:
        raise InputError(f"{origin}: found no table; it needs a header, such as genotype,fitness, and then rows")
    if not counted and any(len(line.cells) > len(names) for line in lines):
        names = _with_unnamed_column(header, lines, delimiter == "," and not _R_ROW.search(text), origin)
    if not lines:
        raise InputError(f"{origin}: the table has no rows")
    columns = list(zip_longest([name.lstrip("# ") for name in names], *(line.cells for line in lines), fillvalue=""))
    names, numbers = [column[0] for column in columns], [line.number for line in lines]
    return Sheet(origin, names, [column[1:] for column in columns], numbers, "line", delimiter, counted)


def _lines(text: str, delimiter: str, origin: str, strict: bool = False) -> Iterator[_Line]:
    """The rows that hold something."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=strict)
    number = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield _Line(number, cells, len(cells if delimiter == " " else row))
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{origin}, line {number}: {error}; look for a quote that is not closed") from None


def _layout(lines: list[_Line], is_heading: IsHeading) -> tuple[_Line | None, list[int], int]:
    """The header, the columns that have a count of alleles above them, and the index of the first row."""
    wide = {index: line for index, line in enumerate(lines) if sum(map(bool, line.cells)) > 1}
    merits = {i: (sum(map(is_heading, line.cells)), len(line.cells), not line.is_data) for i, line in wide.items()}
    known = max((index for index in merits if merits[index][0]), key=merits.__getitem__, default=None)
    for top in range(len(lines) - 1):
        if known is not None and known < top and len(lines[known].cells) == len(lines[-1].cells):
            break  # these are rows already
        counts = {column: _whole(cell) for column, cell in enumerate(lines[top].cells) if cell}
        if len(counts) > 1 and min(counts.values()) > 1 and _are_allele_counts(counts, lines[top + 1 :]):
            above = list(takewhile(partial(_is_above_rows, counts), lines[top + 1 :]))
            return max(above, key=lambda line: len(line.cells), default=None), list(counts), top + 1 + len(above)
    words = max(takewhile(lambda index: not wide[index].is_data, wide), default=None)  # the last line before the rows
    if (header := words if known is None else known) is not None:
        return lines[header], [], header + 1
    return None, [], next((index for index, line in wide.items() if line.is_data), len(lines))


def _are_allele_counts(counts: dict[int, int], later: list[_Line]) -> bool:
    """Whether most rows below a line such as MAGELLAN's "2 2 3" hold numbers under those counts, and more."""
    rows = [line for line in later if line.is_data]
    return 2 * sum(_fits(counts, row) and len(row.cells) > len(counts) for row in rows) > len(rows)


def _fits(counts: dict[int, int], line: _Line) -> bool:
    return all(column < len(line.cells) and 0 <= _whole(line.cells[column]) < n for column, n in counts.items())


def _is_above_rows(counts: dict[int, int], line: _Line) -> bool:
    """Whether a line is a title or a header, whose loci may be named by position, as 69 and 104."""
    return not _fits(counts, line) and not all(map(is_numeral, filter(None, line.cells)))


def _whole(cell: str) -> int:
    return int(found[1]) if (found := WHOLE.fullmatch(cell)) else -1


def _with_unnamed_column(
    header: _Line | None, lines: list[_Line], commas_may_be_decimal: bool, origin: str
) -> list[str]:
    """The names, where rows are longer than the header: R names no column of row names, and people no last one."""
    named = len(header.cells) if header else 2
    wide = [line for line in lines if len(line.cells) > named]
    splits_numbers = commas_may_be_decimal and all(
        _SPLIT.fullmatch(",".join(line.cells[named - 1 : named + 1])) for line in wide
    )
    if header is not None and not splits_numbers:
        is_numbered = [line.cells[0] for line in wide] == [str(n + 1) for n in range(len(lines))]
        if not is_numbered and all(len(line.cells) <= header.width for line in wide):
            return header.cells
        labels = {line.cells[0] for line in lines if line.width == header.width + 1} - {"0"}  # R counts from 1
        if len(labels) == len(lines):
            return ["", *header.cells]
    wanted = "without a header there must be" if header is None else "the header names"
    advice = "a decimal comma needs semicolons between the columns" if splits_numbers else "name every column"
    raise InputError(f"{origin}, line {wide[0].number}: {len(wide[0].cells)} cells, but {wanted} {named}", advice)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise InputError(
            f"the JSON has the key {Counter(key for key, _ in pairs).most_common()[0][0]!r} twice; keep one"
        )
    return dict(pairs)


def _from_mapping(data: Any, origin: str, is_heading: IsHeading) -> Sheet:
    """What gpmap writes, {name: column}, or {key: fitness}, where a list of values is a list of replicates."""
    if isinstance(data, Mapping) and isinstance(data.get("wildtype"), str) and {"data", "genotypes"} & data.keys():
        return _from_gpmap({**data, **(data["data"] if isinstance(data.get("data"), Mapping) else {})}, origin)
    items = list(data.items())
    if any(is_heading(str(key)) and (is_sequence(column) or isinstance(column, Mapping)) for key, column in items):
        return _from_columns(origin, [(key, _values(column)) for key, column in items])
    pairs = [(key, value) for key, values in items for value in _values(values)]
    columns = zip(("", "fitness"), zip(*pairs, strict=True), strict=False)
    return replace(_from_columns(origin, columns, [repr(key) for key, _ in pairs]), row_word="key")


def _from_gpmap(data: Mapping[str, Any], origin: str) -> Sheet:
    """Its phenotypes are raw, whatever `log_transform` says. Any list as long as the genotypes is a column."""
    columns = {key: _values(data.get(key)) for key in ("genotypes", "phenotypes")}
    columns |= {
        key: value for key, value in data.items() if is_sequence(value) and len(value) == len(columns["genotypes"])
    }
    labels = list(map(str, _values(data.get("site_labels"))))
    declared = {"genotype": "genotypes", "fitness": ["phenotypes"], "reference": data["wildtype"]}
    sites = labels if len({*labels} - {"None"}) == len(labels) == len(data["wildtype"]) else None
    return replace(_from_columns(origin, columns.items()), declared=declared, sites=sites)


def _from_columns(origin: str, named: Iterable[tuple[Any, Iterable[Any]]], rows: Sequence[Any] | None = None) -> Sheet:
    names, columns = list[str](), list[Sequence[str]]()
    for name, column in named:
        names.append(str(name).strip())
        columns.append(["".join(map(str, x)) if isinstance(x, tuple | list) else str(x).strip() for x in column])
    if len({*map(len, columns)}) > 1:
        raise InputError(f"{origin}: the columns {names} have the lengths {list(map(len, columns))}; make them equal")
    if not columns or not columns[0]:
        raise InputError(f"{origin}: the table has no rows")
    return Sheet(origin, names, columns, range(len(columns[0])) if rows is None else rows)


def _values(given: Any) -> list[Any]:
    return list(given.values() if isinstance(given, Mapping) else given if is_sequence(given) else [given])
