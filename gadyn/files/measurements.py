"""A table's fitness column: which it is, how its numbers are written, and the one check of every table."""

import math
import re
from collections.abc import Callable, Container, Sequence
from fractions import Fraction

from gacore.scalars import Number, exact
from gadyn.files.keys import binary_columns
from gadyn.files.options import AVERAGE, SCALES, Options, setting
from gadyn.files.sheets import WHOLE, Sheet, is_numeral, words

_UNMEASURED = {"", "na", "n/a", "#n/a", "nan", "<na>", "none", "null", "nd", "n.d.", "-", "–", "?"}
_QUALIFIERS = {"relative", "rel", "mean", "average", "avg", "measured", "value", "log", "ln", "log2", "log10"}
_FITNESS = {("fitness",), ("w",), ("fitness", "w"), ("s",), ("selection", "coefficient"), ("selection", "coefficients")}
_NEVER_FITNESS = {"sd", "se", "sem", "std", "stdev", "error", "variance", "id"}
_LABELS = {"n", "index", "replicate", "rep"}
"""Words that mark a column of whole numbers. A measurement may have them too, as in "Growth (n = 3)"."""
_OTHER_SCALE = re.compile(r"\b(log(2|10|e|arithm\w*|fitness|w)?|lnw?|malthusian|selection|sel)\b|^s$")
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|\d+/0*[1-9]\d*|[-+]\d+/0*[1-9]\d*", re.ASCII)
_GROUPED = {mark: re.compile(rf"[-+−]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+(?![\d{mark}])") for mark in ".,"}
_SPREAD = re.compile(r"\b(var(?!iant)\w*|std\w*|err\w*|ci|cv|p ?val\w*|sigma|sum|count|replicates|reads)\b")


def is_fitness_heading(name: str, options: Options) -> bool:
    if options.fitness:
        return words(name) in map(words, options.fitness)
    return tuple(word for word in words(name) if word not in _QUALIFIERS) in _FITNESS


def named_columns(sheet: Sheet, options: Options) -> list[int]:
    """The fitness column, or one for each replicate, if their names tell."""
    if options.fitness:
        return list(dict.fromkeys(sheet.named(name, "fitness") for name in options.fitness))
    column = sheet.find(lambda name: words(name) == ("fitness",), "fitness")
    if column is not None and options.scale not in (None, "fitness"):
        sheet.find(lambda name: words(name) == ("fitness",) or _suggests_scale(name), "fitness")
    if column is None:
        others = [j for j, name in enumerate(sheet.names) if name not in ("S", "s", "W", "w")]
        loci = {sheet.names[j] for j in binary_columns(sheet, others)}
        column = sheet.find(lambda name: is_fitness_heading(name, options) and name not in loci, "fitness")
    return [] if column is None else [column]


def only_column(sheet: Sheet, taken: Container[int | None]) -> int:
    """The one column of numbers that is left, beside any that are variances or row names."""
    names = {j: words(name) for j, name in enumerate(sheet.names) if j not in taken}
    numbers = {j: {*filter(is_numeral, sheet.columns[j])} for j in names}
    marked = {j: marks for j in names if (marks := _LABELS & {*names[j]})}
    labels = {j for j in marked if len(names[j]) == 1 or all(map(WHOLE.fullmatch, numbers[j]))}
    if len(replicates := {j for j in marked.keys() - labels if marked[j] & {"rep", "replicate"}}) > 1:
        labels |= replicates  # one other column is their mean
    left = [j for j in names if numbers[j] and j not in labels and not _NEVER_FITNESS & {*names[j]}]
    if len(left) > 1:
        measured = [
            j for j in left if not _SPREAD.search(" ".join(names[j])) and (names[j] or (j and not sheet.counted))
        ]
        if not any(len(numbers[j]) > 1 for j in measured):  # a setting, such as the day, is not what was measured
            measured = left
        left = [j for j in left if names[j] in (("phenotype",), ("phenotypes",))] or measured
    if len(left) != 1:
        cause = f"cannot tell which of the columns {sheet.listed(left or range(len(sheet.names)))} holds fitness"
        example = sheet.names[[*left, -1][0]]
        raise sheet.error(cause, setting("its name, or to a list of the replicates' names", fitness=example))
    return left[0]


def fitness_values(
    sheet: Sheet, columns: Sequence[int], keys: Sequence[int], size: int, label: Callable[[int], str], options: Options
) -> tuple[Number, ...]:
    """The fitness of each key below `size`, from the rows whose keys are `keys`."""
    if options.scale is None and _suggests_scale(name := sheet.names[columns[0]]):
        meaning = '"log" (natural), "log2", "log10", "selection" (for 1 + s) or "fitness"'
        example = next((scale for scale in ("log2", "log10", "selection") if scale in words(name)), "log")
        raise sheet.error(f"the column {name!r} may not be plain fitness", setting(meaning, scale=example))
    rows_of: dict[int, list[int]] = {}
    for row, key in enumerate(keys):
        rows = rows_of.setdefault(key, [])
        if rows and options.replicates is None:
            raise sheet.error(f"{label(key)} is also on {sheet.place(rows[0])}", "remove one", AVERAGE, row=row)
        rows.append(row)
    numbers, found = _numbers(sheet, [cell for j in columns for cell in sheet.columns[j]], options), {}
    for key, rows in rows_of.items():
        if measured := [x for row in rows for x in numbers[row :: len(keys)] if x is not None]:
            mean = min(measured)
            if len(set(measured)) > 1 and mean > -math.inf:
                mean = float(sum(map(exact, measured)) / len(measured))  # rounded once, whatever the order of the rows
            try:
                found[key] = SCALES[options.scale or "fitness"](mean)
            except OverflowError:
                raise sheet.error(
                    f"a {options.scale} fitness of {mean} is too large; subtract a constant", row=rows[0]
                ) from None
    if len(found) < size and options.missing is None:
        absent = next(key for key in range(size) if key not in found)
        others = f", nor have {size - len(found) - 1:,} more of the {size:,}" if size - len(found) > 1 else ""
        advice = setting("the fitness that it should have (0 is lethal)", missing=0)
        raise sheet.error(
            f"{label(absent)} has no fitness{others}", "add it", advice, row=rows_of.get(absent, [None])[0]
        )
    return tuple(found.get(key, options.missing) for key in range(size))


def _numbers(sheet: Sheet, cells: Sequence[str], options: Options) -> list[Number]:
    """The number in each cell of the fitness columns, one after another, or None where nothing was measured."""
    mark = options.decimal or _decimal_mark(sheet, cells)
    numbers: list[Number] = []
    for index, cell in enumerate(cells):
        value = _number(cell, mark)
        if value is None and cell.lower() in ("-inf", "-infinity") and str(options.scale).startswith("log"):
            value = -math.inf
        elif value is None and cell.lower() not in _UNMEASURED:
            raise sheet.error(
                f"the fitness {cell!r} is not a finite number, such as 1{mark}05", row=index % len(sheet.rows)
            )
        numbers.append(value)
    return numbers


def _suggests_scale(name: str) -> bool:
    return _OTHER_SCALE.search(" ".join(words(name))) is not None


def _decimal_mark(sheet: Sheet, cells: Sequence[str]) -> str:
    """The mark that the column uses, unless it could as well separate thousands."""
    marked = {mark: [row for row, cell in enumerate(cells) if mark in cell and is_numeral(cell)] for mark in ".,"}
    advice = setting('"." or ","', decimal=".")
    if both := set(marked["."]) & set(marked[","]):  # as in 1,250.5, where the last mark is the decimal one
        return max(".,", key=cells[min(both)].rfind)
    if marked["."] and marked[","]:
        rare, usual = (rows[0] for rows in sorted(marked.values(), key=len))
        cause = f"the column has both points and commas ({cells[rare]} and {cells[usual]})"
        raise sheet.error(cause, "use one", advice, row=rare % len(sheet.rows))
    mark = "," if marked[","] else "."
    if sheet.delimiter == ";":  # commas are decimal here, and so are points unless counts in the hundreds stand by
        doubtful = mark == "." and any(cell.isdecimal() and len(cell) > 1 for cell in cells)
    else:
        doubtful = mark == ","
    if doubtful and marked[mark] and all(_GROUPED[mark].fullmatch(cells[row]) for row in marked[mark]):
        row = marked[mark][0]
        cause = f"the {mark!r} in {cells[row]} may be a decimal mark or separate thousands"
        raise sheet.error(cause, advice, row=row % len(sheet.rows))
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
