import subprocess
import sys
from functools import partial

import numpy as np
import pandas
import pytest

import gadyn as gd

GA = gd.GA(gd.OneMax(12) + 1, mutation=0.01)
GRID = {"mutation.rate": [0.01, 0.05], "population_size": [10, 20, 30]}


def test_each_point_is_its_own_simulation():
    data = gd.sweep(gd.simulate, GA, GRID, generations=6, runs=3, seed=1)
    assert data.mean_fitness.dims == ("mutation.rate", "population_size", "run", "generation")
    assert len(np.unique(data.seed)) == 6
    point = data.sel({"mutation.rate": 0.05, "population_size": 20})
    alone = gd.simulate(GA.with_parameter("mutation.rate", 0.05), 20, 6, 3, seed=int(point.seed))
    assert np.array_equal(point.mean_fitness, alone.mean_fitness)
    assert np.array_equal(point.hitting_time, alone.hitting_time, equal_nan=True)
    assert data.identical(gd.sweep(gd.simulate, GA, GRID, generations=6, runs=3, seed=1, workers=1))


def test_any_kind_of_key_and_value():
    def length(value):
        return gd.GA(gd.OneMax(value), mutation=1 / value)

    def describe(ga):
        extra = {} if ga.crossover is None else {"rate": ga.crossover.rate}
        return {
            "table": np.array(ga.landscape.unitation_values()),
            "name": ga.landscape.kind,
            "length": ga.length,
            **extra,
        }

    data = gd.sweep(describe, GA, {"crossover": [None, gd.GenePool(0.5)], length: range(2, 4)})
    assert np.array_equal(data.table[0], [[0, 1, 2, np.nan], [0, 1, 2, 3]], equal_nan=True)
    assert np.array_equal(data.rate, [[np.nan] * 2, [0.5] * 2], equal_nan=True)
    assert set(data.data_vars) == {"table", "name", "rate"}
    assert gd.sweep(lambda ga: ga.mutation.rate, GA, {"mutation.rate": np.array([0.1, 0.2])}).value.values.tolist() == [
        0.1,
        0.2,
    ]


def test_a_frame_gives_its_columns():
    grid = {"landscape.height": [0.5, 2]}
    data = gd.sweep(lambda ga: gd.local_optima(ga).to_frame(), gd.GA(gd.Needle(2, 1)), grid)
    assert data.string.values.tolist() == [["01", "10", "11"], ["00", "11", ""]]
    np.testing.assert_equal(data.fitness.values, [[1, 1, 1], [2, 1, np.nan]])


def test_a_seed_that_is_bound_or_swept_is_kept():
    def own(ga, seed=None):
        return seed

    assert gd.sweep(partial(own, seed=7), GA, {"mutation.rate": [0, 1]}).value.values.tolist() == [7, 7]
    assert gd.sweep(own, GA, {"seed": [3, 4]}).value.values.tolist() == [3, 4]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"mutation.rat": [0.1]}, "did you mean"),
        ({"mutation.rate": [2]}, "rate is 2"),
        ({"mutation.rate": []}, "no values"),
        ({"mutation.rate": 0.1}, "list of its values"),
        ({"mutation.rate": [0.1, 0.1]}, "twice"),
        ({"size": [3]}, "cannot call"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(grid, message):
    with pytest.raises(gd.InputError, match=message):
        gd.sweep(lambda ga: 1 / 0, GA, grid)


def test_an_error_names_its_point():
    with pytest.raises(ZeroDivisionError) as caught:
        gd.sweep(lambda ga: 1 / ga.mutation.rate, GA, {"mutation.rate": [1, 0]})
    assert caught.value.__notes__ == ["at the sweep's point mutation.rate=0"]


SCRIPT = """
import os, signal, sys
import numpy as np
import gadyn as gd

calls = []

def point(ga, size, seed):
    if len(calls) == 4 and os.path.exists(sys.argv[1] + ".kill"):
        os.kill(os.getpid(), signal.SIGKILL)
    calls.append(size)
    return {"draws": np.random.default_rng(seed).random(size), "seed": seed, "text": "007", "even": size % 2 == 0}

grid = {"mutation.rate": [0.01, 0.05], "size": [1, 2, 3]}
data = gd.sweep(point, gd.GA(gd.OneMax(4)), grid, store=sys.argv[1], workers=1)
print(len(calls))
assert data.identical(gd.sweep(point, gd.GA(gd.OneMax(4)), grid, seed=data.attrs["seed"]))
"""


def test_a_killed_sweep_resumes_with_the_same_numbers(tmp_path):
    def run():
        return subprocess.run([sys.executable, "-c", SCRIPT, tmp_path / "store"], capture_output=True)

    (tmp_path / "store.kill").touch()
    assert run().returncode == -9
    begun = gd.load(tmp_path / "store")
    assert begun.finished.values.tolist() == [[True] * 3, [True, False, False]]
    assert begun.draws.count("draws_axis_0").values.tolist() == [[1, 2, 3], [1, 0, 0]]
    (tmp_path / "store.kill").unlink()
    resumed = run()
    assert (resumed.returncode, resumed.stdout) == (0, b"2\n"), resumed.stderr


def test_a_store_of_another_sweep_is_refused(tmp_path):
    def scaled(factor):
        return lambda ga, seed, shift=0: factor * ga.mutation.rate + shift

    same = {"function": scaled(2), "ga": GA, "grid": {"mutation.rate": [0.1]}, "seed": 1, "store": tmp_path}
    assert gd.sweep(**same).identical(gd.sweep(**{**same, "function": scaled(2)}))
    for change, named in [
        ({"function": scaled(3)}, "function"),
        ({"function": lambda ga, seed: 0}, "function"),
        ({"ga": GA.with_parameter("crossover.rate", 0.5)}, "GA"),
        ({"grid": {"mutation.rate": [0.2]}}, "grid"),
        ({"seed": 2}, "seed"),
        ({"shift": 1}, "set of fixed arguments"),
    ]:
        with pytest.raises(gd.InputError, match=f"another sweep, with a different {named}[; ]"):
            gd.sweep(**{**same, **change})
    with pytest.raises(gd.InputError, match="not a sweep's store"):
        gd.sweep(**{**same, "store": tmp_path / "sweep.nc"})


def test_a_store_reads_as_the_sweep_that_filled_it(tmp_path):
    grid = {"selection": [gd.Proportional(), gd.Tournament(2)], **GRID}
    data = gd.sweep(gd.simulate, GA, grid, generations=2, seed=1, store=tmp_path)
    assert gd.load(tmp_path).identical(data)
    assert gd.sweep(gd.simulate, GA, grid, generations=2, store=tmp_path).identical(data)


def test_any_key_and_number_is_kept(tmp_path):
    def awkward(ga):
        tiny = np.finfo(np.longdouble).tiny * 3
        names = ["w/wmax", "w_wmax", " x", "x ", "-Δ", "é" * 200, "a\nb", "z_real", "mutation.rate_value"]
        numbers = {"third": np.longdouble(1) / 3, "tiny": tiny, "half": np.float16(0.1), "z": np.array([1j, np.inf])}
        return {**dict(zip(names, range(9), strict=True)), **numbers, "both": tiny + 1j, "mutation.rate": 7}

    same = {"function": awkward, "ga": GA, "grid": {"mutation.rate": [0, 1]}, "store": tmp_path / "store"}
    data = gd.sweep(**same)
    assert data.third[0] == np.longdouble(1) / 3 and len(data) == 15
    for name in ("a.nc", "a.csv", "a.json"):
        gd.save(data, tmp_path / name)
    for loaded in (gd.load(tmp_path / "a.nc"), gd.sweep(**same)):
        assert loaded.identical(data) and loaded.dtypes == data.dtypes


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda ga: {"a_b": 1, "a": {"b": 2}}, "both 'a_b'"),
        (lambda ga: 1 / (ga.mutation.rate - 1) if ga.mutation.rate else "text", "different kinds"),
    ],
)
def test_what_cannot_be_gathered_is_refused_at_once(function, message):
    with pytest.raises(gd.InputError, match=message):
        gd.sweep(function, GA, {"mutation.rate": [0, 0.5, 1]}, workers=1)


@pytest.mark.parametrize("convert", [lambda series: series, lambda series: series.to_xarray()])
def test_labels_stay_with_their_values(convert):
    def tally(ga, order):
        return convert(pandas.Series({"a": 1, "b": 2})[list(order)].rename_axis("allele"))

    same, differing = (gd.sweep(tally, gd.GA(gd.OneMax(2)), {"order": orders}) for orders in (["ab"], ["ab", "ba"]))
    assert same.value.sel(allele="b") == 2
    assert differing.value.where(differing.allele_value == "b").sum("allele").values.tolist() == [2, 2]


def test_masked_entries_are_missing():
    data = gd.sweep(lambda ga, k: np.ma.masked_equal([1, 2], k), gd.GA(gd.OneMax(2)), {"k": [1, 2]})
    np.testing.assert_array_equal(data.value, [[np.nan, 2], [1, np.nan]])
