"""Landscapes from tables of measured fitness."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, TextIO

from gacore.errors import LimitError
from gacore.landscapes.base import LONGEST_STRING
from gacore.landscapes.tables import FitnessTable
from gacore.landscapes.unitation import UnitationTable
from gacore.scalars import Number
from gacore.validation import require_at_most
from gadyn.files.genotypes import Genotypes, from_alleles, joined, unwrapped
from gadyn.files.keys import Keys, find_keys, is_genotype_heading, is_ones_heading, spelling_columns, without_summaries
from gadyn.files.measurements import fitness_values, is_fitness_heading, named_columns, only_column
from gadyn.files.mutations import from_mutations, mutation_lists
from gadyn.files.options import Options, Scale, setting
from gadyn.files.sheets import WHOLE, Sheet, words
from gadyn.files.sources import read_sheet
from gadyn.results.atomic import FilePath

if TYPE_CHECKING:
    from pandas import DataFrame, Series

type Source = FilePath | TextIO | DataFrame | Series | Mapping[Any, Any]

MOST_LOCI = 24


def read_fitness_table(
    source: Source,
    *,
    genotype: str | None = None,
    fitness: str | Sequence[str] | None = None,
    loci: Sequence[str] | None = None,
    reference: str | None = None,
    variant: str | None = None,
    length: int | None = None,
    scale: Scale | None = None,
    replicates: Literal["mean"] | None = None,
    missing: Number | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str = "utf-8-sig",
) -> FitnessTable | UnitationTable:
    """Read a landscape from a table of genotypes and their fitness. Whatever is ambiguous is an error.

    Genotypes are bits, allele letters, lists of mutations, or a column for each locus. A table that has the
    number of ones instead is read as `read_unitation_table` reads it.

    Parameters
    ----------
    source : path, text file, DataFrame or mapping
        Delimited text (MAGELLAN's and R's too), gpmap's JSON, a dict of columns, or one from genotypes to fitness.
    genotype, fitness : str, optional
        The names of those columns, where they are not evident. `fitness` may be a list of replicates.
    loci : sequence of str, optional
        The locus columns or the mutations to keep, in order. Beside a column of bits or letters, a name for each locus.
    reference : str, optional
        For allele letters, the genotype that counts as all zeros. Only sites that vary are loci.
    variant : str, optional
        The genotype that counts as all ones. Rows with an allele of neither it nor `reference` are left out.
    length : int, optional
        The number of loci, where genotypes are missing and the table does not show it.
    scale : {"fitness", "log", "log2", "log10", "selection"}, optional
        What the values are. "log" is natural, and "selection" means a fitness of 1 + s.
    replicates : {"mean"}, optional
        Average repeated genotypes, on the table's own scale.
    missing : number, optional
        The fitness (never its logarithm) of a genotype that is absent or unmeasured.
    decimal : {".", ","}, optional
        The decimal mark, where a number such as 1,234 leaves that open.
    encoding : str
        That of a file which is not UTF-8.

    Returns
    -------
    FitnessTable or UnitationTable
        The landscape, with the table's names for the loci.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.read_fitness_table({"WT": 1, "A12G": 0.9, "C40T": 0.8, "A12G:C40T": 1.2})
    FitnessTable(values=(1, 0.8, 0.9, 1.2), loci=('A12G', 'C40T'))
    >>> gd.read_fitness_table({"QA": 1, "QG": 0.7, "QT": 1.2}, reference="QA", variant="QT")
    FitnessTable(values=(1, 1.2), loci=('A2T',))
    """
    options = Options(fitness, genotype, None, loci, reference, variant, length, scale, replicates, missing, decimal)
    sheet, values, options = _opened(source, options, encoding)
    keys = find_keys(sheet, values, options)
    if keys == Keys():
        return _unitation_table(sheet, values, options)
    spelling = () if keys.genotype is None else keys.loci or spelling_columns(sheet, keys.genotype, values)
    sheet, strings, names = _genotypes(sheet, keys, spelling, options)
    if not strings or not strings[0]:
        raise sheet.error("no genotypes are left to compare; the table needs two that differ in the chosen alleles")
    found = len(strings[0])
    if length not in (None, found):
        raise sheet.error(f"length is {length}, but the genotypes have {found} loci")
    if found > MOST_LOCI:
        cause = f"{found} loci make 2^{found} genotypes, and a table may have at most {MOST_LOCI} loci"
        raise LimitError(f"{sheet.origin}: {cause}", "keep fewer with `variant` or `loci`", "write a FitnessFunction")
    values = values or [only_column(sheet, [keys.genotype, *keys.loci, *spelling])]
    legend = f" (0 is the allele of {reference})" if reference else f" ({', '.join(names)})" if names else ""
    indices = [int(string, 2) for string in strings]
    table = fitness_values(sheet, values, indices, 1 << found, lambda i: f"the genotype {i:0{found}b}{legend}", options)
    return FitnessTable(table, None if names is None else tuple(names))


def read_unitation_table(
    source: Source,
    *,
    ones: str | None = None,
    fitness: str | Sequence[str] | None = None,
    length: int | None = None,
    scale: Scale | None = None,
    replicates: Literal["mean"] | None = None,
    missing: Number | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str = "utf-8-sig",
) -> UnitationTable:
    """Read a landscape from a table with a column for the number of ones, and one for fitness.

    Parameters
    ----------
    source, fitness, scale, replicates, missing, decimal, encoding
        As in `read_fitness_table`.
    ones : str, optional
        The name of that column, where it is not evident.
    length : int, optional
        The number of loci. By default it is the largest number of ones, but `missing` needs it.

    Returns
    -------
    UnitationTable

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.read_unitation_table({"ones": [0, 1], "s": [0, -0.1]}, scale="selection", length=2, missing=0).values
    (1, 0.9, 0)
    """
    options = Options(
        fitness, ones=ones, length=length, scale=scale, replicates=replicates, missing=missing, decimal=decimal
    )
    return _unitation_table(*_opened(source, options, encoding))


def _opened(source: Source, options: Options, encoding: str) -> tuple[Sheet, list[int], Options]:
    """The rows of the table, its fitness columns if their names tell, and the options with the file's own."""

    def is_heading(name: str) -> bool:
        is_named = words(name) in (words(str(key)) for key in (options.genotype, options.ones) if key is not None)
        return is_named or is_genotype_heading(name) or is_ones_heading(name) or is_fitness_heading(name, options)

    sheet = read_sheet(source, is_heading, encoding)
    options = replace(options, **{key: getattr(options, key) or value for key, value in sheet.declared.items()})
    values = [j for j, name in enumerate(sheet.names) if len(name) > 1 and is_fitness_heading(name, options)]
    sheet = without_summaries(sheet, values, options)
    return sheet, named_columns(sheet, options), options


def _genotypes(sheet: Sheet, keys: Keys, spelling: Sequence[int], options: Options) -> Genotypes:
    loci = keys.loci or spelling
    names = [sheet.names[locus] for locus in loci] if loci and all(sheet.names[locus] for locus in loci) else None
    if keys.loci or keys.genotype is None:
        return from_alleles(sheet, joined(sheet, loci), names, replace(options, loci=None))
    cells = sheet.columns[keys.genotype]
    if options.reference is None and mutation_lists(cells):
        return from_mutations(sheet, keys.genotype, options.loci)
    return from_alleles(sheet, joined(sheet, loci) if loci else unwrapped(cells), names or sheet.sites, options)


def _unitation_table(sheet: Sheet, values: list[int], options: Options) -> UnitationTable:
    key = sheet.find(is_ones_heading, "ones") if options.ones is None else sheet.named(options.ones, "ones")
    if key is None:
        others = [column for column in range(len(sheet.names)) if column not in values]
        if len(others) != (1 if values else 2) or any(map(is_genotype_heading, sheet.names)):
            raise sheet.error("found no column with the number of ones", setting("its name", ones=sheet.names[0]))
        key = others[0]
    counts, most = [], options.length or LONGEST_STRING
    for row, cell in enumerate(sheet.columns[key]):
        whole = WHOLE.fullmatch(cell)
        if whole is None or int(whole[1]) > most:
            raise sheet.error(f"the number of ones is {cell!r}, but must be a whole number from 0 to {most:,}", row=row)
        counts.append(int(whole[1]))
    if options.length is None and options.missing is not None:
        raise sheet.error(
            "with rows missing, the table hides its length", setting("the number of loci", length=max(counts))
        )
    require_at_most("length", most, LONGEST_STRING, "make it shorter")
    values, size = values or [only_column(sheet, [key])], (options.length or max(counts)) + 1
    return UnitationTable(fitness_values(sheet, values, counts, size, "the class with {} ones".format, options))
