"""Made-up tables in the layouts of public collections, and of the programs that write them."""

import io
import json
import shlex

import pandas
import pytest

import gadyn as gd
from gadyn.cli import main

VALUES = (1, 1.1, 1.2, 1.5)
ROWS = "0 0 1\n0 1 1.1\n1 0 1.2\n1 1 1.5\n"
COUNTED = """# Made up, with fitness over 2 days,,,
2,2,,
A12G,C40T,Growth of 96 strains,Var(growth)
,,0.006,
0,0,1,0
0,1,1.1,4E-06
1,0,1.2,1E-06
1,1,1.5,2E-06
"""
R_TABLE = '"A" "B" "Fitness"\n"1" 0 0 1\n"2" 0 1 1.1\n"3" 1 0 1.2\n"4" 1 1 1.5\n'
LISTS = 'Genotype,Fitness\nWT,1\nB,1.1\nA,1.2\n"B, A",1.5\n'
SUBSTITUTIONS = "mutant,n_mutations,score\n,0,1\nA104C,1,1.1\nV39A,1,1.2\nV39A:A104C,2,1.5\n"
GPMAP = {
    "wildtype": "00",
    "log_transform": True,
    "genotypes": ["00", "10", "01", "11"],
    "phenotypes": [1, 1.2, 1.1, 1.5],
    "stdeviations": [0.01, 0.02, 0.01, 0.03],
    "mutations": {"0": ["1", "0"], "1": ["1", "0"]},
    "columns": ["genotype", "replicate 1"],
    "n_replicates": 2,
}
NESTED_GPMAP = {
    "wildtype": "TKA",
    "site_labels": [7, 8, 9],
    "data": {"genotypes": ["GKC", "GKA", "TKC", "TKA"], "phenotypes": VALUES[::-1], "stdeviations": [None] * 4},
}
THREE = "sequences,p1,p2,p3,fitness\n" + "".join(
    f"{letters},{','.join(letters)},{value}\n"
    for letters, value in {"QAE": 1, "QGE": 0.7, "QTE": 1.2, "QAK": 1.1, "QGK": 0.9, "QTK": 1.5}.items()
)
THREE_DIGITS = "3 2\n" + ROWS.replace("\n1 ", "\n2 ") + "1 0 7\n1 1 8\n"
PAIR = {"reference": "QAE", "variant": "QTK"}


def measured(name, other, values=VALUES):
    rows = (f"{genotype:02b},{value},0.{genotype + 1}\n" for genotype, value in enumerate(values))
    return f"genotype,{name},{other}\n" + "".join(rows)


LAYOUTS = {
    "MAGELLAN": ("2 2\n" + ROWS, {}, None),
    "MAGELLAN, with errors": ("2 2 \n" + ROWS.replace("\n", " 0.01\n"), {}, None),
    "MAGELLAN, with three alleles": (THREE_DIGITS, {"variant": "21"}, None),
    "MAGELLAN, with tabs among its spaces": ("2 2\n0 0\t1\n0 1\t1.1\n1 0\t1.2\n1 1\t1.5\n", {}, None),
    "MAGELLAN, with a gap": ("2 2\n1 1 NA\n" + ROWS.replace("1 1 1.5\n", ""), {"missing": 1.5}, None),
    "substitutions beside a flag": (
        "mutant,fitness,viable\nA104C,1.1,0\nV39A,1.2,1\nV39A:A104C,1.5,1\n",
        {"missing": 1, "replicates": "mean"},
        "V39A A104C",
    ),
    "allele counts": (COUNTED, {}, "A12G C40T"),
    "allele counts above what was measured": (COUNTED.replace("2,2,,", "2,5,,"), {}, "A12G C40T"),
    "loci named by position": (COUNTED.replace("A12G,C40T", "69,104"), {}, "69 104"),
    "a locus named W": (COUNTED.replace("C40T", "W"), {}, "A12G W"),
    "an unnamed last column": (COUNTED.replace("Var(growth)", ""), {}, "A12G C40T"),
    "a summary without counts": (COUNTED.replace("2,2,,\n", ""), {"missing": 0}, "A12G C40T"),
    "a total": ("genotype,fitness\n00,1\n01,1.1\n10,1.2\n11,1.5\nMean,1.2\nTotal,4.8\n", {"missing": 0}, None),
    "R": (R_TABLE, {}, "A B"),
    "R, with commas": (R_TABLE.replace(" ", ","), {}, "A B"),
    "R, with genotypes": ('"genotype" "w"\n"7" "00" 1\n"2" "01" 1.1\n"3" "10" 1.2\n"4" "11" 1.5\n', {}, None),
    "lists": (LISTS, {}, "A B"),
    "lists with spaces": (LISTS.replace('"B, A"', "A B").replace("WT", "wild type"), {}, "A B"),
    "lists by number": ("strain,w\n-,1\nm10,1.1\nm2,1.2\nm10+m2,1.5\n", {}, "m2 m10"),
    "substitutions": (SUBSTITUTIONS, {}, "V39A A104C"),
    "chosen substitutions": (SUBSTITUTIONS + "V39C,1,9\n", {"loci": ["V39A", "A104C"]}, "V39A A104C"),
    "lists with spaces and commas": (
        LISTS.replace('"B, A"', "A B") + 'C,9\n"A, C",9\n',
        {"loci": ["A", "B"]},
        "A B",
    ),
    "residues that are unchanged": ("mutant,w\nV9V:A10A,1\nV9V:A10C,1.1\nV9A:A10A,1.2\nV9A:A10C,1.5\n", {}, "V9A A10C"),
    "HGVS": (
        "hgvs_pro,score\np.=,1\np.Ala104Cys,1.1\np.Val39Ala,1.2\np.[Val39Ala;Ala104Cys],1.5\n",
        {},
        "Val39Ala Ala104Cys",
    ),
    "a measurement with its sample size": (measured("Mean growth (n=3)", "Var"), {}, None),
    "a measurement called an index": (measured("Growth index", "SD"), {}, None),
    "a measurement beside its p-value": (measured("Growth (rep 1)", "p value"), {}, None),
    "a mean beside its replicates": (
        "genotype,OD rep 1,OD rep 2,OD,N\n" + "".join(f"{i:02b},0.5,0.{i},{x},1e6\n" for i, x in enumerate(VALUES)),
        {},
        None,
    ),
    "gpmap": (json.dumps(GPMAP), {}, None),
    "gpmap, nested": (json.dumps(NESTED_GPMAP, indent=1), {}, "7 9"),
    "gpmap's CSV": (
        ",genotypes,phenotypes,stdeviations,binary\n0,AA,1,,00\n1,AB,1.1,,01\n2,BA,1.2,,10\n3,BB,1.5,,11\n",
        {"reference": "AA"},
        None,
    ),
    "three alleles": (THREE, PAIR, "p2 p3"),
    "letters by locus": ("x,y,fitness\nA,E,1\nA,K,1.1\nT,E,1.2\nT,K,1.5\n", {"reference": "AE"}, "x y"),
    "bits beside their loci": ("sequences,p,q,fitness\n00,0,0,1\n01,0,1,1.1\n10,1,0,1.2\n11,1,1,1.5\n", {}, "p q"),
}


@pytest.mark.parametrize("newline", ["\n", "\r", "\r\n"])
@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_reads_as_it_is(name, newline, tmp_path):
    text, options, loci = LAYOUTS[name]
    text, expected = text.replace("\n", newline), gd.FitnessTable(VALUES, loci and loci.split())
    assert gd.read_fitness_table(io.StringIO(text), **options) == expected
    (tmp_path / "table.txt").write_text(text, newline="")
    settings = {f"landscape.{option}": value for option, value in options.items()}
    assert gd.read_ga(tmp_path / "table.txt", settings).landscape == expected


def test_r_row_names_are_not_taken_for_decimal_commas():
    assert gd.read_fitness_table(io.StringIO('"A","Fitness"\n"1",0,3\n"2",1,4\n')).values == (3, 4)


def test_the_same_from_memory():
    assert gd.read_fitness_table(GPMAP).values == VALUES
    assert gd.read_fitness_table(pandas.read_csv(io.StringIO(SUBSTITUTIONS))).values == VALUES
    assert gd.read_fitness_table(GPMAP | {"wildtype": "11"}).values == VALUES[::-1]
    assert gd.read_fitness_table(GPMAP, fitness="stdeviations").values == (0.01, 0.01, 0.02, 0.03)


def test_a_description_may_have_any_name(tmp_path):
    (tmp_path / "ga.txt").write_text('\ufeff[Landscape]\nkind = "one-max"\nlength = 2\n')
    assert gd.read_ga(tmp_path / "ga.txt").landscape == gd.OneMax(2)


# A table, the options that its message must name, and the fitness that the advice then gives.
SETTLED = [
    (COUNTED.replace("Growth of 96 strains", "Log10[growth]"), ["scale"], [10**value for value in VALUES]),
    (COUNTED.replace("96 strains,Var(growth)", "it's [30 °C],#Growth at 37"), ["fitness"], VALUES),
    (THREE, ["reference", "variant"], VALUES),
    (THREE_DIGITS, ["reference", "variant"], [1, 1.1, 7, 8]),
    ("sequences,p,q,fitness\nAE,A,E,1\nAK,A,K,1.1\nTE,T,E,1.2\nTK,T,K,1.5\n", ["reference"], VALUES),
    (json.dumps({"wildtype": "A", "genotypes": ["A", "C", "G"], "phenotypes": [1, 2, 3]}), ["variant"], [1, 3]),
    (SUBSTITUTIONS + "A104D,1,9\n", ["loci"], VALUES),
    (LISTS + "A,1.2\n", ["replicates"], VALUES),
    ("2 2\n" + ROWS.replace("0 1 1.1\n", ""), ["missing"], [1, 0, 1.2, 1.5]),
    (LISTS.replace("Genotype", "Génotype").encode("cp1252"), ["encoding"], VALUES),
]


@pytest.mark.parametrize(("text", "options", "values"), SETTLED)
def test_a_message_names_the_options_that_settle_it(text, options, values, tmp_path, capsys):
    path = tmp_path / "table.dat"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    with pytest.raises(gd.InputError) as caught:
        gd.read_fitness_table(path)
    assert str(caught.value).split("`")[1::2] == options and "--set" not in str(caught.value)
    command = ["iterate", str(path), "--generations", "1", "--json"]
    assert main(command) == 2
    advice = shlex.split(capsys.readouterr().err.partition("as in ")[2].partition(", or ")[0])
    assert main([*command, *advice]) == 0
    assert json.loads(capsys.readouterr().out)["model"]["ga"]["landscape"]["values"] == pytest.approx(values)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("genotype,fitness\n,1\n01,2\n10,3\n", {"missing": 0}, "line 2: the row has no genotype"),
        ("genotype,fitness\n0,1\n1,2\n,3\n", {"replicates": "mean"}, "line 4: the row has no genotype"),
        ("ones,fitness\n0,1\n1,2\n,3\n", {}, "line 4: the number of ones is ''"),
        ("genotype,fitness,\n0,1,\n1,0,95\n", {}, "line 3: .*decimal comma"),
        ("genotype,fitness\n0,0,9\n1,1,2\n", {}, "line 2: .*decimal comma"),
        (R_TABLE.replace(" ", "\t").replace('"Fitness"', '"Fitness"\t'), {"replicates": "mean"}, "name every column"),
        ("genotype,fitness\n-,-\n0,1\n", {"missing": 0}, "line 2: the genotype '-'"),
        (LISTS + ",3\n", {"replicates": "mean"}, "line 6: the row has no genotype"),
        (LISTS.replace("WT", "K12"), {"missing": 0}, "no row is the wild type"),
        (LISTS.replace('"B, A"', "B _ A"), {"missing": 0}, "'_' tells no rows apart"),
        ("mutant,w\nWT,1\ngyrA:S83L,2\ngyrA:D87N,3\n", {"missing": 0}, "'gyrA' tells no rows apart"),
        (SUBSTITUTIONS.replace("V39A:", "v39a:"), {"missing": 0}, "V39A and v39a differ only in case"),
        ("mutant,w\nWT,1\nAla12Gly,2\nAla12Val,3\n", {"missing": 0}, "Ala12Gly and Ala12Val are at one locus"),
        (measured("Variant growth", "OD at start"), {}, "which of the columns 'Variant growth', 'OD at start'"),
        (measured("Colony count", "CV", [5, 6, 7, 8]), {}, "which of the columns"),
        ("genotype,Colony count,day\n0,50,3\n1,60,3\n", {}, "which of the columns 'Colony count', 'day'"),
        (LISTS, {"loci": ["A", "C"]}, "no genotype has the mutation 'C'"),
        (THREE, PAIR | {"variant": "QWK"}, "no genotype has W at position 2.*`variant`"),
        (THREE, {"reference": "QWE"}, "no genotype has W at position 2.*`reference`"),
        (THREE, PAIR | {"variant": "qae"}, "is the reference itself"),
        (json.dumps(GPMAP | {"phenotypes": [1, 2]}), {}, r"lengths \[4, 2"),
        (json.dumps(GPMAP)[:-1], {}, "not valid JSON"),
        ('{"0": 1, "1": 2, "0": 3}', {}, "the key '0' twice"),
    ],
)
def test_what_could_be_misread_is_refused(text, options, message):
    with pytest.raises(gd.InputError, match=message):
        gd.read_fitness_table(io.StringIO(text), **options)
