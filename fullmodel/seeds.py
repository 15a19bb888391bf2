"""Populations of strings that probably lie near fixed points."""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from fullmodel.formulas import independent_loci
from gacore.compilation import compiled
from gacore.landscapes.neighbours import local_optimum_flags
from gacore.scalars import Array
from gacore.strings import index_bits

_MOST_PEAKS, _MOST_PAIRS = 64, 28
"""The search itself starts between the points that it finds, so only the best peaks are paired here."""


def linkage_equilibrium(ones: Array) -> Array:
    """Independent loci with these frequencies of 1."""
    return compiled(independent_loci)(np.column_stack([1 - ones, ones]))


def peaks(fitness: Array) -> Array:
    """The strings with no fitter neighbour, fittest first."""
    weak, strict = local_optimum_flags(fitness)
    found = np.flatnonzero(weak)
    # Strict optima go first where there are too many to try, since a wide plateau would crowd them out.
    found = found[np.lexsort([-fitness[found], ~strict[found]])][:_MOST_PEAKS]
    return found[np.argsort(-fitness[found], kind="stable")]


def seeds(fitness: Array, flip_rates: Array) -> Iterator[Array]:
    """The centre, a cloud of mutants around each peak, and for pairs of peaks a mixture and a blend."""
    length = len(flip_rates)
    yield np.full(len(fitness), 1 / len(fitness))
    centres = np.abs(index_bits(peaks(fitness), length) - np.clip(flip_rates, 1e-9, 0.25))
    yield from map(linkage_equilibrium, centres)
    for first, second in islice(sorted(combinations(range(len(centres)), 2), key=sum), _MOST_PAIRS):
        yield (linkage_equilibrium(centres[first]) + linkage_equilibrium(centres[second])) / 2
        yield linkage_equilibrium((centres[first] + centres[second]) / 2)


def random_population(flip_rates: Array, rng: np.random.Generator) -> Array:
    """Independent loci, a mixture of a few clouds, or a Dirichlet draw, each with some chance."""
    length, kind = len(flip_rates), rng.random()
    if kind < 0.4:
        shape = rng.choice([0.3, 1.0])
        p = linkage_equilibrium(np.clip(rng.beta(shape, shape, length), 1e-6, 1 - 1e-6))
    elif kind < 0.8:
        spread = np.clip(flip_rates * 10 ** rng.uniform(0, 1), 1e-6, 0.3)
        clouds = (linkage_equilibrium(np.abs(rng.integers(2, size=length) - spread)) for _ in range(rng.integers(1, 5)))
        p = np.sum([rng.exponential() * cloud for cloud in clouds], axis=0)
    else:
        p = rng.gamma(rng.choice([0.1, 0.3, 1.0]), size=1 << length) + 1e-9
    p /= p.sum()
    return p
