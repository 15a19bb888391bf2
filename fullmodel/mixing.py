"""Vose's mixing matrix, and the Walsh transform that makes it sparse."""

import numpy as np

from fullmodel.limits import require_dense
from fullmodel.mask_distributions import crossover_distribution, mutation_distribution, with_copying
from fullmodel.transforms import walsh_sums
from gacore.arithmetic import Arithmetic, ArithmeticChoice, as_arithmetic
from gacore.crossover import UniformCrossover
from gacore.engine import Engine
from gacore.errors import InputError
from gacore.ga import GA
from gacore.scalars import Array


def mixing_matrix(ga: GA | Engine, arithmetic: ArithmeticChoice | None = None) -> Array:
    """M[x, y], the chance that crossover and mutation make all zeros from the parents x and y.

    The chance of any other child z is M[x ⊕ z, y ⊕ z].

    Parameters
    ----------
    ga : GA or Engine
        A GA that crosses by masks and flips 0 and 1 alike. A model stands for its GA and its arithmetic.
    arithmetic : {"float64", "exact"} or Digits, optional
        The kind of number to compute with.

    Returns
    -------
    ndarray of shape (2^ℓ, 2^ℓ)

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.mixing_matrix(gd.GA(gd.OneMax(1), mutation=0.25)).tolist()
    [[0.75, 0.5], [0.5, 0.25]]
    """
    ga, arithmetic = _read(ga, arithmetic)
    require_dense("the mixing matrix", ga.length, arithmetic, "FullModel.step does not need it")
    crossover = ga.crossover or UniformCrossover(rate=0)
    masks = with_copying(crossover_distribution(crossover, ga.length, arithmetic), arithmetic.number(crossover.rate))
    # At each locus in turn, (crossover's mask bit, mutation's mask bit) becomes (x's allele, y's allele). The
    # child has a 0 there if mutation flips exactly when the giving parent has a 1.
    matrix = np.outer(masks, mutation_distribution(ga.mutation, ga.length, arithmetic))
    for locus in range(ga.length):
        pairs = matrix.reshape((1 << locus, 2, len(masks) >> (locus + 1)) * 2)
        from_x, from_y = pairs[:, 1].transpose(0, 3, 1, 2, 4), pairs[:, 0]
        matrix = np.add(from_x[:, :, :, :, None], from_y[:, None], order="C")
    return matrix.reshape(len(masks), len(masks))


def walsh_mixing_matrix(ga: GA | Engine, arithmetic: ArithmeticChoice | None = None) -> Array:
    """W M W, where W[x, y] = 2^(−ℓ/2) (−1)^(x·y). It is zero wherever x and y share a one.

    Parameters
    ----------
    ga, arithmetic
        As for `mixing_matrix`, which gives M.

    Returns
    -------
    ndarray of shape (2^ℓ, 2^ℓ)

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.walsh_mixing_matrix(gd.GA(gd.OneMax(1), mutation=0.25)).tolist()
    [[1.0, 0.25], [0.25, 0.0]]
    """
    ga, arithmetic = _read(ga, arithmetic)
    matrix, strings = mixing_matrix(ga, arithmetic), np.arange(1 << ga.length)
    transformed: Array = walsh_sums(walsh_sums(matrix, arithmetic), arithmetic) / len(matrix)
    transformed[np.bitwise_and.outer(strings, strings) > 0] = arithmetic.number(0)
    return transformed


def _read(ga: GA | Engine, arithmetic: ArithmeticChoice | None) -> tuple[GA, Arithmetic]:
    if isinstance(ga, Engine):
        return ga.ga, as_arithmetic(arithmetic or ga.arithmetic)
    if not isinstance(ga, GA):
        raise InputError(f"the mixing matrix is that of a GA or of its model, not of {ga!r}")
    return ga, as_arithmetic(arithmetic or "float64")
