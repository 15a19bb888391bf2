import pickle
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest
import sympy

import gadyn as gd
from gacore.arithmetic import EXACT
from gacore.selection.selector import Selector

RULES = [
    *(gd.Proportional(), gd.RandomSelection(), gd.Tournament(3), gd.LinearRanking(1.5)),
    *(gd.Truncation(0.7), gd.SigmaScaling(1.5), gd.Boltzmann(0.5)),
]
FITNESS, SHARES = np.array([1.0, 2, 4, 7]), np.array([0.4, 0.3, 0.2, 0.1])


def overriding(rule, factors):
    return type("Changed", (type(rule),), {"factors": factors})(**vars(rule))


def jacobian(selector, p):
    return selector.slopes(p).pull_back(np.eye(len(p)), selector.select(p)[1]).T


def calling_super(rule):
    return overriding(rule, lambda self, *arguments: super(type(self), self).factors(*arguments))


@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_an_override_of_factors_is_used_by_every_engine(rule):
    least_fit = overriding(rule, lambda self, fitness, frequencies: 1 / fitness**2)
    assert not least_fit.is_linear and not least_fit.is_smooth and least_fit.ranks
    ga = gd.GA(gd.UnitationTable([1, 2]), least_fit, crossover=None)
    for engine in gd.UnitationModel, gd.FullModel:
        np.testing.assert_allclose(engine(ga).step([0.5, 0.5]), [0.8, 0.2])
        np.testing.assert_allclose(gd.iterate(engine(ga), [0.5, 0.5], 1).populations[1], [0.8, 0.2])
        assert engine(ga, "exact").step(["1/2", "1/2"]).tolist() == [Fraction(4, 5), Fraction(1, 5)]
    for method in "individuals", "classes", "strings":
        runs = gd.simulate(ga, 10_000, 1, start=["0", "1"], seed=1, method=method)
        assert runs.final_mean_fitness[0] == pytest.approx(1.2, abs=0.02)  # five standard errors


@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_super_gives_the_built_in_factors_and_differences_give_their_derivative(rule):
    own, inherited = Selector(rule, FITNESS), Selector(calling_super(rule), FITNESS)
    assert inherited.is_custom and not own.is_custom
    np.testing.assert_allclose(inherited.select(SHARES), own.select(SHARES), rtol=1e-14)
    np.testing.assert_allclose(jacobian(inherited, SHARES), jacobian(own, SHARES), atol=1e-9)
    direction = np.array([0.3, -1, 2, 0.1])
    for selector in (own, inherited):
        moved = selector.parents(SHARES).change(direction)
        np.testing.assert_allclose(moved, jacobian(own, SHARES) @ direction, atol=1e-8)
    exact = Selector(calling_super(rule), EXACT.array(FITNESS), EXACT).select(EXACT.array(SHARES))[0]
    assert not any(isinstance(entry, float) for entry in exact)
    np.testing.assert_allclose(exact.astype(float), own.select(SHARES)[0], rtol=1e-14)


def test_super_works_on_symbols():
    pressure = sympy.Symbol("s")
    ga = gd.GA(gd.UnitationTable([1, 2]), calling_super(gd.LinearRanking(pressure)), crossover=None)
    assert sympy.expand(gd.FullModel(ga, "exact").step(["1/2", "1/2"])[1] - (1 + pressure) / 4) == 0


def test_claims_follow_the_class_that_wrote_factors():
    class Shifted:
        def factors(self, fitness, frequencies):
            return fitness + 5

    class Mixed(Shifted, gd.Proportional):
        pass

    class Declared(Mixed):
        is_linear = True

    class Renamed(gd.Proportional):
        pass

    assert [rule.is_linear for rule in (Mixed, Declared, Renamed)] == [False, True, True]
    assert not Selector(Renamed(), FITNESS).is_custom
    np.testing.assert_allclose(Selector(Declared(), np.array([3.0, -4, 3])).log_weights, np.log([8, 1, 8]))


def test_fields_of_a_rule_may_have_everyday_names():
    @dataclass(frozen=True)
    class Power(gd.Selection):
        degree: float
        weights: float

        def factors(self, fitness, frequencies):
            return self.weights * fitness**self.degree

    np.testing.assert_allclose(Selector(Power(2.0, 3.0), FITNESS[:2]).select(np.ones(2))[0], [0.2, 0.8])


@pytest.mark.parametrize(
    "rule", [gd.Proportional(), gd.RandomSelection(), gd.Boltzmann(0.5), gd.Boltzmann(12)], ids=repr
)
@pytest.mark.parametrize("p", [SHARES, np.array([0.5, 0.5, 0, 0])])
def test_the_fast_path_of_linear_rules_agrees_with_the_general_one(rule, p):
    selector, direction = Selector(rule, FITNESS), np.array([1.0, -1, 0, 0])
    parents = selector.parents(p)
    np.testing.assert_allclose(parents.population, selector.select(p)[0], rtol=1e-13)
    np.testing.assert_allclose(parents.change(direction), jacobian(selector, p) @ direction, rtol=1e-13, atol=1e-13)
    np.testing.assert_allclose(parents.followed_by(np.eye(4)), jacobian(selector, p), rtol=1e-13, atol=1e-13)


def test_log_weights_stay_in_range():
    assert Selector(gd.Boltzmann(400), FITNESS).log_weights.tolist() == [400, 800, 1600, 2800]
    assert Selector(gd.Proportional(), np.array([0.0, 1])).log_weights.tolist() == [-np.inf, 0]


def test_a_selector_takes_no_address_into_a_pickle():
    selector = Selector(gd.Tournament(), FITNESS)
    assert selector.operands
    assert "operands" not in vars(pickle.loads(pickle.dumps(selector)))
