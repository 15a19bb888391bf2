import math
import pickle
from dataclasses import dataclass
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy

import gadyn as gd
from gacore import balls
from gacore.arithmetic import BALLS, EXACT, convolve
from gacore.scalars import exact, less
from tests import brute


def relative_gap(first, second):
    return abs(exact(first) / exact(second) - 1)


def test_the_plateaus_folds_to_40_digits_are_unchanged_at_60():
    ga = gd.GA(gd.SlopingPlateau(50, 5, 5, 10), mutation=0.01)
    short, long = (
        [fold.value for fold in gd.bifurcation_diagram(model, "mutation.rate", (0.001, 0.06)).bifurcations]
        for model in (gd.UnitationModel(ga, gd.Digits(40)), gd.UnitationModel(ga, gd.Digits(60)))
    )
    assert [float(value) for value in short] == pytest.approx([0.005092957203, 0.026284780752], abs=1e-12)
    assert max(map(relative_gap, short, long, strict=True)) < 1e-40


@pytest.mark.parametrize(("value", "x"), [(2.92603858404e-13, 0.4898), (0.0166679816379, 0.03)])
def test_gene_pool_folds_match_the_one_variable_equation(value, x):
    mu = sympy.Symbol("mu")
    ga = gd.GA(gd.Needle(50, 6), crossover=gd.GenePool(), mutation=mu)
    closed = gd.gene_pool_equation(ga)
    condition = closed.fold_condition.subs(mu, sympy.solve(closed.equation, mu, simplify=False, check=False)[0])
    x = sympy.nsolve(condition, closed.variable, (x - 0.005, x + 0.005), solver="anderson", prec=80)
    expected = ((x - closed.selected) / (1 - 2 * closed.selected)).subs(closed.variable, x)
    assert float(expected) == pytest.approx(value, rel=1e-11)

    model = gd.UnitationModel(ga.with_parameter("mutation.rate", value), gd.Digits(40))
    guess = [math.comb(50, u) * float(x) ** u * (1 - float(x)) ** (50 - u) for u in range(51)]
    fold, population = gd.refine_fold(model, "mutation.rate", value, guess)
    assert relative_gap(fold, expected) < 1e-40
    assert relative_gap(population[-1], x**50) < 1e-40


def test_a_fold_along_a_function():
    def ga(c):
        return gd.GA(gd.Needle(10, 6), mutation=c / 10)

    fold = gd.bifurcation_diagram(gd.UnitationModel(ga(1)), "mutation.rate", (0.05, 0.1)).bifurcations[0]
    model = gd.UnitationModel(ga(1), gd.Digits(30))
    by_path, _ = gd.refine_fold(model, "mutation.rate", fold.value, fold.population)
    assert relative_gap(gd.refine_fold(model, ga, 10 * fold.value, fold.population)[0], 10 * by_path) < 1e-30
    with pytest.raises(gd.InputError, match=r"rounds mutation\.rate to float64"):
        gd.refine_fold(model, lambda t: ga(math.exp(t)), math.log(10 * fold.value), fold.population)


def test_there_is_no_fold_without_crossover():
    model = gd.UnitationModel(gd.GA(gd.Needle(4, 6), crossover=None, mutation=0.1), gd.Digits(20))
    with pytest.raises(gd.SolverError):
        gd.refine_fold(model, "mutation.rate", 0.1, gd.fixed_points(model)[0].population)


def test_every_frequency_is_right_to_its_digits_even_where_the_guess_is_zero():
    ga = gd.GA(gd.Needle(6, 3), mutation=1e-80)
    model = gd.UnitationModel(ga, gd.Digits(30))
    point = EXACT.array(gd.refine_fixed_point(model, model.vertex(0)))
    assert 0 < point[-1] < Fraction(1, 10**400)
    assert max(map(relative_gap, gd.UnitationModel(ga, "exact").step(point), point, strict=True)) < 1e-30


def test_refinement_matches_exact_algebra_and_keeps_zeros():
    model = gd.UnitationModel(gd.GA(gd.UnitationTable([2, 1, 2])), gd.Digits(100))
    assert relative_gap(gd.refine_fixed_point(model, [0.3, 0.4, 0.3])[1], ((7 - sympy.sqrt(17)) / 8).n(120)) < 1e-100
    assert list(gd.refine_fixed_point(model, [1, 1e-20, 1e-50])) == [1, 0, 0]


def test_a_vertex_at_a_kink_needs_no_refining():
    model = gd.UnitationModel(gd.GA(gd.UnitationTable([1.1, 2.3, 3.7]), gd.SigmaScaling()), gd.Digits(20))
    assert list(gd.refine_fixed_point(model, [0, 0, 1])) == [0, 0, 1]


def test_a_users_selection_rule_is_refined():
    @dataclass(frozen=True)
    class Square(gd.Selection):
        def factors(self, fitness, frequencies):
            return fitness**2

    own = gd.UnitationModel(gd.GA(gd.Needle(4, 3), Square(), mutation=0.01), gd.Digits(30))
    same = gd.UnitationModel(gd.GA(gd.Needle(4, 9), mutation=0.01), gd.Digits(30))
    points = (gd.refine_fixed_point(model, model.vertex(0)) for model in (own, same))
    assert max(map(relative_gap, *points, strict=True)) < 1e-30


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("engine", [gd.UnitationModel, gd.FullModel])
def test_exact_steps_sum_to_one_and_every_arithmetic_agrees(engine, seed):
    rng = np.random.default_rng(seed)
    landscape = gd.UnitationTable(rng.integers(1, 9, 5))
    ga = gd.GA(landscape, brute.random_selection(rng, seed), gd.UniformCrossover(0.7, 0.3), gd.BitFlip("1/100", 0.03))
    model = engine(ga, "exact")
    counts = rng.integers(1, 50, model.space.size)
    p = EXACT.array(counts) / int(counts.sum())
    step, jacobian = model.step(p), model.jacobian(p)
    assert sum(step) == 1 and all(type(x) is Fraction for x in step)
    np.testing.assert_allclose(engine(ga).step(p), step.astype(float), rtol=1e-13)
    assert abs(EXACT.array(engine(ga, gd.Digits(40)).jacobian(p)) - jacobian).max() < 1e-40
    with balls.precision(30):
        enclosure = engine(ga, BALLS).jacobian(p)
    with balls.precision(400):
        assert all(ball.contains(BALLS.number(x)) for ball, x in zip(enclosure.flat, jacobian.flat, strict=True))


def test_products_of_digits_keep_small_entries():
    numbers = gd.Digits(30)
    left = EXACT.array([[1, 0], [0, Fraction(1, 3 * 10**200)]])
    right = EXACT.array([Fraction(1, 7), Fraction(1, 7 * 10**200)])
    product = numbers.matmul(numbers.array(left), numbers.array(right))
    assert max(map(relative_gap, product, left @ right, strict=True)) < 1e-30
    assert list(EXACT.matmul(right, left)) == list(right @ left)


def test_convolution_keeps_tails_and_exact_zeros():
    law = EXACT.array([0, 0, *(Fraction(1, 3 ** (k * k)) for k in range(40)), *[0] * 90, Fraction(1, 7), 0])
    expected, numbers = convolve(law, law[::-1]), gd.Digits(30)
    assert expected.sum() == law.sum() ** 2
    found = EXACT.array(convolve(numbers.array(law), numbers.array(law[::-1])))
    assert (abs(found - expected) <= expected / 10**30).all()
    assert list(convolve(BALLS.array(law), BALLS.array(law[::-1])) == 0) == list(expected == 0)


def test_digits_survive_the_trip_to_another_process():
    third = gd.Digits(40).number("1/3")
    assert relative_gap(pickle.loads(pickle.dumps(third)) / 7, Fraction(1, 21)) < 1e-40


def test_balls_hold_what_was_meant():
    with balls.precision(200):
        assert (100 * BALLS.number(0.01) - 1).contains(0) and BALLS.number(0.01).rad() < 1e-55
        assert (
            (BALLS.number(sympy.sqrt(2) * sympy.exp(sympy.Rational(1, 3))) ** 6)
            .log()
            .overlaps(2 + BALLS.number(sympy.log(8)))
        )
        assert BALLS.number(mpmath.mpf(-0.75)) == -0.75
        with pytest.raises(gd.UndecidedError):
            less(BALLS.number(0.1), BALLS.number("1/10"))
        with pytest.raises(gd.InputError, match="a ball, not one number"):
            exact(BALLS.number(0.1))
