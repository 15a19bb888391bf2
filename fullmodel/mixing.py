"""Vose's mixing matrix, and the Walsh transform that makes it sparse."""

import numpy as np

from fullmodel.laws import crossover_law, mutation_law, with_copying
from fullmodel.limits import require_dense
from fullmodel.transforms import walsh_sums
from gacore.arithmetic import Arithmetic, as_arithmetic
from gacore.crossover import UniformCrossover
from gacore.engine import Engine
from gacore.errors import InputError
from gacore.ga import GA
from gacore.scalars import Array


def mixing_matrix(ga: GA | Engine, arithmetic: str | Arithmetic | None = None) -> Array:
    """M[x, y], the chance that crossover and mutation make all zeros from the parents x and y.

    The chance of any other child z is M[x ⊕ z, y ⊕ z]. A model may stand for its GA and its arithmetic.
    """
    ga, arithmetic = _read(ga, arithmetic)
    require_dense("the mixing matrix", ga.length, arithmetic, "FullModel.step does not need it")
    crossover = ga.crossover or UniformCrossover(rate=0)
    masks = with_copying(crossover_law(crossover, ga.length, arithmetic), arithmetic.number(crossover.rate))
    # At each locus in turn, (crossover's mask bit, mutation's mask bit) becomes (x's allele, y's allele). The
    # child has a 0 there if mutation flips exactly when the giving parent has a 1.
    matrix = np.outer(masks, mutation_law(ga.mutation, ga.length, arithmetic))
    for locus in range(ga.length):
        pairs = matrix.reshape((1 << locus, 2, len(masks) >> (locus + 1)) * 2)
        from_x, from_y = pairs[:, 1].transpose(0, 3, 1, 2, 4), pairs[:, 0]
        matrix = np.add(from_x[:, :, :, :, None], from_y[:, None], order="C")
    return matrix.reshape(len(masks), len(masks))


def walsh_mixing_matrix(ga: GA | Engine, arithmetic: str | Arithmetic | None = None) -> Array:
    """W M W, where W[x, y] = 2^(−ℓ/2) (−1)^(x·y). It is zero wherever x and y share a one."""
    ga, arithmetic = _read(ga, arithmetic)
    matrix, strings = mixing_matrix(ga, arithmetic), np.arange(1 << ga.length)
    transformed: Array = walsh_sums(walsh_sums(matrix, arithmetic), arithmetic) / len(matrix)
    transformed[np.bitwise_and.outer(strings, strings) > 0] = arithmetic.number(0)
    return transformed


def _read(ga: GA | Engine, arithmetic: str | Arithmetic | None) -> tuple[GA, Arithmetic]:
    if isinstance(ga, Engine):
        return ga.ga, as_arithmetic(arithmetic or ga.arithmetic)
    if not isinstance(ga, GA):
        raise InputError(f"the mixing matrix is that of a GA or of its model, not of {ga!r}")
    return ga, as_arithmetic(arithmetic or "float64")
