import numpy as np
import pytest
from scipy import stats

import gadyn as gd
from tests.finite.fitting import THRESHOLD

METHODS = ["steepest-ascent", "next-ascent", "random-mutation"]


def slow_climb(table, length, method, rng):
    """The fitness of each string that a climber evaluates, for ever."""
    while True:
        x, locus, failures = rng.integers(1 << length), 0, 0
        yield table[x]
        while failures < length:
            if method == "steepest-ascent":
                near = [x ^ (1 << bit) for bit in reversed(range(length))]
                yield from table[near]
                best = rng.choice([y for y in near if table[y] == table[near].max()])
                x, failures = (best, 0) if table[best] > table[x] else (x, length)
            elif method == "next-ascent":
                y, locus = x ^ (1 << length - 1 - locus), (locus + 1) % length
                yield table[y]
                x, failures = (y, 0) if table[y] > table[x] else (x, failures + 1)
            else:
                y = x ^ (1 << rng.integers(length))
                yield table[y]
                x = y if table[y] >= table[x] else x


@pytest.mark.parametrize("method", METHODS)
def test_climbers_match_their_slow_twins(method):
    landscape, rng, budget = (
        gd.SchemaSum({"11****": 1, "**11**": 1, "***000": 1, "111111": 2}),
        np.random.default_rng(1),
        60,
    )
    table = landscape.table()

    def slow_time():
        values = zip(range(1, budget + 1), slow_climb(table, 6, method, rng), strict=False)
        return next((spent for spent, value in values if value == 4), budget + 1)

    climbs = gd.hill_climb(landscape, method, budget, 20_000, seed=1)
    ours, theirs = np.nan_to_num(climbs.hitting_time, nan=budget + 1), [slow_time() for _ in range(1500)]
    assert stats.mannwhitneyu(ours, theirs).pvalue > THRESHOLD
    assert stats.mannwhitneyu(ours * 1.25, theirs).pvalue < THRESHOLD
    assert (climbs.evaluations[np.isnan(climbs.hitting_time)] == budget).all()


@pytest.mark.parametrize("length", [1, 64, 65, 130])
def test_onemax_takes_the_known_number_of_evaluations(length):
    def climb(method, runs=1):
        return gd.hill_climb(gd.OneMax(length), method, 10**6, runs, seed=1, start="0" * length)

    assert climb("next-ascent").evaluations == 1 + length
    assert length * (length - 1) + 1 < climb("steepest-ascent").evaluations <= length**2 + 1
    wait = climb("random-mutation", 500).waiting_time()
    assert abs(wait.mean - 1 - sum(length / k for k in range(1, length + 1))) <= 4 * wait.standard_error


@pytest.mark.parametrize("method", METHODS)
def test_the_budget_is_kept_and_the_best_is_reported(method):
    landscape, seen = gd.NK(70, 2, seed=1), []

    def counted(rows):
        seen.extend(values := landscape.terms().evaluate(rows))
        return values

    python = gd.hill_climb(gd.FitnessFunction(counted, 70, vectorized=True), method, 150, seed=1)
    assert len(seen) == 150
    assert np.array_equal(python.best_so_far[0], np.maximum.accumulate(seen)[python.checkpoint - 1])
    many = gd.hill_climb(landscape, method, 150, 300, seed=1, workers=2)
    assert many.best_string[0] == python.best_string[0]
    assert many.best_string == gd.hill_climb(landscape, method, 150, 300, seed=1, workers=1).best_string
    assert landscape(many.best_string[-1]) == many.best_fitness[-1]


def test_only_random_mutation_climbs_the_royal_road():
    wait = gd.hill_climb(gd.RoyalRoad(), "random-mutation", 256_000, 400, seed=1).waiting_time()
    assert abs(wait.mean - 6602) < 4 * np.hypot(wait.standard_error, 21)
    for method in METHODS[:2]:
        assert gd.hill_climb(gd.RoyalRoad(), method, 256_000, 8, seed=1).waiting_time().censored == 8
