"""The estimates and rules, and the measures that the scripts take of a run."""

import numpy as np
import pytest

import gadyn as gd
from papers.judging import Cost, Estimate, Page, above, every, matches, mean, pooled, replicas, share, typical, within
from papers.judging.rules import has_power
from papers.royal_road.bottleneck import waits
from papers.royal_road.hitchhiking import sweeps_in
from papers.wright_richter.cost import steepening


def clustered(rng):
    cases = rng.integers(0, 6, 200)
    return pooled(cases * rng.exponential(size=200), cases)


@pytest.mark.parametrize(
    "estimate",
    [
        lambda rng: mean(rng.exponential(size=200)),
        lambda rng: share(rng.random(200) < 0.3),
        lambda rng: (mean(rng.exponential(5, 200)) / mean(rng.exponential(size=400))).log() * -3,
        lambda rng: mean(rng.normal(size=100)) - mean(rng.normal(size=100)),
        clustered,
    ],
)
def test_errors_are_the_spread_of_repeated_estimates(estimate):
    rng = np.random.default_rng(1)
    repeats = [estimate(rng) for _ in range(2000)]
    assert np.mean([e.error for e in repeats]) == pytest.approx(np.std([e.value for e in repeats]), rel=0.07)


def test_a_censored_mean_is_refused_and_a_cost_is_a_bound():
    wait = gd.waiting_time(gd.GA(gd.Needle(40, 2), mutation=0.01), 10, 99, 3, seed=1)
    with pytest.raises(ValueError, match="censored"):
        mean(wait.times)
    assert str(Cost.of(wait, 10)) == "over 1.0e3 (3 cut)"


@pytest.mark.parametrize(
    ("judgement", "verdict", "answer", "close"),
    [
        (matches(Estimate(129, 0.1), 100, 10), "reproduced", "yes", False),
        (matches(Estimate(69, 1), 100, 10), "differs", "undecided", True),
        (within(Estimate(12, 0.1), 9, 11), "differs", "no", False),
        (every({"a": above(Estimate(5, 1), 0), "b": above(Estimate(-2.5, 1), 0)}), "differs", "undecided", False),
    ],
)
def test_rules(judgement, verdict, answer, close):
    assert (judgement.verdict, judgement.answer, judgement.close) == (verdict, answer, close)


@pytest.mark.parametrize(
    ("score", "verdict"), [(2.3, "reproduced"), (-2.3, "reproduced"), (2.9, "differs"), (-9, "differs")]
)
def test_resampling_accepts_the_middle_99_percent(score, verdict):
    sample = np.random.default_rng(1).normal(size=100_000)
    assert typical(replicas(np.mean, sample, 25, seed=1), score / 5, 25 / 100_000).verdict == verdict


def test_power_falls_with_the_root_of_the_runs():
    assert has_power(-41, 0.01) and has_power(np.inf, 0.01)
    assert not has_power(39, 0.01)


def test_seeds_repeat_for_a_name_and_differ_otherwise():
    first, again, other = Page("a"), Page("a"), Page("b")
    seeds = [first.seed(), first.seed()]
    assert seeds == [again.seed(), again.seed()]
    assert len({*seeds, other.seed()}) == 3


def test_only_growth_past_a_power_steepens():
    def costs(law):
        return {x: Cost(Estimate(law(x)), 0) for x in (1, 2, 4, 8, 16)}

    assert steepening(costs(lambda x: 7.0 * x**5)).value == pytest.approx(0, abs=1e-12)
    assert steepening(costs(lambda x: 2.0**x)).value == pytest.approx(12 / 2 - 3 / 2)
    cut = costs(lambda x: 2.0**x) | {16: Cost(Estimate(2.0**16), 1), 32: Cost(Estimate(2.0**17), 30)}
    assert steepening(cut) == steepening(costs(lambda x: 2.0**x))


def test_waits_are_split_by_what_is_present():
    present = np.zeros((8, 15), dtype=bool)
    present[:, 2], present[:, 3], present[7, 9] = [1, 1, 1, 0, 0, 0, 1, 1], [0, 0, 1, 1, 1, 1, 1, 1], True
    assert waits(present, 1) == [2, 3, 2, 1]


def test_a_sweep_is_dated_from_the_streak_that_succeeds():
    history = np.zeros((50, 12 + 64))
    history[2, 8], history[5:, 8] = 0.01, np.linspace(0.01, 1, 45)
    history[:, 0], history[:10, 6], history[:, 7], history[:, 5] = 1, 0.4, 0.9, 0.05
    (sweep,) = sweeps_in(history)
    assert (sweep.start, sweep.pair, sweep.lost.tolist(), sweep.zeros.shape) == (5, 0, [True, False], (31, 24))
