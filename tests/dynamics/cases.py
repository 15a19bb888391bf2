"""Models that several tests use."""

import numpy as np

import gadyn as gd
from tests import brute

RATE = "mutation.rate"


def classes(landscape, *operators, **named):
    return gd.UnitationModel(gd.GA(landscape, *operators, **named))


def plateau(length=50, k=10, **named):
    return classes(gd.SlopingPlateau(length, 5, 5, k), **named)


def table(*values, **named):
    return classes(gd.UnitationTable(values), **named)


def henon(a=1.4, b=0.3):
    return gd.Map(lambda x, a, b: [1 - a * x[0] ** 2 + x[1], b * x[0]], {"a": a, "b": b}, [0.1, 0.1])


def logistic(r=2.0):
    return gd.Map(lambda x, r: r * x * (1 - x), {"r": r}, 0.3)


def random_classes(seed, longest=10):
    """A rugged, tied or falling landscape under each selection scheme in turn."""
    rng = np.random.default_rng(seed)
    size = int(rng.integers(3, longest + 2))
    values = [
        np.round(rng.uniform(0.5, 5, size), 2),
        rng.integers(1, 5, size),
        np.sort(np.round(np.exp(rng.normal(size=size)), 1) + 1)[::-1],
    ][seed // 6 % 3]
    crossover = [gd.UniformCrossover(), gd.UniformCrossover(round(rng.uniform(0.1, 1), 2)), gd.GenePool()]
    return classes(gd.UnitationTable(values), brute.random_selection(rng, seed), crossover[rng.integers(3)]), rng


def crossings(diagram, value):
    """The number of fixed points that a diagram has at one value."""
    return sum(int(((b.values[:-1] - value) * (b.values[1:] - value) < 0).sum()) for b in diagram.branches)
