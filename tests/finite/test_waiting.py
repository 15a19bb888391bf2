import math
from dataclasses import replace

import numpy as np
import pytest

import gadyn as gd

GA = gd.GA(gd.OneMax(10) + 1, mutation=0.02)


def first(holds, lasting=1):
    streaks = np.lib.stride_tricks.sliding_window_view(holds, lasting, axis=1).all(axis=2)
    return np.where(streaks.any(axis=1), streaks.argmax(axis=1), np.nan)


def summary(times, limit=100):
    times = np.array(times, dtype=float)
    return gd.WaitingTime.of(times, np.full(len(times), limit), gd.Share("optimum"), "generations", None, 0)


def test_conditions_match_the_recorded_populations():
    runs = gd.simulate(GA, 30, 12, 40, seed=1, schemas=["11111*****"], record="populations")
    ones, block = runs.populations.sum(axis=3), runs.populations[..., :5].all(axis=3)
    wanted = {
        "optimum": first((ones == 10).any(axis=2)),
        10.0: first((ones >= 9).any(axis=2)),
        gd.Share(range(8, 11), 0.5): first((ones >= 8).sum(axis=2) >= 15),
        gd.Share(gd.Fitness(7), 5 / 6): first((ones >= 6).sum(axis=2) >= 25),
        gd.Share([0, 1, 2, 3, 4, 5], below=0.1): first((ones <= 5).sum(axis=2) < 3),
        gd.Share("11111*****", lasting=4): first(block.any(axis=2), 4),
        gd.Share(["11111*****", "*****11111"], 0.2): first(
            (block | runs.populations[..., 5:].all(axis=3)).sum(axis=2) >= 6
        ),
        gd.MeanFitness(8): first(ones.sum(axis=2) >= 7 * 30),
        gd.MeanFitness(below=6): first(ones.sum(axis=2) < 5 * 30),
    }
    assert np.array_equal(runs.times(list(wanted)), np.array(list(wanted.values())).T, equal_nan=True)
    assert np.array_equal(runs.hitting_time, wanted["optimum"], equal_nan=True)
    assert np.array_equal(runs.first_appearance[:, 0], first(block.any(axis=2)), equal_nan=True)
    assert 0 < runs.waiting_time().censored == np.isnan(wanted["optimum"]).sum() < 40


@pytest.mark.parametrize("method", ["individuals", "classes"])
def test_stopping_changes_nothing_before_the_stop(method):
    ga, goal = replace(GA, crossover=None), gd.Share(gd.Fitness(9), 0.5)
    whole, stopped = (gd.simulate(ga, 60, 25, 30, seed=1, stop_at=stop, method=method) for stop in (None, goal))
    times = whole.waiting_time(goal).times
    assert 0 < np.isnan(times).sum() < 30
    assert np.array_equal(stopped.final_generation, np.nan_to_num(times, nan=25))
    reached = stopped.generation <= stopped.final_generation[:, None]
    assert np.array_equal(stopped.mean_fitness, np.where(reached, whole.mean_fitness, np.nan), equal_nan=True)
    assert np.array_equal(
        gd.waiting_time(ga, 60, 25, 30, until=goal, seed=1, method=method).times, times, equal_nan=True
    )


def test_a_streak_must_fit_within_the_limit_but_not_before_the_stop():
    lasting, still = gd.Share("optimum", lasting=10), replace(GA, mutation=0)
    assert gd.simulate(still, 5, 9, start="1" * 10, stop_at="optimum").times(lasting)[0, 0] == 0
    assert np.isnan(gd.simulate(still, 5, 8, start="1" * 10).times(lasting)[0, 0])


def test_an_escape_time_is_geometric():
    ga = gd.GA(gd.Needle(1, 2), mutation=0.1)
    wait = gd.waiting_time(ga, 1, 10**9, 20_000, until=gd.Share("0", below=0.5), start="0", seed=1)
    assert abs(wait.mean - 10) < 4 * wait.standard_error
    assert wait.median == 7


def test_censored_runs_are_neither_dropped_nor_averaged():
    wait = summary([1, 2, 3, np.nan, np.nan])
    assert (wait.runs, wait.arrived, wait.censored, wait.median, wait.lower_bound) == (5, 3, 2, 3, 41.2)
    assert math.isnan(wait.mean)
    assert wait.interval[1] == math.inf
    assert "2 of 5 censored" in repr(wait)
    assert math.isnan(summary([1, np.nan, np.nan]).median)
    assert summary([np.nan]).lower_bound == 100


def test_intervals_cover():
    rng = np.random.default_rng(1)
    pairs = [(summary(rng.exponential(30, 100)), summary(rng.exponential(10, 100))) for _ in range(600)]
    for truth, intervals in (
        (30, [slow.interval for slow, _ in pairs]),
        (30 * math.log(2), [slow.median_interval for slow, _ in pairs]),
        (3, [gd.Acceleration.of(*pair).interval for pair in pairs]),
    ):
        assert 0.915 < np.mean([low < truth < high for low, high in intervals]) < 0.99


def test_a_censored_acceleration_is_a_bound():
    whole, cut = summary([9, 10, 11, 10]), summary([95, np.nan, np.nan, np.nan])
    bound = gd.Acceleration.of(cut, whole)
    assert math.isnan(bound.ratio)
    assert 8 < bound.interval[0] < 10 < bound.interval[1] == math.inf
    assert "at most" in repr(gd.Acceleration.of(whole, cut))
    assert gd.Acceleration.of(cut, cut).interval == (0, math.inf)


def test_crossover_hastens_the_first_hit_on_the_plateau():
    ga = gd.GA(gd.SlopingPlateau(50, 5, 5, 10), mutation=0.01)
    found = gd.acceleration(ga, 10_000, 2000, 80, seed=1)
    assert abs(found.ratio - 58.4 / 19.2) < 4 * math.hypot(found.standard_error, 0.25)
    assert found.interval[0] > 1
    with pytest.raises(gd.InputError, match="no crossover"):
        gd.acceleration(replace(ga, crossover=None), 10, 10)


def test_the_time_to_an_unknown_optimum_is_an_error():
    ga = gd.GA(gd.FitnessFunction(lambda rows: rows.sum(axis=1), 60, vectorized=True))
    runs = gd.simulate(ga, 10, 2)
    for ask in (
        lambda: runs.hitting_time,
        runs.waiting_time,
        lambda: gd.simulate(ga, 10, 2, stop_at="optimum"),
        lambda: gd.hill_climb(ga, "next-ascent", 10).hitting_time,
    ):
        with pytest.raises(gd.InputError, match="not known"):
            ask()
    assert runs.waiting_time(1).mean == 0


def test_runs_that_cannot_be_made_again_say_so():
    rng = np.random.default_rng(1)
    runs = gd.simulate(gd.GA(gd.FitnessFunction(lambda bits: rng.random(), 60)), 10, 2)
    with pytest.raises(gd.InputError, match="came out differently"):
        runs.waiting_time(0.5)
