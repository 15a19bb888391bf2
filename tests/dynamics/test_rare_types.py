"""Frequencies far below float64's range."""

import copy
from fractions import Fraction

import numpy as np
import pytest

import gadyn as gd
from gacore.engine import Engine
from gacore.logarithms import logarithms_of


class Squared(gd.Selection):
    def factors(self, fitness, frequencies):
        return fitness * fitness * (2 - frequencies)


RULES = [
    *(gd.Proportional(), gd.Boltzmann(3), gd.Tournament(3), gd.LinearRanking(1.8)),
    *(gd.Truncation(0.3), gd.SigmaScaling(), Squared()),
]
CROSSOVERS = [None, gd.UniformCrossover(0.2), gd.UniformCrossover(1, 0.02), gd.GenePool(0.1)]
TINY = 1e-90


def classes(landscape, *operators, **named):
    return gd.UnitationModel(gd.GA(landscape, *operators, **named))


def two_peaks():
    return classes(gd.TwoPeaks(200, 2, 4), crossover=None, mutation=1e-4)


def assert_matches_digits(model, start, generations):
    found = gd.iterate(model, start, generations).populations
    expected = gd.iterate(model.with_arithmetic(gd.Digits(20)), start, generations).populations.astype(float)
    np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-280)
    return found


def test_a_peak_at_1e_minus_800_takes_over_on_time():
    model = two_peaks()
    run = gd.iterate(model, model.vertex(0), 3000)
    assert np.argmax(run.mean_fitness > 3) == 1506
    assert (run.outcome, round(run.mean_fitness[-1], 5)) == ("fixed point", 3.92079)


def test_a_trap_is_left_on_time():
    model = classes(gd.Trap(100, height=200), crossover=None, mutation=1e-5)
    shares = gd.iterate(model, model.vertex(0), 1300).populations[1176:1178, -1]
    # These come from powers of the matrix of selection and mutation, in 200-bit balls.
    np.testing.assert_allclose(shares, [0.49636444704928856, 0.6654436389923591], rtol=1e-9)


@pytest.mark.parametrize("height", [4, 2.0001])
def test_a_run_has_not_settled_while_a_hidden_type_grows(height):
    model = classes(gd.TwoPeaks(200, 2, height), crossover=None, mutation=1e-4)
    run = gd.iterate(model, model.vertex(0), 200)
    assert run.final[-1] == 0 and np.abs(run.final - run.populations[-2]).max() < 1e-14
    assert run.outcome == "neither"


def test_a_peak_past_a_lethal_class_is_reached():
    model = classes(gd.UnitationTable([4, 0, 6, 12]), crossover=None, mutation=1e-170)
    assert gd.iterate(model, "000", 100).outcome == "neither"
    assert assert_matches_digits(model, "000", 1200)[-1, -1] > 0.99


def test_a_continued_trajectory_keeps_its_hidden_types(tmp_path):
    model = two_peaks()
    first = gd.iterate(model, model.vertex(0), 40)
    first.save(tmp_path / "first.nc")
    for start in (first, first, copy.copy(first), gd.load(tmp_path / "first.nc")):
        second = gd.iterate(model, start, 400)
        assert second.final[-1] == 0
        assert np.argmax(gd.iterate(model, second, 1100).mean_fitness > 3) == 1506 - 440


@pytest.mark.parametrize("crossover", CROSSOVERS, ids=repr)
@pytest.mark.parametrize("rule", RULES, ids=lambda rule: type(rule).__name__)
def test_every_operator_agrees_with_digits(rule, crossover):
    mutation = gd.BitFlip(TINY, 0 if RULES.index(rule) % 2 else None)
    model = classes(gd.UnitationTable([2, 1, 0, 1, 0.5, 90]), rule, crossover, mutation)
    generations = 1100 if isinstance(rule, gd.Tournament | gd.LinearRanking | gd.Truncation) else 320
    found = assert_matches_digits(model, "00000", generations if crossover is None else 150)
    assert crossover is not None or found[-1, -1] > 1e-200


@pytest.mark.parametrize("crossover", [None, gd.OnePointCrossover(0.3)], ids=repr)
def test_the_full_model_agrees_with_digits(crossover):
    fitness = [2, *[1] * 14, 4000]
    model = gd.FullModel(gd.GA(gd.FitnessTable(fitness), crossover=crossover, mutation=TINY))
    assert assert_matches_digits(model, "0000", 130)[-1, -1] > 0.99


@pytest.mark.parametrize("length", [1, 7, 8, 9, 33])
@pytest.mark.parametrize("crossover", [*CROSSOVERS, gd.UniformCrossover(1, 1e-200)], ids=repr)
@pytest.mark.parametrize("mutation", [gd.BitFlip(TINY, 0), gd.BitFlip(1, 1e-200), gd.BitFlip(0)], ids=repr)
def test_wide_numbers_agree_with_balls_and_digits(length, crossover, mutation):
    model = classes(gd.UnitationTable([1] * (length + 1)), crossover=crossover, mutation=mutation)
    powers = np.random.default_rng(length).integers(400, 3000, length + 1)
    p = [Fraction(1), *(Fraction(int(power % 3), 10 ** int(power)) for power in powers[1:])]
    expected = logarithms_of(model.with_arithmetic(gd.Digits(20)).step(p))
    for found in (model.advance_logarithms(logarithms_of(p)), Engine._vary_logarithms(model, logarithms_of(p))):
        np.testing.assert_allclose(found, expected, rtol=1e-13, atol=1e-13)


def test_a_type_that_died_away_returns_when_fitness_changes():
    model = classes(gd.UnitationTable([1, 100]), crossover=None)
    gone = gd.iterate(model, [0.5, 0.5], 300)
    assert gone.final[0] == 0 and gone.outcome == "fixed point"
    back = gd.iterate(model.with_parameter("landscape.values.0", 10_000), gone, 300)
    np.testing.assert_allclose(back.final, 0.5, rtol=1e-9)


def test_an_exact_start_keeps_what_float64_cannot_show():
    model = classes(gd.UnitationTable([1, 100]), crossover=None)
    np.testing.assert_allclose(gd.iterate(model, [1, Fraction(1, 10**600)], 300).final, 0.5, rtol=1e-9)


def test_absent_types_stay_absent_and_cost_no_wide_step(monkeypatch):
    monkeypatch.delattr(Engine, "advance_logarithms")
    model = classes(gd.OneMax(4) + 1, gd.Tournament(), mutation=gd.BitFlip(0, 0.1))
    run = gd.iterate(model, "0000", 2000)
    assert run.outcome == "fixed point" and not run.populations[:, 1:].any()
    alternating = classes(gd.OneMax(4) + 1, gd.RandomSelection(), None, gd.FlipCount(1))
    assert gd.iterate(alternating, "0000", 200).period == 2


def test_hidden_types_breed_when_all_others_are_lethal():
    model = classes(gd.UnitationTable([1, 0, 0]), crossover=None, mutation=gd.BitFlip(1, 0))
    with pytest.raises(gd.InputError, match="no parents"):
        gd.iterate(model, "00", 5)
    run = gd.iterate(model.with_parameter("mutation.rate", 0), [Fraction(1, 10**600), 0, 1], 5)
    assert run.final.tolist() == [1, 0, 0]


@pytest.mark.parametrize("rule", [gd.Proportional(), gd.Tournament()], ids=repr)
def test_hidden_types_that_cannot_grow_cost_no_wide_step(rule, monkeypatch):
    monkeypatch.delattr(Engine, "advance_logarithms")
    model = classes(gd.TwoPeaks(200, 2, 4), rule, mutation=1e-4)
    run = gd.iterate(model, model.vertex(0), 300)
    assert run.final[-1] == 0 and run.outcome == "fixed point"


def test_a_model_too_large_for_balls_says_why_it_needs_them():
    model = gd.FullModel(gd.GA(gd.Needle(17, 1e9), crossover=None, mutation=TINY))
    with pytest.raises(gd.LimitError, match="below float64's range grows"):
        gd.iterate(model, model.vertex((1 << 17) - 1 - int(model.fitness.argmax())), 8)


def test_basins_and_hysteresis_see_hidden_types():
    model = classes(gd.UnitationTable([2, 1, 1, 1, 1, 40]), crossover=None, mutation=TINY)
    assert gd.basin_map(model, resolution=2).names == ("fixed point, mean fitness 40",)
    sweep = gd.hysteresis(model, "mutation.rate", (TINY, 1e-80), "00000", steps=3)
    assert sweep.intervals == [] and sweep.settled.all()
    np.testing.assert_allclose(sweep.up, 40)
    assert gd.lyapunov_exponent(model, "00000", 100).value == pytest.approx(np.log(2 / 40), rel=1e-6)


def test_an_angle_settles_across_the_seam():
    model = gd.Map(lambda x: x - 1.5 * np.sin(2 * np.pi * x) / (2 * np.pi), {}, 0.2, wrap=1)
    run = gd.iterate(model, [0.2], 38)
    assert np.ptp(run.populations[-2:]) > 0.99
    assert run.outcome == "fixed point"


@pytest.mark.parametrize("crossover", [None, gd.UniformCrossover(0.3)], ids=repr)
def test_the_block_model_agrees_with_digits(crossover):
    ga = gd.GA(gd.FitnessTable([2, *[1] * 14, 4000]), crossover=crossover, mutation=TINY)
    assert assert_matches_digits(gd.BlockModel(ga, [2, 2]), "0000", 130)[-1, -1] > 0.99
