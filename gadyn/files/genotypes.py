"""A table's genotypes as bits, from strings of bits or letters, or from a column for each locus."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from gadyn.files.options import Options, setting
from gadyn.files.sheets import Sheet

BLANK = {"", "nan", "NA", "None", "<NA>"}

_ALLELES = {"false": "0", "true": "1"} | {f"{digit}{mark}0": digit for digit in "0123456789" for mark in ".,"}
_WRAPPING = re.compile(r"""[\s'"]|^=|(?<=[01])[.,]0+$""")
"""What spreadsheets put around bits, as in '0011, ="0011" and 11.0."""


class Genotypes(NamedTuple):
    """The rows that count, the bits of each, and the names of the loci if the table has any."""

    sheet: Sheet
    strings: Sequence[str]
    loci: Sequence[str] | None


def allele(cell: str) -> str:
    """What a locus column's cell means."""
    return _ALLELES.get(cell.lower(), cell)


def unwrapped(cells: Iterable[str]) -> list[str]:
    return [cell if cell.isalnum() else _WRAPPING.sub("", cell) for cell in cells]


def is_bits(cell: str) -> bool:
    return bool(cell) and not cell.strip("01")


def joined(sheet: Sheet, loci: Sequence[int]) -> list[str]:
    """The genotypes that some locus columns spell."""
    columns = [list(map(cache(allele), sheet.columns[locus])) for locus in loci]
    for locus, alleles in zip(loci, columns, strict=True):
        if {*map(len, alleles)} != {1}:
            row = next(row for row, cell in enumerate(alleles) if len(cell) != 1)
            cause = f"the locus {sheet.names[locus] or locus + 1!r} is {alleles[row]!r}, but must be 0, 1 or a letter"
            others = [sheet.names[other] for other in loci if other != locus]
            raise sheet.error(cause, "correct it", setting("the true loci", loci=others), row=row)
    return list(map("".join, zip(*columns, strict=True)))


def from_alleles(sheet: Sheet, cells: list[str], names: Sequence[str] | None, options: Options) -> Genotypes:
    """Genotypes with a character for each site. `names` are the table's own for the sites."""
    length = options.length or len(options.loci or ()) or None
    if options.reference is None and not (options.variant and "".join(cells).isdecimal()):
        _require_bits(sheet, cells)
        return Genotypes(sheet, _padded(sheet, cells, length, options), options.loci or names)
    variant = unwrapped([str(options.variant or "")])[0]
    spelled = reference = "0" * len(variant) if options.reference is None else unwrapped([str(options.reference)])[0]
    if is_bits(reference) and all(map(is_bits, cells)):
        cells = _padded(sheet, cells, len(reference), options)
    for row, cell in [*enumerate(cells), (None, variant or reference)]:
        if len(cell) != len(reference):
            cause = f"the genotype {cell!r} has {len(cell)} loci, but {reference} has {len(reference)}"
            raise sheet.error(cause, row=row)
    if not _tells_by_case(sheet, cells, reference):
        cells, reference, variant = [cell.upper() for cell in cells], reference.upper(), variant.upper()
    other = _other_alleles(sheet, cells, reference, variant)
    sites = [site for site, letter in enumerate(reference) if other[site] != letter]
    if not variant and (is_bits(reference) or not sites or length == len(reference)):
        sites = list(range(len(reference)))
    elif not variant and len(sites) < len(reference) and length is None and options.missing is not None:
        advice = setting(f"{len(sites)} to leave the others out, or to {len(reference)}", length=len(sites))
        raise sheet.error(f"the genotypes vary at only {len(sites)} of their {len(reference)} positions", advice)
    names = options.loci or (names if names and len(names) == len(reference) else None)
    if names is None and len(sites) < len(reference):
        names = [str(site) if old.isdigit() else f"{old}{site + 1}{other[site]}" for site, old in enumerate(spelled)]
    if names is not None and len(names) == len(reference):
        names = [names[site] for site in sites]
    is_kept = re.compile("".join(f"[{re.escape(a + b)}]" for a, b in zip(reference, other, strict=True))).fullmatch
    rows = [row for row, cell in enumerate(cells) if is_kept(cell)]
    strings = ["".join("01"[cells[row][site] != reference[site]] for site in sites) for row in rows]
    return Genotypes(sheet.only(rows), strings, names)


def _require_bits(sheet: Sheet, cells: list[str]) -> None:
    row = next((row for row, cell in enumerate(cells) if not is_bits(cell)), None)
    if row is None:
        return
    if cells[row] in BLANK - {"NA"}:
        raise sheet.error("the row has no genotype", "give it one", "remove it", row=row)
    cause = f"the genotype {cells[row]!r} is not a string of bits"
    if len({*map(len, cells)}) > 1:
        raise sheet.error(cause, "write bits, letters of one length, or lists such as A12G:C40T", row=row)
    for site, letters in enumerate(zip(*cells, strict=True)):
        if len({*map(str.upper, letters)}) > 2:
            advice = setting("the two genotypes whose alleles are to be kept", reference=cells[0], variant=cells[-1])
            raise sheet.error(
                f"{cause}, and position {site + 1} has more than two alleles", advice, "correct it", row=row
            )
    raise sheet.error(cause, setting("the genotype that counts as all zeros", reference=cells[0]), row=row)


def _tells_by_case(sheet: Sheet, cells: list[str], reference: str) -> bool:
    """Case tells alleles apart, as in "aB", only if the letters themselves never do."""
    if {*map(str.upper, cells)} == {reference.upper()}:
        return True
    for site, letters in enumerate(zip(*cells, strict=True)):
        if len({*letters}) > 1 and {*map(str.upper, letters)} == {reference[site].upper()}:
            cause = f"only case varies at position {site + 1}; use one case, or two letters for two alleles"
            raise sheet.error(cause, row=letters.index(letters[0].swapcase()))
    return False


def _padded(sheet: Sheet, cells: list[str], length: int | None, options: Options) -> list[str]:
    """Bits with the leading zeros that a spreadsheet dropped. A table with every genotype shows its own length."""
    # Where any leading zero survives, nothing was dropped, so a genotype of another length is a slip.
    intact = any(cell[0] == "0" and len(cell) > 1 for cell in cells)
    told = length is not None or options.missing is None
    length = length or (Counter(map(len, cells)).most_common(1)[0][0] if intact else max(map(len, cells)))
    for row, cell in enumerate(cells):
        if len(cell) > length or (len(cell) < length and intact):
            raise sheet.error(f"the genotype {cell} has {len(cell)} loci, not {length}; correct it", row=row)
        if len(cell) < length and not told:
            cause = (
                f"the genotype {cell} seems to have lost leading zeros, and with genotypes missing it hides its length"
            )
            raise sheet.error(cause, setting("the number of loci", length=length), row=row)
    return [cell.zfill(length) for cell in cells]


def _other_alleles(sheet: Sheet, cells: list[str], reference: str, variant: str) -> str:
    """The genotype that counts as all ones. It has the reference's allele where there is no other."""
    if variant == reference:
        raise sheet.error(f"the variant {variant} is the reference itself; choose one that differs from it")
    other = ""
    for site, letters in enumerate(zip(*cells, strict=True)):
        found = [letter for letter, _ in Counter(letters).most_common() if letter != reference[site]]
        for option, given in (("reference", reference), ("variant", variant)):
            if given and given[site] not in letters and (variant or len(found) > 1):
                cause = f"no genotype has {given[site]} at position {site + 1}, as {given} does"
                raise sheet.error(cause, setting("a genotype of the table", **{option: cells[0]}))
        if len(found) > 1 and not variant:
            row = letters.index(found[-1])
            cause = f"{cells[row]} has a third allele, {found[-1]}, at position {site + 1}, beside {found[0]} and "
            advice = setting(f"the genotype whose alleles are to be kept beside {reference}", variant=cells[-1])
            raise sheet.error(cause + reference[site], advice, row=row)
        other += [*found, reference[site]][0]
    return variant or other
