import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import sympy
from scipy import stats

import gadyn as gd
from tests import brute
from tests.finite.fitting import THRESHOLD, fit

GA = gd.GA(gd.FitnessTable([3, 1, 2, 4]), gd.Tournament(2), gd.OnePointCrossover(0.7), gd.BitFlip(0.1, 0.2))


def chain_of(ga, size, arithmetic="float64"):
    return gd.MarkovChain(gd.FullModel(ga, arithmetic), size)


def test_transitions_are_multinomial_draws_from_the_step():
    chain = chain_of(GA, 4)
    assert {tuple(state) for state in chain.states} == {n for n in product(range(5), repeat=4) if sum(n) == 4}
    columns = [stats.multinomial.pmf(chain.states, 4, brute.step(GA, state / 4)) for state in chain.states]
    assert np.allclose(chain.transition_matrix.T, columns, rtol=1e-12, atol=0)


def test_every_arithmetic_gives_the_same_chain():
    exact, digits, floats = (chain_of(GA, 3, arithmetic) for arithmetic in ("exact", gd.Digits(40), "float64"))
    law, times, matrix = exact.stationary_distribution(), exact.hitting_times(), exact.transition_matrix
    assert all(type(x) is Fraction for x in (*law, *times, *matrix.flat))
    assert sum(law) == 1
    assert (matrix @ law == law).all()
    assert (times == np.where(exact.states[:, 3] > 0, 0, 1 + times @ matrix)).all()
    assert np.allclose(floats.stationary_distribution(), law.astype(float), rtol=1e-13, atol=0)
    assert floats.expected_hitting_time() == pytest.approx(float(exact.expected_hitting_time()), rel=1e-13)
    assert all(
        abs(x * y.denominator / y.numerator - 1) < 1e-40
        for x, y in zip(digits.stationary_distribution(), law, strict=True)
    )


def test_a_chain_of_several_panels_solves_its_equations():
    chain = chain_of(GA, 14)
    law, matrix, goal = chain.stationary_distribution(), chain.transition_matrix, gd.Share("00", 0.9)
    times = chain.hitting_times(goal)
    assert len(law) > 600
    assert np.allclose(matrix @ law, law, rtol=1e-11, atol=0)
    waiting = np.flatnonzero(~chain.satisfies(goal))
    assert np.allclose(1 + times @ matrix[:, waiting], times[waiting], rtol=1e-13, atol=0)
    # Kac's formula: the mean time between visits to a set is 1 over its probability.
    assert law[chain.satisfies(goal)] @ (1 + times @ matrix)[chain.satisfies(goal)] == pytest.approx(1, rel=1e-11)


def test_symbols_give_closed_forms():
    up, down, s = sympy.symbols("up down s", positive=True)
    single = chain_of(gd.GA(gd.Needle(1, 2), mutation=gd.BitFlip(up, down)), 1, "exact")
    assert single.stationary_distribution().tolist() == [down / (up + down), up / (up + down)]
    assert single.expected_hitting_time(start="1") == 1 / down
    pair = chain_of(gd.GA(gd.Needle(1, 1 + s)), 2, "exact")
    fixation = pair.limiting_distribution(["0", "1"])[0]
    assert sympy.simplify(fixation - (1 + s) ** 2 / ((1 + s) ** 2 + 1)) == 0
    assert sympy.simplify(pair.transition_matrix[:, 1].sum()) == 1


@pytest.mark.parametrize("method", ["individuals", "strings"])
def test_long_runs_follow_the_chain(method):
    chain, wrong = chain_of(GA, 4), chain_of(GA.with_parameter("mutation.rate", 0.105), 4)
    count, goal = (40_000 if method == "individuals" else 400), gd.Share("optimum", 0.75)
    runs = gd.simulate(GA, 4, 40 * count, seed=1, record="counts", record_every=40, method=method)
    visits = (runs.counts[0, 1:, None] == chain.states).all(axis=2).sum(axis=0)
    assert fit(visits, chain.stationary_distribution()) > THRESHOLD
    wait = gd.waiting_time(GA, 4, 10**6, count, until=goal, seed=1, start="00", method=method)
    assert abs(wait.mean - chain.expected_hitting_time(goal, "00")) < 4 * wait.standard_error
    if method == "individuals":
        assert fit(visits, wrong.stationary_distribution()) < THRESHOLD
        assert abs(wait.mean - wrong.expected_hitting_time(goal, "00")) > 4 * wait.standard_error


def test_classes_do_without_crossover_and_only_then():
    ga, goal = gd.GA(gd.Trap(3) + 1, crossover=None, mutation=0.05), gd.Share("111", 0.5)
    time = gd.MarkovChain(gd.UnitationModel(ga), 4).expected_hitting_time(goal)
    assert time == pytest.approx(chain_of(ga, 4).expected_hitting_time(goal), rel=1e-12)
    wait = gd.waiting_time(ga, 4, 10**6, 10_000, until=goal, seed=1, method="classes")
    assert abs(wait.mean - time) < 4 * wait.standard_error
    with pytest.raises(gd.InputError, match="no Markov chain"):
        gd.MarkovChain(gd.UnitationModel(gd.GA(gd.Trap(3))), 4)


def test_tiny_probabilities_keep_their_digits():
    ga = gd.GA(gd.TwoPeaks(2, 3, 2), mutation=1e-9)
    floats, exact = chain_of(ga, 4), chain_of(ga, 4, gd.Digits(30))
    assert floats.stationary_distribution().min() > 0
    assert np.allclose(
        floats.stationary_distribution(), exact.stationary_distribution().astype(float), rtol=1e-11, atol=0
    )
    goal = gd.Share("11", 1)
    assert np.allclose(floats.hitting_times(goal), exact.hitting_times(goal).astype(float), rtol=1e-11, atol=0)


def test_underflow_does_not_break_the_chain_apart():
    chain = chain_of(gd.GA(gd.UnitationTable([1, 1]), mutation=1e-9), 200)
    assert chain.transition_matrix[-1, 0] == 0
    assert len(chain.communicating_classes) == 1
    assert chain.stationary_distribution()[[0, -1]] == pytest.approx(0.5, rel=1e-5)
    mixed = chain_of(gd.GA(gd.UnitationTable([1, 1]), mutation=0.5), 1100)
    assert np.allclose(
        mixed.stationary_distribution(), stats.binom.pmf(np.arange(1101), 1100, 0.5), rtol=1e-9, atol=1e-290
    )
    with pytest.raises(gd.SolverError, match="Digits"):
        mixed.expected_hitting_time(gd.Share("0", 1))


def test_the_first_generation_is_multinomial():
    chain = chain_of(GA, 3)
    assert np.allclose(
        chain.distribution([0.1, 0.2, 0.3, 0.4]), stats.multinomial.pmf(chain.states, 3, np.arange(1, 5) / 10)
    )
    assert chain.states[chain.distribution("01") == 1].tolist() == [[0, 3, 0, 0]]


def test_without_mutation_uniform_populations_absorb():
    chain = chain_of(gd.GA(gd.UnitationTable([1, 1, 1])), 3, "exact")
    assert chain.states[chain.absorbing_states].tolist() == (3 * np.eye(4)).tolist()
    assert "4 absorbing states" in repr(chain)
    with pytest.raises(gd.InputError, match="4 absorbing states"):
        chain.stationary_distribution()
    limit = chain.limiting_distribution({"00": 2, "01": 1})
    assert limit[chain.absorbing_states].tolist() == [Fraction(2, 3), Fraction(1, 3), 0, 0]
    assert chain.expected_hitting_time("11", ["00", "01", "10"]) == math.inf
    assert chain.expected_hitting_time(gd.Share(["00", "01"], 1), "01") == 0
    assert (chain.hitting_times("11") == math.inf).tolist() == (chain.states[:, 3] == 0).tolist()


def test_a_periodic_chain_has_its_cycles():
    chain = chain_of(gd.GA(gd.Needle(1, 2), mutation=1), 2)
    assert [members.tolist() for members in chain.closed_classes] == [[0, 2]]
    assert chain.stationary_distribution().tolist() == [0.5, 0, 0.5]


@pytest.mark.parametrize(
    ("length", "size", "arithmetic"), [(4, 6, "float64"), (12, 10**30, "float64"), (3, 6, "exact")]
)
def test_too_many_states_are_refused(length, size, arithmetic):
    with pytest.raises(gd.LimitError, match="population of at most"):
        chain_of(gd.GA(gd.OneMax(length) + 1), size, arithmetic)


def test_an_exact_solution_that_would_not_finish_is_refused():
    chain = chain_of(gd.GA(gd.Needle(2, 1 + sympy.Symbol("s", positive=True)), mutation=sympy.Symbol("mu")), 2, "exact")
    assert sympy.cancel(chain.transition_matrix[:, 0].sum()) == 1
    with pytest.raises(gd.LimitError, match="2 symbols"):
        chain.stationary_distribution()


def test_a_mean_fitness_on_the_bound_meets_it():
    ga = gd.GA(gd.UnitationTable([0.7, 0.9]), mutation=0.1)
    chain = gd.MarkovChain(gd.FullModel(ga), 6)
    assert chain.satisfies(gd.MeanFitness(0.8)).tolist() == (chain.states[:, 1] >= 3).tolist()
    runs = gd.simulate(ga, 6, 0, start=["0", "1"])
    np.testing.assert_equal(runs.times([gd.MeanFitness(0.8), gd.MeanFitness(below=0.8)]), [[0, np.nan]])
