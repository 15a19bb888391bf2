"""Which columns say what a row is: a genotype, a 0/1 for each locus, or a number of ones."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple

from gadyn.files.genotypes import bit, from_columns, is_bits, unwrapped
from gadyn.files.sheets import Sheet, words

_GENOTYPE = {"genotype", "genotypes", "haplotype", "sequence", "seq", "string", "bitstring", "bits", "alleles"}
_ONES = re.compile(r"((n|num|number) (of )?)?(ones|mutations)( count)?|unitation( class)?|u")
_NEVER_LOCI = {"", "replicate", "rep", "batch", "block", "plate", "run", "index", "id", "row", "unnamed", "ones"}


class Keys(NamedTuple):
    """Columns by position. Where there are `loci`, a `genotype` column only repeats them."""

    genotype: int | None = None
    loci: Sequence[int] = ()
    by_ones: bool = False


def is_genotype_heading(name: str) -> bool:
    return "".join(words(name)) in _GENOTYPE


def is_ones_heading(name: str) -> bool:
    return _ONES.fullmatch(" ".join(words(name))) is not None


def find_keys(sheet: Sheet, values: int | None, names: list[str] | None, reference: str | None, complete: bool) -> Keys:
    """The keys of a table whose fitness is in column `values`. A `complete` one must have every genotype."""
    genotype = sheet.find(is_genotype_heading, "genotype")
    if genotype is not None:
        return Keys(genotype, [] if reference else _columns_that_spell(sheet, genotype, values, names))
    if reference is None and {*map(words, names or ())} & {*map(words, sheet.names)}:
        return Keys(loci=[sheet.named(name, "loci") for name in names or ()])
    if reference is None and not _bit_columns(sheet, values):
        ones = sheet.find(is_ones_heading, "ones")
        if ones is not None and not _counts_loci(sheet, ones, values):
            return Keys(by_ones=True)
        if loci := _locus_columns(sheet, [values, ones], complete):
            return Keys(loci=loci)
    return Keys(_unnamed_genotypes(sheet, values, reference))


def binary_columns(sheet: Sheet, taken: Container[int | None]) -> list[int]:
    """The columns that hold only zeros and ones, and are not named like a label."""
    return [column for column, share in _binary_shares(sheet, taken).items() if share == 1]


def _binary_shares(sheet: Sheet, taken: Container[int | None]) -> dict[int, float]:
    """How much of each column is 0 or 1. Numbers from 1 up, as replicates have, count for nothing."""
    shares = {}
    for column, (name, cells) in enumerate(zip(sheet.names, sheet.columns, strict=True)):
        if column not in taken and " ".join(words(name)).removesuffix(" 0") not in _NEVER_LOCI:
            counts = Counter(cells)
            others = sum(count for cell, count in counts.items() if not bit(cell))
            if not others or "0" in map(bit, counts):
                shares[column] = 1 - others / len(cells)
    return shares


def _varying(sheet: Sheet, columns: Sequence[int]) -> list[int]:
    return [column for column in columns if len({*map(bit, {*sheet.columns[column]})}) > 1]


def _locus_columns(sheet: Sheet, taken: Container[int | None], complete: bool) -> list[int]:
    """The columns that are loci, or an error if an extra column could be one, or a locus an extra column."""
    binary = binary_columns(sheet, taken)
    loci = _varying(sheet, binary)
    strings = {*from_columns(sheet, loci)}
    if len(strings) < len(sheet.rows):  # a locus with a slip in it would make its rows look like replicates
        from_columns(sheet, [column for column, share in _binary_shares(sheet, taken).items() if 0.5 < share < 1])
    doubtful = [] if complete else [column for column in binary if column not in loci]
    if len(strings) < 1 << len(loci):
        doubtful += [c for i, c in enumerate(loci) if len({s[:i] + s[i + 1 :] for s in strings}) == len(strings)]
    if loci and doubtful:
        raise sheet.error(
            f"the 0/1 column {sheet.names[doubtful[-1]]!r} tells no rows apart, so it may not be a locus; "
            f"set `loci` to the loci among {sheet.listed(binary)}"
        )
    return loci


def _bit_columns(sheet: Sheet, values: int | None) -> list[int]:
    """The columns of strings of several bits. A count such as 10 or 100 in every row is none."""
    columns = {column: {*unwrapped({*cells})} for column, cells in enumerate(sheet.columns) if column != values}
    return [column for column, cells in columns.items() if len(cells) > 2 and all(map(is_bits, cells))]


def _counts_loci(sheet: Sheet, ones: int, values: int | None) -> bool:
    """Whether the number of ones is only the sum of locus columns beside it."""
    loci = _varying(sheet, binary_columns(sheet, [values, ones]))
    return [str(string.count("1")) for string in from_columns(sheet, loci)] == unwrapped(sheet.columns[ones])


def _columns_that_spell(sheet: Sheet, genotype: int, values: int | None, names: list[str] | None) -> list[int]:
    """Locus columns beside a genotype column, if they say the same as its bits or its labels."""
    if names is not None:
        return [sheet.named(name, "loci") for name in names] if {*names} <= {*sheet.names} else []
    columns = _varying(sheet, binary_columns(sheet, [genotype, values]))
    if not columns:
        return []
    cells, strings = unwrapped(sheet.columns[genotype]), from_columns(sheet, columns)
    pairs = {*zip(cells, strings, strict=True)}
    if all(map(is_bits, cells)):
        return columns if all(cell.zfill(len(columns)) == string for cell, string in pairs) else []
    one_to_one = len(pairs) == len({*cells}) == len({*strings})
    return _locus_columns(sheet, [genotype, values], complete=True) if one_to_one else []


def _unnamed_genotypes(sheet: Sheet, values: int | None, reference: str | None) -> int:
    others = [column for column in range(len(sheet.names)) if column != values]
    if len(sheet.names) == 2:
        return others[0]
    if reference is None:
        likely = _bit_columns(sheet, values)
    else:
        likely = [column for column in others if reference.upper() in map(str.upper, sheet.columns[column])]
    if len(likely) != 1:
        raise sheet.error(
            f"found neither a genotype column nor a 0/1 column for each locus among {sheet.listed(others)}; "
            "set `genotype` or `loci` to their names"
        )
    return likely[0]
