"""Telling which of some states are images of each other under a model's symmetries."""

from collections.abc import Sequence

import numpy as np

from gacore.scalars import Array
from gadyn.numerics.tolerances import LAST_STEP


def first_images(states: Sequence[Array], permutations: Sequence[Array]) -> list[int]:
    """For each state, the index of the first that the permutations link it to."""
    if len(states) < 2 or not permutations:
        return list(range(len(states)))
    from scipy.sparse import coo_array, csgraph

    # One random combination of the entries finds the only state that can match.
    rows = np.array(states, dtype=float)
    probe, links = np.random.default_rng(0).normal(size=rows.shape[1]), []
    for order in permutations:
        nearest = np.abs((rows[:, order] @ probe)[:, None] - rows @ probe).argmin(axis=1)
        matched = np.flatnonzero(np.abs(rows[:, order] - rows[nearest]).max(axis=1) < LAST_STEP)
        links.append([matched, nearest[matched]])
    ends = np.hstack(links)
    family = csgraph.connected_components(coo_array((np.ones(ends.shape[1]), ends), (len(rows),) * 2))[1]
    firsts: list[int] = np.unique(family, return_index=True)[1][family].tolist()
    return firsts
