from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import gadyn as gd
from tests.dynamics.cases import RATE, classes, crossings, plateau, random_classes, table

HALF = gd.UniformCrossover(0.5)
NEEDLE = gd.Needle(10, 6)


@pytest.mark.parametrize(
    ("model", "span", "folds"),
    [
        (plateau(), (0.001, 0.06), [0.005092957203, 0.026284780752]),
        (plateau(), (0, 0.5), [0.005092957203, 0.026284780752]),
        (plateau(crossover=HALF), None, [0.007811641819, 0.027929782070]),
        (plateau(selection=gd.Tournament(2)), (1e-4, 0.29), []),
        (plateau(k=1), None, [0.000664229128, 0.005585662657]),
        (plateau(k=5), None, [0.001816420368, 0.014364402541]),
        (plateau(k=14), None, [0.018906771366, 0.042198756833]),
        (plateau(k=15), None, [0.029743962251, 0.048393013482]),
        (plateau(100, 28), (0.001, 0.06), [0.004002803729, 0.028589020398]),
        (classes(NEEDLE), None, [0.083702308101, 0.113085531608]),
        (classes(NEEDLE, crossover=gd.GenePool()), None, [0.049182186865, 0.094472967761]),
        (classes(NEEDLE, gd.Tournament(2)), None, [0.013184229434, 0.044790678340]),
        (classes(gd.Needle(50, 6), crossover=gd.GenePool()), (1e-15, 0.5), [2.92603858404e-13, 0.0166679816379]),
        (classes(gd.Needle(50, 6), crossover=gd.GenePool()), (0, 0.5), [2.92603858404e-13, 0.0166679816379]),
        (table(5, 4.8, 4.6, *[3.5] * 13, crossover=HALF), None, [0.017070356650, 0.023870940362]),
        (classes(gd.Needle(100, 6), crossover=None), None, []),
        (plateau(crossover=None), (0, 0.5), []),
    ],
)
def test_folds_bound_the_bistable_window(model, span, folds):
    diagram = gd.bifurcation_diagram(model, RATE, span)
    assert diagram.complete and len(diagram.branches) == 1
    assert [point.kind for point in diagram.bifurcations] == ["fold"] * len(folds)
    np.testing.assert_allclose(diagram.folds, folds, rtol=1e-8)
    assert diagram.bistable_intervals == ([tuple(diagram.folds)] if folds else [])
    assert all(point.residual < 1e-10 for point in diagram.bifurcations)


def gene_pool_folds(length, height):
    """With a share q of zeros at each locus, a fixed point has μ as a function of q. Folds are its extremes."""

    def log_rate(q):
        gain = (height - 1) * q**length
        change = gain * (1 - q) / (1 + gain)
        return np.log(change / (2 * (q + change) - 1))

    grid = np.linspace(0.5, 1, 4001)[1:-1]
    slopes = np.sign(np.diff(log_rate(grid)))
    return [
        np.exp(s * minimize_scalar(lambda q, s=s: s * log_rate(q), grid[i : i + 3], tol=1e-12).fun)
        for i in np.flatnonzero(np.diff(slopes))
        for s in [slopes[i + 1]]
    ]


@pytest.mark.parametrize(("length", "height"), [(150, 3), (10, 20), (10, 23), (7, 4.0), (6, 1.9)])
def test_tiny_and_narrow_windows_match_the_one_variable_equation(length, height):
    model = classes(gd.Needle(length, height), crossover=gd.GenePool())
    diagram = gd.bifurcation_diagram(model, RATE, (0, 0.5))
    np.testing.assert_allclose(diagram.folds, sorted(gene_pool_folds(length, height)), rtol=1e-8)


@pytest.mark.parametrize(("rate", "widest"), [(0.13, 1e-2), (0.1205, 1e-4), (0.12034, 1e-6)])
def test_windows_beside_the_cusp_are_not_stepped_over(rate, widest):
    model = plateau(crossover=gd.UniformCrossover(rate))
    ((low, high),) = gd.bifurcation_diagram(model).bistable_intervals
    assert 0 < high / low - 1 < widest
    points = gd.fixed_points(model.with_parameter(RATE, (low + high) / 2))
    assert [point.stable for point in points] == [True, False, True]


def test_a_detached_branch_and_three_stable_points():
    diagram = gd.bifurcation_diagram(classes(gd.TwoPeaks(12, 5, 4)), RATE, (0.001, 0.3))
    np.testing.assert_allclose(diagram.folds, [0.018698656565, 0.067124094233, 0.080149425155], rtol=1e-8)
    assert len(diagram.branches) == 2
    assert [count for _, _, count in diagram.stable_counts] == [2, 3, 2, 1]
    assert diagram.open_ends == [(True, False)]
    assert "open below" in str(diagram)


def test_branches_that_join_outside_the_range():
    diagram = gd.bifurcation_diagram(classes(NEEDLE), RATE, (0.09, 0.11))
    assert sorted(branch.stable.all() for branch in diagram.branches) == [False, True, True]
    assert (diagram.bistable_intervals, diagram.open_ends) == ([(0.09, 0.11)], [(True, True)])


def test_a_fold_that_is_flat_to_rounding_beside_a_vertex():
    """As μ → 0 the lower peak is stable just when 5 (1 − χ) < 4."""
    model = classes(gd.TwoPeaks(12, 5, 4), mutation=1e-6)
    diagram = gd.bifurcation_diagram(model, "crossover.rate", (0, 0.5))
    assert diagram.folds == [pytest.approx(0.2 / (1 - 2.0**-11), rel=1e-5)]
    assert diagram.bistable_intervals == [(diagram.folds[0], 0.5)]


def test_a_pitchfork_and_a_flip_with_its_cycle():
    model = table(2, 1, 2)
    diagram = gd.bifurcation_diagram(model, RATE, (0.001, 0.999))
    assert [point.kind for point in diagram.bifurcations] == ["branch-point", "flip"]
    np.testing.assert_allclose([b.value for b in diagram.bifurcations], [0.107625218511, 0.892374781489], rtol=1e-9)
    assert len(diagram.branches) == 3
    assert diagram.bistable_intervals == [(0.001, diagram.bifurcations[0].value)]
    (cycle,) = diagram.cycles
    index = np.argmin(np.abs(cycle.values - 0.95))
    there, p = model.with_parameter(RATE, cycle.values[index]), cycle.populations[index]
    np.testing.assert_allclose(there.step(there.step(p)), p, rtol=1e-9)
    assert np.abs(there.step(p) - p).max() > 0.1


@pytest.mark.parametrize(("values", "rate"), [((1, 2, 1), 0.107625218511), ((*[1] * 10, 2, *[1] * 10), 0.003793844894)])
def test_symmetry_breaking_never_reads_as_not_bistable(values, rate):
    diagram = gd.bifurcation_diagram(table(*values), RATE, (0.001, 0.3))
    (point,) = (point for point in diagram.bifurcations if point.multiplicity == 1)
    assert (point.kind, point.value) == ("symmetry-breaking", pytest.approx(rate, rel=1e-8))
    ((low, high),) = diagram.bistable_intervals
    assert low == 0.001 and high >= point.value and not diagram.uncounted_intervals


@pytest.mark.parametrize("values", [(1, 2, 1), (1, 3, 1, 1), (1, 1, 3, 1, 1)])
def test_the_full_model_switches_onto_the_asymmetric_branches(values):
    ga, span = gd.GA(gd.UnitationTable(values)), (0.01, 0.3)
    diagram = gd.bifurcation_diagram(gd.FullModel(ga), RATE, span)
    (breaking,) = (
        b for b in gd.bifurcation_diagram(gd.UnitationModel(ga), RATE, span).bifurcations if b.multiplicity == 1
    )
    assert diagram.complete
    assert any(b.kind == "branch-point" and abs(b.value / breaking.value - 1) < 1e-8 for b in diagram.bifurcations)
    points = gd.fixed_points(gd.FullModel(ga.with_parameter(RATE, 0.02)))
    assert crossings(diagram, 0.02) == len(points)
    assert diagram.stable_count(0.02) == {3: 2, 4: 3, 5: 6}[len(values)]  # one for each best string


def test_a_branch_turns_at_a_border_collision():
    """While the needle is above the cut, only it breeds, and a share (1 − μ)^ℓ of its children are needles."""
    diagram = gd.bifurcation_diagram(classes(NEEDLE, gd.Truncation(0.3)))
    assert [point.kind for point in diagram.bifurcations] == ["fold", "border-collision"]
    assert diagram.bistable_intervals[0][1] == pytest.approx(1 - 0.3**0.1, rel=1e-9)


@pytest.mark.parametrize("span", [(1e-7, 0.3), (1e-3, 0.012)])
def test_a_branch_gets_past_a_kink_that_moves_rare_classes_by_decades(span):
    """Until the plateau's share falls to the fraction, nothing else breeds, as under any smaller fraction."""
    model = table(*[11] * 10, *[5] * 41, selection=gd.Truncation(0.9))
    diagram = gd.bifurcation_diagram(model, RATE, span)
    assert diagram.complete and diagram.bifurcations[-1].kind == "border-collision"
    harsher = model.with_parameter("selection.fraction", 0.5).with_parameter(RATE, diagram.bistable_intervals[0][1])
    assert gd.iterate(harsher, model.vertex(0), 3000).final[:10].sum() == pytest.approx(0.9, rel=1e-9)


def test_branches_that_nearly_cross_are_kept_apart():
    fitness = [1.02, 2.17, 4.26, 2.78, 4.76, 1.46, 1.29, 4.14, 2.85, 1.19, 1.11, 2.75, 3.15, 3.32, 3.73, 1.74]
    model = gd.FullModel(gd.GA(gd.FitnessTable(fitness), gd.SigmaScaling(1.2), mutation=0.002))
    diagram = gd.bifurcation_diagram(model, RATE, (0.001, 0.4))
    assert diagram.complete and "branch-point" not in [point.kind for point in diagram.bifurcations]
    assert diagram.stable_count(0.002) == len(gd.fixed_points(model, stable_only=True))


def test_an_upright_branch_is_reported_as_a_continuum():
    """At r = 1 the map is the identity on [−1, 1]."""
    model = gd.Map(lambda x, r: r * x - np.sign(x) * np.maximum(np.abs(x) - 1, 0) ** 4, {"r": 0.5}, 0.1)
    diagram = gd.bifurcation_diagram(model, "r", (0.5, 1.2))
    assert diagram.continua == (1,)
    assert diagram.bistable_intervals == [(pytest.approx(1, rel=1e-9), 1.2)]
    ga_diagram = gd.bifurcation_diagram(table(1.57, 4.11, 3.12, 0.92, 2.45, 2.66, 1.22, selection=gd.Truncation(0.927)))
    assert ga_diagram.continua == (0.0365,) and "fold" not in [kind for b in ga_diagram.branches for kind in b.kinds]
    assert "continuum" in str(ga_diagram)
    exchange = gd.FullModel(gd.GA(gd.FitnessTable([2.7, 3.16, 3.58, 2.84]), gd.Truncation(0.856), gd.GenePool()))
    assert len(gd.bifurcation_diagram(exchange, RATE, (0.001, 0.4)).bistable_intervals) == 1  # no gap of rounding


@pytest.mark.parametrize("seed", range(18))
def test_diagrams_agree_with_searches_and_with_themselves_reversed(seed):
    model, rng = random_classes(seed, longest=7)
    diagram = gd.bifurcation_diagram(model, RATE, (0.002, 0.4))
    assert diagram.complete
    for rate in np.exp(rng.uniform(np.log(0.002), np.log(0.4), 2)):
        points = gd.fixed_points(model.with_parameter(RATE, rate))
        assert crossings(diagram, rate) == len(points)
        assert diagram.stable_count(rate) == points.stable_count
    if seed < 6:
        reverse = gd.bifurcation_diagram(model, RATE, (0.4, 0.002))
        assert reverse.to_frame().equals(diagram.to_frame())


@pytest.mark.parametrize(
    ("model", "path", "span"),
    [
        (plateau(mutation=0.01), "crossover.rate", (0, 1)),
        (plateau(mutation=0.01), "landscape.a", (0, 20)),
        (classes(NEEDLE, gd.Truncation(0.3), mutation=0.05), "selection.fraction", (0.05, 1)),
        (classes(NEEDLE, mutation=0.1), "crossover.bias", (0, 0.5)),
        (classes(NEEDLE, mutation=gd.BitFlip(0.1, 0.1)), "mutation.back_rate", (0.01, 0.3)),
        (classes(NEEDLE, gd.SigmaScaling(1.5), mutation=0.03), "selection.cap", (1.05, 3)),
    ],
)
def test_any_real_parameter(model, path, span):
    diagram = gd.bifurcation_diagram(model, path, span)
    assert diagram.complete and diagram.bistable_intervals
    for low, high, count in diagram.stable_counts:
        for value in (low + 1e-5 * (high - low), high - 1e-5 * (high - low)):
            assert len(gd.fixed_points(model.with_parameter(path, value), stable_only=True)) == count


def test_parameters_that_move_together():
    diagram = gd.bifurcation_diagram(plateau(), lambda c: plateau(mutation=c / 50).ga, (0, 3))
    np.testing.assert_allclose(diagram.folds, [50 * 0.005092957203, 50 * 0.026284780752], rtol=1e-8)


def test_branch_points_are_fixed_points():
    model = plateau()
    (branch,) = gd.bifurcation_diagram(model, RATE, (0.001, 0.06)).branches
    for rate, p in zip(branch.values, branch.populations, strict=True):
        np.testing.assert_allclose(model.with_parameter(RATE, rate).step(p), p, rtol=1e-9)


@pytest.mark.parametrize(
    ("path", "span", "message"),
    [
        ("mutation.rat", (0, 1), "did you mean 'mutation.rate'"),
        (RATE, (0, 2), r"is 2, but must be a finite number in \[0, 1\]"),
        (RATE, (0.1, Fraction(1, 10)), "the one value 0.1"),
        (RATE, 0.1, "must be a pair"),
        (RATE, (0.1, np.nan), "is nan"),
        ("landscape.k", (1, 5), "whole numbers"),
        ("landscape.a", None, "no natural range"),
    ],
)
def test_bad_ranges(path, span, message):
    with pytest.raises(gd.InputError, match=message):
        gd.bifurcation_diagram(plateau(), path, span)
