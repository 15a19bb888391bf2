"""The bins along the score, and how many walkers each one gets."""

from typing import NamedTuple

import numpy as np

from gacore.scalars import Array

CELLS = 4097
"""Scores are tallied in equal cells, and bins are runs of cells."""
HOME = CELLS // 2
"""The cell of a trapped population's usual score."""

_RARITY_TOWARDS, _RARITY_AWAY = 1.0, 2.0
"""The logarithm of how much rarer each bin is than the last. Those away from the goal only look for other traps."""
_WALKERS_TOWARDS, _WALKERS_AWAY = 4, 2
_CELLS_IN_A_NEW_BIN = 2
_NEGLIGIBLE = 0.03


class Bins(NamedTuple):
    centre: float
    cell_width: float
    bin_of: Array
    """For each cell."""
    usual_weight: Array
    """For each bin, or 0 if that is not known."""
    usual_walkers: Array
    surge: float
    """A bin gets walkers in proportion to its weight, up to so many times the usual number."""


def one_bin() -> Bins:
    """For a lone walker, which is then a plain run."""
    return Bins(0.0, 1.0, np.zeros(CELLS, dtype=np.int64), np.zeros(1), np.ones(1), 1.0)


def even_bins(centre: float, cell_width: float, walkers: float) -> Bins:
    """For weight that is on the move, so that no place has a usual weight."""
    bin_of = np.arange(CELLS) // _CELLS_IN_A_NEW_BIN
    return Bins(centre, cell_width, bin_of, np.zeros(bin_of[-1] + 1), np.full(bin_of[-1] + 1, walkers), 1.0)


def place_bins(centre: float, cell_width: float, occupancy: Array, flux: float, surge: float) -> Bins:
    """Bins of evenly growing rarity on both sides of home, given the weight in each cell and the `flux` to the goal."""
    total = occupancy.sum() or 1.0
    above, below = (np.cumsum(side[::-1])[::-1] / total for side in (occupancy[HOME:], occupancy[HOME - 1 :: -1]))
    # Places that hold far less weight than arrives in each generation hardly matter, and share the outermost bin.
    floor = _NEGLIGIBLE * flux / total
    towards = _numbers(np.maximum(above, floor), _RARITY_TOWARDS)
    away = _numbers(np.maximum(below, floor or above[above > 0].min(initial=1)), _RARITY_AWAY)
    bin_of = np.concatenate([away[-1] - away[::-1], away[-1] + 1 + towards])
    walkers = np.where(np.arange(bin_of[-1] + 1) > away[-1], _WALKERS_TOWARDS, _WALKERS_AWAY).astype(float)
    return Bins(centre, cell_width, bin_of, np.bincount(bin_of, occupancy), walkers, surge)


def _numbers(tails: Array, rarity: float) -> Array:
    """Each cell's bin, counted outwards, given the share of the weight that lies at least so far out."""
    seen = tails > 0
    keys = -1.0 - np.arange(len(tails)) // _CELLS_IN_A_NEW_BIN
    keys[seen] = np.abs(np.log(tails[seen])) // rarity
    return np.concatenate([[0], np.cumsum(keys[1:] != keys[:-1])])
