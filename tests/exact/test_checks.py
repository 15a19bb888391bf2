from fractions import Fraction
from math import comb

import numpy as np
import pytest
import sympy

import gadyn as gd
import unitation

mu, nu, chi, beta, height = sympy.symbols("mu nu chi beta h")


def r_1(length, u, v, w):
    """Wright & Richter (2006), section 3.3, typed as a user would: it divides into floats."""
    return sum(
        comb(u, k) * comb(length - u, v - k) * comb(u + v - 2 * k, w - k) / comb(length, v) * 2 ** (2 * k - u - v)
        for k in range(max(0, u + v - length), min(u, v, w) + 1)
    )


def corrected(length, u, v, w, rate):
    return rate * r_1(length, u, v, w) + (1 - rate) * ((u == w) + (v == w)) / 2


def as_printed(length, u, v, w, rate):
    return rate * r_1(length, u, v, w) + rate if u == v == w else corrected(length, u, v, w, rate)


def mutation(length, u, v, rate):
    """Their section 3.4."""
    return sum(
        comb(length - u, w) * comb(u, u - v + w) * rate ** (2 * w + u - v) * (1 - rate) ** (length - 2 * w - u + v)
        for w in range(max(0, v - u), min(length - u, v) + 1)
    )


def test_the_printed_crossover_formula_is_caught():
    check = gd.check_crossover(as_printed)
    assert not check
    assert dict(check.counterexample) == {"length": 1, "u": 0, "v": 0, "w": 0, "expected": 1, "found": 2 * chi}
    assert not gd.check_stochastic(as_printed)
    assert gd.check_crossover(as_printed, gd.UniformCrossover(0.5), up_to=1), "one numerical rate can hide the error"


def test_the_corrected_formula_and_the_mutation_formula_hold():
    assert str(gd.check_crossover(corrected)).startswith("holds")
    assert gd.check_mutation(mutation).counterexample is None
    for formula, parents in ((corrected, 2), (mutation, 1)):
        assert gd.check_stochastic(formula, parents, up_to=4)
        assert gd.check_symmetric(formula, parents, up_to=4)


def test_our_own_matrices_hold():
    tensors = {n: unitation.crossover_tensor(n, chi) for n in range(1, 5)}
    matrices = {n: unitation.mutation_matrix(n, mu, nu) for n in range(1, 5)}
    assert gd.check_crossover(lambda n, u, v, w, _: tensors[n][u, v, w], up_to=4)
    assert gd.check_mutation(lambda n, u, w, _: matrices[n][w, u], gd.BitFlip(mu, nu), up_to=4)
    assert not gd.check_mutation(mutation, gd.BitFlip(mu, nu))


def test_the_counterexample_is_the_smallest():
    def wrong_from_three(length, u, v, w, rate):
        return corrected(length, u, v, w, rate) + int(length >= 3 and u >= 2) * rate**2 / 10**30

    found = gd.check_crossover(wrong_from_three).counterexample
    assert [found[key] for key in ("length", "u", "v", "w")] == [3, 2, 0, 0]


def test_formulas_on_strings():
    def one_point(length, x, y, z, rate):
        masks = [(1 << cut) - 1 for cut in range(1, length)]
        hits = sum(((a & m) | (b & ~m)) == z for m in masks for a, b in ((x, y), (y, x)))
        return rate * Fraction(hits, 2 * len(masks)) + (1 - rate) * Fraction((x == z) + (y == z), 2)

    def flips(length, x, y, rate):
        return rate ** (x ^ y).bit_count() * (1 - rate) ** (length - (x ^ y).bit_count())

    assert gd.check_crossover(one_point, gd.OnePointCrossover(chi), on="strings")
    assert gd.check_crossover(one_point, gd.TwoPointCrossover(chi), on="strings").counterexample["u"] == "000"
    assert gd.check_mutation(flips, on="strings")
    law = gd.MaskMutation({"00": 1 - mu, "11": mu})
    assert gd.check_mutation(lambda n, x, y, _: {0: 1 - mu, 3: mu}.get(x ^ y, 0), law, on="strings")


def test_a_chance_that_is_negative_only_inside_the_range_is_caught():
    def dips(length, u, w, rate):
        dip = (rate - Fraction(1, 3)) ** 2 - Fraction(1, 10**12)
        return [dip, 1 - dip][w]

    found = gd.check_stochastic(dips, parents=1, up_to=1).counterexample
    assert found["found"] < 0 and abs(found["rate"] - Fraction(1, 3)) < 1e-6


def test_each_symmetry_can_fail():
    def first_parent(length, u, v, w, rate):
        return int(w == u)

    assert gd.check_symmetric(first_parent, under="complement")
    assert gd.check_symmetric(first_parent).counterexample["symmetry"] == "swap"
    assert not gd.check_symmetric(lambda length, u, w, rate: int(w == 0), parents=1)


def test_identities_beyond_polynomials():
    def disguised(shift):
        return lambda n, u, w, rate: mutation(n, u, w, rate) * (sympy.sin(rate) ** 2 + sympy.cos(rate + shift) ** 2)

    assert gd.check_mutation(disguised(0), up_to=1)
    assert not gd.check_mutation(disguised(1), up_to=1)
    assert not gd.check_mutation(lambda n, u, w, rate: rate / 0)


@pytest.mark.parametrize(
    ("operator", "everywhere", "on_symmetric"),
    [
        (gd.BitFlip(mu, nu), True, True),
        (gd.Proportional(), True, True),
        (gd.Tournament(2), True, True),
        (gd.Boltzmann(beta), True, True),
        (gd.UniformCrossover(chi), False, True),
        (gd.GenePool(chi), False, True),
        (gd.OnePointCrossover(chi), False, False),
        (gd.BitFlip((mu, nu)), False, False),
        (gd.GA(gd.FitnessTable([1, 2, 3, 4]), crossover=None), False, False),
        (lambda p: p * p / (p @ p), False, True),
        (lambda p: p[::-1], True, True),
    ],
)
def test_commuting_with_the_projection(operator, everywhere, on_symmetric):
    assert gd.check_commutes(operator).holds == everywhere
    assert gd.check_commutes(operator, symmetric_only=True).holds == on_symmetric


def test_uniform_crossover_fails_to_commute_at_one_string_of_two_bits():
    found = gd.check_commutes(gd.UniformCrossover()).counterexample
    # Half of the matings between 01 and 10 are mixed, and a quarter of their children are 00.
    assert (dict(found["population"]), found["expected"], found["found"]) == ({"01": 1}, Fraction(1, 8), 0)


@pytest.mark.parametrize("engine", [gd.UnitationModel, gd.FullModel])
@pytest.mark.parametrize(
    ("selection", "crossover"),
    [
        (gd.Proportional(), gd.UniformCrossover(chi, 0.3)),
        (gd.Tournament(2), gd.GenePool(0.5)),
        (gd.LinearRanking(1 + beta), None),
        (gd.Boltzmann(beta), gd.UniformCrossover()),
    ],
)
def test_the_engines_jacobians_are_sympys_derivatives(engine, selection, crossover):
    assert gd.check_jacobian(engine(gd.GA(gd.Trap(2), selection, crossover, mu), "exact"))


def test_a_users_jacobian():
    model = gd.UnitationModel(gd.GA(gd.Needle(2, height), crossover=None), "exact")
    f = model.fitness
    assert gd.check_jacobian(model, lambda p: np.diag(f) / (f @ p) - np.outer(f * p, f) / (f @ p) ** 2)
    assert not gd.check_jacobian(model, lambda p: np.diag(f) / (f @ p))
    assert gd.check_jacobian(lambda p: [p[0] * p[1], p[1]], lambda p: [[p[1], p[0]], [0, 1]], size=2)
    transposed = gd.check_jacobian(lambda p: [p[0] * p[1], p[1]], lambda p: [[p[1], 0], [p[0], 1]], size=2)
    assert (transposed.counterexample["row"], transposed.counterexample["column"]) == (0, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gd.check_crossover(corrected, up_to=50), "up_to=8 would"),
        (lambda: gd.check_commutes(gd.BitFlip(mu), up_to=12), "up_to=4 would"),
        (lambda: gd.check_crossover(mutation), r"function of \(length, u, v, w, rate\)"),
        (lambda: gd.check_crossover(corrected, gd.GenePool()), "two parents"),
        (lambda: gd.check_crossover(corrected, gd.NPointCrossover(6)), "raise up_to"),
        (lambda: gd.check_mutation(lambda *_: None), "returned None"),
        (lambda: gd.check_mutation(lambda *_: 2**0.5), "no simple fraction"),
        (lambda: gd.check_commutes(gd.Truncation()), "branches"),
        (lambda: gd.check_jacobian(lambda p: p, lambda p: p, size=2), "returned shape"),
    ],
)
def test_bad_requests_say_the_way_out(call, message):
    with pytest.raises(gd.InputError, match=message):
        call()
