"""Every kind of result goes through every kind of file."""

import csv
import json
import pickle
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
import sympy
from matplotlib import pyplot

import gadyn as gd
from gadyn.results.records import descendants, stored_values
from tests.files.same import assert_same

NEEDLE = gd.GA(gd.Needle(10, 6), mutation=0.1)
TABLE = gd.GA(gd.FitnessTable([2, 1, 1, 3], ["=cost", "$x^$"]), mutation=0.01)
PEAKS = gd.GA(gd.UnitationTable([2, 1, 3]), mutation="1/100")
SYMBOLIC = gd.GA(gd.Needle(2, 3), mutation=sympy.Symbol("mu"))
CODED = gd.GA(gd.FitnessFunction(lambda bits: 1 + bits.sum(), 2, name="mine"), mutation=0.1)
CLASSES, STRINGS = gd.UnitationModel(NEEDLE), gd.FullModel(TABLE)
LOGISTIC = gd.Map(lambda x, r: r * x * (1 - x), {"r": 3.2}, [0.3])
RATES = ("mutation.rate", (0.05, 0.2))

MAKERS = {
    "trajectory": lambda: gd.iterate(STRINGS, "01", 30),
    "exact trajectory": lambda: gd.iterate(gd.UnitationModel(PEAKS, "exact"), "00", 3),
    "symbolic trajectory": lambda: gd.iterate(gd.UnitationModel(SYMBOLIC, "exact"), "00", 1),
    "fixed points": lambda: gd.fixed_points(CLASSES),
    "fixed point": lambda: made("fixed points")[0],
    "many digits": lambda: gd.fixed_points(gd.UnitationModel(PEAKS, gd.Digits(40))),
    "spectrum": lambda: gd.full_spectrum(made("fixed point")),
    "diagram": lambda: gd.bifurcation_diagram(CLASSES, *RATES),
    "branch": lambda: made("diagram").branches[0],
    "bifurcation": lambda: made("diagram").bifurcations[0],
    "region": lambda: gd.bistability_region(CLASSES, RATES, ("crossover.rate", (0.5, 1))),
    "windows": lambda: gd.bistability_region(CLASSES, RATES, ("landscape.length", (9, 10))),
    "basins": lambda: gd.basin_map(gd.UnitationModel(PEAKS), resolution=5),
    "barrier": lambda: gd.escape_barrier(made("fixed point"), most_classes=0),
    "barriers": lambda: gd.barrier_diagram(made("diagram"), samples=3, precision=0.01, most_classes=0),
    "hysteresis": lambda: gd.hysteresis(CLASSES, *RATES, steps=5),
    "certificates": lambda: gd.certify_all(made("fixed points")),
    "certificate": lambda: made("certificates")[0],
    "exact fixed points": lambda: gd.exact_fixed_points(gd.UnitationModel(PEAKS, "exact")),
    "exact fixed point": lambda: made("exact fixed points")[0],
    "check": lambda: gd.check_mutation(lambda length, u, w, rate: rate, up_to=2),
    "gene pool": lambda: gd.gene_pool_equation(gd.GA(gd.Needle(3, 6), crossover=gd.GenePool(), mutation=0.1)),
    "runs": lambda: gd.simulate(
        TABLE, 9, 9, 3, seed=1, stop_at=gd.Share("11", 0.9), schemas=["0*"], record="densities"
    ),
    "waiting time": lambda: made("runs").waiting_time(),
    "acceleration": lambda: gd.acceleration(TABLE, 4, 50, 5, seed=1),
    "escape time": lambda: gd.escape_time(TABLE, 40, start="00", seed=1, budget=100),
    "escape curve": lambda: gd.escape_curve(TABLE, [2, 3], barrier=0.1, seed=1),
    "climbs": lambda: gd.hill_climb(TABLE.landscape, "next-ascent", 20, 2, seed=1),
    "chain": lambda: gd.MarkovChain(STRINGS, 2),
    "validation": lambda: gd.cross_validate(TABLE, 1000, 5, 10, seed=1),
    "runtime": lambda: gd.expected_runtime(gd.GA(gd.OneMax(3), mutation="1/n", replacement=gd.Plus(2)), "exact"),
    "runtime curve": lambda: gd.runtime_curve(gd.GA(gd.Jump(8, 2), replacement=gd.Plus(1)), points=5),
    "walsh": lambda: gd.walsh_coefficients(TABLE.landscape, exact=True),
    "optima": lambda: gd.local_optima(TABLE.landscape),
    "correlation": lambda: gd.correlation_length(gd.OneMax(8), seed=1),
    "loci": lambda: gd.locus_statistics(STRINGS, [0.1, 0.2, 0.3, 0.4]),
    "walks": lambda: gd.adaptive_walks(TABLE.landscape, 5, seed=1),
}
WITH_CODE = {
    "lyapunov": lambda: gd.lyapunov_exponent(LOGISTIC, [0.3], 1000),
    "map's points": lambda: gd.fixed_points(LOGISTIC),
    "map's diagram": lambda: gd.bifurcation_diagram(LOGISTIC, "r", (2.5, 3.2)),
    "function's trajectory": lambda: gd.iterate(gd.FullModel(CODED), "00", 2),
    "function's runs": lambda: gd.simulate(CODED, 5, 3, seed=1),
    "function's validation": lambda: gd.cross_validate(CODED, 100, 3, 5, seed=1),
    "function's optima": lambda: gd.local_optima(CODED.landscape),
}


@cache
def made(name):
    return (MAKERS | WITH_CODE)[name]()


@pytest.mark.parametrize("name", MAKERS | WITH_CODE)
def test_a_result_survives_its_files(name, tmp_path):
    result = made(name)
    for suffix in ("nc", "csv", "json"):
        result.save(tmp_path / f"result.{suffix}")
    loaded = gd.load(tmp_path / "result.nc")
    if name in MAKERS:
        assert_same(loaded, result)
        assert_same(pickle.loads(pickle.dumps(loaded)), result)
    assert (repr(loaded), loaded._repr_html_()) == (repr(result), result._repr_html_())
    loaded.save(tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_text() == (tmp_path / "result.csv").read_text()

    data = json.loads((tmp_path / "result.json").read_text(), parse_constant=pytest.fail)
    assert stored_values(result).keys() <= data.keys()

    frame = result.to_frame()
    header, *rows = csv.reader((tmp_path / "result.csv").read_text().splitlines())
    assert [cell.removeprefix("'") for cell in header] == list(frame) and len(rows) == len(frame)
    assert not any(cell.startswith("=") for row in (header, *rows) for cell in row)
    for column in frame.select_dtypes(float):
        np.testing.assert_array_equal(
            [float(row[frame.columns.get_loc(column)] or "nan") for row in rows], frame[column]
        )

    if hasattr(loaded, "plot") and "symbolic" not in name:
        figure = loaded.plot().figure
        figure.draw_without_rendering()  # a label that broke the mathematics parser would raise here
        pyplot.close(figure)


def test_no_kind_of_result_is_left_out():
    ours = {cls for cls in descendants(gd.Result) if cls.__module__.startswith("gadyn.")}
    assert ours == {type(made(name)) for name in MAKERS | WITH_CODE}


def test_loaded_digits_cross_to_another_process(tmp_path):
    made("many digits").save(tmp_path / "points.nc")
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).to_json())"
    sent = pickle.dumps(gd.load(tmp_path / "points.nc"))
    done = subprocess.run([sys.executable, "-c", code], input=sent, capture_output=True)
    assert done.stdout.decode().strip() == made("many digits").to_json(), done.stderr


def test_a_loaded_result_still_computes(tmp_path):
    made("fixed points").save(tmp_path / "points.nc")
    assert gd.certify(gd.load(tmp_path / "points.nc")[2]).stable


def test_code_that_was_stored_by_name_says_so(tmp_path):
    made("map's points").save(tmp_path / "points.nc")
    with pytest.raises(gd.InputError, match="by name only"):
        gd.load(tmp_path / "points.nc").model.step([0.5])


def test_strings_label_a_dataset():
    assert made("trajectory").to_dataset().populations.sel(state="01")[0] == 1
