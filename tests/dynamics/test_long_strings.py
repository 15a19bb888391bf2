"""Plateaus on long strings, whose fixed points no start near a vertex or the centre leads Newton's method to."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import softmax, xlogy
from scipy.stats import binom

import gadyn as gd
import unitation
from gadyn.dynamics.search import Search
from tests.dynamics.cases import RATE, classes, crossings, plateau


def steps(length, levels):
    """Fitness that takes each value of `levels` from its key on."""
    values = np.zeros(length + 1)
    for first, level in levels.items():
        values[first:] = level
    return gd.UnitationTable(values)


def gene_pool_roots(fitness, rate):
    """The mean unitation at every fixed point, from the map of the allele frequency."""
    ones, logs = np.arange(len(fitness)), xlogy(1, fitness)

    def change(share):
        selected = softmax(logs + binom.logpmf(ones, ones[-1], share))
        return rate + (1 - 2 * rate) * (selected @ ones) / ones[-1] - share

    grid = np.linspace(1e-12, 1 - 1e-12, 400)
    signs = np.sign([change(share) for share in grid])
    return [ones[-1] * brentq(change, grid[i], grid[i + 1], xtol=1e-14) for i in np.flatnonzero(np.diff(signs))]


@pytest.mark.parametrize(
    ("levels", "rate"), [({0: 2.6, 90: 1}, 1e-6), ({0: 2.2, 55: 1, 196: 2.3}, 1e-4), ({0: 1, 40: 0.5, 80: 0}, 1e-3)]
)
def test_the_search_finds_every_root_of_the_gene_pool_equation(levels, rate):
    model = classes(steps(300, levels), crossover=gd.GenePool(), mutation=rate)
    found = sorted(point.population @ np.arange(301) for point in gd.fixed_points(model))
    assert found == pytest.approx(gene_pool_roots(model.fitness, rate), rel=1e-7)


def test_the_search_finds_where_a_long_plateau_settles():
    model = plateau(400, 120, mutation=0.002)
    points = gd.fixed_points(model)
    assert [point.stable for point in points] == [True, False, True]
    assert points[-1].population == pytest.approx(gd.iterate(model, model.vertex(0), 3000).final, abs=1e-9)


def test_a_diagram_finds_the_detached_branch_of_a_flat_plateau():
    model = classes(steps(300, {0: 2.6, 90: 1}), crossover=gd.GenePool())
    diagram = gd.bifurcation_diagram(model)
    ((low, high),) = diagram.bistable_intervals
    assert diagram.complete and low == diagram.span[0]
    assert [len(gene_pool_roots(model.fitness, high * factor)) for factor in (0.99, 1.01)] == [3, 1]


def test_a_diagram_finds_a_closed_branch_between_its_probes():
    """At low rates the higher plateau invades the lower one, and at high rates the lower one cannot hold."""
    model = classes(steps(120, {0: 3.48, 20: 1, 90: 1.457}), crossover=gd.UniformCrossover(0.5))
    diagram = gd.bifurcation_diagram(model)
    for rate in (0.004, 0.007):
        there = model.with_parameter(RATE, rate)
        ends = {round(gd.iterate(there, there.vertex(u), 4000).mean_fitness[-1], 5) for u in (0, 120)}
        assert diagram.stable_count(rate) == len(ends) == 1 + (rate == 0.007)


def test_a_level_branch_is_followed_once():
    """Its equal steps add up to a hair less than the range, and a curve that ended there would be started again."""
    model = classes(steps(120, {0: 3.5196, 18: 1, 93: 1.618}), gd.Tournament(2))
    diagram = gd.bifurcation_diagram(model, RATE, (7.168e-6, 1.0752e-5))
    assert diagram.complete and crossings(diagram, 9e-6) == 5


@pytest.mark.usefixtures("own_branches_only")
def test_a_turn_whose_eigenvalue_is_lost_in_rounding_is_a_fold():
    levels = {0: 1.24, 14: 1.16, 29: 1.22, 36: 1.2, 41: 2.58, 45: 1.34, 85: 1.29}
    model = classes(steps(90, levels), gd.Tournament(2), gd.UniformCrossover(0.5))
    diagram = gd.bifurcation_diagram(model, RATE, (0.005 / 90, 0.3))
    assert diagram.complete and len(diagram.folds) == 2
    assert [len(gd.fixed_points(model.with_parameter(RATE, diagram.folds[0] * f))) for f in (0.99, 1.01)] == [1, 3]


def test_without_any_start_the_branch_from_the_highest_rate_leads_to_the_point(monkeypatch):
    monkeypatch.setattr(Search, "run", lambda *_, **__: None)
    model = plateau(270, 65, crossover=None, mutation=1e-5)
    roots = np.sqrt(unitation.mutation_matrix(270, 1e-5) * model.fitness)
    leading = np.linalg.eigvalsh(roots * roots.T)[-1]  # mutation is reversible, so this matrix is similar
    (point,) = gd.fixed_points(model)
    assert point.mean_fitness == pytest.approx(leading, rel=1e-9)


def test_a_diagram_with_an_even_count_says_that_it_is_incomplete(monkeypatch):
    monkeypatch.setattr(Search, "attempt", lambda *_, **__: None)
    diagram = gd.bifurcation_diagram(plateau(10, 2), RATE, (0.01, 0.02))
    assert not diagram.complete and "at least one fixed point is missing" in str(diagram)
