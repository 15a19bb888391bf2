"""Each string against those one bit away."""

import numpy as np

from gacore.scalars import Array


def local_optimum_flags(fitness: Array) -> tuple[Array, Array]:
    """For each string of a table: whether no neighbour is fitter, and whether all are less fit."""
    best = np.full(len(fitness), -np.inf)
    for locus in range(len(fitness).bit_length() - 1):
        pairs = best.reshape(1 << locus, 2, -1)
        np.maximum(pairs, fitness.reshape(pairs.shape)[:, ::-1], out=pairs)
    return fitness >= best, fitness > best
