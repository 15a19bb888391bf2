"""Genotypes written as lists of mutations, such as WT, "A, B" or A12G:C40T."""

import re
from collections.abc import Sequence

from gadyn.files.genotypes import BLANK, Genotypes
from gadyn.files.options import setting
from gadyn.files.sheets import Sheet, is_numeral

_is_wild_type = re.compile(
    r"(?i)[\W_]*(wt|wild.?type|anc(estor|estral)?|parent|root|ref(erence)?|none|[-–]|p\.=)\W*"
).fullmatch
_RESIDUE = "[A-Za-z]|Ala|Arg|Asn|Asp|Cys|Gln|Glu|Gly|His|Ile|Leu|Lys|Met|Phe|Pro|Ser|Thr|Trp|Tyr|Val|Ter"
_substitution = re.compile(rf"({_RESIDUE})(-?\d{{1,9}})({_RESIDUE}|[*=])").fullmatch
_HGVS = re.compile(r"^p\.\[?(?=[A-Z][a-z]{0,2}\d)([^\]]+)\]?$")
_SEPARATOR = re.compile(r"[,;:+/|]|(?<=\d[A-Z])[-_](?=[A-Z]\d)")


def mutation_lists(cells: Sequence[str]) -> dict[str, set[str]]:
    """The mutations that each cell names, or nothing unless the column evidently holds such lists."""
    if all(is_numeral(cell) or cell in BLANK or _is_wild_type(cell) for cell in cells):
        return {}
    is_punctuated, whole = any(map(_SEPARATOR.search, cells)), {*cells}

    def listed(cell: str) -> set[str]:
        """Spaces separate names where nothing else does, and between names that have rows of their own."""
        parts = map(str.strip, _SEPARATOR.split(_HGVS.sub(r"\1", cell)))
        lists = ([part] if is_punctuated and not whole.issuperset(part.split()) else part.split() for part in parts)
        return {name for names in lists for name in names if not _is_silent(name)}

    wild = {cell for cell in cells if _is_wild_type(cell)}
    lists = {cell: set() if cell in BLANK | wild else listed(cell) for cell in cells}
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
    if loci is None:
        _require_distinct(sheet, present, {*map(frozenset, lists.values())})
    loci, sites = loci or present, dict[str, str]()
    for name in loci:
        if name not in present:
            raise sheet.error(f"no genotype has the mutation {name!r}; the table's are {', '.join(present)}")
        site = found[1] + found[2] if (found := _substitution(name)) else f" {name}"
        if (rival := sites.setdefault(site, name)) != name:
            advice = setting("the mutations to keep", loci=list(sites.values()))
            raise sheet.error(f"{rival} and {name} are at one locus, which can have only two alleles", advice)
    rows = [row for row, cell in enumerate(cells) if lists[cell].issubset(loci)]
    strings = ["".join("01"[name in lists[cells[row]]] for name in loci) for row in rows]
    return Genotypes(sheet.only(rows), strings, loci)


def _require_distinct(sheet: Sheet, names: list[str], genotypes: set[frozenset[str]]) -> None:
    """Refuse a misspelling or a stray word, which would be a locus with most of its genotypes missing."""
    if len(genotypes) == 1 << len(names):
        return
    advice, spellings = setting("the true mutations", loci=names), dict[str, str]()
    telling = {name for genotype in genotypes for name in genotype if genotype - {name} in genotypes}
    for name in sorted(names, key=lambda name: (name.isalnum(), name)):
        if (other := spellings.setdefault(name.lower(), name)) != name:
            raise sheet.error(f"{other} and {name} differ only in case", "use one spelling", advice)
        if name not in telling and not _substitution(name):
            raise sheet.error(f"{name!r} tells no rows apart, so it may not be a mutation", "remove it", advice)


def _is_silent(name: str) -> bool:
    """Whether a substitution leaves its site as it was, as V39V does."""
    return (found := _substitution(name)) is not None and found[3] in (found[1], "=")


def _place(name: str) -> tuple[int, str, str]:
    """Substitutions go by position, and other mutations by name, with m2 before m10."""
    found = _substitution(name)
    return int(found[2]) if found else 0, re.sub(r"\d+", lambda digits: digits[0].zfill(9), name.lower()), name
