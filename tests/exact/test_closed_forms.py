from fractions import Fraction

import numpy as np
import pytest
import sympy

import gadyn as gd
from gacore.scalars import exact
from tests import brute

mu, chi, height, beta, lam = sympy.symbols("mu chi h beta lambda")


def test_the_symbolic_map_is_enumeration_at_any_values():
    def ga(f, rate, flip):
        return gd.GA(gd.FitnessTable(f), crossover=gd.OnePointCrossover(rate), mutation=flip)

    f = sympy.symbols("f:4")
    model = gd.FullModel(ga(f, chi, mu), "exact")
    p = [Fraction(n, 10) for n in (1, 2, 3, 4)]
    values = dict(zip((*f, chi, mu, *gd.population_symbols(model)), (3, 1, 2, 5, "7/10", "1/100", *p), strict=True))
    assert list(gd.symbolic_map(model).subs(values)) == list(brute.step(ga((3, 1, 2, 5), 0.7, 0.01), p, exact))


def test_one_locus_in_closed_form():
    model = gd.UnitationModel(gd.GA(gd.Needle(1, height), mutation=mu), "exact")
    p, q = gd.population_symbols(model)
    step = gd.symbolic_map(model)
    assert sympy.cancel(step[1] - (mu * height * p + (1 - mu) * q) / (height * p + q)) == 0
    assert (gd.symbolic_jacobian(model) - step.jacobian([p, q])).applyfunc(sympy.cancel).is_zero_matrix
    assert gd.latex(gd.symbolic_map(model, [1, 0])) == r"\left[\begin{matrix}1 - \mu\\\mu\end{matrix}\right]"
    assert gd.latex(Fraction(1, 3)) == r"\frac{1}{3}"


@pytest.mark.parametrize(("rate", "flip"), [(chi, mu), (sympy.Rational(1, 3), sympy.Rational(1, 100))])
@pytest.mark.parametrize("engine", [gd.UnitationModel, gd.FullModel])
def test_the_characteristic_polynomial_of_flat_fitness(engine, rate, flip):
    model = engine(gd.GA(gd.UnitationTable([1] * 4), crossover=gd.UniformCrossover(rate), mutation=flip), "exact")
    expected = sympy.prod(
        (lam - (1 - 2 * flip) ** k * (1 - rate + rate / 2 ** (k - 1)))
        ** (sympy.binomial(3, k) if engine is gd.FullModel else 1)
        for k in (1, 2, 3)
    )
    assert sympy.Poly(gd.characteristic_polynomial(model, model.uniform())) == sympy.Poly(expected)


def test_the_characteristic_polynomial_at_a_symbolic_population():
    model = gd.UnitationModel(gd.GA(gd.Needle(2, height), mutation=mu), "exact")
    values = dict(zip((height, mu, *gd.population_symbols(model)), (3, 0.1, 0.2, 0.3, 0.5), strict=True))
    roots = sympy.Poly(gd.characteristic_polynomial(model).subs(values), lam).nroots()
    matrix = gd.UnitationModel(gd.GA(gd.Needle(2, 3), mutation=0.1)).jacobian([0.2, 0.3, 0.5])
    np.testing.assert_allclose(np.sort([0, *map(float, roots)]), np.sort(np.linalg.eigvals(matrix)), atol=1e-12)


@pytest.mark.parametrize("selection", [gd.Proportional(), gd.Tournament(3), gd.LinearRanking(1.5), gd.Boltzmann(0.5)])
def test_the_gene_pool_map_is_the_models(selection):
    ga = gd.GA(gd.UnitationTable([4, 1, 2, 1, 3, 1]), selection, gd.GenePool(), gd.BitFlip(0.02, 0.05))
    closed = gd.gene_pool_equation(ga)
    ones = np.arange(6)
    p = np.array([1, 5, 10, 10, 5, 1]) * 0.3**ones * 0.7 ** (5 - ones)
    assert float(closed.map.subs(closed.variable, 0.3)) == pytest.approx(gd.UnitationModel(ga).step(p) @ ones / 5)
    slope = closed.equation.diff(closed.variable) - closed.fold_condition
    assert abs(slope.subs(closed.variable, 0.3)) < 1e-13


def test_the_gene_pool_equation_at_a_symbolic_length():
    length = sympy.Symbol("ell")
    closed = gd.gene_pool_equation(gd.GA(gd.Needle(3, height), crossover=gd.GenePool(), mutation=mu), length)
    x = closed.variable
    assert sympy.simplify(closed.map - mu - (1 - 2 * mu) * x / (1 + (height - 1) * (1 - x) ** length)) == 0
    assert gd.latex(closed).count("0 &=") == 2
    with pytest.raises(gd.InputError, match="only GenePool"):
        gd.gene_pool_equation(gd.GA(gd.Needle(3, 2)))


def symbolic_needle(length):
    return gd.UnitationModel(gd.GA(gd.Needle(length, height), crossover=gd.GenePool(chi), mutation=mu), "exact")


@pytest.mark.parametrize(
    "request_",
    [
        gd.symbolic_map,
        gd.symbolic_jacobian,
        gd.characteristic_polynomial,
        gd.check_jacobian,
        lambda model: model.step(gd.population_symbols(model)),
        lambda model: model.jacobian(gd.population_symbols(model)),
    ],
)
def test_a_symbolic_request_that_would_not_finish_is_refused(request_):
    with pytest.raises(gd.LimitError, match="which is the limit; give numbers for some symbols"):
        request_(symbolic_needle(50))


def test_a_symbolic_run_is_its_steps_in_turn():
    model = gd.UnitationModel(gd.GA(gd.Needle(2, height), mutation=mu), "exact")
    run = gd.iterate(model, model.uniform(), 2).populations
    assert sympy.cancel(run[2][0] - model.step(model.step(model.uniform()))[0]) == 0


def test_long_exact_iteration_is_refused():
    model = gd.UnitationModel(gd.GA(gd.Needle(4, 6), mutation=0.01), "exact")
    with pytest.raises(gd.LimitError, match=r"\d+ would"):
        gd.iterate(model, model.uniform(), 100)
    assert sum(gd.iterate(model, model.uniform(), 5).populations[-1]) == 1
