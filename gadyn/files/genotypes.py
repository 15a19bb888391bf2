"""A table's genotypes, from a column of bits or letters, or from a 0/1 column for each locus."""

import re
from collections import Counter
from collections.abc import Container, Sequence

from gadyn.files.sheets import Sheet, words

_GENOTYPE = {"genotype", "genotypes", "haplotype", "sequence", "seq", "string", "bitstring", "bits", "alleles"}
_NEVER_LOCI = {"", "replicate", "rep", "batch", "block", "plate", "run", "index", "id", "row", "unnamed", "ones"}
_BITS = {"0": "0", "1": "1", "0.0": "0", "1.0": "1", "0,0": "0", "1,0": "1", "false": "0", "true": "1"}
_WRAPPING = re.compile(r"""[\s'"]|^=|(?<=[01])[.,]0+$""")
"""What spreadsheets put around bits, as in '0011, ="0011" and 11.0."""


def is_genotype_heading(name: str) -> bool:
    return "".join(words(name)) in _GENOTYPE


def unwrapped(cells: Sequence[str]) -> list[str]:
    return [cell if cell.isalnum() else _WRAPPING.sub("", cell) for cell in cells]


def is_bits(cell: str) -> bool:
    return bool(cell) and not cell.strip("01")


def padded(sheet: Sheet, cells: list[str], length: int | None, complete: bool) -> list[str]:
    """Bits with the leading zeros that a spreadsheet dropped. A `complete` table shows its own length."""
    for row, cell in enumerate(cells):
        if not is_bits(cell):
            raise sheet.error(
                f"the genotype {cell!r} is not a string of bits; for allele letters, set `reference` to the "
                "genotype that counts as all zeros",
                row,
            )
    # Where any leading zero survives, nothing was dropped, so a genotype of another length is a slip.
    intact = any(cell[0] == "0" and len(cell) > 1 for cell in cells)
    told = length is not None or complete
    length = length or (Counter(map(len, cells)).most_common(1)[0][0] if intact else max(map(len, cells)))
    for row, cell in enumerate(cells):
        if len(cell) > length or (len(cell) < length and intact):
            raise sheet.error(f"the genotype {cell} has {len(cell)} loci, not {length}; correct it", row)
        if len(cell) < length and not told:
            raise sheet.error(
                f"the genotype {cell} seems to have lost leading zeros, and with genotypes missing the number "
                "of loci cannot be told; set `length`",
                row,
            )
    return [cell.zfill(length) for cell in cells]


def from_letters(sheet: Sheet, cells: list[str], reference: str) -> list[str]:
    """0 where a genotype has the reference's allele, and 1 where it has the other."""
    for row, cell in enumerate(cells):
        if len(cell) != len(reference):
            raise sheet.error(f"the genotype {cell!r} has {len(cell)} loci, but {reference} has {len(reference)}", row)
    columns = []
    for locus, letters in enumerate(zip(reference, *cells, strict=True)):
        # Case tells alleles apart, as in "aB", only where the letters themselves do not.
        alleles = [letter.upper() for letter in letters] if len({*"".join(letters).upper()}) > 1 else list(letters)
        counts = Counter(allele for allele in alleles if allele != alleles[0])
        if len(counts) > 1:
            (usual, _), *_, (rare, _) = counts.most_common()
            row = alleles.index(rare) - 1
            raise sheet.error(
                f"{cells[row]} has a third allele, {rare}, at position {locus + 1}, beside {alleles[0]} "
                f"(the reference) and {usual}; a locus has two, so leave out the rows with one of them",
                row,
            )
        columns.append(["0" if allele == alleles[0] else "1" for allele in alleles[1:]])
    return list(map("".join, zip(*columns, strict=True)))


def from_columns(sheet: Sheet, loci: Sequence[int]) -> list[str]:
    columns = [[_BITS.get(cell.lower(), "") for cell in sheet.columns[locus]] for locus in loci]
    for locus, bits in zip(loci, columns, strict=True):
        if "" in bits:
            row = bits.index("")
            raise sheet.error(
                f"the locus {sheet.names[locus]!r} is {sheet.columns[locus][row]!r}, but must be 0 or 1; "
                "if that column is no locus, set `loci` to the names of those that are",
                row,
            )
    return list(map("".join, zip(*columns, strict=True)))


def binary_columns(sheet: Sheet, taken: Container[int | None]) -> list[int]:
    """The columns that hold only zeros and ones, and are not named like a label."""
    return [column for column, share in _binary_shares(sheet, taken).items() if share == 1]


def varying(sheet: Sheet, columns: Sequence[int]) -> list[int]:
    return [column for column in columns if len({*from_columns(sheet, [column])}) > 1]


def locus_columns(sheet: Sheet, taken: Container[int | None], complete: bool) -> list[int]:
    """The columns that are loci, or an error if an extra column could be one, or a locus an extra column."""
    binary = binary_columns(sheet, taken)
    loci = varying(sheet, binary)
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


def _binary_shares(sheet: Sheet, taken: Container[int | None]) -> dict[int, float]:
    """How much of each column is 0 or 1. Numbers from 1 up, as replicates have, count for nothing."""
    shares = {}
    for column, (name, cells) in enumerate(zip(sheet.names, sheet.columns, strict=True)):
        if column not in taken and " ".join(words(name)).removesuffix(" 0") not in _NEVER_LOCI:
            counts = Counter(_BITS.get(cell.lower()) for cell in cells)
            if counts["0"] or not counts[None]:
                shares[column] = 1 - counts[None] / len(cells)
    return shares
