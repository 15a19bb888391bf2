"""Files that release 0.1.0 wrote. Every later release must open them whole, so they are never written again."""

import gzip
import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import sympy
from matplotlib import pyplot

import gadyn as gd

FOLDER = Path(__file__).parent / "format-1"
FIELDS = json.loads(gzip.decompress((FOLDER / "fields.json.gz").read_bytes()))
"""What that release's `to_json` gave for each result."""

CLASSES = gd.UnitationModel(gd.GA(gd.Needle(10, 6), mutation=0.1))
TABLE = gd.GA(gd.FitnessTable([2, 1, 1, 3], ["=cost", "$x^$"]), mutation=0.01)


@cache
def opened(name):
    return gd.load(FOLDER / f"{name}.nc")


def assert_holds(loaded, written, where):
    """Everything that was written is there. Later releases may add keys."""
    if isinstance(written, dict):
        for key, value in written.items():
            assert_holds(loaded[key], value, f"{where}.{key}")
    elif isinstance(written, list) and loaded != written:
        for index, pair in enumerate(zip(loaded, written, strict=True)):
            assert_holds(*pair, f"{where}[{index}]")
    else:
        assert loaded == written, where


@pytest.mark.parametrize("name", FIELDS)
def test_every_field_is_there(name, tmp_path):
    result = opened(name)
    assert_holds(json.loads(result.to_json()), FIELDS[name], name)
    result.save(tmp_path / "again.nc")
    again = gd.load(tmp_path / "again.nc")
    assert (again.to_json(), repr(again)) == (result.to_json(), repr(result))
    assert again.to_frame().astype(str).equals(result.to_frame().astype(str))
    if hasattr(result, "plot") and "symbolic" not in name:
        pyplot.close(result.plot().figure)


def test_diagram():
    diagram = opened("diagram")
    assert diagram.model == CLASSES and [point.kind for point in diagram.bifurcations] == ["fold", "fold"]
    assert diagram.bistable_intervals == [pytest.approx((0.083702308101, 0.113085531608), rel=1e-9)]


def test_fixed_points_are_fixed_and_have_their_eigenvalues():
    points = opened("fixed-points")
    assert points.model == CLASSES and [point.stable for point in points] == [True, False, True]
    for point in (*points, *opened("full-points")):
        np.testing.assert_allclose(point.model.step(point.population), point.population, atol=1e-12)
        largest = np.abs(np.linalg.eigvals(point.model.jacobian(point.population))).max()
        assert np.abs(point.eigenvalues).max() == pytest.approx(largest, rel=1e-8)


def test_exact_numbers():
    assert opened("exact-trajectory").populations[1].tolist() == [sympy.Rational(n, 10**4) for n in (9801, 198, 1)]
    point = opened("many-digits")
    assert max(abs(point.model.step(point.population) - point.population)) < 1e-40


def test_a_model_of_python_code_keeps_its_labels():
    assert [name for name in opened("function-trajectory").to_frame() if "[" in name] == [
        f"p[{string}]" for string in ("00", "01", "10", "11")
    ]
    assert [point.population[0] for point in opened("map-points")] == pytest.approx([0, 1 - 1 / 3.2], abs=1e-9)


def test_runs():
    runs = opened("runs")
    assert (runs.ga, runs.seed, runs.mean_fitness.shape) == (TABLE, 1, (3, 10))
    assert runs.mean_fitness[:, 0].tolist() == [2, 2, 2] and runs.unitation.sum(axis=1).tolist() == [9, 9, 9]
    assert opened("recorded-runs").seed == 2**70


def test_sweeps():
    assert opened("sweep").double.sel({"mutation.rate": 0.2}) == 0.4
    assert opened("complex-sweep").root.values.tolist() == [[0.1j, 0.1j], [0.3j, 0.3j]]


def test_a_store_gives_its_finished_points():
    points = gd.load(FOLDER / "store")
    assert points.point.values.tolist() == [0, 1, 2] and points.text.values.tolist() == ["007"] * 3
    assert points.double.values.tolist() == [0.2, 0.2, 0.4] and points.root.values.tolist() == [0.1j, 0.1j, 0.2j]
    np.testing.assert_equal(points.ramp.values, [[1, np.nan], [1, 2], [1, np.nan]])
    with pytest.raises(gd.InputError, match=r"different release of gadyn \(0.1.0\).*load reads"):
        gd.sweep(lambda ga: 1, TABLE, {"mutation.rate": [0.1]}, store=FOLDER / "store")
