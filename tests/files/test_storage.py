import csv
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import pandas
import pytest
import sympy
import xarray

import gadyn as gd
from gacore.description import Parameter
from gacore.validation import Bounds
from gadyn.results.base import Result, along
from tests.files.same import assert_same

GA = gd.GA(gd.Needle(4, Fraction(7, 2)), gd.Tournament(3), None, gd.BitFlip(0.01, "1/300"))
MU = sympy.Symbol("mu", positive=True)
DIGITS = gd.Digits(60)


@dataclass(frozen=True, eq=False, repr=False)
class Box(Result):
    content: Any = None
    model: Any = None
    seed: int | None = None
    curve: Any = along("generation", "state", default=None)

    def headline(self):
        return "a <box>"

    def columns(self):
        return self.content


def reloaded(result, folder):
    result.save(folder / "result.nc")
    return gd.load(folder / "result.nc")


VALUES = {
    "scalars": (None, True, 3, -0.5, np.nan, -np.inf, 1 + 2j, "", "0011", "μ = $x$", np.float64(0.1), np.int32(4)),
    "extended": (np.longdouble(1) / 3, np.array([1, 2j], np.clongdouble) / 3, np.ones(2, np.float16)),
    "big integers": (1, 2**53 + 1, -(10**5000), 0),
    "fractions": np.array([[Fraction(1, 3), Fraction(2)], [Fraction(-1, 7**6000), 0]]),
    "many digits": np.array([DIGITS.number("1/3"), DIGITS.context.mpc(2, -1) / 7, DIGITS.context.inf]),
    "symbols": (MU, sympy.sqrt(2) * sympy.exp(-MU) / (1 - MU) ** 3 + sympy.pi, sympy.Float("0.1", 40), sympy.S.Half),
    "algebra": (
        sympy.Poly(MU**2 - 2),
        sympy.CRootOf(MU**5 - MU - 1, 0),
        sympy.ImmutableMatrix([[MU, 1]]),
        sympy.Eq(MU, 2),
    ),
    "arrays": (np.array([1j, 2]), np.array([True, False]), np.array(["01", "1"]), np.array(2.0), np.empty((0, 3))),
    "ragged": (np.arange(6).reshape(2, 3), np.arange(3).reshape(1, 3), None, np.empty((0, 3), int)),
    "ragged words": (np.array([2**64 - 1], np.uint64), np.array([1, 2], np.uint64)),
    "empty": ((), [], {}, np.array([], str), np.array([], object), np.array([], complex)),
    "mappings": ({"1*/=": np.ones(2), "**": np.zeros(2)}, {(0, 1): Fraction(1, 2), 3: None}),
    "pairs": [(0, 0.5), (0.25, 1.0), ("mutation.rate", (0.1, 0.2))],
    "records": (Parameter(0.1, Bounds(0, 1)), Box(1.0), Box((Box("deep"), Box(None)))),
    "descriptions": (GA, GA.landscape, GA.with_parameter("mutation.rate", MU)),
    "engines": tuple(gd.UnitationModel(GA, arithmetic) for arithmetic in ("float64", "exact", DIGITS)),
}


@pytest.mark.parametrize("name", VALUES)
def test_values_come_back_as_they_were(name, tmp_path):
    box = Box(VALUES[name])
    assert_same(reloaded(box, tmp_path), box)
    assert_same(Box.from_dataset(box.to_dataset()), box)
    assert json.loads(box.to_json(), parse_constant=pytest.fail).keys() == {"content", "model", "seed", "curve"}


def test_the_file_reads_well_in_xarray(tmp_path):
    inner = tuple(Box(0.5 * n, curve=np.ones((n, 5))) for n in (1, 2))
    Box(inner, gd.UnitationModel(GA), seed=2**100).save(tmp_path / "box")
    data = xarray.load_dataset(tmp_path / "box", engine="h5netcdf")
    assert data.content_content.values.tolist() == [0.5, 1]
    assert data.content_curve.dims == ("content_index", "generation", "state")
    assert data.content_curve.count("generation").isel(state=0).values.tolist() == [1, 2]
    assert gd.GA.from_dict(json.loads(data.attrs["ga"])) == GA
    assert (int(data.attrs["seed"]), data.attrs["gadyn_version"], data.attrs["format_version"]) == (
        2**100,
        gd.__version__,
        2,
    )


def test_many_nested_results_share_variables_and_descriptions():
    model = gd.UnitationModel(gd.GA(gd.UnitationTable(np.linspace(1, 2, 30))))
    boxes = tuple(Box(rate, model.with_parameter("mutation.rate", rate)) for rate in np.linspace(0, 1, 300).tolist())
    data = Box(boxes).to_dataset()
    assert list(data) == ["content_content"]
    assert data.attrs["layout"].count('"kind": "unitation-table"') == 1
    assert_same(Box.from_dataset(data), Box(boxes))


def test_a_function_is_stored_by_name_only(tmp_path):
    def together(rate):
        return GA

    loaded = reloaded(Box(together), tmp_path).content
    assert repr(loaded) == "together (stored by name only)"
    with pytest.raises(gd.InputError, match="by name only"):
        loaded(0.1)
    assert reloaded(Box(loaded), tmp_path).content.name == "together"


def test_a_symbol_name_is_never_evaluated(tmp_path):
    symbol = sympy.Symbol("1/0 + N(")
    assert reloaded(Box(symbol + 1), tmp_path).content == symbol + 1


def test_json_is_strict():
    content = {"a": np.array([1.5, np.nan, np.inf]), "b": np.array([1 + 2j]), "c": Fraction(1, 3), "d": 2**70}
    data = json.loads(Box(content, gd.UnitationModel(GA, DIGITS)).to_json(), parse_constant=pytest.fail)
    assert data["content"] == {"a": [1.5, None, "Infinity"], "b": {"real": [1], "imag": [2]}, "c": "1/3", "d": 2**70}
    assert data["model"] == {"engine": "UnitationModel", "ga": GA.to_dict(), "arithmetic": {"digits": 60}}


def test_csv_keeps_zeros_and_digits_and_makes_no_formula(tmp_path):
    Box({"=name": ["0011", "=1+1", " @x", "-y"], "value": [0.1 + 0.2, -1, Fraction(-1, 3), np.nan]}).save(
        tmp_path / "a.CSV"
    )
    text = (tmp_path / "a.CSV").read_text()
    assert '"0011"' in text
    assert list(csv.reader(text.splitlines())) == [
        ["'=name", "value"],
        ["0011", "0.30000000000000004"],
        ["'=1+1", "-1"],
        ["' @x", "-1/3"],
        ["'-y", ""],
    ]


def test_a_long_table_prints_its_ends():
    box = Box({"generation": np.arange(1000), "<b>": np.arange(1000) / 3})
    lines = repr(box).splitlines()
    assert len(lines) < 20 and lines[0] == "a <box>" and lines[-1] == "[1,000 rows × 2 columns]"
    assert lines[4].split() == ["1", "0.3333333333"] and lines[-3].split() == ["999", "333"]
    assert "<b>" not in box._repr_html_() and "&lt;b&gt;" in box._repr_html_() and "&lt;box&gt;" in box._repr_html_()
    assert box.to_frame().shape == (1000, 2)


@pytest.mark.parametrize(
    ("ga", "line"),
    [
        (
            gd.GA(gd.FitnessTable([7, 7, 7, 7], ["a", "b"])),
            "table (4 values, loci [a, b]); proportional selection; uniform crossover (rate 1, bias 0.5); no mutation",
        ),
        (
            GA,
            "needle (length 4, height 7/2); tournament selection (size 3); no crossover; "
            "bit-flip mutation (rate 0.01, back_rate 1/300)",
        ),
    ],
)
def test_a_result_names_its_ga(ga, line):
    box = Box({}, gd.FullModel(ga))
    assert repr(box) == f"a <box>\nGA: {line}" and line in box._repr_html_()


def test_a_varied_rate_is_not_called_absent():
    class Curve(Box):
        def varied_parameters(self):
            return ("mutation.rate",)

    assert repr(Curve({}, gd.FullModel(gd.GA(gd.OneMax(2))))).endswith("bit-flip mutation (rate varied)")


def test_guard_digits_are_not_printed():
    assert repr(Box({"x": [gd.Digits(20).number("2/3")]})).split()[-1] == "0." + "6" * 19 + "7"


FULL_DISK = """
import errno, resource, sys
import gadyn as gd

result = gd.local_optima(gd.FitnessTable([1] * 1024))
result.to_dataset()
for limit in (0, 100, 3000, 9000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    for name in sys.argv[1:]:
        try:
            result.save(name)
        except OSError as error:
            print(errno.errorcode[error.errno])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a limit on the size of files")
def test_a_failed_write_is_an_error_and_leaves_the_old_file(tmp_path):
    Box(1.0).save(tmp_path / "old.nc")
    paths = [tmp_path / name for name in ("old.nc", "new.nc", "new.csv", "new.json")]
    done = subprocess.run([sys.executable, "-c", FULL_DISK, *paths], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split(), done.stderr) == (0, ["EFBIG"] * 16, "")
    assert os.listdir(tmp_path) == ["old.nc"] and gd.load(tmp_path / "old.nc").content == 1


def test_complex_numbers_are_two_plain_variables(tmp_path):
    Box(np.array([1 + 2j, -3j])).save(tmp_path / "box.nc")
    data = xarray.load_dataset(tmp_path / "box.nc", engine="h5netcdf")
    assert {name: data[name].values.tolist() for name in data} == {"content_real": [1, 0], "content_imag": [2, -3]}


def test_a_dataset_saves_in_each_format(tmp_path):
    data = xarray.Dataset({"time": ("mutation.rate", [3.0, np.nan])}, {"mutation.rate": [0.1, 0.2]})
    for name in ("a.nc", "a.csv", "a.json"):
        gd.save(data, tmp_path / name)
    xarray.testing.assert_equal(gd.load(tmp_path / "a.nc"), data)
    assert (tmp_path / "a.csv").read_text() == '"mutation.rate","time"\n0.1,3.0\n0.2,""\n'
    assert json.loads((tmp_path / "a.json").read_text())["data_vars"]["time"]["data"] == [3, None]


def test_a_sweep_of_results_is_a_row_for_each_point(tmp_path):
    grid = {"mutation.rate": [0.01, 0.2], "population_size": [10, 20, 30]}
    data = gd.sweep(gd.simulate, gd.GA(gd.OneMax(4)), grid, generations=3, runs=2, seed=1)
    assert 0 in data.sizes.values()  # a product of all dimensions would have no rows
    gd.save(data, tmp_path / "sweep.csv")
    table = pandas.read_csv(tmp_path / "sweep.csv").set_index(list(grid))
    assert len(table) == 6
    point = data.sel({"mutation.rate": 0.2, "population_size": 20})
    assert table.loc[(0.2, 20), "mean_fitness[1, 2]"] == pytest.approx(float(point.mean_fitness[1, 2]))
    assert table.loc[(0.2, 20), "seed"] == point.seed


@pytest.mark.parametrize(
    ("name", "message"),
    [("no/box.nc", "no folder"), (".", "is a folder"), ("box.xlsx", "cannot save a result as .xlsx")],
)
def test_a_bad_place_to_save_is_named(name, message, tmp_path):
    with pytest.raises(gd.InputError, match=message):
        Box(1).save(tmp_path / name)


def test_files_that_cannot_be_loaded_say_why(tmp_path):
    data = Box(np.ones(3)).to_dataset()
    data.assign_attrs(format_version=3).to_netcdf(tmp_path / "later.nc", engine="h5netcdf")
    data.isel(content_index=[0]).to_netcdf(tmp_path / "sliced.nc", engine="h5netcdf")
    data.drop_attrs().to_netcdf(tmp_path / "foreign.nc", engine="h5netcdf")
    (tmp_path / "cut.nc").write_bytes((tmp_path / "later.nc").read_bytes()[:500])
    Box(1).save(tmp_path / "export.json")
    expected = {
        "later.nc": "upgrade gadyn",
        "sliced.nc": "no longer matches",
        "foreign.nc": "not written by gadyn",
        "cut.nc": "as netCDF",
        "export.json": "save as .nc",
        "absent.nc": "no such file",
    }
    for name, message in expected.items():
        with pytest.raises(gd.InputError, match=message):
            gd.load(tmp_path / name)
