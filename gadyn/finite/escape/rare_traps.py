"""A check on plain runs: a trap that takes one run in a million, and holds it for 1e15 generations, makes the mean."""

import math

import numpy as np

from finitega import Ensemble, even_bins, one_bin
from gadyn.finite.escape.moving import LostError, Mover
from gadyn.finite.escape.sampling import NEVER, Estimate, NoEstimateError, Sampler

_FOUNDERS = 16
_SPANS = 12
"""After so many mean times, a few runs in a million are left even of exponential ones."""
_LONGEST_MEAN, _MOST_STEPS = 500, 2e6
"""Beyond these the check would cost far more than the runs."""
_USUAL_BINS, _WALKERS_IN_A_BIN = 200, (2, 32)
"""The more walkers, the stronger the flow towards the goal that some of them can move against."""
_HARMLESS = 0.1
"""The share of the precision that the runs still out may add to the mean."""


def with_rare_traps(sampler: Sampler, estimate: Estimate, precision: float) -> Estimate:
    """The estimate of plain runs, unless split runs show that the slowest, which those miss, may outweigh it."""
    if not 0 < estimate.mean <= _LONGEST_MEAN:
        return estimate
    try:
        left, stay = _stragglers(Mover(sampler), math.ceil(estimate.mean) + sampler.delay)
    except LostError:
        return NEVER
    if left * stay <= _HARMLESS * precision * estimate.mean:
        return estimate
    sampler.lower_bound = max(sampler.lower_bound, estimate.mean * math.exp(-estimate.log_error))
    sampler.rare_trap = (
        f"plain runs take {estimate.mean:.3g} generations, but a rare run falls into a trap and may outweigh them all"
    )
    raise NoEstimateError(sampler.rare_trap)


def _stragglers(move: Mover, span: int) -> tuple[float, float]:
    """Roughly the share of runs that are still out after many spans, and how much longer they take."""
    steps = min(_MOST_STEPS, move.sampler.budget / 4)
    most = move.sampler.spent + steps
    firsts = [stretch.ensemble for stretch in move([Ensemble.unborn()] * _FOUNDERS, one_bin(), 1)[0]]
    if not (firsts := [run for run in firsts if len(run.walkers)]):
        return 0.0, 0.0
    ensemble = Ensemble.of(firsts)
    centre = float(np.mean(ensemble.walkers["score"]))
    width = move.cell_width(centre, float(np.std(ensemble.walkers["score"])))
    bins = even_bins(centre, width, float(np.clip(steps / (_SPANS * span * _USUAL_BINS), *_WALKERS_IN_A_BIN)))
    for _ in range(_SPANS):
        if not len(ensemble.walkers) or move.sampler.spent + span * len(ensemble.walkers) > most:
            return 0.0, 0.0
        (stretch,), (totals,) = move([ensemble], bins, span)
        ensemble = stretch.ensemble
    left = float(ensemble.walkers["weight"].sum())
    return left, float(totals["waited"] / totals["arrived"]) if totals["arrived"] else math.inf if left else 0.0
