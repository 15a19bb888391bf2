"""Finite populations: simulation, hill climbers and the exact Markov chain.

The modules with kernels load Numba, so what they export is imported when it is first asked for.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from finitega.criteria import Criterion
from finitega.experiment import Experiment, Records, Start, offspring
from finitega.markov_chain import (
    communicating_classes,
    multinomial_matrix,
    populations,
    stationary,
    sure_to_reach,
    transition_graph,
    truncation,
    visits,
    waits,
)
from finitega.packing import flip, pack, unpack, word_count
from finitega.splitting.bins import CELLS, HOME, Bins, even_bins, one_bin, place_bins
from finitega.splitting.scores import target_distances

if TYPE_CHECKING:
    from finitega.climbers import Climb, climb_batch
    from finitega.running import run_batch
    from finitega.scoring import Scorer
    from finitega.splitting.walkers import Ensemble, Stretch, advance_all

__all__ = [
    "CELLS",
    "HOME",
    "Bins",
    "Climb",
    "Criterion",
    "Ensemble",
    "Experiment",
    "Records",
    "Scorer",
    "Start",
    "Stretch",
    "advance_all",
    "climb_batch",
    "communicating_classes",
    "even_bins",
    "flip",
    "multinomial_matrix",
    "offspring",
    "one_bin",
    "pack",
    "place_bins",
    "populations",
    "run_batch",
    "stationary",
    "sure_to_reach",
    "target_distances",
    "transition_graph",
    "truncation",
    "unpack",
    "visits",
    "waits",
    "word_count",
]

_WITH_KERNELS = {"Climb": "climbers", "climb_batch": "climbers", "run_batch": "running", "Scorer": "scoring"}
_WITH_KERNELS |= dict.fromkeys(("Ensemble", "Stretch", "advance_all"), "splitting.walkers")


def __getattr__(name: str) -> object:
    if name not in _WITH_KERNELS:
        raise AttributeError(f"module 'finitega' has no attribute {name!r}")
    return getattr(import_module(f"finitega.{_WITH_KERNELS[name]}"), name)
