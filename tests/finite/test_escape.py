"""Escape times against exact chains and plain runs. A sampled answer may be 4 standard errors from the truth."""

import math
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from matplotlib import pyplot
from scipy.stats import binom

import gadyn as gd
from finitega.splitting.scores import target_distances
from gacore.strings import index_bits

TWO_LOCI = gd.GA(gd.UnitationTable([2, 1, 1.8]), mutation=0.03)
ESCAPE = {"start": "11", "until": gd.Share(0, 0.7)}
ONE_LOCUS = gd.GA(gd.UnitationTable([1, 1.3]), crossover=None, mutation=0.05)


def split(ga, size, **options):
    return gd.escape_time(ga, size, **{"method": "splitting", "precision": 0.2, "seed": 1, "budget": 1e7, **options})


def agrees(time, mean, error=0.0):
    return abs(time.mean - mean) <= 4 * math.hypot(time.standard_error, error)


def one_locus_time(size, goal):
    """From all ones until `goal` zeros, by the Wright-Fisher matrix written out."""
    zeros = np.arange(goal) / size
    selected = zeros / (zeros + 1.3 * (1 - zeros))
    stays = binom.pmf(np.arange(goal), size, (0.05 + 0.9 * selected)[:, None])
    return np.linalg.solve(np.eye(goal) - stays, np.ones(goal))[0]


@pytest.mark.parametrize(("rate", "size", "mean"), [(0.03, 12, 239.038481870), (1e-6, 20, 1.138064242e12)])
def test_a_small_chain_is_solved(rate, size, mean):
    time = gd.escape_time(replace(TWO_LOCI, mutation=rate), size, start="11", until=gd.Share(0, 0.5))
    assert (time.method, time.simulated, time.interval) == ("exact", 0, (time.mean, time.mean))
    assert time.mean == pytest.approx(mean, rel=1e-9)


def test_a_lone_parent_has_its_own_chain():
    time = gd.escape_time(gd.GA(gd.Jump(30, 4), mutation="1/n", replacement=gd.Plus(1)), 1)
    assert (time.method, time.mean) == ("exact", pytest.approx(1955712.84666))


@pytest.mark.parametrize(
    ("size", "method", "mean", "error"), [(40, "runs", 1050, 63), (160, "splitting", 416_000, 25_000)]
)
def test_the_method_suits_the_time(size, method, mean, error):
    time = gd.escape_time(TWO_LOCI, size, seed=1, **ESCAPE)
    assert time.method == method and time.precise and agrees(time, mean, error)
    assert time.mean / 1.1 <= time.interval[0] < time.mean < time.interval[1] <= time.mean * 1.1


def test_splitting_reaches_times_that_no_run_does():
    assert agrees(split(TWO_LOCI, 600, precision=0.4, **ESCAPE), 1.39e15, 0.03e15)


def test_splitting_is_right_and_would_show_an_error():
    time, mean = split(ONE_LOCUS, 100, start="1", until=gd.Share("0", 0.55), precision=0.1), one_locus_time(100, 55)
    assert mean > 5e5 and agrees(time, mean) and not agrees(time, 1.4 * mean)


def summed(bits):
    return np.array([2, 1, 1.8])[bits.sum(axis=-1)]


@pytest.mark.parametrize(
    ("ga", "size", "options"),
    [
        (TWO_LOCI, 30, {"children": 2, "sampling": "universal", "until": gd.Share("0*", 0.7)}),
        (TWO_LOCI, 30, {"until": gd.MeanFitness(1.9, lasting=5), "start": None}),
        (TWO_LOCI, 30, {"until": gd.Share(["1*", "*1"], below=0.5), "children": 2}),
        (replace(TWO_LOCI, selection=gd.Truncation(0.7), mutation=0.05), 20, {}),
        (replace(TWO_LOCI, replacement=gd.Comma(24), mutation=0.02), 20, {}),
        (gd.GA(gd.FitnessTable([2, 1, 1.1, 1.8]), mutation=0.03), 40, {"until": gd.Share("optimum", 0.7)}),
        (gd.GA(gd.LeadingOnes(24), gd.Tournament(2), mutation=0.09), 12, {"until": 17, "start": None}),
    ],
)
def test_splitting_agrees_with_plain_runs(ga, size, options):
    runs = gd.waiting_time(ga, size, 10**7, 200, seed=2, **ESCAPE | options)
    assert agrees(split(ga, size, **ESCAPE | options), runs.mean, runs.standard_error)


def test_splitting_calls_python_fitness():
    ga = replace(TWO_LOCI, landscape=gd.FitnessFunction(summed, 2), mutation=0.02)
    options = {"start": "11", "until": gd.Share(gd.Fitness(2), 0.5), "children": 2}
    runs = gd.waiting_time(replace(TWO_LOCI, mutation=0.02), 10, 10**7, 1000, seed=2, **options)
    assert agrees(split(ga, 10, precision=0.5, **options), runs.mean, runs.standard_error)


def test_a_start_that_is_trapped_only_at_times():
    """The few runs that fall into the trap make the mean, though most arrive at once."""
    ga, options = TWO_LOCI, {"start": {"00": 68, "11": 92}, "until": gd.Share(0, 0.7)}
    trapped = gd.waiting_time(ga, 160, 200, 4000, seed=2, **options).censored / 4000
    time = gd.escape_time(ga, 160, precision=0.3, seed=1, **options)
    assert 0.02 < trapped < 0.8 and time.method == "splitting"
    assert agrees(time, trapped * 416_000, trapped * 30_000)


def test_a_trap_that_plain_runs_miss_gives_a_bound():
    """None of the runs falls back to the lower peak, but the few that would stay for 400,000 generations."""
    options = {"start": {"00": 95, "11": 65}, "until": gd.Share(0, 0.7), "seed": 1, "budget": 4e6}
    plain, time = gd.escape_time(TWO_LOCI, 160, method="runs", **options), gd.escape_time(TWO_LOCI, 160, **options)
    assert plain.mean < 10 and "a rare run" in time.reason, time
    assert time.interval == pytest.approx((plain.interval[0], math.inf))
    assert gd.escape_time(gd.GA(gd.OneMax(30), gd.Tournament(2), mutation=0.01), 30, seed=1).method == "runs"


def test_a_mean_over_traps_is_not_one_over_their_mean_rate():
    """A run takes either outer peak, and leaves one for the middle far sooner than the other."""
    ga = gd.GA(gd.UnitationTable([3, 1, 9, 1, 6]), crossover=None, mutation=0.001)
    options = {"start": {"0000": 6, "1111": 1}, "until": gd.Share(2, 0.5)}
    ends = [gd.escape_time(ga, 7, start=end, until=options["until"]).mean for end in ("0000", "1111")]
    assert ends[1] > 2 * ends[0] and agrees(
        split(ga, 7, precision=0.4, **options), gd.escape_time(ga, 7, **options).mean
    )


@pytest.mark.parametrize("rate", [1e-3, 1e-6])
def test_a_rare_step_gives_a_bound_or_the_truth(rate):
    ga, options = replace(TWO_LOCI, mutation=rate), {"start": "11", "until": gd.Share(0, 0.5)}
    time, exact = split(ga, 12, budget=2e6, **options), gd.escape_time(ga, 12, **options).mean
    if time.method == "bound":
        assert math.isnan(time.mean) and 0 < time.interval[0] < exact < time.interval[1] and "no estimate" in repr(time)
    else:
        assert rate > 1e-6 and agrees(time, exact)


@pytest.mark.parametrize(("fitness", "start"), [([3, 1, 3, 1, 9], "0000"), ([9, 1, 3, 1, 3], "1100")])
def test_a_second_trap_gives_a_bound(fitness, start):
    """It lies on the way, or on the other side of the start, and holds runs for much longer than they are split."""
    ga = gd.GA(gd.UnitationTable(fitness), crossover=None, mutation=0.003)
    options = {"start": start, "until": gd.Share(4, 0.5)}
    time = split(ga, 10, budget=3e6, **options)
    assert time.method == "bound" and time.interval[0] < gd.escape_time(ga, 10, **options).mean


@pytest.mark.parametrize("method", ["auto", "runs", "splitting"])
def test_a_run_that_freezes_makes_the_mean_infinite(method):
    time = gd.escape_time(gd.GA(gd.OneMax(8), gd.Tournament(2)), 4, method=method, seed=1)
    assert time.mean == math.inf and "may never arrive" in repr(time)


def test_a_goal_that_is_met_at_the_start_takes_no_time():
    assert gd.escape_time(TWO_LOCI, 100, start="00", until=gd.Share(0, 0.5, lasting=3)).interval == (0, 0)


def test_a_small_budget_gives_a_wide_interval_and_says_so():
    time = split(TWO_LOCI, 100, precision=0.001, budget=1.4e6, **ESCAPE)
    assert not time.precise and "budget ran out" in repr(time) and time.simulated < 1.6e6


def test_the_seed_decides_the_result_whatever_the_workers():
    one = split(TWO_LOCI, 100, precision=0.5, workers=1, **ESCAPE)
    assert split(TWO_LOCI, 100, precision=0.5, workers=3, **ESCAPE).interval == one.interval
    assert split(TWO_LOCI, 100, precision=0.5, seed=2, **ESCAPE).mean != one.mean
    with ProcessPoolExecutor(1) as pool:
        assert split(TWO_LOCI, 100, precision=0.5, executor=pool, **ESCAPE).interval == one.interval


def test_the_distance_to_a_target_against_brute_force():
    landscape, bits = gd.FitnessTable(np.random.default_rng(1).random(32)), index_bits(np.arange(32), 5)
    goal, apart = gd.Share(gd.Fitness(0.8)).criterion(landscape, 1), (bits[:, None] != bits).sum(axis=2)
    inside = landscape.terms().evaluate(bits) >= 0.8
    (distances,) = target_distances(goal, landscape)
    assert distances.evaluate(bits).tolist() == (apart[inside].min(axis=0) - apart[~inside].min(axis=0)).tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"precision": 10}, "for 10%, pass 0.1"),
        ({"method": "magic"}, "splitting"),
        ({"budget": 0}, "budget"),
        ({"method": "exact"}, "over 8,000 states"),
        ({"start": "111"}, "111"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(gd.InputError, match=message):
        gd.escape_time(TWO_LOCI, 100, **ESCAPE | options)


def test_censored_runs_point_to_escape_time():
    assert "escape_time" in repr(gd.waiting_time(TWO_LOCI, 200, 10, 5, seed=1, **ESCAPE))
    assert "escape_time" not in repr(gd.waiting_time(TWO_LOCI, 10, 10**6, 5, seed=1, **ESCAPE))


def test_the_curve_has_the_barriers_slope():
    curve = gd.escape_curve(TWO_LOCI, [250, 10, 150], barrier=0.04990475441, precision=0.3, seed=1, **ESCAPE)
    assert [time.method for time in curve] == ["exact", "splitting", "splitting"]
    assert abs(curve.slope - curve.barrier) < 4 * curve.slope_error < 0.2 * curve.barrier
    ax = curve.plot()
    (x0, x1), (y0, y1) = next(line for line in ax.lines if "barrier" in line.get_label()).get_data()
    assert (math.log(y1 / y0) / (x1 - x0), y1) == pytest.approx((curve.barrier, curve.means[-1]))
    pyplot.close(ax.figure)
