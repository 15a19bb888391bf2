"""Selection amplifies whatever is there, so every frequency must be right relatively, however small."""

import numpy as np
import pytest

import gadyn as gd
from fullmodel import crossover, moments
from gacore.strings import unitations
from tests.full_model.cases import random_crossover


def valley(length, heights):
    return gd.UnitationTable([heights.get(ones, 1) for ones in range(length + 1)])


def crossing(model, start, generations):
    """The first generation in which all ones is more than half of the population."""
    p = start
    for generation in range(generations):
        if p[-1] > 0.5:
            return generation
        p = model.advance(p)
    return None


@pytest.mark.parametrize(
    ("length", "heights", "rate", "mutation", "generation"),
    [
        (10, {0: 1.5, 10: 3000}, 1, 1e-4, 56),
        (14, {1: 10, 14: 25}, 0.5, 1e-8, 163),
        (14, {1: 10, 14: 20}, 0.2, 1e-8, 167),
    ],
)
def test_known_valleys_are_crossed_on_time(length, heights, rate, mutation, generation):
    model = gd.FullModel(gd.GA(valley(length, heights), crossover=gd.UniformCrossover(rate), mutation=mutation))
    assert crossing(model, model.vertex(0), 200) == generation


@pytest.mark.parametrize("seed", range(13))
def test_random_valleys_are_crossed_as_in_the_unitation_model(seed):
    rng = np.random.default_rng(seed)
    length, rate = [11, 12, 13, 14][seed % 4] if seed else 16, rng.choice([0.05, 0.2, 0.5, 0.9])
    start = int(rng.integers(4))
    operator = [gd.UniformCrossover(rate), gd.UniformCrossover(rate, 0.2), gd.GenePool(rate)][seed % 3]
    heights = {start: 2, length: rng.uniform(20, 60) / (1 - rate)}
    ga = gd.GA(valley(length, heights), crossover=operator, mutation=10 ** rng.uniform(-8, -3))
    classes, strings = gd.UnitationModel(ga), gd.FullModel(ga)
    expected = crossing(classes, classes.vertex(start), 300)
    assert expected > 3
    assert crossing(strings, strings.lift(classes.vertex(start)), 300) == expected


def hard_population(rng, length, kind):
    """A few strings, or a few narrow clouds, or every string, with weights over many decades."""
    every = np.arange(2**length)
    if kind == 2:
        p = 10 ** (-40 * rng.random(2**length))
    else:
        spread = 0.0 if kind == 0 else 10 ** rng.uniform(-9, -1)
        centres = rng.choice(every, rng.integers(2, 8))
        p = sum(10 ** (-12 * rng.random() ** 3) * spread ** unitations(length)[every ^ c] for c in centres)
    return p / p.sum()


def hard_case(seed):
    rng = np.random.default_rng(seed)
    operator = random_crossover(rng, 11, [1, 1, 2, 4, 5, 7, 8][seed % 7])
    ga = gd.GA(gd.NK(11, 2, seed), crossover=operator, mutation=rng.choice([0, 0, 1e-8, 1e-3]))
    return ga, hard_population(rng, 11, seed % 3), rng.normal(size=2**11)


def relative_errors(seed, monkeypatch):
    ga, p, noise = hard_case(seed)
    monkeypatch.setattr(moments, "_LONGEST_UNSPLIT", [8, 13][seed % 2])
    found = gd.FullModel(ga).linearise(p)
    with monkeypatch.context() as patch:
        patch.setattr(crossover, "LONGEST_POSITIVE", 11)
        expected = gd.FullModel(ga).linearise(p)
    scale = expected.image + 1e-280
    pairs = (found.image, expected.image), (found.apply(p * noise), expected.apply(p * noise))
    return [np.abs((a - b) / scale).max() for a, b in pairs], found.image


@pytest.mark.parametrize("seed", range(63))
def test_every_entry_of_a_hard_population_is_right(seed, monkeypatch):
    errors, image = relative_errors(seed, monkeypatch)
    assert max(errors) < 1e-9
    assert image.min() >= 0


def test_those_populations_defeat_an_unchecked_basis(monkeypatch):
    monkeypatch.setattr(moments, "cancellation_limits", lambda length: (1e300, 1e300))
    assert sum(relative_errors(seed, monkeypatch)[0][0] > 1e-3 for seed in range(21)) >= 5


@pytest.mark.parametrize("which", range(9))
@pytest.mark.parametrize("length", [4, 9, 12])
def test_an_absent_allele_stays_absent(length, which):
    rng = np.random.default_rng(which)
    lacks = np.arange(2**length) & 0b101 != 0b100
    landscape = gd.FitnessTable(np.where(lacks, 1e6, 1 + rng.random(2**length)))
    model = gd.FullModel(gd.GA(landscape, crossover=random_crossover(rng, length, which)))
    p = rng.random(2**length) * ~lacks
    assert not model.trajectory(p / p.sum(), 40)[:, lacks].any()


@pytest.mark.parametrize(("length", "tolerance"), [(12, 1e-12), (18, 1e-11)])
@pytest.mark.parametrize("operator", [gd.UniformCrossover(), gd.GenePool(0.9)])
def test_a_steps_total_error(length, tolerance, operator):
    ga = gd.GA(gd.SlopingPlateau(length, 5, 5, 3), gd.Tournament(3), operator, 0.001)
    classes, strings = gd.UnitationModel(ga), gd.FullModel(ga)
    for p in (classes.uniform(), classes.step(classes.vertex(5)), np.full(length + 1, 1 / (length + 1))):
        assert np.abs(strings.step(strings.lift(p)) - strings.lift(classes.step(p))).sum() < tolerance


@pytest.mark.parametrize(("length", "tolerance"), [(12, 1e-12), (16, 1e-11)])
@pytest.mark.parametrize("share", [0.01, 0.1, 0.3])
def test_the_total_error_of_crossing_opposite_clouds(length, tolerance, share):
    ga = gd.GA(valley(length, {}), mutation=0.01)
    classes, strings = gd.UnitationModel(ga), gd.FullModel(ga)
    p = (1 - share) * classes.step(classes.vertex(0)) + share * classes.step(classes.vertex(length))
    assert np.abs(strings.step(strings.lift(p)) - strings.lift(classes.step(p))).sum() < tolerance


def test_one_point_crossover_on_a_long_string():
    rng = np.random.default_rng(0)
    p, rates = rng.dirichlet(np.ones(2**15)), rng.random(15) / 10
    expected = sum(np.outer(p.reshape(2**k, -1).sum(1), p.reshape(2**k, -1).sum(0)).ravel() for k in range(1, 15)) / 14
    for locus, rate in enumerate(rates):
        pairs = expected.reshape(2**locus, 2, -1)
        expected = ((1 - rate) * pairs + rate * pairs[:, ::-1]).ravel()
    model = gd.FullModel(gd.GA(gd.UnitationTable([1] * 16), crossover=gd.OnePointCrossover(), mutation=rates))
    np.testing.assert_allclose(model.step(p), expected, rtol=1e-13)
