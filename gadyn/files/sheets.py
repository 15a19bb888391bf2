"""A user's table as named columns of text, from a file, a DataFrame or a dict."""

import csv
import io
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from gacore.errors import InputError
from gacore.validation import is_sequence, unknown
from gadyn.results.atomic import FilePath

Line = tuple[int, list[str]]

_DELIMITERS = ("\t", ";", ",", "|", " ")
_SAMPLED_LINES, _SAMPLED_CHARACTERS = 200, 100_000
_NUMERAL = re.compile(r"[-+−]?[.,]?\d[\d.,/ ]*([eE][-+−]?\d+)?%?")


@dataclass(frozen=True)
class Sheet:
    """Columns of stripped text. `rows` holds each row's line number, or its label, for messages."""

    origin: str
    names: list[str]
    columns: list[Sequence[str]]
    rows: Sequence[Any]
    row_word: str = "row"
    delimiter: str = ""

    def error(self, cause: str, row: int | None = None) -> InputError:
        return InputError(f"{self.origin}{'' if row is None else ', ' + self.place(row)}: {cause}")

    def place(self, row: int) -> str:
        return f"{self.row_word} {self.rows[row]}"

    def listed(self, columns: Iterable[int]) -> str:
        return ", ".join(repr(self.names[column]) for column in columns)

    def find(self, matches: Callable[[str], object], option: str) -> int | None:
        """The one column whose name matches, if any."""
        found = [column for column, name in enumerate(self.names) if matches(name)]
        if len(found) > 1:
            raise self.error(f"the columns {self.listed(found)} could each be meant; rename one, or set `{option}`")
        return found[0] if found else None

    def named(self, name: object, option: str) -> int:
        """The column with this very name, or else with this name in another case or spacing."""
        column = self.find(str(name).__eq__, option)
        if column is None:
            column = self.find(lambda other: words(other) == words(str(name)), option)
        if column is None:
            raise self.error(str(unknown("column", name, self.names)))
        return column

    def stacked(self, names: Sequence[object], option: str) -> Sheet:
        """The sheet once for each of some columns, which become one under the first's name."""
        chosen = list(dict.fromkeys(self.named(name, option) for name in names))
        kept = [column for column in range(len(self.names)) if column not in chosen[1:]]
        sources = (chosen if column == chosen[0] else [column] * len(chosen) for column in kept)
        columns: list[Sequence[str]] = [[cell for j in source for cell in self.columns[j]] for source in sources]
        return replace(self, names=[self.names[j] for j in kept], columns=columns, rows=[*self.rows] * len(chosen))


def words(name: str) -> tuple[str, ...]:
    """A name without its case and punctuation: "Mean_Fitness" and "meanFitness" are ("mean", "fitness")."""
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).lower()))


def is_numeral(cell: str) -> bool:
    return _NUMERAL.fullmatch(cell) is not None


def read_text(path: FilePath, encoding: str = "utf-8-sig") -> str:
    try:
        return Path(path).expanduser().read_text(encoding)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError, LookupError:
        advice = "save it as UTF-8, and a spreadsheet as CSV"
        raise InputError(f"cannot read {path} as {encoding.removesuffix('-sig')} text; {advice}") from None


def read_sheet(source: Any, is_heading: Callable[[str], bool], encoding: str) -> Sheet:
    """`is_heading` knows the names that mark a header. Without one, the first of two columns is the key."""
    if isinstance(source, str | os.PathLike):
        sheet = _from_text(read_text(source, str(encoding)), str(source), is_heading)
    elif isinstance(source, io.TextIOBase):
        sheet = _from_text(source.read().removeprefix("\ufeff"), getattr(source, "name", "the text"), is_heading)
    elif hasattr(source, "columns") and hasattr(source, "reset_index"):
        sheet = _from_frame(source)
    elif hasattr(source, "items"):
        sheet = _from_items(list(source.items()), is_heading)
    else:
        raise InputError(f"cannot read a table from a {type(source).__name__}; give a path, a DataFrame or a dict")
    if not sheet.rows:
        raise sheet.error("the table has no rows")
    return sheet


def _from_text(text: str, origin: str, is_heading: Callable[[str], bool]) -> Sheet:
    def merit(delimiter: str) -> tuple[bool, bool, int]:
        lines = list(islice(_lines(text[:_SAMPLED_CHARACTERS], delimiter, origin), _SAMPLED_LINES))
        header = _header(lines, is_heading)
        body = sum(_is_data(cells) for _, cells in (lines if header is None else lines[header + 1 :]))
        return body > 0, header is not None and any(map(is_heading, lines[header][1])), body

    delimiter = max(_DELIMITERS, key=merit)
    lines = list(_lines(text, delimiter, origin))
    if any("\n" in cell for _, cells in lines for cell in cells):
        list(_lines(text, delimiter, origin, strict=True))  # a stray quote would swallow the rows after it
    header = _header(lines[:_SAMPLED_LINES], is_heading)
    if header is None:
        names, lines = ["", "fitness"], lines[next((i for i, line in enumerate(lines) if _is_data(line[1])), 0) :]
        if not lines or not _is_data(lines[0][1]):
            raise InputError(f"{origin}: found no table; it needs a header, such as genotype,fitness, and then rows")
    else:
        names, lines = lines[header][1], lines[header + 1 :]
    lines = [(number, cells) for number, cells in lines if cells != names and not cells[0].startswith("#")]
    for number, cells in lines:
        if len(cells) > len(names):
            wanted = "without a header there must be" if header is None else "the header names"
            advice = "; a decimal comma needs semicolons between the columns" if delimiter == "," else ""
            raise InputError(f"{origin}, line {number}: {len(cells)} cells, but {wanted} {len(names)}{advice}")
        cells += [""] * (len(names) - len(cells))
    columns: list[Sequence[str]] = list(zip(*(cells for _, cells in lines), strict=True))
    return Sheet(origin, [name.lstrip("# ") for name in names], columns, [n for n, _ in lines], "line", delimiter)


def _lines(text: str, delimiter: str, origin: str, strict: bool = False) -> Iterable[Line]:
    """The rows that hold something, each with its line number and without empty cells at its end."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    number = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{origin}, line {number}: {error}; look for a quote that is not closed") from None


def _is_data(cells: list[str]) -> bool:
    return sum(map(bool, cells)) > 1 and any(map(is_numeral, cells)) and not cells[0].startswith("#")


def _header(lines: list[Line], is_heading: Callable[[str], bool]) -> int | None:
    """The widest line with the most known headings, or else the last line of words before the rows begin."""
    wide = {index: cells for index, (_, cells) in enumerate(lines) if sum(map(bool, cells)) > 1}
    merits = {index: (sum(map(is_heading, cells)), len(cells), not _is_data(cells)) for index, cells in wide.items()}
    if any(headings for headings, _, _ in merits.values()):
        return max(merits, key=merits.__getitem__)
    return max(takewhile(lambda index: not _is_data(wide[index]), wide), default=None)


def _from_frame(frame: Any) -> Sheet:
    frame = frame.dropna(how="all")
    index_is_data = any(name is not None for name in frame.index.names) or frame.index.dtype.kind not in "iu"
    table = frame.reset_index(allow_duplicates=True) if index_is_data else frame
    columns: list[Sequence[str]] = [list(map(_cell, column.to_numpy())) for _, column in table.items()]
    return Sheet("the DataFrame", [str(name).strip() for name in table.columns], columns, list(frame.index))


def _from_items(items: list[tuple[Any, Any]], is_heading: Callable[[str], bool]) -> Sheet:
    """{name: column}, or {key: fitness}, where a list of values is a list of replicates."""
    if any(is_heading(str(key)) and (is_sequence(column) or isinstance(column, Mapping)) for key, column in items):
        columns: list[Sequence[str]] = [list(map(_cell, _values(column))) for _, column in items]
        if len(set(map(len, columns))) > 1:
            raise InputError(f"the dict's columns have the lengths {list(map(len, columns))}; make them equal")
        return Sheet("the dict", [str(key).strip() for key, _ in items], columns, range(len(columns[0])))
    pairs = [(key, value) for key, values in items for value in _values(values)]
    columns = [list(map(_cell, column)) for column in zip(*pairs, strict=True)]
    return Sheet("the dict", ["", "fitness"], columns, [repr(key) for key, _ in pairs], "key")


def _values(given: Any) -> Iterable[Any]:
    values: Iterable[Any] = given.values() if isinstance(given, Mapping) else given if is_sequence(given) else [given]
    return values


def _cell(value: Any) -> str:
    return "".join(map(str, value)) if isinstance(value, tuple | list) else str(value).strip()
