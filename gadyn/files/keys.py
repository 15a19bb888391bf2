"""Which columns say what a row is: a genotype, an allele for each locus, or a number of ones."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple

from gadyn.files.genotypes import BLANK, allele, is_bits, joined, unwrapped
from gadyn.files.mutations import mutation_lists
from gadyn.files.options import Options, setting
from gadyn.files.sheets import Sheet, is_numeral, words

_GENOTYPE = {"genotype", "genotypes", "haplotype", "sequence", "seq", "string", "bitstring", "bits", "alleles"}
_MUTATIONS = {"mutant", "mutants", "mutation", "mutations", "variant", "aa_substitutions"}
_ONES = re.compile(r"((n|num|number) (of )?)?(ones|mutations)( count)?|unitation( class)?|u")
_NEVER_LOCI = {"", "replicate", "rep", "batch", "block", "plate", "run", "index", "id", "row", "unnamed", "ones"}
_is_summary = re.compile(r"(?!MEAN$|MEDIAN$)(?i:(grand )?totals?|sum|summary|mean|average|median):?").fullmatch
"""In capitals, MEAN could be a protein's sequence."""


class Keys(NamedTuple):
    """Columns by position. Where there are `loci`, a `genotype` column only repeats them. With neither, ones count."""

    genotype: int | None = None
    loci: Sequence[int] = ()


def is_genotype_heading(name: str) -> bool:
    return "".join(words(name)) in _GENOTYPE


def is_ones_heading(name: str) -> bool:
    return _ONES.fullmatch(" ".join(words(name))) is not None


def without_summaries(sheet: Sheet, values: Container[int], options: Options) -> Sheet:
    """The sheet less any first and last rows that have numbers, but no genotype or only a word such as Total."""

    def holds_keys(column: int) -> bool:
        name, cells = sheet.names[column], sheet.columns[column]
        is_named = is_genotype_heading(name) or is_ones_heading(name)
        return is_named or (column not in values and 2 * sum(map(is_bits, cells)) > len(cells))

    def is_summary(row: int) -> bool:
        cells = dict(enumerate(column[row] for column in sheet.columns))
        labels = {j for j, cell in cells.items() if _is_summary(cell) and sheet.columns[j].count(cell) == 1}
        empty = labels | {j for j, cell in cells.items() if cell in BLANK}
        if sheet.counted:
            return empty.issuperset(sheet.counted)
        if not empty or not all(is_numeral(cells[j]) for j in cells.keys() - empty):
            return False
        keys = {*filter(holds_keys, cells)}
        if labels & {0, *keys} or not keys <= empty:
            return keys <= empty
        # One blank cell may be the wild type, or a slip. Only a table that must have each genotype once shows a slip.
        if len(keys) == 1 and (
            options.missing is not None or options.replicates or mutation_lists(sheet.columns[min(keys)])
        ):
            return False
        return bool(keys) and not any(is_ones_heading(sheet.names[j]) for j in keys)

    rows = range(len(sheet.rows))
    first, last = (next((row for row in order if not is_summary(row)), 0) for order in (rows, rows[::-1]))
    return sheet if (first, last) == (0, rows[-1]) else sheet.only(rows[first : last + 1])


def find_keys(sheet: Sheet, values: Sequence[int], options: Options) -> Keys:
    """The keys of a table whose fitness is in the columns `values`, if that is known."""
    if options.genotype is not None:
        return Keys(sheet.named(options.genotype, "genotype"))
    genotype, names, reference = sheet.find(is_genotype_heading, "genotype"), options.loci or (), options.reference
    if genotype is None:
        headings = {words(name) for j, name in enumerate(sheet.names) if not (reference and j in values)}
        are_columns = (all if reference else any)(words(name) in headings for name in names)
    else:
        are_columns = reference is None and {*names} <= {*sheet.names}
    if names and are_columns:
        return Keys(genotype, [sheet.named(name, "loci") for name in names])
    if genotype is not None:
        return Keys(genotype, [] if reference or names else _labelled_loci(sheet, genotype, values))
    if not {*sheet.counted} <= {*binary_columns(sheet, ())}:
        return Keys(loci=sheet.counted)
    return _unnamed_keys(sheet, values, options)


def _labelled_loci(sheet: Sheet, genotype: int, values: Sequence[int]) -> list[int]:
    """The locus columns, if the genotypes are only labels for what those say."""
    cells, loci = unwrapped(sheet.columns[genotype]), _varying(sheet, binary_columns(sheet, [genotype, *values]))
    if not loci or all(map(is_bits, cells)):
        return []
    strings = joined(sheet, loci)
    one_to_one = len({*zip(cells, strings, strict=True)}) == len({*cells}) == len({*strings})
    return _locus_columns(sheet, [genotype, *values], complete=True) if one_to_one else []


def _unnamed_keys(sheet: Sheet, values: Sequence[int], options: Options) -> Keys:
    """The keys by what the columns hold."""
    held = {j: {*unwrapped({*cells})} for j, cells in enumerate(sheet.columns) if j not in values}
    if options.reference is None:  # a count such as 10 or 100 in every row is no column of bits
        likely = [j for j, cells in held.items() if len(cells) > 2 and all(map(is_bits, cells))]
    else:
        likely = [j for j, cells in held.items() if str(options.reference).upper() in map(str.upper, cells)]
    widths = {j: {*map(len, cells)} for j, cells in held.items() if all(map(str.isalpha, cells))}
    if not likely:
        lists = [j for j in held if mutation_lists(sheet.columns[j])]
        likely = lists or [j for j, width in widths.items() if len(held[j]) > 1 and len(width) == 1 < min(width)]
        ones = sheet.find(is_ones_heading, "ones")
        if ones is None or ones in likely or options.reference or _counts_loci(sheet, ones, values):
            if named := [j for j in lists if sheet.names[j].lower() in _MUTATIONS and options.reference is None]:
                return Keys(named[0], _labelled_loci(sheet, named[0], values))  # a 0/1 column may be only a flag
            if loci := _locus_columns(sheet, [*values, ones], complete=options.missing is None):
                return Keys(loci=loci)
        elif not likely or options.replicates or len(held[ones]) == len(sheet.rows):
            return Keys()
    if len(held) == (1 if values else 2):
        return Keys(min(held))
    if len(likely) == 1:
        return Keys(likely[0])
    if not likely and (letters := [j for j, width in widths.items() if width == {1}]):
        return Keys(loci=letters)
    names = [sheet.names[j] for j in likely or held or values]
    cause = f"cannot tell which of the columns {sheet.listed(held)} hold the genotypes"
    raise sheet.error(cause, setting("its name", genotype=names[0]), setting("their names", loci=names[:2]))


def spelling_columns(sheet: Sheet, genotype: int, values: Container[int]) -> list[int]:
    """The column that repeats each position of a genotype column, if all have one."""
    others = (j for j, name in enumerate(sheet.names) if j != genotype and j not in values and _may_be_locus(name))
    left = {j: tuple(map(allele, sheet.columns[j])) for j in others if len(allele(sheet.columns[j][0])) == 1}
    cells = unwrapped(sheet.columns[genotype])
    width, found = max(map(len, cells)), list[int]()
    for letters in zip(*(cell.zfill(width) for cell in cells), strict=True) if left else ():
        found += [j for j in left if left[j] == letters and j not in found][:1]
    return found if len(found) == width else []


def binary_columns(sheet: Sheet, taken: Container[int | None], share: float = 1) -> list[int]:
    """The columns that hold only zeros and ones, or over a `share` of them, and are not named like a label."""
    columns = []
    for column, (name, cells) in enumerate(zip(sheet.names, sheet.columns, strict=True)):
        if column not in taken and _may_be_locus(name):
            counts = {cell: count for cell, count in Counter(cells).items() if allele(cell) in ("0", "1")}
            bits = sum(counts.values())
            if bits == len(cells) or (
                "0" in map(allele, counts) and bits > share * len(cells)
            ):  # replicates count from 1
                columns.append(column)
    return columns


def _may_be_locus(name: str) -> bool:
    return " ".join(words(name)).removesuffix(" 0") not in _NEVER_LOCI


def _varying(sheet: Sheet, columns: Sequence[int]) -> list[int]:
    return [column for column in columns if len({*map(allele, {*sheet.columns[column]})}) > 1]


def _locus_columns(sheet: Sheet, taken: Container[int | None], complete: bool) -> list[int]:
    """The columns that are loci, or an error if an extra column could be one, or a locus an extra column."""
    binary = binary_columns(sheet, taken)
    loci = _varying(sheet, binary)
    strings = {*joined(sheet, loci)}
    # A locus with a slip or a third allele in it would make its rows look like replicates.
    if len(strings) < len(sheet.rows) and (mostly := _varying(sheet, binary_columns(sheet, taken, 0.5))) != loci:
        return mostly
    doubtful = [] if complete else [column for column in binary if column not in loci]
    if len(strings) < 1 << len(loci):
        doubtful += [c for i, c in enumerate(loci) if len({s[:i] + s[i + 1 :] for s in strings}) == len(strings)]
    if loci and doubtful:
        cause = f"the 0/1 column {sheet.names[doubtful[-1]]!r} tells no rows apart, so it may not be a locus"
        raise sheet.error(cause, setting("the true loci", loci=[sheet.names[column] for column in binary]))
    return loci


def _counts_loci(sheet: Sheet, ones: int, values: Sequence[int]) -> bool:
    """Whether the number of ones is only the sum of locus columns beside it."""
    loci = _varying(sheet, binary_columns(sheet, [*values, ones]))
    return [str(string.count("1")) for string in joined(sheet, loci)] == unwrapped(sheet.columns[ones])
