"""A table's genotypes, from a column of bits or letters, or from a 0/1 column for each locus."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from gadyn.files.sheets import Sheet

_BITS = {"0": "0", "1": "1", "0.0": "0", "1.0": "1", "0,0": "0", "1,0": "1", "false": "0", "true": "1"}
_WRAPPING = re.compile(r"""[\s'"]|^=|(?<=[01])[.,]0+$""")
"""What spreadsheets put around bits, as in '0011, ="0011" and 11.0."""


def bit(cell: str) -> str:
    """The digit that a locus column's cell means, or no text if it means neither 0 nor 1."""
    return _BITS.get(cell.lower(), "")


def unwrapped(cells: Iterable[str]) -> list[str]:
    return [cell if cell.isalnum() else _WRAPPING.sub("", cell) for cell in cells]


def is_bits(cell: str) -> bool:
    return bool(cell) and not cell.strip("01")


def from_cells(sheet: Sheet, column: int, reference: str | None, length: int | None, complete: bool) -> list[str]:
    """The bits of each row of a genotype column."""
    cells = unwrapped(sheet.columns[column])
    if reference is None:
        return _padded(sheet, cells, length, complete)
    if is_bits(reference) and all(map(is_bits, cells)):
        cells = _padded(sheet, cells, len(reference), complete)
    return _from_letters(sheet, cells, reference)


def _padded(sheet: Sheet, cells: list[str], length: int | None, complete: bool) -> list[str]:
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


def _from_letters(sheet: Sheet, cells: list[str], reference: str) -> list[str]:
    """0 where a genotype has the reference's allele, and 1 where it has the other."""
    for row, cell in enumerate(cells):
        if len(cell) != len(reference):
            raise sheet.error(f"the genotype {cell!r} has {len(cell)} loci, but {reference} has {len(reference)}", row)
    # Case tells alleles apart, as in "aB", only if the letters themselves never do.
    by_case = {cell.upper() for cell in cells} == {reference.upper()}
    columns = []
    for locus, letters in enumerate(zip(reference, *cells, strict=True)):
        alleles = list(letters) if by_case else [letter.upper() for letter in letters]
        if len(set(alleles)) == 1 < len(set(letters[1:])):
            row = letters.index(letters[1].swapcase(), 1) - 1
            raise sheet.error(
                f"only case varies at position {locus + 1}; use one case, or two letters for two alleles", row
            )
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


def variable_sites(
    sheet: Sheet, column: int, reference: str, strings: list[str], length: int | None, complete: bool
) -> dict[int, str] | None:
    """{position: a name such as V39A} for the sites at which sequences vary, or None if every site is a locus."""
    rows = {site: bits.index("1") for site, bits in enumerate(zip(*strings, strict=True)) if "1" in bits}
    if len(rows) in (0, len(reference)) or length == len(reference):
        return None
    if length is None and not complete:
        raise sheet.error(
            f"the genotypes vary at only {len(rows)} of their {len(reference)} positions; set `length` to "
            f"{len(rows)} to leave the others out, or to {len(reference)} if their mutants are `missing`"
        )
    cells = unwrapped(sheet.columns[column])
    return {site: f"{reference[site]}{site + 1}{cells[row][site]}" for site, row in rows.items()}


def from_columns(sheet: Sheet, loci: Sequence[int]) -> list[str]:
    columns = [list(map(cache(bit), sheet.columns[locus])) for locus in loci]
    for locus, bits in zip(loci, columns, strict=True):
        if "" in bits:
            row = bits.index("")
            raise sheet.error(
                f"the locus {sheet.names[locus]!r} is {sheet.columns[locus][row]!r}, but must be 0 or 1; "
                "if that column is no locus, set `loci` to the names of those that are",
                row,
            )
    return list(map("".join, zip(*columns, strict=True)))
