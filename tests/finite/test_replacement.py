"""Each replacement against a plain Python twin, and the (1+1) algorithms against exact runtimes."""

import random
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import gadyn as gd
from tests.finite.fitting import THRESHOLD, fit

TIES = gd.FitnessTable([1, 2, 2, 1, 3, 2, 1, 4, 2, 1, 3, 2, 1, 3, 4, 5])
ONES = gd.UnitationTable([1, 3, 2, 3, 5])
RANDOM = gd.RandomSelection()


def twin(ga, fitness, population, rng):
    """The next generation, as the textbook has it. Strings are whole numbers."""
    size, rule = len(population), ga.replacement

    def fittest(count, strings, young=()):
        entries = [(x, False) for x in strings] + [(x, True) for x in young]
        return [x for x, _ in sorted(entries, key=lambda e: (fitness[e[0]], e[1], rng.random()))[-count:]]

    breeders = population
    if isinstance(ga.selection, gd.Truncation):
        breeders = fittest(max(round(ga.selection.fraction * size), 1), population)
    weights = fitness[breeders].tolist() if ga.selection == gd.Proportional() else None

    def child():
        x, mate = rng.choices(breeders, weights, k=2)
        if ga.crossover is not None and rng.random() < ga.crossover.rate:
            mask = rng.getrandbits(4) if ga.crossover.kind == "uniform" else (1 << rng.randint(1, 3)) - 1
            x = x & mask | mate & ~mask
        if isinstance(ga.mutation, gd.FlipCount):
            (count,) = rng.choices(*zip(*ga.mutation.probabilities.items(), strict=True))
            return x ^ sum(rng.sample([1, 2, 4, 8], count))
        return x ^ sum(bit for bit in (1, 2, 4, 8) if rng.random() < ga.mutation.rate)

    if isinstance(rule, gd.Plus):
        return fittest(size, population, [child() for _ in range(rule.offspring)])
    if isinstance(rule, gd.Comma):
        return fittest(size, [child() for _ in range(rule.offspring)])
    elite = fittest(rule.count, population) if rule else []
    return elite + [child() for _ in range(size - len(elite))]


def same_distribution(ours, theirs):
    """The p-value that two samples of populations, as rows of counts, come from one distribution."""
    _, kind = np.unique(np.vstack([ours, theirs]), axis=0, return_inverse=True)
    table = np.array([np.bincount(part, minlength=kind.max() + 1) for part in np.split(kind, [len(ours)])])
    common = table.sum(axis=0) * len(theirs) / len(kind) >= 10
    table = np.column_stack([table[:, common], table[:, ~common].sum(axis=1)])
    return stats.chi2_contingency(table[:, table.any(axis=0)]).pvalue


CASES = {
    "(1+1)": (gd.GA(TIES, RANDOM, None, 0.3, gd.Plus(1)), [1]),
    "(1+1) on classes": (gd.GA(ONES, RANDOM, None, gd.FlipCount({0: 0.2, 1: 0.3, 3: 0.5}), gd.Plus(1)), [1]),
    "(1+3)": (gd.GA(TIES, RANDOM, None, 0.3, gd.Plus(3)), [1]),
    "(3+1) GA": (gd.GA(TIES, RANDOM, gd.UniformCrossover(0.6), 0.2, gd.Plus(1)), [1, 8, 10]),
    "(3+1) GA on classes": (gd.GA(ONES, RANDOM, gd.UniformCrossover(), 0.2, gd.Plus(1)), [3, 12, 7]),
    "(3+1), one point": (gd.GA(TIES, gd.Proportional(), gd.OnePointCrossover(), 0.2, gd.Plus(1)), [1, 8, 10]),
    "(2+3)": (gd.GA(ONES, RANDOM, None, gd.FlipCount({1: 0.6, 2: 0.4}), gd.Plus(3)), [1, 7]),
    "(2,4)": (gd.GA(TIES, RANDOM, gd.UniformCrossover(), 0.2, gd.Comma(4)), [1, 8]),
    "elitism": (gd.GA(TIES, gd.Proportional(), None, 0.2, gd.Elitism(2)), [1, 8, 10]),
    "truncation": (gd.GA(TIES, gd.Truncation(0.6), gd.UniformCrossover(), 0.1), [1, 8, 10]),
    "truncation and elitism": (gd.GA(ONES, gd.Truncation(0.6), None, 0.1, gd.Elitism(1)), [1, 8, 7]),
}


@pytest.mark.parametrize("name", CASES)
def test_two_generations_match_the_twin(name):
    (ga, start), rng = CASES[name], random.Random(1)
    table = ga.landscape.table()
    theirs = [np.bincount(twin(ga, table, twin(ga, table, start, rng), rng), minlength=16) for _ in range(8000)]

    def ours(ga):
        options = {"seed": 1, "record": "counts", "record_every": 2, "method": "individuals"}
        return gd.simulate(ga, len(start), 2, 40_000, start=[f"{x:04b}" for x in start], **options).counts[:, 1]

    assert same_distribution(ours(ga), theirs) > THRESHOLD
    wrong = ga.mutation.rate * 1.3 if isinstance(ga.mutation, gd.BitFlip) else gd.FlipCount({1: 0.6, 3: 0.4})
    assert same_distribution(ours(replace(ga, mutation=wrong)), theirs) < THRESHOLD


@pytest.mark.parametrize("name", [name for name in CASES if name != "(1+1) on classes"])
def test_runtimes_match_the_twin_within_five_percent(name):
    (ga, start), rng = CASES[name], random.Random(2)
    table = ga.landscape.table()

    def runtime(population, generations=0):
        while 15 not in population and generations < 6:
            population, generations = twin(ga, table, population, rng), generations + 1
        return generations

    theirs = [runtime(start) for _ in range(3000)]
    ours = gd.simulate(ga, len(start), 6, 20_000, seed=1, start=[f"{x:04b}" for x in start], stop_at="optimum")
    assert stats.ttest_ind(ours.final_generation, theirs, equal_var=False).pvalue > THRESHOLD
    assert stats.ttest_ind(ours.final_generation * 1.05, theirs, equal_var=False).pvalue < THRESHOLD


def leading_ones(length, rate):
    return ((1 - rate) ** (1 - length) - (1 - rate)) / (2 * rate**2)


@pytest.mark.parametrize(
    ("landscape", "mutation", "replacement", "exact"),
    [
        (gd.OneMax(100), 0.01, gd.Plus(1), 1069.53849726),
        (gd.OneMax(100), gd.FlipCount(1), gd.Plus(1), 449.423033708),
        (gd.OneMax(50), 0.02, gd.Plus(8), 65.2590774795),
        (gd.OneMax(50), 0.02, gd.Comma(8), 70.5386406110),
        (gd.FlatRoyalRoad(8, 8), gd.FlipCount(1), gd.Plus(1), 6570.05820543),
        (gd.LeadingOnes(70), 0.02, gd.Plus(1), leading_ones(70, 0.02)),
    ],
    ids=repr,
)
def test_runtimes_are_the_exact_ones(landscape, mutation, replacement, exact):
    wait = gd.waiting_time(gd.GA(landscape, mutation=mutation, replacement=replacement), 1, 10**9, 4000, seed=1)
    assert abs(wait.mean - exact) < 4 * wait.standard_error < abs(wait.mean - 1.05 * exact)


@pytest.mark.parametrize("replacement", [None, gd.Plus(1)], ids=repr)
def test_heavy_tailed_flips_are_a_mixture_of_binomials(replacement):
    ga = gd.GA(gd.UnitationTable([1] * 71), gd.RandomSelection(), None, gd.HeavyTailed(1.5), replacement)
    size, runs = (1, 40_000) if replacement else (40_000, 1)
    counts = gd.simulate(ga, size, 1, runs, seed=1, start="0" * 70, method="individuals").unitation.sum(axis=0)

    def mixture(beta):
        strengths = np.arange(1, 36)
        return np.average(stats.binom.pmf(np.arange(71), 70, strengths[:, None] / 70), axis=0, weights=strengths**-beta)

    assert fit(counts, mixture(1.5)) > THRESHOLD > fit(counts, mixture(1.5 * 1.05))


@pytest.mark.parametrize(
    "landscape",
    [gd.NK(70, 3, seed=1), gd.RoyalRoad(16, 5), gd.Concatenated([gd.Trap(5)] * 15), gd.Linear(np.linspace(-1, 2, 70))],
    ids=lambda one: type(one).__name__,
)
@pytest.mark.parametrize("size", [1, 3])
def test_fitness_by_changes_gives_the_runs_of_fitness_in_python(landscape, size):
    calls = []

    def evaluate(rows):
        calls.append(len(rows))
        return landscape.terms().evaluate(rows)

    in_python = gd.FitnessFunction(evaluate, landscape.length, vectorized=True)
    options = {"seed": 1, "record": "final_population", "record_every": 50}
    runs = [
        gd.simulate(gd.GA(one, mutation=0.03, replacement=gd.Plus(1)), size, 300, 6, **options)
        for one in (landscape, in_python)
    ]
    assert np.array_equal(runs[0].final_population, runs[1].final_population)
    assert np.array_equal(runs[0].mean_fitness, runs[1].mean_fitness)
    assert sum(calls) == runs[1].evaluations.sum() and len(calls) == 301


@pytest.mark.parametrize("size", [1, 4])
def test_skipping_generations_misses_no_condition(size):
    ga = gd.GA(gd.RoyalRoad(4, 3), mutation=0.1, replacement=gd.Plus(1))
    whole = gd.simulate(ga, size, 200, 30, seed=1, record="populations")
    for target in "1*1*********", gd.Fitness(6):
        present = whole.best_fitness >= 6 if target == gd.Fitness(6) else whole.populations[..., [0, 2]].all(3).any(2)
        streaks = np.lib.stride_tricks.sliding_window_view(present, 9, axis=1).all(axis=2)
        expected = np.where(streaks.any(axis=1), streaks.argmax(axis=1), np.nan)
        wait = gd.waiting_time(ga, size, 200, 30, until=gd.Share(target, lasting=9), seed=1)
        assert np.array_equal(wait.times, expected, equal_nan=True)


@pytest.mark.parametrize("sampling", ["roulette", "universal"])
@pytest.mark.parametrize("children", [1, 2])
@pytest.mark.parametrize(
    ("replacement", "offspring"), [(gd.Plus(7), 7), (gd.Plus(1500), 1500), (gd.Elitism(3), 1027)], ids=repr
)
def test_the_best_is_never_lost_and_each_child_is_evaluated_once(replacement, offspring, children, sampling):
    calls = []

    def evaluate(rows):
        calls.append(len(rows))
        return rows @ np.arange(70.0)

    ga = gd.GA(gd.FitnessFunction(evaluate, 70, vectorized=True), gd.Tournament(), None, 0.4, replacement)
    runs = gd.simulate(ga, 1030, 8, seed=1, children=children, sampling=sampling, record="populations")
    assert (np.diff(runs.best_fitness) >= 0).all()
    assert np.allclose((runs.populations @ np.arange(70.0)).mean(axis=2), runs.mean_fitness)
    assert sum(calls) == runs.evaluations[0] == 1030 + 8 * offspring


def test_times_come_in_evaluations():
    ga = gd.GA(gd.OneMax(20), mutation=0.05, replacement=gd.Comma(12))
    units = [gd.waiting_time(ga, 3, 15, 40, unit=unit, seed=1) for unit in ("generations", "evaluations")]
    assert 0 < units[0].censored < 40
    assert np.array_equal(units[1].times, 3 + 12 * units[0].times, equal_nan=True)
    assert np.array_equal(units[1].limits, 3 + 12 * units[0].limits)


def test_a_lone_parent_always_breeds():
    ga = gd.GA(gd.OneMax(8) - 3, gd.Proportional(), mutation=0.1, replacement=gd.Plus(2))
    assert gd.waiting_time(ga, 1, 10**4, 10, start="0" * 8, seed=1).arrived == 10


@pytest.mark.parametrize(
    ("replacement", "options", "message"),
    [
        (gd.Comma(3), {}, "cannot fill a population of 4"),
        (gd.Elitism(4), {}, "no room for a child"),
        (gd.Plus(1), {"method": "classes"}, "it has a replacement"),
        (gd.Plus(10**12), {}, "GiB"),
    ],
)
def test_a_replacement_that_does_not_fit_is_refused(replacement, options, message):
    with pytest.raises(gd.InputError, match=message):
        gd.simulate(gd.GA(ONES, crossover=None, replacement=replacement), 4, 1, **options)
