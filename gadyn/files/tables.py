"""Landscapes from tables of measured fitness."""

import re
from collections.abc import Sequence
from typing import Any

from gacore.errors import InputError, LimitError
from gacore.landscapes.base import LONGEST_STRING
from gacore.landscapes.tables import FitnessTable
from gacore.landscapes.unitation import UnitationTable
from gacore.scalars import Number
from gacore.validation import COUNT, is_sequence, require_at_most
from gadyn.files import genotypes
from gadyn.files.keys import Keys, find_keys, is_genotype_heading, is_ones_heading
from gadyn.files.measurements import Measurements
from gadyn.files.sheets import Sheet, read_sheet, words

MOST_LOCI = 24

_WHOLE = re.compile(r"(\d{1,18})([.,]0{1,2})?")


def read_fitness_table(
    source: Any,
    *,
    genotype: str | None = None,
    fitness: str | Sequence[str] | None = None,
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

    - `genotype`, `fitness`: the names of those columns, where they are not evident. `fitness` may list replicates.
    - `loci`: the locus columns in order or, beside a genotype column, a name for each locus.
    - `reference`: for allele letters, the genotype that counts as all zeros. Only sites that vary are loci.
    - `length`: the number of loci, where leading zeros were lost and genotypes are missing.
    - `scale`: "fitness", "log" (natural), "log2", "log10", or "selection" for a fitness of 1 + s.
    - `replicates="mean"`: average repeated genotypes, on the table's own scale.
    - `missing`: the fitness (never its logarithm) of a genotype that is absent or unmeasured.
    - `decimal`: "." or ",", where a number such as 1,234 leaves that open.
    """
    measurements = Measurements(_column_names(fitness), scale, replicates, missing, decimal)
    sheet = _sheet(source, measurements, genotype, encoding)
    length = None if length is None else COUNT.check("length", length)
    if loci is not None and not (is_sequence(loci) and len(loci)):
        raise InputError(f'loci is {loci!r}, but must be a list of names, such as ["A", "B"]')
    names = None if loci is None else [str(name) for name in loci]
    values = measurements.named_column(sheet)
    reference = None if reference is None else genotypes.unwrapped([str(reference)])[0]
    complete = missing is None
    keys = (
        find_keys(sheet, values, names, reference, complete)
        if genotype is None
        else Keys(sheet.named(genotype, "genotype"))
    )
    if keys.by_ones:
        return _unitation_table(sheet, measurements, None, length)
    if keys.loci or keys.genotype is None:
        strings, names = genotypes.from_columns(sheet, keys.loci), [sheet.names[locus] for locus in keys.loci]
    else:
        wanted = length or (len(names) if names else None)
        strings = genotypes.from_cells(sheet, keys.genotype, reference, wanted, complete)
        if reference is not None and not genotypes.is_bits(reference):
            sites = genotypes.variable_sites(sheet, keys.genotype, reference, strings, wanted, complete)
            if sites is not None:
                strings = ["".join(string[site] for site in sites) for string in strings]
                names = names or list(sites.values())
    found = len(strings[0])
    _require_length(sheet, found, length)
    if values is None:
        values = measurements.only_column(sheet, [keys.genotype, *keys.loci])
    legend = f" (0 is the allele of {reference})" if reference else f" ({', '.join(names)})" if names else ""
    indices = [int(string, 2) for string in strings]
    table = measurements.table(sheet, values, indices, 1 << found, lambda i: f"the genotype {i:0{found}b}{legend}")
    return FitnessTable(tuple(table), None if names is None else tuple(names))


def read_unitation_table(
    source: Any,
    *,
    ones: str | None = None,
    fitness: str | Sequence[str] | None = None,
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
    measurements = Measurements(_column_names(fitness), scale, replicates, missing, decimal)
    length = None if length is None else COUNT.check("length", length)
    return _unitation_table(_sheet(source, measurements, ones, encoding), measurements, ones, length)


def _sheet(source: Any, measurements: Measurements, key: str | None, encoding: str) -> Sheet:
    def is_heading(name: str) -> bool:
        is_key = is_genotype_heading(name) or is_ones_heading(name)
        return is_key or measurements.is_heading(name) or (key is not None and words(name) == words(str(key)))

    sheet = read_sheet(source, is_heading, encoding)
    return sheet.stacked(measurements.columns, "fitness") if len(measurements.columns) > 1 else sheet


def _column_names(given: Any) -> list[str]:
    return [] if given is None else list(map(str, given if is_sequence(given) else [given]))


def _require_length(sheet: Sheet, found: int, length: int | None) -> None:
    if length not in (None, found):
        raise sheet.error(f"length is {length}, but the genotypes have {found} loci")
    if found > MOST_LOCI:
        raise LimitError(
            f"{sheet.origin}: {found} loci make 2^{found} genotypes, and a table may have at most {MOST_LOCI} loci; "
            "keep fewer, or write a FitnessFunction"
        )


def _unitation_table(sheet: Sheet, measurements: Measurements, ones: str | None, length: int | None) -> UnitationTable:
    values = measurements.named_column(sheet)
    key = sheet.find(is_ones_heading, "ones") if ones is None else sheet.named(ones, "ones")
    if key is None:
        if len(sheet.names) != 2 or any(map(is_genotype_heading, sheet.names)):
            raise sheet.error("found no column with the number of ones; call it ones, or set `ones` to its name")
        key = 1 if values == 0 else 0
    counts = []
    for row, cell in enumerate(sheet.columns[key]):
        whole = _WHOLE.fullmatch(cell)
        if whole is None or int(whole[1]) > (length or LONGEST_STRING):
            limit = f"{length or LONGEST_STRING:,}"
            raise sheet.error(f"the number of ones is {cell!r}, but must be a whole number from 0 to {limit}", row)
        counts.append(int(whole[1]))
    if length is None and measurements.missing is not None:
        raise sheet.error("with rows missing, the number of loci cannot be told from the table; set `length`")
    require_at_most("length", length or 0, LONGEST_STRING, "make it shorter")
    values = measurements.only_column(sheet, [key]) if values is None else values
    size = (length or max(counts)) + 1
    return UnitationTable(tuple(measurements.table(sheet, values, counts, size, "the class with {} ones".format)))
