import io
import math
import random
from fractions import Fraction

import numpy as np
import pandas
import pytest

import gadyn as gd

VALUES = (1, 0.95, 1.125, 1250.5, 0.7, 1.023, 2, 0.001)
STRINGS = [format(index, "03b") for index in range(8)]
ROWS = [f"{string},{value}" for string, value in zip(STRINGS, VALUES, strict=True)]
CLEAN = "\n".join(["genotype,fitness", *ROWS, ""])
BY_LOCUS = "\n".join(["A,b b,=C,fitness", *(",".join(row[:3]) + row[3:] for row in ROWS), ""])
LETTERS = "sequence,fitness\nAC,1\nAT,2\nGC,3\nGT,4\n"
ONES = "ones,fitness\n0,5\n1,4.8\n2,4.625\n3,3.5\n"


@pytest.fixture
def read(tmp_path):
    def from_text(text, reader=gd.read_fitness_table, **options):
        (tmp_path / "table.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return reader(tmp_path / "table.csv", **options)

    return from_text


def each_row(text, change):
    header, *rows = text.splitlines()
    return "\n".join([change(header, None), *(change(row, index) for index, row in enumerate(rows))])


def shuffled(text):
    header, *rows = text.splitlines()
    return "\n".join([header, *random.Random(1).sample(rows, len(rows))])


FORMS = {
    "clean": str,
    "semicolons with decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "semicolons with points": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "tabs with decimal commas": lambda text: text.replace(",", "\t").replace(".", ","),
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "capitals": lambda text: text.upper(),
    "spaces": lambda text: " " + text.replace(",", " , ").replace("\n", " \n "),
    "empty rows": lambda text: "\n,,\n" + text.replace("\n", "\n\n,\n"),
    "quotes": lambda text: each_row(text, lambda row, _: '"' + row.replace(",", '","') + '"'),
    "title": lambda text: "Fitness, as measured\nDate,2020\n\n" + text,
    "comments": lambda text: "# made up\n" + text + "# the end, 1\n",
    "row order": shuffled,
    "notes": lambda text: each_row(text, lambda row, i: row + (",note" if i is None else ',"a; b, 3\nc"')),
    "numbers beside": lambda text: each_row(text, lambda row, i: row + (",fitness sd,n" if i is None else ",0.5,1")),
    "index": lambda text: each_row(text, lambda row, i: f"{'' if i is None else i},{row}"),
    "trailing commas": lambda text: text.replace("\n", ",\n"),
    "longer name": lambda text: text.replace("fitness", "Relative_Fitness"),
    "other name": lambda text: text.replace("fitness", "growth"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_a_table_give_one_landscape(form, read):
    change = FORMS[form]
    assert read(change(CLEAN)) == gd.FitnessTable(VALUES)
    by_locus = read(change(BY_LOCUS))
    assert by_locus.values == VALUES and [name.lower() for name in by_locus.locus_names] == ["a", "b b", "=c"]
    assert read(change(LETTERS), reference="ac").values == (1, 2, 3, 4)
    for reader in (gd.read_unitation_table, gd.read_fitness_table):
        assert read(change(ONES), reader) == gd.UnitationTable((5, 4.8, 4.625, 3.5))


@pytest.mark.parametrize(
    "spell", [lambda s: str(int(s)), "'{}".format, '="{}"'.format, " ".join, lambda s: f"{int(s)}.0"]
)
def test_genotypes_as_spreadsheets_leave_them(spell, read):
    assert read(each_row(CLEAN, lambda row, i: row if i is None else spell(row[:3]) + row[3:])).values == VALUES


def test_frames_and_dicts(tmp_path):
    (tmp_path / "clean.csv").write_text(CLEAN)
    frame = pandas.read_csv(tmp_path / "clean.csv")
    mapping = dict(zip(STRINGS, VALUES, strict=True))
    sources = [
        frame,
        frame.set_index("genotype"),
        frame.astype({"fitness": np.float32}),
        pandas.DataFrame({"w": VALUES}, index=STRINGS),
        pandas.Series(mapping),
        frame.to_dict("list"),
        frame.to_dict(),
        mapping,
        io.StringIO(CLEAN),
        {tuple(map(int, string)): value for string, value in mapping.items()},
    ]
    assert [gd.read_fitness_table(source).values for source in sources] == [VALUES] * len(sources)
    flags = pandas.DataFrame({"S": [False, False, True, True], "x": [0.0, 1, 0, 1], "w": [1, 2, 3, Fraction(1, 3)]})
    assert gd.read_fitness_table(flags) == gd.FitnessTable((1, 2, 3, Fraction(1, 3)), ("S", "x"))
    assert gd.read_unitation_table({2: 1, 0: 3, 1: 2}).values == (3, 2, 1)


@pytest.mark.parametrize(
    ("text", "options", "values"),
    [
        ("0,1\n1,2\n", {}, (1, 2)),
        ("genotype  fitness\n 0   1.5\n 1   2\n", {}, (1.5, 2)),
        ("genotype,log fitness\n0,-inf\n1,−1\n", {"scale": "log"}, (0, math.exp(-1))),
        ("genotype,x\n0,2\n1,-1\n", {"scale": "log10"}, (100, 0.1)),
        ("genotype,s\n0,-0.9\n1,14%\n", {"scale": "selection"}, (0.1, 1.14)),
        ("genotype,fitness\n0,0.1\n1,NA\n0,0.2\n1,3\n", {"replicates": "mean"}, (0.15, 3)),
        ("genotype,fitness\n0,1\n0,3\n", {"replicates": "mean", "scale": "log2", "missing": 0}, (4, 0)),
        ("genotype,fitness\n0,1\n1,\n10,3\n", {"length": 2, "missing": "1/2"}, (1, 0.5, 3, 0.5)),
        ('genotype,fitness\n0,"1,250"\n1,980\n', {"decimal": "."}, (1250, 980)),
        ('genotype,fitness\n0,"1,250.5"\n1,1.5\n', {}, (1250.5, 1.5)),
        ("genotype;fitness\n0;1,000\n1;1,023\n", {}, (1, 1.023)),
        ("genotype,fitness\nab,1\nAb,3\naB,2\nAB,4\n", {"reference": "ab"}, (1, 2, 3, 4)),
        ("genotype,fitness\nac,1\nAT,2\nGc,3\ngt,4\n", {"reference": "GT"}, (4, 3, 2, 1)),
        ("genotype,fitness\nAC,1\nAT,2\n", {"reference": "ac", "missing": 0, "length": 2}, (1, 2, 0, 0)),
        ("strain,code,a,b\nx,AC,1,5\ny,AT,2,6\n", {"reference": "AC", "fitness": "B"}, (5, 6)),
        ("genotype,69,104,fitness\nwt,0,0,1\nx,1,0,3\ny,0,1,2\nxy,1,1,4\n", {}, (1, 2, 3, 4)),
        ("a,b,mutations,fitness\n0,0,0,1\n0,1,1,2\n1,0,1,3\n1,1,2,4\n", {}, (1, 2, 3, 4)),
        ("a,b,fitness\n0,0,1\n0,1,2\n1,0,3\n1,1,4\n", {"loci": ["b", "a"]}, (1, 3, 2, 4)),
        ("a,replicate,fitness\n0,0,1\n0,1,2\n1,0,3\n1,1,4\n", {"replicates": "mean"}, (1.5, 3.5)),
        ("genotype,day 1,day 2\n0,1,3\n1,NA,5\n", {"fitness": ["day 1", "day 2"], "replicates": "mean"}, (2, 5)),
        ("a,x,y\n0,1,0\n1,0,0\n0,1,1\n", {"fitness": ["x", "y"], "replicates": "mean"}, (0.75, 0)),
        ("genotype,fitness\n11,1\n21,3\n12,2\n22,4\n", {"reference": "11"}, (1, 2, 3, 4)),
        ("u,peak,fitness\n0,0,1\n1,1,2\n2,0,1\n", {}, (1, 2, 1)),
        ("ones,fitness\n0,5\n", {"missing": 1, "length": 3}, (5, 1, 1, 1)),
        ("genotype,fitness,note\n0,1,café\n1,2,\n".encode("cp1252"), {"encoding": "cp1252"}, (1, 2)),
    ],
)
def test_instructions(text, options, values, read):
    assert read(text, **options).values == values


def test_only_the_variable_sites_of_sequences_are_loci():
    wild = "MV" + "G" * 40 + "DK"
    table = {wild: 1, wild.replace("V", "A"): 3, wild.replace("D", "N"): 2}
    found = gd.read_fitness_table(table | {wild.replace("V", "A").replace("D", "N"): 4}, reference=wild)
    assert found == gd.FitnessTable((1, 2, 3, 4), ("V2A", "D43N"))
    partial = gd.read_fitness_table(table, reference=wild, missing=0, loci=["x", "y"])
    assert partial == gd.FitnessTable((1, 2, 3, 0), ("x", "y"))


def test_names_for_a_genotype_column(read):
    assert read(CLEAN, loci=["x", "y", "z"]) == gd.FitnessTable(VALUES, ("x", "y", "z"))
    assert read("genotype,p,q,w\n0,0,0,1\n1,0,1,2\n10,1,0,3\n11,1,1,4\n").locus_names == ("p", "q")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN.replace("010,1.125\n", ""), {}, "genotype 010 has no fitness; .*`missing`"),
        (CLEAN.replace("1.125", "NA"), {}, "line 4: the genotype 010 has no fitness"),
        (CLEAN + "001,3\n", {}, "line 10: the genotype 001 is also on line 3; .*`replicates`"),
        (CLEAN.replace("1.125", "about 1"), {}, "line 4: the fitness 'about 1'"),
        (CLEAN.replace("1.125", "1e999"), {}, "line 4: .* not a finite number"),
        (CLEAN.replace("1.125", "1,125"), {}, "line 4: 3 cells, but the header names 2; a decimal comma"),
        (CLEAN.replace("1.125", '"1,125"'), {}, "line 4: the column has both points and commas"),
        (CLEAN.replace("010,", "01,"), {"missing": 0, "replicates": "mean"}, "line 4: .* 2 loci, not 3"),
        (CLEAN.replace("010,", "012,"), {}, "line 4: the genotype '012' is not a string of bits"),
        (CLEAN.replace("fitness", "fitness,note").replace("0.7", '0.7,"x'), {"missing": 0}, "line 6: .* quote"),
        (CLEAN.replace("fitness", "ln_W"), {}, "'ln_W' may not be plain fitness; set `scale`"),
        ("genotype,fitness\n0,1\n1,2\n10,3\n", {"missing": 0}, "line 2: .* lost leading zeros.*`length`"),
        ('genotype,fitness\n0,"1,250"\n1,980\n', {}, "line 2: .* separate thousands"),
        ("genotype;fitness\n0;1.250\n1;980\n", {}, "line 2: .* separate thousands"),
        ("genotype,a,b\n0,1,2\n1,3,4\n", {}, "cannot tell which of the columns"),
        ("genotype,fitness,Fitness\n0,1,2\n1,3,4\n", {}, "could each be meant"),
        ("genotype,fitness,log fitness\n0,1,0\n1,3,1.1\n", {"scale": "log"}, "could each be meant"),
        (BY_LOCUS.replace("0,1,0,", "0,,0,"), {"replicates": "mean"}, "line 4: the locus 'b b' is ''"),
        ("a,viable,fitness\n0,1,1\n1,0,0\n", {"missing": 0}, "'viable' tells no rows apart"),
        ("genotype,fitness sd\n0,1\n1,2\n", {}, "cannot tell which of the columns"),
        ("genotype,fitness\naC,1\nAC,2\naT,3\n", {"reference": "aC", "missing": 0}, "line 3: only case varies"),
        (LETTERS, {}, "line 2: .*set `reference`"),
        (LETTERS + "GG,5\n", {"reference": "AC"}, "line 6: GG has a third allele, G, at position 2"),
        (LETTERS, {"reference": "ACG"}, "line 2: .* 2 loci, but ACG has 3"),
        ("genotype,fitness\nAC,1\nAT,2\n", {"reference": "AC", "missing": 0}, "only 1 of their 2 .*`length`"),
        ("genotype,a,b\n0,1,2\n1,3,4\n", {"fitness": ["a", "b"]}, "names 2 columns.*`replicates`"),
        (ONES.replace("1,4.8\n", ""), {}, "the class with 1 ones has no fitness"),
        (ONES.replace("1,4.8", "1.5,4.8"), {}, "line 3: the number of ones is '1.5'"),
        (ONES, {"missing": 1}, "set `length`"),
        (CLEAN, {"scale": "ln"}, "unknown scale 'ln'"),
        (CLEAN, {"fitness": "fitnes"}, "did you mean 'fitness'"),
        (CLEAN, {"length": 4}, "3 loci, not 4"),
        (CLEAN.encode("utf-16"), {}, "save it as UTF-8"),
        ("genotype,fitness\n", {}, "no rows"),
        ("", {}, "found no table"),
    ],
)
def test_what_is_ambiguous_is_named(text, options, message, read):
    with pytest.raises(gd.InputError, match=message):
        read(text, **options)
