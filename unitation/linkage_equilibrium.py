"""Fixed points estimated from linkage equilibrium.

Crossover keeps a population near independent loci, a family with one parameter, the allele frequency. The
change in mean unitation along that family is a function of one variable, and its roots estimate the fixed
points, stable or not. They are exact for gene-pool crossover at rate 1.

On long strings nothing else finds the point at a plateau's edge: Newton's method cannot see the edge from
afar, and mutation takes 1/μ generations to get there.
"""

from collections.abc import Iterator
from functools import lru_cache
from math import ceil, comb, log, pi, sqrt

import numpy as np

from gacore.compilation import compiled
from gacore.errors import InputError
from gacore.scalars import Array
from gacore.selection.selector import Selector
from unitation.slow_mode import unitation_change

_NEAR_AN_END = 1e-12


@lru_cache(maxsize=16)
def log_class_sizes(length: int) -> Array:
    return np.array([log(comb(length, u)) for u in range(length + 1)])


def linkage_equilibrium(length: int, logit: float) -> Array:
    """Independent loci, each with log-odds `logit` for a 1."""
    log_p = log_class_sizes(length) + logit * np.arange(length + 1)
    p: Array = np.exp(log_p - log_p.max())
    p /= p.sum()
    return p


@lru_cache(maxsize=4)
def _family(length: int) -> tuple[Array, Array]:
    """Allele frequencies half a standard deviation apart, and the population at each."""
    angles = np.linspace(0, pi / 2, 8 + ceil(2 * pi * sqrt(length)))
    shares = np.clip(np.sin(angles) ** 2, _NEAR_AN_END, 1 - _NEAR_AN_END)
    return shares, np.array([linkage_equilibrium(length, log(share / (1 - share))) for share in shares])


@lru_cache(maxsize=4)
def _shifts(selector: Selector) -> Array:
    """What selection adds to each allele frequency. Tied classes add exactly nothing."""
    length = len(selector.fitness) - 1
    populations = _family(length)[1]
    shifts = np.full(len(populations), np.nan)
    for index, p in enumerate(populations):
        try:
            factor = selector.select(p)[1]
        except InputError:  # all are lethal
            continue
        if np.isfinite(factor).all():
            shifts[index] = compiled(unitation_change)(p, factor, 0.0, 0.0, np.empty((2, len(p)))) / length
    return shifts


def estimates(selector: Selector, up: float, down: float) -> Iterator[Array]:
    length = len(selector.fitness) - 1
    shares, shifts = _family(length)[0], _shifts(selector)
    change = shifts * (1 - up - down) + (up * (1 - shares) - down * shares)
    signs = np.where(change == 0, 1, np.sign(change))
    for i in np.flatnonzero(signs[:-1] * signs[1:] < 0).tolist():
        share = shares[i] + (shares[i + 1] - shares[i]) * (change[i] / (change[i] - change[i + 1]))
        yield linkage_equilibrium(length, log(share / (1 - share)))
