"""A table's fitness column: which it is, how its numbers are written, and what they measure."""

import math
import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from fractions import Fraction

from gacore.errors import InputError
from gacore.scalars import Number, exact
from gacore.validation import REAL, unknown
from gadyn.files.keys import binary_columns
from gadyn.files.sheets import Sheet, is_numeral, words

SCALES: dict[str, Callable[[Number], Number]] = {
    "fitness": lambda w: w,
    "log": math.exp,
    "log2": lambda x: 2.0**x,
    "log10": lambda x: 10.0**x,
    "selection": lambda s: float(1 + exact(s)) if isinstance(s, float) else 1 + s,
}

_UNMEASURED = {"", "na", "n/a", "#n/a", "nan", "<na>", "none", "null", "nd", "n.d.", "-", "–", "?"}
_QUALIFIERS = {"relative", "rel", "mean", "average", "avg", "measured", "value", "log", "ln", "log2", "log10"}
_FITNESS = {("fitness",), ("w",), ("fitness", "w"), ("s",), ("selection", "coefficient"), ("selection", "coefficients")}
_NEVER_FITNESS = {"sd", "se", "sem", "std", "stdev", "error", "variance", "n", "id", "index", "replicate", "rep"}
_OTHER_SCALE = re.compile(r"\b(log(2|10|e|arithm\w*|fitness|w)?|lnw?|malthusian|selection|sel)\b|^s$")
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|\d+/0*[1-9]\d*|[-+]\d+/0*[1-9]\d*", re.ASCII)
_GROUPED = {mark: re.compile(rf"[-+−]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+(?![\d{mark}])") for mark in ".,"}


@dataclass(frozen=True)
class Measurements:
    """The user's instructions on the fitness column. `read_fitness_table` explains them."""

    columns: Sequence[str]
    """No name, one, or one for each replicate."""
    scale: str | None
    replicates: str | None
    missing: Number | None
    decimal: str | None

    def __post_init__(self) -> None:
        for option, choices in (("scale", list(SCALES)), ("replicates", ["mean"]), ("decimal", [".", ","])):
            if getattr(self, option) not in (None, *choices):
                raise unknown(option, getattr(self, option), choices)
        if len(self.columns) > 1 and self.replicates is None:
            raise InputError(f'fitness names {len(self.columns)} columns; name one, or set `replicates` to "mean"')
        if self.missing is not None:
            object.__setattr__(self, "missing", REAL.check("missing", self.missing))

    def is_heading(self, name: str) -> bool:
        if self.columns:
            return words(name) in map(words, self.columns)
        return tuple(word for word in words(name) if word not in _QUALIFIERS) in _FITNESS

    def named_column(self, sheet: Sheet) -> int | None:
        """The fitness column, if its name tells."""
        if self.columns:
            return sheet.named(self.columns[0], "fitness")
        plain = sheet.find(lambda name: words(name) == ("fitness",), "fitness")
        if plain is not None and self.scale not in (None, "fitness"):
            sheet.find(lambda name: words(name) == ("fitness",) or _suggests_scale(name), "fitness")
        if plain is not None:
            return plain
        loci = {sheet.names[column] for column in binary_columns(sheet, ())} & {"S", "s", "W", "w"}
        return sheet.find(lambda name: self.is_heading(name) and name not in loci, "fitness")

    def only_column(self, sheet: Sheet, taken: Container[int | None]) -> int:
        """The one column of numbers that is left."""
        left = [j for j, cells in enumerate(sheet.columns) if j not in taken and any(map(is_numeral, cells))]
        left = [column for column in left if not _NEVER_FITNESS & {*words(sheet.names[column])}]
        if len(left) != 1:
            raise sheet.error(
                f"cannot tell which of the columns {sheet.listed(range(len(sheet.names)))} holds fitness; "
                "call it fitness, or set `fitness` to its name, or to a list of the replicates' names"
            )
        return left[0]

    def table(
        self, sheet: Sheet, column: int, keys: Sequence[int], size: int, label: Callable[[int], str]
    ) -> list[Number]:
        """The fitness of each key below `size`, from the rows whose keys are `keys`."""
        if self.scale is None and _suggests_scale(sheet.names[column]):
            raise sheet.error(
                f"the column {sheet.names[column]!r} may not be plain fitness; set `scale` to {' or '.join(SCALES)}"
            )
        rows_of: dict[int, list[int]] = {}
        for row, key in enumerate(keys):
            rows = rows_of.setdefault(key, [])
            if rows and self.replicates is None:
                cause = f'{label(key)} is also on {sheet.place(rows[0])}; remove one, or set `replicates` to "mean"'
                raise sheet.error(cause, row)
            rows.append(row)
        numbers, found = self._numbers(sheet, column), {}
        for key, rows in rows_of.items():
            if measured := [numbers[row] for row in rows if numbers[row] is not None]:
                found[key] = self._fitness(measured, sheet, rows[0])
        if len(found) < size and self.missing is None:
            absent = next(key for key in range(size) if key not in found)
            others = f", nor have {size - len(found) - 1:,} more of the {size:,}" if size - len(found) > 1 else ""
            cause = (
                f"{label(absent)} has no fitness{others}; add it, or set `missing` to the fitness that it should have"
            )
            raise sheet.error(cause, rows_of.get(absent, [None])[0])
        return [found.get(key, self.missing) for key in range(size)]

    def _fitness(self, measured: list[Number], sheet: Sheet, row: int) -> Number:
        mean = min(measured)
        if len(set(measured)) > 1 and mean > -math.inf:
            mean = float(sum(map(exact, measured)) / len(measured))  # rounded once, whatever the order of the rows
        try:
            return SCALES[self.scale or "fitness"](mean)
        except OverflowError:
            raise sheet.error(f"a {self.scale} fitness of {mean} is too large; subtract a constant", row) from None

    def _numbers(self, sheet: Sheet, column: int) -> list[Number]:
        """The number in each cell, or None where nothing was measured."""
        mark = self.decimal or _decimal_mark(sheet, sheet.columns[column])
        numbers: list[Number] = []
        for row, cell in enumerate(sheet.columns[column]):
            value = _number(cell, mark)
            if value is None and cell.lower() in ("-inf", "-infinity") and str(self.scale).startswith("log"):
                value = -math.inf
            elif value is None and cell.lower() not in _UNMEASURED:
                raise sheet.error(f"the fitness {cell!r} is not a finite number, such as 1{mark}05", row)
            numbers.append(value)
        return numbers


def _suggests_scale(name: str) -> bool:
    return _OTHER_SCALE.search(" ".join(words(name))) is not None


def _decimal_mark(sheet: Sheet, cells: Sequence[str]) -> str:
    """The mark that the column uses, unless it could as well separate thousands."""
    marked = {mark: [row for row, cell in enumerate(cells) if mark in cell and is_numeral(cell)] for mark in ".,"}
    advice = 'set `decimal` to "." or ","'
    if both := set(marked["."]) & set(marked[","]):  # as in 1,250.5, where the last mark is the decimal one
        return max(".,", key=cells[min(both)].rfind)
    if marked["."] and marked[","]:
        rare, usual = (rows[0] for rows in sorted(marked.values(), key=len))
        cause = f"the column has both points and commas ({cells[rare]} and {cells[usual]}); use one, or {advice}"
        raise sheet.error(cause, rare)
    mark = "," if marked[","] else "."
    if sheet.delimiter == ";":  # commas are decimal here, and so are points unless counts in the hundreds stand by
        doubtful = mark == "." and any(cell.isdecimal() and len(cell) > 1 for cell in cells)
    else:
        doubtful = mark == ","
    if doubtful and marked[mark] and all(_GROUPED[mark].fullmatch(cells[row]) for row in marked[mark]):
        row = marked[mark][0]
        raise sheet.error(f"the {mark!r} in {cells[row]} may be a decimal mark or separate thousands; {advice}", row)
    return mark


def _number(cell: str, mark: str) -> Number | None:
    other = "," if mark == "." else "."
    if other in cell:
        grouped = _GROUPED[other].match(cell)
        if grouped is None or other in cell[grouped.end() :]:
            return None
    text = cell.replace(other, "").replace(mark, ".").replace("−", "-").removesuffix("%").rstrip()
    if not _PLAIN.fullmatch(text):
        return None
    value = Fraction(text) if "/" in text else float(text)
    if abs(value) == math.inf:
        return None
    if cell.endswith("%"):
        return float(exact(value) / 100)
    return int(text) if text.lstrip("+-").isdecimal() else value
