"""The gene pool at rate 1, against a fine grid in its one variable, the engine's derivative and exact algebra."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binom

import gadyn as gd
from gadyn.dynamics.axis import Axis
from gadyn.dynamics.theory import listed_branches, listed_fixed_points
from tests import brute
from tests.dynamics.cases import RATE, crossings


def pooled(landscape, mutation=0, selection=None):
    landscape = landscape if isinstance(landscape, gd.Landscape) else gd.UnitationTable(landscape)
    return gd.UnitationModel(gd.GA(landscape, selection or gd.Proportional(), gd.GenePool(), mutation))


def frequencies(model):
    ones = np.arange(model.length + 1) / model.length
    return sorted(point.population @ ones for point in listed_fixed_points(model, False))


def random_model(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(3, 14))
    values = [rng.uniform(0.2, 5, size), rng.integers(1, 4, size), np.exp(2 * rng.normal(size=size))][seed // 6 % 3]
    values = values + values[::-1] * (seed % 5 == 0)
    up, down = np.exp(rng.uniform(np.log(1e-3), np.log(0.2), 2))
    mutation = [up, up, gd.BitFlip(up, down), gd.BitFlip(up, 0)][rng.integers(4)]
    return pooled(values, mutation, brute.random_selection(rng, seed)), rng


@pytest.mark.parametrize("seed", range(36))
def test_roots_and_stability_of_random_models(seed):
    model, _ = random_model(seed)
    ones, shares = np.arange(model.length + 1), expit(np.linspace(-12, 12, 1200))
    change = [model.step(p) @ ones / model.length for p in binom.pmf(ones, model.length, shares[:, None])] - shares
    expected = shares[np.flatnonzero(np.diff(np.sign(change)))]
    np.testing.assert_allclose([q for q in frequencies(model) if q < shares[-1]], expected, rtol=0.021)
    for point in listed_fixed_points(model, False):
        np.testing.assert_allclose(model.step(point.population), point.population, rtol=1e-10)
        if point.population.all():
            generic = gd.find_fixed_point(model, point.population)
            radii = np.maximum([point.spectral_radius, generic.spectral_radius], 1e-3)  # a defective 0 rounds badly
            assert radii[0] == pytest.approx(radii[1], abs=1e-8)
            assert point.eigenvalues.sum() == pytest.approx(generic.eigenvalues.sum(), abs=1e-8)
            assert point.stability == generic.stability


@pytest.mark.parametrize("selection", [gd.Proportional(), gd.Tournament(2)])
@pytest.mark.parametrize("mutation", [0, Fraction(1, 50), gd.BitFlip(0, Fraction(1, 20))])
def test_exact_algebra_lists_the_same_points(selection, mutation):
    model = pooled([4, 1, 3], mutation, selection)
    expected = [float(point.mean_fitness) for point in gd.exact_fixed_points(model)]
    points = gd.fixed_points(model)
    assert points.exhaustive and [point.mean_fitness for point in points] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(("length", "height", "selection"), [(10, 6, None), (150, 3, None), (30, 2, gd.Tournament(2))])
def test_folds_keep_ten_digits_and_their_close_pairs_are_told_apart(length, height, selection):
    model = pooled(gd.Needle(length, height), selection=selection)
    low, high = gd.bifurcation_diagram(model, RATE, (0, 0.5)).folds
    if length <= 30:
        precise = gd.bifurcation_diagram(model.with_arithmetic(gd.Digits(20)), RATE, (0, 0.5)).folds
        assert [low, high] == pytest.approx(list(map(float, precise)), rel=1e-11, abs=0)
    rates = [fold * (1 + side * 1e-10) for fold in (low, high) for side in (-1, 1)]
    assert [len(frequencies(model.with_parameter(RATE, rate))) for rate in rates] == [1, 3, 3, 1]


def test_selection_too_strong_for_float64():
    points = gd.fixed_points(pooled([3, 1, 2], 0, gd.Boltzmann(2000)))
    assert points.exhaustive and sorted(point.stable for point in points) == [False, True, True]


def test_a_lethal_vertex_is_no_fixed_point():
    assert frequencies(pooled([0, 1, 2])) == [1]


def test_what_cannot_be_sure_is_left_to_the_search():
    class Squared(gd.Selection):
        def factors(self, fitness, frequencies):
            return fitness**2

    assert listed_fixed_points(pooled([3, 1, 2], 0.01, Squared()), False) is None
    assert listed_fixed_points(pooled([1, 1, 1]), False) is None
    model = pooled([2, 1, 2])
    assert listed_branches(model, Axis.of(model, RATE, (0.01, 0.99)), False) is None  # there is a flip


@pytest.mark.parametrize(
    ("model", "kind", "value", "counts"),
    [
        (pooled([2, 1, 2]), "branch-point", 1 / 8, [2, 1]),
        (pooled([1, 2, 1]), "symmetry-breaking", 1 / 8, [2, 1]),  # the two strings 01 and 10
        (pooled([1, 2, 4], gd.BitFlip(0.1, 0)), None, 0, [1]),
        (pooled([4, 3, 2], gd.BitFlip(0.1, 0)), "branch-point", 1 / 3, [1]),
        (pooled(gd.Needle(10, 6), selection=gd.Truncation(0.3)), "border-collision", 1 - 0.3**0.1, [1, 2, 1]),
    ],
)
def test_bifurcations_with_closed_forms(model, kind, value, counts):
    diagram = gd.bifurcation_diagram(model)
    assert diagram.exhaustive and [count for *_, count in diagram.stable_counts] == counts
    assert [(b.kind, b.value) for b in diagram.bifurcations[-1:]] == [(kind, pytest.approx(value, rel=1e-11))] * bool(
        kind
    )


def test_a_family_ends_where_it_runs_into_a_symmetric_branch():
    """A locus keeps its zeros only while selection, by a factor of 1/0.94, makes up for mutation."""
    model = pooled([3, 1, 1, 3, 2, 3, 2], gd.BitFlip(0.1, 0), gd.Truncation(0.94))
    assert gd.bifurcation_diagram(model, RATE, (0.03, 0.4)).stable_count([0.05, 0.07, 0.3]).tolist() == [6, 1, 1]


def test_an_asymmetric_attractor_on_a_face_is_counted():
    model = pooled([2.8, 7.7, 0.2, 201], gd.BitFlip(0.006, 0), gd.LinearRanking(1.4))
    strings = gd.FullModel(model.ga)
    end = gd.iterate(strings, 0.97 * (np.arange(8) == 1) + 0.03 / 8, 1000).populations[-1]
    assert end[1] > 0.9  # so 001 holds a population, as do its two images and 111
    assert gd.fixed_points(model).stable_count == 4


@pytest.mark.usefixtures("own_branches_only")
@pytest.mark.parametrize("seed", range(24))
def test_random_diagrams_agree_with_the_lists(seed):
    model, rng = random_model(seed)
    diagram = gd.bifurcation_diagram(model, RATE, (1e-3, 0.4))
    assert diagram.exhaustive
    beside = [point.value * factor for point in diagram.bifurcations for factor in (1 - 1e-6, 1 + 1e-6)]
    for rate in [*np.exp(rng.uniform(np.log(1e-3), np.log(0.4), 2)), *beside]:
        points = listed_fixed_points(model.with_parameter(RATE, rate), False)
        assert (crossings(diagram, rate), diagram.stable_count(rate)) == (len(points), sum(p.stable for p in points))
    for branch in diagram.branches:
        for rate, state in zip(branch.values[::5], branch.populations[::5], strict=True):
            np.testing.assert_allclose(model.with_parameter(RATE, rate).step(state), state, rtol=1e-9)


def test_under_sigma_scaling_a_fitter_invader_is_dissolved_by_the_pool():
    """The map has no derivative at the vertex. The invader is amplified once, and its children are all unfit."""
    model = pooled([1.442, 4.463, 3.566, 1.722, 3.968], gd.BitFlip(0.2, 0), gd.SigmaScaling())
    (point,) = gd.fixed_points(model)
    assert point.stable and point.population[4] == 1
    assert model.trajectory(np.array([0, 0.01, 0, 0, 0.99]), 6)[-1, :4].sum() < 1e-90
