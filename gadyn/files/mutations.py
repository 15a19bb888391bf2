"""Genotypes written as lists of mutations, such as WT, "A, B" or A12G:C40T."""

import re
from collections.abc import Sequence

from gadyn.files.genotypes import BLANK, Genotypes
from gadyn.files.options import setting
from gadyn.files.sheets import Sheet, is_numeral

_is_wild_type = re.compile(
    r"(?i)[\W_]*(wt|wild.?type|anc(estor|estral)?|parent|root|ref(erence)?|none|[-–])\W*"
).fullmatch
_substitution = re.compile(r"([A-Za-z])(-?\d{1,9})[A-Za-z*]").fullmatch
_SEPARATOR = re.compile(r"[,;:+/|]|(?<=\d[A-Z])[-_](?=[A-Z]\d)")


def mutation_lists(cells: Sequence[str]) -> dict[str, set[str]]:
    """The mutations that each cell names, or nothing unless the column evidently holds such lists."""
    if all(is_numeral(cell) or cell in BLANK or _is_wild_type(cell) for cell in cells):
        return {}
    split = _SEPARATOR.split if any(map(_SEPARATOR.search, cells)) else str.split
    wild = {cell for cell in cells if _is_wild_type(cell)}
    lists = {cell: set() if cell in BLANK | wild else {*map(str.strip, split(cell))} - {""} for cell in cells}
    singles = {name for names in lists.values() if len(names) == 1 for name in names}
    combines = any(len(names) > 1 and (wild or names <= singles) for names in lists.values())
    substitutes = all(_substitution(name) for names in lists.values() for name in names)
    return lists if combines or substitutes or (wild and len(lists) == 2) else {}


def from_mutations(sheet: Sheet, column: int, loci: Sequence[str] | None) -> Genotypes:
    """Each mutation is a locus. A blank is the wild type, and rows with a mutation beyond `loci` are left out."""
    cells = sheet.columns[column]
    lists = mutation_lists(cells)
    if any(map(_is_wild_type, lists)) and (blank := [cell for cell in BLANK & lists.keys() if not _is_wild_type(cell)]):
        raise sheet.error("the row has no genotype", "give it one", "remove it", row=cells.index(min(blank)))
    present = sorted(set[str]().union(*lists.values()), key=_place)
    if all(lists.values()) and not all(map(_substitution, present)):  # it would pass for a mutation
        raise sheet.error("no row is the wild type; call it WT")
    loci, sites = loci or present, dict[str, str]()
    for name in loci:
        if name not in present:
            raise sheet.error(f"no genotype has the mutation {name!r}; the table's are {', '.join(present)}")
        if (rival := sites.setdefault(name[:-1] if _substitution(name) else f" {name}", name)) != name:
            advice = setting("the mutations to keep", loci=list(sites.values()))
            raise sheet.error(f"{rival} and {name} are at one locus, which can have only two alleles", advice)
    rows = [row for row, cell in enumerate(cells) if lists[cell].issubset(loci)]
    strings = ["".join("01"[name in lists[cells[row]]] for name in loci) for row in rows]
    return Genotypes(sheet.only(rows), strings, loci)


def _place(name: str) -> tuple[int, str, str]:
    """Substitutions go by position, and other mutations by name, with m2 before m10."""
    found = _substitution(name)
    return int(found[2]) if found else 0, re.sub(r"\d+", lambda digits: digits[0].zfill(9), name.lower()), name
