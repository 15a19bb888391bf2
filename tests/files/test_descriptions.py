from fractions import Fraction
from pathlib import Path

import pytest

import gadyn as gd
from gadyn.cli.examples import toml_text
from gadyn.files.descriptions import read_setting

EXAMPLES = Path(__file__).parents[2] / "examples"
TEXT = (EXAMPLES / "plateau.toml").read_text()
PLATEAU = gd.GA(gd.SlopingPlateau(50, 5, 5, 10), mutation=0.01)


@pytest.fixture
def read(tmp_path):
    def from_text(text, *settings):
        (tmp_path / "ga.toml").write_bytes(text.encode())
        return gd.read_ga(tmp_path / "ga.toml", dict(map(read_setting, settings)))

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.upper(),
        TEXT.replace("sloping-plateau", " Sloping_Plateau").replace("uniform", "UniformCrossover"),
        TEXT.replace("length = 50", 'length = "50"').replace("k = 10", "k = 10.0"),
        'mutation = 0.01\nlandscape = {kind = "sloping-plateau", length = 50, a = 5, b = 5, k = 10}',
    ],
)
def test_forms_of_a_file_give_one_ga(text, read):
    assert read(text) == PLATEAU


def test_missing_sections_are_the_defaults(read):
    needle = '[landscape]\nkind = "needle"\nlength = 4\nheight = 2\n'
    assert read(needle) == gd.GA(gd.Needle(4, 2))
    assert read(needle + '[crossover]\nkind = "none"').crossover is None


@pytest.mark.parametrize(
    ("settings", "path", "value"),
    [
        (["mutation.rate=1/100"], "mutation.rate", Fraction(1, 100)),
        (["mutation.back-rate = 1e-3"], "mutation.back_rate", 0.001),
        (["mutation=0.2"], "mutation.rate", 0.2),
        (["crossover.kind=none"], "crossover", None),
        (["crossover=none"], "crossover", None),
        (["crossover.rate=0.5", "crossover.kind=one-point"], "crossover", gd.OnePointCrossover(0.5)),
        (["selection.size=3", "selection.kind=tournament"], "selection", gd.Tournament(3)),
        (["landscape.kind=needle", "landscape.height=6"], "landscape", gd.Needle(50, 6)),
        (
            ["landscape.values.0=7", "landscape.kind=unitation-table", "landscape.values=[1, 1/3,2/3]"],
            "landscape",
            gd.UnitationTable([7, Fraction(1, 3), Fraction(2, 3)]),
        ),
    ],
)
def test_settings(settings, path, value, read):
    assert read(TEXT, *settings) == PLATEAU.with_parameter(path, value)


def test_a_table_is_found_beside_the_file(read, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/s.csv").write_text("genotype,s\n00,0\n11,0.5\n")
    table = 'kind = "table"\nfile = "data/s.csv"\nscale = "selection"\nmissing = 0.25\n'
    expected = gd.FitnessTable([1, 0.25, 0.25, 1.5])
    assert read("[landscape]\n" + table).landscape == expected
    assert read('[landscape]\nkind = "concatenated"\n[[landscape.blocks]]\n' + table).landscape.blocks == (expected,)
    assert read("[landscape]\n" + table, "landscape.values.1=2").landscape("01") == 2
    assert gd.read_ga(EXAMPLES / "table.toml").landscape.locus_names == ("efflux", "porin", "target", "regulator")


@pytest.mark.parametrize(
    "ga",
    [
        PLATEAU,
        gd.GA(2 * gd.SchemaSum({"1*": 2, "01": "1/3"}) + gd.OneMax(2), gd.Truncation(0.3), None, (0.1, 0.2)),
        gd.GA(gd.FitnessTable([1, 2], ['a "β"']), crossover=gd.MaskCrossover({"1": 1})),
    ],
)
def test_a_written_file_reads_back(ga, read):
    assert read(toml_text(ga)) == ga


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (TEXT.replace("[mutation]", "[mutations]"), [], "unknown section 'mutations'; did you mean 'mutation'"),
        (TEXT.replace("length", "lenght"), [], "did you mean 'length'"),
        (TEXT.replace("sloping-plateau", "plateau"), [], "did you mean 'sloping-plateau'"),
        (TEXT.replace("0.01", "0,01"), [], "'rate = 0,01' is not valid TOML.*line 15"),
        (TEXT.replace("0.01", "1/100"), [], 'straight quotes, as "1/100"'),
        (TEXT.replace("0.01", "nan"), [], "rate is nan"),
        (TEXT.replace("0.01", "true"), [], "rate is True"),
        (TEXT + "Rate = 0.02\n", [], "given twice"),
        (TEXT.replace("uniform", "none"), [], "takes no 'rate'"),
        (TEXT.replace("[mutation]", "[[mutation]]"), [], r"one \[mutation\] section"),
        ("", [], r"no \[landscape\] section"),
        ('[landscape]\nkind = "table"\nfile = "absent.csv"', [], "cannot read .*absent.csv"),
        ('[landscape]\nkind = "table"\nfile = "a.csv"\nscales = "log"', [], "did you mean 'scale'"),
        (TEXT, ["mutation.rate"], "must be PATH=VALUE"),
        (TEXT, ["mutation.rate=2"], r"in \[0, 1\]"),
        (TEXT, ["mutation.rate=1/0"], "rate is '1/0'"),
        (TEXT, ["selection.size=3"], "unknown proportional key 'size'"),
        (TEXT, ["crossover.kind=none", "crossover.rate=1"], "takes no 'rate'"),
        (TEXT, ["landscape.k.0=1"], "unknown parameter"),
    ],
)
def test_a_bad_file_or_setting_is_named(text, settings, message, read):
    with pytest.raises(gd.InputError, match=message):
        read(text, *settings)
