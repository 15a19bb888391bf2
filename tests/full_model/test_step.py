from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest
import sympy

import gadyn as gd
from fullmodel import contraction, crossover
from gacore.arithmetic import BALLS
from tests import brute
from tests.full_model.cases import CROSSOVERS, random_case


@pytest.mark.parametrize("seed", range(18 * CROSSOVERS))
def test_step_and_jacobian_match_enumeration(seed):
    ga, p = random_case(seed)
    model, expected, jacobian = gd.FullModel(ga), brute.step(ga, p), brute.jacobian(ga, p)
    np.testing.assert_allclose(model.step(p), expected, rtol=1e-12, atol=1e-15)
    np.testing.assert_allclose(model.trajectory(p, 1)[1], expected, rtol=1e-12, atol=1e-15)
    np.testing.assert_allclose(model.jacobian(p), jacobian, atol=1e-11)
    direction = np.random.default_rng(seed).normal(size=len(p))
    np.testing.assert_allclose(model.jacobian_vector_product(p, direction), jacobian @ direction, atol=1e-11)
    np.testing.assert_allclose(model.advance(3 * p), expected, rtol=1e-12, atol=1e-15)


@pytest.mark.parametrize("seed", range(CROSSOVERS))
def test_the_vector_kernels_match_enumeration(seed):
    ga, p = random_case(seed, 7)
    model, direction = gd.FullModel(ga), np.random.default_rng(seed).normal(size=len(p))
    np.testing.assert_allclose(model.step(p), brute.step(ga, p), rtol=1e-12)
    expected = brute.jacobian(ga, p, direction[:, None])[:, 0]
    np.testing.assert_allclose(model.jacobian_vector_product(p, direction), expected, atol=1e-11)
    np.testing.assert_allclose(model.jacobian(p) @ direction, expected, atol=1e-11)


def by_marginals(ga, p):
    """Crossover as a product of two marginals for each mask."""
    cube, child = p.reshape((2,) * ga.length), 0
    for mask, chance in brute.crossover_masks(ga.crossover, ga.length).items():
        first, second = (tuple(np.flatnonzero(np.array(mask) == bit)) for bit in (0, 1))
        child = child + chance * cube.sum(first, keepdims=True) * cube.sum(second, keepdims=True)
    return ga.crossover.rate * child.ravel() + (1 - ga.crossover.rate) * p


@pytest.mark.parametrize("seed", [1, 2, 4, 5, 6, 7, 8])
def test_long_strings_match_products_of_marginals(seed, monkeypatch):
    monkeypatch.setattr(contraction, "_LONGEST_CALL", 9)
    ga, p = random_case(seed, 12 if seed == 6 else 11)
    ga = gd.GA(gd.UnitationTable([1] * (ga.length + 1)), crossover=ga.crossover)
    direction = p * np.random.default_rng(seed).normal(size=len(p))
    direction -= direction.sum() * p
    expected = by_marginals(ga, p + 1e-30j * direction)
    for longest in (10, 12):
        monkeypatch.setattr(crossover, "LONGEST_POSITIVE", longest)
        linear = gd.FullModel(ga).linearise(p)
        np.testing.assert_allclose(linear.image, expected.real, rtol=1e-11)
        np.testing.assert_allclose(linear.apply(direction), expected.imag * 1e30, atol=1e-15)


def as_fractions(p):
    counts = [int(100 * x) + 1 for x in p]
    return np.array([Fraction(count, sum(counts)) for count in counts])


@pytest.mark.parametrize("seed", range(4 * CROSSOVERS))
def test_the_same_formulas_run_on_fractions(seed):
    ga, p = random_case(seed, 3)
    p, model = as_fractions(p), gd.FullModel(ga, arithmetic="exact")
    step, jacobian = model.step(p), model.jacobian(p)
    assert {type(x) for x in [*step, *jacobian.flat]} == {Fraction}
    assert list(step) == list(brute.step(ga, p, lambda x: Fraction(str(x))))
    assert list(model.jacobian_vector_product(p, range(8))) == list(jacobian @ np.arange(8))
    np.testing.assert_allclose(gd.FullModel(ga).jacobian(p), jacobian.astype(float), atol=1e-12)


def test_one_point_crossover_runs_on_fractions():
    ga, p = random_case(6, 7)
    step = gd.FullModel(ga, "exact").step(as_fractions(p))
    assert sum(step) == 1
    np.testing.assert_allclose(step.astype(float), gd.FullModel(ga).step(as_fractions(p)), rtol=1e-13)


@pytest.mark.parametrize("seed", range(CROSSOVERS))
def test_digits_and_balls_agree_with_fractions(seed):
    ga, p = random_case(seed, 3)
    p = as_fractions(p)

    def results(arithmetic):
        model = gd.FullModel(ga, arithmetic)
        linear = model.linearise(model.arithmetic.array(p))
        return [*linear.image, *linear.dense().flat]

    digits = gd.Digits(40)
    for exact, precise, ball in zip(results("exact"), results(digits), results(BALLS), strict=True):
        assert abs(precise - digits.number(exact)) < 1e-40
        assert ball.overlaps(BALLS.number(exact))
        assert ball.rad() < 1e-12


def test_two_loci_in_symbols_give_the_textbook_recursion():
    r, s, u = sympy.symbols("r s u")
    x = sympy.symbols("x0:3")
    p = np.array([*x, 1 - sum(x)])
    fitness = np.array([1, 1, 1, 1 + s])
    selected = fitness * p / (fitness @ p)
    linkage = selected[0] * selected[3] - selected[1] * selected[2]
    flip = np.array([[1 - u, u], [u, 1 - u]])
    expected = np.kron(flip, flip) @ (selected - r * linkage * np.array([1, -1, -1, 1]))
    model = gd.FullModel(gd.GA(gd.FitnessTable(fitness), crossover=gd.GeneticMap([r]), mutation=u), "exact")
    along = model.jacobian(p) @ [1, 0, 0, -1]
    at = dict(zip((r, s, u, *x), (sympy.Rational(1, n) for n in (3, 2, 11, 5, 7, 13)), strict=True))
    assert [entry.xreplace(at) for entry in model.step(p)] == [entry.xreplace(at) for entry in expected]
    assert [entry.xreplace(at) for entry in along] == [entry.diff(x[0]).xreplace(at) for entry in expected]


def test_a_users_selection_rule():
    @dataclass(frozen=True)
    class Squares(gd.Selection):
        def factors(self, fitness, frequencies):
            return fitness**2

    ga, p = random_case(4, 4)
    model = gd.FullModel(gd.GA(ga.landscape, Squares(), ga.crossover, ga.mutation))
    same = gd.GA(gd.FitnessTable(ga.landscape.table() ** 2), gd.Proportional(), ga.crossover, ga.mutation)
    np.testing.assert_allclose(model.trajectory(p, 1)[1], brute.step(same, p), rtol=1e-12)
    np.testing.assert_allclose(model.jacobian(p), brute.jacobian(same, p), atol=1e-8)
