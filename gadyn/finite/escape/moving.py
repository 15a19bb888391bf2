"""Carrying ensembles of walkers forward on the workers."""

import math
from collections.abc import Sequence
from itertools import batched

import numpy as np

from finitega import HOME, Bins, Ensemble, Stretch, advance_all, target_distances
from gacore.scalars import Array
from gadyn.finite.ensembles import usable_workers
from gadyn.finite.escape.sampling import Sampler
from gadyn.finite.execution import perform


class LostError(Exception):
    """A real run has died out or frozen short of the goal, so the mean is infinite."""


class Mover:
    """How the ensembles are shared out among the workers does not change the result."""

    def __init__(self, sampler: Sampler) -> None:
        self.sampler, self._experiment, self._streams = sampler, sampler.fresh(), 0
        self.distances = target_distances(self._experiment.criteria[0], self._experiment.ga.landscape)
        self._workers = usable_workers(self._experiment, sampler.kernel, sampler.executor, sampler.workers)

    def cell_width(self, centre: float, noise: float) -> float:
        """Half of a generation's noise in the score, unless the cells would then not cover its range."""
        reach = 2 * self._experiment.ga.length if self.distances else abs(centre) or 1.0
        return max(noise / 2, reach / HOME)

    def __call__(self, ensembles: Sequence[Ensemble], bins: Bins, generations: int) -> tuple[list[Stretch], Array]:
        """Each ensemble's stretch, and their totals."""
        parts = list(batched(range(len(ensembles)), math.ceil(len(ensembles) / self._workers), strict=False))
        shared, done = (self._experiment, self.distances), dict[int, list[Stretch]]()
        tasks = [(*shared, [ensembles[k] for k in part], bins, generations, self._streams + part[0]) for part in parts]
        sizes = [len(part) for part in parts]
        perform(advance_all, tasks, sizes, "splitting", self.sampler.executor, self._workers, done.__setitem__)
        self._streams += len(ensembles)
        stretches = [stretch for index in sorted(done) for stretch in done[index]]
        totals = np.concatenate([stretch.totals for stretch in stretches])
        self.sampler.spend(totals["steps"].sum())
        if totals["lost"].any():
            raise LostError
        return stretches, totals
