import numpy as np
import pytest

import gadyn as gd
from tests.dynamics.cases import RATE, classes, henon, logistic, plateau, table

CROSSOVER = ("crossover.rate", (0, 1))
NEEDLE = classes(gd.Needle(10, 6), mutation=0.1)


def test_the_plateaus_region_and_cusp():
    region = gd.bistability_region(plateau(), (RATE, (0.001, 0.06)), CROSSOVER)
    assert region.complete and region.kinds == ("fold",)
    assert region.cusps == [(pytest.approx(0.0332495, abs=5e-8), pytest.approx(0.120328, abs=5e-7))]
    ends = region.curves[0][[0, -1]]
    np.testing.assert_allclose(sorted(ends.tolist()), [[0.005092957203, 1], [0.026284780752, 1]], rtol=1e-8)
    assert [region.stable_count(rate, 0.5) for rate in (0.0076, 0.008, 0.0275, 0.0285)] == [1, 2, 2, 1]
    rate, chi = region.curves[0][5]
    folds = gd.bifurcation_diagram(plateau(crossover=gd.UniformCrossover(chi))).folds
    assert min(abs(fold / rate - 1) for fold in folds) < 1e-8


def test_a_cusp_in_closed_form_in_either_order():
    model = gd.Map(lambda x, a, b: x + (a + b * x - x**3) / 10, {"a": 0.0, "b": 0.0}, 0.5)
    a, b = ("a", (-1, 1.3)), ("b", (-1, 1))
    for region, order in ((gd.bistability_region(model, a, b), 1), (gd.bistability_region(model, b, a), -1)):
        (curve,) = region.curves
        first, second = curve.T[::order]
        np.testing.assert_allclose(27 * first**2, 4 * second**3, atol=1e-8)
        np.testing.assert_allclose(region.cusps, [[0, 0]], atol=1e-8)
        first, second = np.meshgrid(region.first, region.second, indexing="ij")[::order]
        inside = 4 * second**3 - 27 * first**2
        clear = np.abs(inside) > 1e-3
        assert np.array_equal(region.counts[clear], 1 + (inside > 0)[clear])


@pytest.mark.parametrize(
    ("model", "first", "second"),
    [
        (classes(gd.TwoPeaks(12, 5, 4)), CROSSOVER, (RATE, (0.001, 0.2))),
        (table(2, 1, 2), (RATE, (0.01, 0.99)), CROSSOVER),
        (table(1, 2, 1), (RATE, (0.01, 0.3)), ("landscape.values.1", (1.2, 4))),
        (classes(gd.Needle(6, 6), gd.Truncation(0.3)), (RATE, (0.01, 0.3)), ("selection.fraction", (0.2, 0.8))),
    ],
)
def test_shading_agrees_with_searches(model, first, second):
    region = gd.bistability_region(model, first, second)
    assert region.complete and len(np.unique(region.counts)) > 1
    rng = np.random.default_rng(0)
    for count in np.unique(region.counts):
        cells = [
            (i, j)
            for i, j in rng.permutation(np.argwhere(region.counts == count))[:300]
            if (region.counts[max(i - 1, 0) : i + 2, max(j - 8, 0) : j + 9] == count).all()
        ]
        for i, j in cells[:2]:
            there = model.with_parameter(first[0], region.first[i]).with_parameter(second[0], region.second[j])
            assert gd.fixed_points(there, stable_only=True).stable_count == count


def test_a_whole_parameter_gives_a_window_for_each_value():
    region = gd.bistability_region(plateau(), ("landscape.k", (14, 18)), (RATE, (0.001, 0.1)))
    assert list(region.windows) == [14, 15, 16, 17, 18] and region.windows[18] == []
    np.testing.assert_allclose(region.windows[14], [(0.018906771366, 0.042198756833)], rtol=1e-8)
    assert (region.stable_count(15, 0.04), region.stable_count(15, 0.025)) == (2, 1)


def test_the_needles_basin_boundary():
    w = gd.basin_boundary(NEEDLE, NEEDLE.uniform(), NEEDLE.vertex(0))
    assert w == pytest.approx(0.04496522, abs=5e-9)
    assert gd.basin_boundary(NEEDLE, NEEDLE.vertex(0), NEEDLE.uniform()) == pytest.approx(1 - w, abs=1e-9)
    with pytest.raises(gd.InputError, match="all end at one place"):
        gd.basin_boundary(NEEDLE, NEEDLE.uniform(), NEEDLE.vertex(10))


def test_equal_peaks_split_the_triangle_down_the_middle():
    basins = gd.basin_map(table(2, 1, 2, mutation=0.02), resolution=10)
    ends = np.array([basins.attractors[index][0] for index in basins.basins])
    s, t = basins.coordinates.T  # the shares of class 2 and of class 1
    lead = np.round(2 * s + t - 1, 6)
    assert np.array_equal(np.sign(ends[:, 2] - ends[:, 0])[lead != 0], np.sign(lead[lead != 0]))


def test_saddles_lead_to_the_attractors_on_either_side():
    graph = gd.connection_graph(classes(gd.TwoPeaks(12, 5, 4), mutation=0.04))
    by_ones = sorted(graph, key=lambda point: point.population @ np.arange(13))
    assert [point.stable for point in by_ones] == [True, False, True, False, True]
    assert {(by_ones.index(a), by_ones.index(b)) for a, b in graph.edges} == {(1, 0), (1, 2), (3, 2), (3, 4)}


def test_a_direction_can_lead_to_a_cycle_or_to_infinity():
    graph = gd.connection_graph(logistic(3.2))
    assert {str(target).split(",")[0] for _, target in graph.edges} == {"cycle of period 2", "infinity"}


@pytest.mark.parametrize(
    ("r", "outcome", "period"),
    [(2.8, "fixed point", 1), (3.2, "cycle", 2), (3.83, "cycle", 3), (3.9, "neither", None), (2.99, "neither", None)],
)
def test_iterate_tells_outcomes_apart(r, outcome, period):
    run = gd.iterate(logistic(r), 0.3, 1500)
    assert (run.outcome, run.period, run.populations.shape) == (outcome, period, (1501, 1))


def test_a_rare_string_that_is_still_growing_is_not_a_fixed_point():
    model = table(1.5, *[1] * 9, 3, crossover=None, mutation=1e-6)
    assert gd.iterate(model, model.vertex(0), 100).outcome == "neither"
    assert gd.iterate(model, model.vertex(0), 400).outcome == "fixed point"


def test_lyapunov_exponents():
    chaos = gd.lyapunov_exponent(henon(), [0.1, 0.1])
    assert abs(chaos.value - 0.419) < 3 * chaos.standard_error < 0.01
    peak = gd.lyapunov_exponent(NEEDLE, NEEDLE.vertex(0), 100)
    assert float(peak) == pytest.approx(np.log(0.7266705830), rel=1e-8)


def test_hysteresis_jumps_at_the_folds():
    passes = gd.hysteresis(NEEDLE, RATE, (0.07, 0.13), steps=61)
    assert passes.intervals == [pytest.approx((0.084, 0.113))]
    assert (passes.up >= passes.down - 1e-7).all()


def test_runaway_and_oversized_trajectories():
    with pytest.raises(gd.SolverError, match="infinity"):
        gd.iterate(logistic(5), 0.5, 100)
    with pytest.raises(gd.LimitError, match="shorter stretches"):
        gd.iterate(NEEDLE, NEEDLE.uniform(), 10**10)
