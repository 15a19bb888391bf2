"""Landscapes from tables of measured fitness."""

import re
from collections.abc import Sequence
from typing import Any

from gacore.errors import InputError, LimitError
from gacore.landscapes.tables import FitnessTable
from gacore.landscapes.unitation import UnitationTable
from gacore.scalars import Number
from gacore.validation import COUNT, is_sequence
from gadyn.files import genotypes
from gadyn.files.measurements import Measurements
from gadyn.files.sheets import Sheet, read_sheet, words

MOST_LOCI, MOST_ONES = 24, 1_000_000

_ONES = re.compile(r"((n|num|number) (of )?)?(ones|mutations)( count)?|unitation( class)?|u")
_WHOLE = re.compile(r"(\d{1,18})([.,]0{1,2})?")


def read_fitness_table(
    source: Any,
    *,
    genotype: str | None = None,
    fitness: str | None = None,
    loci: Sequence[str] | None = None,
    reference: str | None = None,
    length: int | None = None,
    scale: str | None = None,
    replicates: str | None = None,
    missing: Number | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
) -> FitnessTable | UnitationTable:
    """The landscape in a CSV or TSV file, a DataFrame, or a dict of columns or from genotypes to fitness.

    The table has a fitness column, and either a genotype column or a 0/1 column for each locus. One that has
    the number of ones instead is read as `read_unitation_table` reads it. Whatever is ambiguous is an error.

    - `genotype`, `fitness`: the names of those columns, where they are not evident.
    - `loci`: the locus columns in order or, beside a genotype column, a name for each locus.
    - `reference`: for allele letters, the genotype that counts as all zeros.
    - `length`: the number of loci, where leading zeros were lost and genotypes are missing.
    - `scale`: "fitness", "log" (natural), "log2", "log10", or "selection" for a fitness of 1 + s.
    - `replicates="mean"`: average repeated genotypes, on the table's own scale.
    - `missing`: the fitness (never its logarithm) of a genotype that is absent or unmeasured.
    - `decimal`: "." or ",", where a number such as 1,234 leaves that open.
    """
    measurements = Measurements(fitness, scale, replicates, missing, decimal)
    sheet = _sheet(source, measurements, genotype, encoding)
    length = None if length is None else COUNT.check("length", length)
    if loci is not None and not (is_sequence(loci) and len(loci)):
        raise InputError(f'loci is {loci!r}, but must be a list of names, such as ["A", "B"]')
    names = None if loci is None else [str(name) for name in loci]
    values = measurements.named_column(sheet)
    key = (
        sheet.find(genotypes.is_genotype_heading, "genotype") if genotype is None else sheet.named(genotype, "genotype")
    )

    columns: list[int] = []
    if key is None and reference is None:
        if names is not None and any(words(name) == words(other) for name in names for other in sheet.names):
            columns = [sheet.named(name, "loci") for name in names]
        elif not _bit_columns(sheet, values):
            ones = sheet.find(_is_ones_heading, "ones")
            if ones is not None and not _counts_loci(sheet, ones, values):
                return _unitation_table(sheet, measurements, None, length)
            columns = genotypes.locus_columns(sheet, [values, ones], missing is None)
    elif key is not None and reference is None and genotype is None:
        columns = _columns_that_spell(sheet, key, values, names)

    if columns:
        strings, names = genotypes.from_columns(sheet, columns), [sheet.names[column] for column in columns]
    else:
        key = _unnamed_key(sheet, values, reference) if key is None else key
        strings = _strings(sheet, key, reference, length or (len(names) if names else None), missing is None)
    found = len(strings[0])
    if length not in (None, found):
        raise sheet.error(f"length is {length}, but the genotypes have {found} loci")
    if found > MOST_LOCI:
        raise LimitError(
            f"{sheet.origin}: {found} loci make 2^{found} genotypes, and a table may have at most {MOST_LOCI} loci; "
            "keep only the sites that vary, or write a FitnessFunction"
        )
    if values is None:
        values = measurements.only_column(sheet, [*columns, key])
    spelled = dict(zip(strings, sheet.columns[key], strict=True)) if key is not None and reference else {}

    def label(index: int) -> str:
        string = format(index, f"0{found}b")
        note = spelled.get(string) or (f"0 is the allele of {reference}" if reference else ", ".join(names or ()))
        return f"the genotype {string}" + (f" ({note})" if note else "")

    table = measurements.table(sheet, values, [int(string, 2) for string in strings], 1 << found, label)
    return FitnessTable(tuple(table), None if names is None else tuple(names))


def read_unitation_table(
    source: Any,
    *,
    ones: str | None = None,
    fitness: str | None = None,
    length: int | None = None,
    scale: str | None = None,
    replicates: str | None = None,
    missing: Number | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
) -> UnitationTable:
    """The landscape in a table with a column for the number of ones, named by `ones` if need be, and one for fitness.

    `length` is by default the largest number of ones, but `missing` needs it. The rest is as in `read_fitness_table`.
    """
    measurements = Measurements(fitness, scale, replicates, missing, decimal)
    length = None if length is None else COUNT.check("length", length)
    return _unitation_table(_sheet(source, measurements, ones, encoding), measurements, ones, length)


def _is_ones_heading(name: str) -> bool:
    return _ONES.fullmatch(" ".join(words(name))) is not None


def _sheet(source: Any, measurements: Measurements, key: str | None, encoding: str) -> Sheet:
    def is_heading(name: str) -> bool:
        is_key = genotypes.is_genotype_heading(name) or _is_ones_heading(name)
        return is_key or measurements.is_heading(name) or (key is not None and words(name) == words(str(key)))

    return read_sheet(source, is_heading, encoding)


def _bit_columns(sheet: Sheet, values: int | None) -> list[int]:
    """The columns of strings of several bits. A count such as 10 or 100 in every row is none."""
    columns = {column: {*genotypes.unwrapped(cells)} for column, cells in enumerate(sheet.columns) if column != values}
    return [column for column, cells in columns.items() if len(cells) > 2 and all(map(genotypes.is_bits, cells))]


def _counts_loci(sheet: Sheet, ones: int, values: int | None) -> bool:
    """Whether the number of ones is only the sum of locus columns beside it."""
    loci = genotypes.varying(sheet, genotypes.binary_columns(sheet, [values, ones]))
    sums = [str(string.count("1")) for string in genotypes.from_columns(sheet, loci)]
    return sums == genotypes.unwrapped(sheet.columns[ones])


def _unnamed_key(sheet: Sheet, values: int | None, reference: str | None) -> int:
    others = [column for column in range(len(sheet.names)) if column != values]
    if len(sheet.names) == 2:
        return others[0]
    if reference is None:
        likely = _bit_columns(sheet, values)
    else:
        likely = [column for column in others if str(reference).upper() in map(str.upper, sheet.columns[column])]
    if len(likely) != 1:
        raise sheet.error(
            f"found neither a genotype column nor a 0/1 column for each locus among {sheet.listed(others)}; "
            "set `genotype` or `loci` to their names"
        )
    return likely[0]


def _columns_that_spell(sheet: Sheet, key: int, values: int | None, names: list[str] | None) -> list[int]:
    """Locus columns beside a genotype column, if they say the same as its bits or its labels."""
    if names is not None:
        return [sheet.named(name, "loci") for name in names] if {*names} <= {*sheet.names} else []
    columns = genotypes.varying(sheet, genotypes.binary_columns(sheet, [key, values]))
    if not columns:
        return []
    cells, strings = genotypes.unwrapped(sheet.columns[key]), genotypes.from_columns(sheet, columns)
    pairs = {*zip(cells, strings, strict=True)}
    if all(map(genotypes.is_bits, cells)):
        return columns if all(cell.zfill(len(columns)) == string for cell, string in pairs) else []
    one_to_one = len(pairs) == len({*cells}) == len({*strings})
    return genotypes.locus_columns(sheet, [key, values], complete=True) if one_to_one else []


def _strings(sheet: Sheet, key: int, reference: str | None, length: int | None, complete: bool) -> list[str]:
    cells = genotypes.unwrapped(sheet.columns[key])
    if reference is None:
        return genotypes.padded(sheet, cells, length, complete)
    (reference,) = genotypes.unwrapped([str(reference)])
    if genotypes.is_bits(reference):
        cells = genotypes.padded(sheet, cells, len(reference), complete)
    return genotypes.from_letters(sheet, cells, reference)


def _unitation_table(sheet: Sheet, measurements: Measurements, ones: str | None, length: int | None) -> UnitationTable:
    values = measurements.named_column(sheet)
    key = sheet.find(_is_ones_heading, "ones") if ones is None else sheet.named(ones, "ones")
    if key is None:
        if len(sheet.names) != 2 or any(map(genotypes.is_genotype_heading, sheet.names)):
            raise sheet.error("found no column with the number of ones; call it ones, or set `ones` to its name")
        key = 1 if values == 0 else 0
    counts = []
    for row, cell in enumerate(sheet.columns[key]):
        whole = _WHOLE.fullmatch(cell)
        if whole is None or int(whole[1]) > (length or MOST_ONES):
            limit = f"{length or MOST_ONES:,}"
            raise sheet.error(f"the number of ones is {cell!r}, but must be a whole number from 0 to {limit}", row)
        counts.append(int(whole[1]))
    if length is None and measurements.missing is not None:
        raise sheet.error("with rows missing, the number of loci cannot be told from the table; set `length`")
    if (length or 0) > MOST_ONES:
        raise LimitError(f"length is {length:,}, but a unitation table may have at most {MOST_ONES:,} loci")
    values = measurements.only_column(sheet, [key]) if values is None else values
    size = (length or max(counts)) + 1
    return UnitationTable(tuple(measurements.table(sheet, values, counts, size, "the class with {} ones".format)))
