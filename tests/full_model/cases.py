"""Seeded GAs that cover every operator."""

import numpy as np

import gadyn as gd
from tests import brute

CROSSOVERS = 9


def rate(rng, *special):
    return float(rng.choice([*special, round(rng.random(), 2), round(rng.random(), 2)]))


def random_law(rng, length):
    masks = rng.choice(2**length, min(2**length, 4), replace=False)
    sixteenths = rng.multinomial(16, np.ones(len(masks)) / len(masks))
    return {f"{mask:0{length}b}": count / 16 for mask, count in zip(masks, sixteenths, strict=True)}


def random_crossover(rng, length, which):
    chi = rate(rng, 1)
    choices = [
        None,
        gd.UniformCrossover(chi),
        gd.UniformCrossover(rate(rng, 0, 1), rate(rng, 0, 1)),
        gd.GenePool(chi),
        gd.GeneticMap([rate(rng, 0, 0.5, 1) for _ in range(length - 1)], chi),
        gd.MaskCrossover(random_law(rng, length), chi),
    ]
    if length > 2:
        points = int(rng.integers(1, length))
        choices += [gd.OnePointCrossover(chi), gd.TwoPointCrossover(chi), gd.NPointCrossover(points, chi)]
    return choices[which % len(choices)]


def random_mutation(rng, length, which):
    def rates():
        return [rate(rng, 0, 1) for _ in range(length)]

    choices = [gd.BitFlip(rate(rng, 0, 0.5)), gd.BitFlip(rates(), rates()), gd.MaskMutation(random_law(rng, length))]
    return choices[which % 3]


def random_case(seed, length=None):
    """Consecutive seeds run through the crossovers, then the selection rules, then the mutations."""
    rng = np.random.default_rng(seed)
    length = length or int(rng.choice([1, 2, 3, 3, 4, 4, 5]))
    values = rng.integers(1, 5, 2**length)  # few values, so many ties
    ga = gd.GA(
        gd.FitnessTable(values),
        brute.random_selection(rng, seed // CROSSOVERS),
        random_crossover(rng, length, seed),
        random_mutation(rng, length, seed // (6 * CROSSOVERS) + seed),
    )
    return ga, rng.dirichlet(np.ones(2**length))
