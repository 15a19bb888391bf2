import numpy as np
import pytest

import gadyn as gd
from gadyn.finite import spread

PLATEAU = gd.SlopingPlateau(50, 5, 5, 10)


@pytest.mark.parametrize(
    ("ga", "size", "generations", "start"),
    [
        (gd.GA(PLATEAU, mutation=0.01), 10_000, 50, None),
        (gd.GA(PLATEAU, crossover=None, mutation=0.01), 10**10, 80, None),
        (gd.GA(gd.OneMax(20), gd.Tournament(2), mutation=0.02), 1000, 40, "0" * 20),
        (gd.GA(gd.OneMax(5), mutation=0.05), 2000, 20, "01100"),
        (gd.GA(gd.NK(6, 2, seed=1), crossover=gd.OnePointCrossover(0.5), mutation=0.03), 3000, 30, None),
    ],
)
def test_large_populations_agree_and_spread_as_predicted(ga, size, generations, start):
    result = gd.cross_validate(ga, size, generations, 100, seed=1, start=start)
    assert (result.agrees, result.parts_at, result.cause) == (True, None, None)
    ratios = result.observed_spread[1:] / result.predicted_spread[1:]
    assert np.abs(ratios - 1).max() < 4.5 / np.sqrt(2 * 100)


@pytest.mark.parametrize(
    ("ga", "size", "generations", "model", "cause"),
    [
        (gd.GA(gd.Needle(20, 6), crossover=gd.UniformCrossover(0), mutation=0.01), 1000, 50, None, "rare strings"),
        (gd.GA(PLATEAU, crossover=None, mutation=0.01), 10_000, 100, None, "rare strings"),
        (gd.GA(gd.UnitationTable([1, 2, 1]), mutation=0.01), 1000, 60, None, "symmetry breaking"),
        (gd.GA(gd.UnitationTable([1, 2, 1]), mutation=0.01), 1000, 60, "full", "symmetry breaking"),
        (gd.GA(gd.TwoPeaks(4, 2), mutation=0.01), 1000, 60, None, "symmetry breaking"),
        (gd.GA(gd.Needle(10, 6), mutation=0.09), 1000, 150, None, "drift between basins"),
        (gd.GA(gd.OneMax(50), mutation=0.002), 30, 100, None, "drift"),
    ],
)
def test_a_parting_is_dated_and_explained(ga, size, generations, model, cause):
    result = gd.cross_validate(ga, size, generations, 100, seed=1, model=model)
    assert (result.agrees, result.cause) == (False, cause)
    assert f"disagree from generation {result.parts_at}" in repr(result)
    assert gd.cross_validate(ga, size, result.parts_at // 2, 100, seed=1, model=model).agrees


def test_a_spread_wider_than_the_range_is_no_agreement():
    result = gd.cross_validate(gd.GA(gd.Needle(20, 6), crossover=None, mutation=0.01), 1000, 8, runs=1, seed=1)
    assert not result.agrees
    assert "wider than the range" in result.symptom


def test_flat_fitness_and_a_harmless_needle_agree():
    assert gd.cross_validate(gd.GA(gd.UnitationTable([0.1] * 6), mutation=0.02), 7, 20, seed=1).agrees
    assert gd.cross_validate(gd.GA(gd.Needle(20, 1.1), crossover=None, mutation=0.01), 1000, 200, seed=1).agrees


def test_the_sampled_spread_matches_the_dense_one(monkeypatch):
    model = gd.FullModel(gd.GA(gd.NK(9, 2, seed=1), crossover=gd.OnePointCrossover(), mutation=0.02))
    path = model.trajectory(model.uniform(), 4)
    sampled = spread.predicted_spread(model, path, 1000, True)
    monkeypatch.setattr(spread, "_LARGEST_DENSE", 512)
    assert sampled == pytest.approx(spread.predicted_spread(model, path, 1000, True), rel=4 / np.sqrt(2 * 64))


def test_a_ga_that_no_model_holds_is_refused():
    with pytest.raises(gd.LimitError, match="simulate alone"):
        gd.cross_validate(gd.GA(gd.RoyalRoad(), gd.Tournament(2)), 100, 10)
