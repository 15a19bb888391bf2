"""Seeded GAs on blocks that cover every operator."""

import numpy as np

import gadyn as gd
from tests import brute
from tests.full_model.cases import rate

LAYOUTS = [
    [(2, 2)],
    [(3, 2)],
    [(1, 3), (1, 2)],
    [(2, 3)],
    [(1, 4)],
    [(2, 2), (1, 1), (1, 2)],
    [(4, 2)],
    [(1, 1), (1, 1), (1, 1)],
    [(2, 2), (2, 2)],
    [(1, 5), (1, 1)],
    [(3, 2), (1, 2)],
]
"""The number of blocks in each set, and their size."""


def random_case(seed):
    """A GA that respects some scattered blocks, their classes, and a population."""
    rng = np.random.default_rng(seed)
    layout = LAYOUTS[seed % len(LAYOUTS)]
    loci = iter(rng.permutation(sum(blocks * size for blocks, size in layout)).tolist())
    space = gd.BlockClasses([[[next(loci) for _ in range(size)] for _ in range(blocks)] for blocks, size in layout])
    up, down = np.empty((2, space.length))
    for blocks in space.sets:
        up[np.ravel(blocks)], down[np.ravel(blocks)] = rate(rng, 0, 0.5, 0.01), rate(rng, 0, 1, 0.01)
    crossovers = [
        None,
        gd.UniformCrossover(),
        gd.UniformCrossover(rate(rng, 1), rate(rng, 0, 1)),
        gd.GenePool(rate(rng, 1)),
    ]
    counts = [gd.FlipCount({0: 0.25, 1: 0.75}), gd.FlipCount({1: 0.25, 2: 0.5, 3: 0.25}), gd.HeavyTailed()]
    ga = gd.GA(
        gd.FitnessTable(rng.integers(1, 6, space.size)[space.classes()]),  # few values, so many ties
        brute.random_selection(rng, seed // 4),
        crossovers[seed % 4],
        counts[seed % 3] if seed % 5 < 2 else gd.BitFlip(up.tolist(), down.tolist()),
    )
    return ga, space, rng.dirichlet(np.ones(space.size))
