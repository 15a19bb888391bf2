"""Truncation in a finite population, extinction, and runs that can no longer change."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import gadyn as gd
from tests import brute
from tests.finite.fitting import THRESHOLD, fit

METHODS = ["individuals", "classes", "strings"]
FLAT = gd.UnitationTable([1] * 11)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("fraction", "parents"), [(0.01, 1), (0.1, 1), (0.25, 3), (0.34, 3)])
def test_truncation_breeds_from_a_whole_number_of_strings(method, fraction, parents):
    ga, start = gd.GA(FLAT, gd.Truncation(fraction), None), ["1" * ones + "0" * (10 - ones) for ones in range(10)]
    present = gd.simulate(ga, 10, 1, 600, seed=1, start=start, method=method).unitation[:, :10] > 0
    assert present.sum(axis=1).max() == parents
    assert fit(present.sum(axis=0), np.full(10, 0.1)) > THRESHOLD


def test_counts_draw_ties_without_replacement():
    ga, size = gd.GA(gd.UnitationTable([1, 1]), gd.Truncation(0.5), None), 10**12
    ones = gd.simulate(ga, size, 1, 4000, seed=1, start=["0", "1"]).unitation[:, 1]
    # Half of the strings breed, which adds a variance of N/4 to the N/4 of their children.
    assert stats.kstest((ones - size / 2) / math.sqrt(size / 2), "norm").pvalue > THRESHOLD
    assert stats.kstest((ones - size / 2) / math.sqrt(size / 4), "norm").pvalue < THRESHOLD


def test_the_umda_ends_at_the_optimum_as_often_as_its_twin():
    rng, runs = np.random.default_rng(1), 1500
    chances = np.full((runs, 1, 50), 0.5)
    for _ in range(40):
        strings = rng.random((runs, 40, 50), dtype=np.float32) < chances
        best = np.argsort(strings.sum(axis=2) + rng.random((runs, 40)) / 2, axis=1)[:, -10:]
        chances = np.take_along_axis(strings, best[..., None], axis=1).mean(axis=1, keepdims=True)
    theirs = (chances == 1).all(axis=(1, 2)).mean()
    ours = gd.simulate(gd.GA(gd.OneMax(50), gd.Truncation(0.25), gd.GenePool()), 40, 40, 5000, seed=1)
    assert abs((ours.final_mean_fitness == 50).mean() - theirs) < 4 * math.sqrt(0.25 / runs + 0.25 / 5000) < 0.06


TRUNCATED = gd.GA(gd.FitnessTable([1, 2, 2, 3]), gd.Truncation(0.5), gd.UniformCrossover(0.5), 0.1)


def test_the_chain_truncates_as_every_choice_of_parents_does():
    chain = gd.MarkovChain(gd.FullModel(TRUNCATED), 4)
    table, drift = (
        TRUNCATED.landscape.table(),
        replace(TRUNCATED, landscape=gd.FitnessTable([1] * 4), selection=gd.Proportional()),
    )
    for state, column in zip(chain.states, chain.transition_matrix.T, strict=True):
        pairs = list(map(list, combinations(np.repeat(range(4), state), 2)))
        best = [pair for pair in pairs if table[pair].sum() == max(table[other].sum() for other in pairs)]
        steps = [brute.step(drift, np.bincount(pair, minlength=4) / 2).astype(float) for pair in best]
        assert column == pytest.approx(np.mean([stats.multinomial.pmf(chain.states, 4, p) for p in steps], axis=0))
    exact = gd.MarkovChain(gd.FullModel(TRUNCATED, "exact"), 4).transition_matrix
    assert set(exact.sum(axis=0)) == {Fraction(1)}
    assert exact.astype(float) == pytest.approx(chain.transition_matrix)


@pytest.mark.parametrize("method", ["individuals", "strings"])
def test_runs_under_truncation_follow_the_chain(method):
    chain, start = gd.MarkovChain(gd.FullModel(TRUNCATED), 4), ["00", "01", "10", "10"]
    counts = gd.simulate(TRUNCATED, 4, 2, 30_000, seed=1, start=start, record="counts", method=method).counts[:, 2]
    found = (counts[:, None] == chain.states).all(axis=2).sum(axis=0)
    assert fit(found, chain.transition_matrix @ chain.transition_matrix @ chain.distribution(start)) > THRESHOLD


def test_the_chains_graph_knows_that_one_parent_fixes_the_population():
    chain = gd.MarkovChain(gd.UnitationModel(gd.GA(gd.UnitationTable([1, 1]), gd.Truncation(0.1), None), "exact"), 4)
    assert len(chain.communicating_classes) == 5
    assert chain.limiting_distribution({"0": 3, "1": 1}).tolist() == [Fraction(3, 4), 0, 0, 0, Fraction(1, 4)]


@pytest.mark.parametrize("length", [4, 9], ids=["dense", "sampled"])
def test_the_predicted_spread_includes_the_draw_among_ties(length):
    """Ones are neutral but for the needle, so the spread comes from who is drawn."""
    ga = gd.GA(gd.UnitationTable([1] * length + [2]), gd.Truncation(0.1), None, gd.BitFlip(0.5, 0))
    start = {"0" * length: 2000, "0" + "1" * (length - 1): 2000}
    result = gd.cross_validate(ga, 4000, 1, 400, seed=1, start=start, model="full")
    assert result.agrees
    assert result.observed_spread[1] == pytest.approx(result.predicted_spread[1], rel=0.15 if length == 4 else 0.4)


class Viable(gd.Selection):
    def factors(self, fitness, frequencies):
        return fitness > 0


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("selection", [gd.Proportional(), Viable()], ids=["compiled", "python"])
def test_extinction_ends_one_run_and_no_other(method, selection):
    """Each of two children is lethal with chance 1/2, so a run dies out with chance 1/4 in each generation."""
    ga = gd.GA(gd.UnitationTable([1, 0]), selection, None, 0.5)
    runs = gd.simulate(ga, 2, 6, 1000, seed=1, start="0", method=method)
    assert np.array_equal(runs.extinct, runs.final_generation < 6)
    assert not runs.final_best_fitness[runs.extinct].any()
    assert np.array_equal(np.isnan(runs.mean_fitness), runs.generation > runs.final_generation[:, None])
    assert fit(np.bincount(runs.final_generation)[1:], [*(0.25 * 0.75 ** np.arange(5)), 0.75**5]) > THRESHOLD
    assert f"{runs.extinct.sum()} runs died out" in repr(runs)
    wait = runs.waiting_time(5)
    assert (wait.never, wait.censored, wait.mean) == (runs.extinct.sum(), (~runs.extinct).sum(), math.inf)


def test_runs_that_die_out_do_not_agree_with_the_model():
    result = gd.cross_validate(
        gd.GA(gd.UnitationTable([1, 0]), gd.Proportional(), None, 0.5), 4, 30, 20, seed=1, start="0"
    )
    assert (result.agrees, result.symptom) == (False, "a run has died out")


@pytest.mark.parametrize("method", METHODS)
def test_a_population_that_cannot_change_stops_and_never_arrives(method):
    ga, options = (
        gd.GA(gd.OneMax(2) + 1, crossover=None),
        {"seed": 1, "start": ["01", "10", "00", "11"], "method": method},
    )
    wait = gd.waiting_time(ga, 4, 10**15, 2000, until=gd.Share("optimum", 1), **options)
    chance = gd.MarkovChain(gd.UnitationModel(ga), 4).limiting_distribution(options["start"])[-1]
    assert (wait.censored, wait.mean, wait.arrived + wait.never) == (0, math.inf, 2000)
    assert stats.binomtest(wait.arrived, 2000, chance).pvalue > THRESHOLD
    assert "never in" in repr(wait)

    runs = gd.simulate(ga, 4, 203, 20, record="unitation", record_every=10, **options)
    assert (runs.final_generation == 203).all()
    assert (runs.unitation_history[:, 10:] == runs.unitation[:, None]).all()
    assert (runs.mean_fitness[:, 10:] == runs.final_mean_fitness[:, None]).all()
    held = gd.simulate(
        ga, 4, 10**15, start="11", stop_at=gd.Share(2, lasting=10**9), record_every=10**15, method=method
    )
    assert (held.final_generation[0], held.condition_times[0, 0]) == (10**9 - 1, 0)


@pytest.mark.parametrize(
    ("ga", "size", "options"),
    [
        (gd.GA(gd.Trap(70) + 1, gd.Tournament(), mutation=gd.BitFlip(0.1, back_rate=0)), 5, {}),
        (gd.GA(gd.Jump(70, 3), mutation=gd.FlipCount(1), replacement=gd.Plus(1)), 1, {}),
        (gd.GA(gd.RoyalRoad(), mutation=gd.FlipCount(0), replacement=gd.Plus(1)), 5, {}),
        (gd.GA(FLAT, crossover=None), 5, {"sampling": "universal"}),
    ],
    ids=["one-way mutation", "a local optimum", "no flips", "exact copies"],
)
def test_other_ways_to_be_stuck_are_seen(ga, size, options):
    assert gd.waiting_time(ga, size, 10**15, 5, until=1000, seed=1, **options).never == 5


def test_a_lasting_condition_is_followed_past_the_stop():
    ga, lasting = gd.GA(gd.Needle(4, 2), crossover=None, mutation=0.05), gd.Share(0, lasting=10)
    options = {"seed": 1, "start": "1111", "record_every": 10**5}
    unstopped = gd.waiting_time(ga, 3, 10**5, 500, until=lasting, seed=1, start="1111")
    for stop_at in "optimum", ["optimum", lasting]:
        runs = gd.simulate(ga, 3, 10**5, 500, stop_at=stop_at, **options)
        assert np.array_equal(runs.waiting_time(lasting).times, unstopped.times)
    assert abs(unstopped.mean - 93) < 4 * unstopped.standard_error
