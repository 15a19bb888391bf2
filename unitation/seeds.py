"""Populations of classes that probably lie near fixed points."""

from collections.abc import Iterator
from functools import lru_cache
from math import comb, log

import numpy as np

from gacore.scalars import Array


@lru_cache(maxsize=16)
def log_class_sizes(length: int) -> Array:
    return np.array([log(comb(length, u)) for u in range(length + 1)])


def linkage_equilibrium(length: int, logit: float) -> Array:
    """Independent loci, each with log-odds `logit` for a 1."""
    log_p = log_class_sizes(length) + logit * np.arange(length + 1)
    p: Array = np.exp(log_p - log_p.max())
    p /= p.sum()
    return p


def peaks(fitness: Array) -> list[int]:
    """One class from each run of equal fitness that is higher than both its neighbours."""
    starts = np.flatnonzero(np.diff(fitness, prepend=np.nan) != 0)
    heights = np.concatenate([[-np.inf], fitness[starts], [-np.inf]])
    ends = [*(starts[1:] - 1), len(fitness) - 1]
    tops = np.flatnonzero((heights[1:-1] > heights[:-2]) & (heights[1:-1] > heights[2:]))
    runs = [(int(starts[top]), int(ends[top])) for top in tops]
    return [0 if first == 0 else last if last == len(fitness) - 1 else (first + last) // 2 for first, last in runs]


def seeds(fitness: Array, rate: float) -> Iterator[Array]:
    """The centre and a cloud around each peak. A peak between the ends may hold a narrower one too."""
    length, spread = len(fitness) - 1, min(max(rate, 1e-9), 0.25)
    yield linkage_equilibrium(length, 0)
    for u in peaks(fitness):
        share = (u + (length - 2 * u) * spread) / length
        yield linkage_equilibrium(length, np.log(share / (1 - share)))
        if 0 < u < length:
            narrow = (length * spread / (1 + length * spread)) ** np.abs(np.arange(length + 1) - u)
            yield narrow / narrow.sum()


def random_population(length: int, rng: np.random.Generator) -> Array:
    """One or two clouds at random allele frequencies, with random noise on each class."""
    logits = np.sinh(rng.normal(size=2) * 1.2)
    p: Array = linkage_equilibrium(length, logits[0])
    if rng.random() < 0.5:
        p += linkage_equilibrium(length, logits[1]) * np.exp(rng.normal() * 2)
    p *= np.exp(rng.normal(size=length + 1) * rng.choice([0.0, 1.0]))
    p /= p.sum()
    return p
