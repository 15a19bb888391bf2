"""The mean time by splitting: plain runs until they are trapped, and then the rate at which each trap is left."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from finitega import CELLS, Ensemble, one_bin, place_bins
from gacore.scalars import Array
from gadyn.finite.escape.moving import LostError, Mover
from gadyn.finite.escape.sampling import NEVER, Estimate, NoEstimateError, Sampler

_ENSEMBLES = 20
"""Their spread gives the interval."""
_SETTLING_RUNS, _FIRST_SETTLING_TIME, _MOST_TRAPS = 128, 256, 8
_MOST_SETTLING_RUNS = 16_000
_DRIFT_IN_ERRORS, _GAP_IN_NOISES = 4, 8
_BURN_IN_TRANSITS = 3
"""The flux is steady once this many mean passages from home to the goal have had time to pass."""
_MOST_SPREAD = 0.7
"""If the ensembles' rates vary by more than this share, a few lucky steps carry them, and their spread says little."""
_SURGE_WHILE_FILLING, _SURGE = 2.0, 32.0
"""While the bins fill, each round's weights are far above the last one's, and would all call for more walkers."""
_SHARE_FOR_SETTLING, _SHARE_FOR_FILLING = 1 / 8, 1 / 4
"""Of the budget."""


@dataclass(frozen=True)
class _Settled:
    """Plain runs after some generations."""

    waited: Array
    """By every run. The other fields are of those that have not arrived."""
    trapped: list[Ensemble]
    places: Array
    """[run, quarter] is its mean score and fitness over the third or the last quarter of the time."""
    jitter: Array
    """The mean square of the score's change in a generation."""

    @classmethod
    def run(cls, move: Mover, runs: int, generations: int) -> _Settled:
        ensembles, waited, sums, quarter = [Ensemble.unborn()] * runs, np.zeros(runs), [], generations // 4
        for length in (2 * quarter, quarter, quarter):
            stretches, totals = move(ensembles, one_bin(), length)
            ensembles, waited = [stretch.ensemble for stretch in stretches], waited + totals["waited"]
            sums.append(np.stack([totals["score"], totals["fitness"], totals["jitter"]], axis=1) / quarter)
        left = np.array([len(ensemble.walkers) > 0 for ensemble in ensembles])
        means = np.stack(sums[1:], axis=1)[left]
        trapped = [ensemble for ensemble in ensembles if len(ensemble.walkers)]
        return cls(np.concatenate([waited[left], waited[~left]]), trapped, means[:, :, :2], means[:, 1, 2])

    def __add__(self, other: _Settled) -> _Settled:
        a, b = len(self.trapped), len(other.trapped)
        waited = np.concatenate([self.waited[:a], other.waited[:b], self.waited[a:], other.waited[b:]])
        places, jitter = np.concatenate([self.places, other.places]), np.append(self.jitter, other.jitter)
        return _Settled(waited, self.trapped + other.trapped, places, jitter)

    @cached_property
    def noise(self) -> Array:
        """How much a run's place changes from one quarter to the next, and at least its rounding."""
        changes = self.places[:, 1] - self.places[:, 0]
        noise: Array = np.sqrt((changes**2).mean(axis=0)) + 1e-9 * np.abs(self.places).max(axis=(0, 1)) + 1e-300
        return noise

    def is_drifting(self) -> bool:
        drift = np.abs((self.places[:, 1] - self.places[:, 0]).mean(axis=0))
        return bool((drift > _DRIFT_IN_ERRORS * self.noise / math.sqrt(len(self.trapped))).any())

    def traps(self) -> Array:
        """A number for each run's trap. Runs are in different ones if a gap between them is far beyond the noise."""
        labels = []
        for values, noise in zip(self.places[:, 1].T, self.noise, strict=True):
            rising = np.sort(values)
            labels.append(np.searchsorted(rising[:-1][np.diff(rising) > _GAP_IN_NOISES * noise], values))
        return np.unique(np.transpose(labels), axis=0, return_inverse=True)[1].ravel()


def by_splitting(sampler: Sampler, precision: float) -> Estimate:
    """The mean of each run's time so far, plus the mean stay in the trap that it is then in."""
    try:
        return _estimate(Mover(sampler), precision)
    except LostError:
        return NEVER


def _estimate(move: Mover, precision: float) -> Estimate:
    sampler = move.sampler
    settled, generations = _settle(move)
    known = settled.traps()
    if known.max() >= _MOST_TRAPS:
        raise NoEstimateError(f"the runs settle in {known.max() + 1} different traps")
    members = [np.flatnonzero(known == trap) for trap in range(known.max() + 1)]
    centres, noise = settled.places[:, 1].copy(), settled.noise
    traps = [_Trap(move, settled, runs) for runs in members]
    stays = [trap.stay(math.inf) for trap in traps]
    labels = known
    while True:
        times = settled.waited - sampler.delay
        times[: len(labels)] += np.array([stay.mean for stay in stays])[labels]
        runs = Estimate.of(times)
        shares = np.bincount(labels) / len(times) * [stay.mean / runs.mean for stay in stays]
        variances = shares**2 * [stay.relative_variance for stay in stays]
        estimate = Estimate(runs.mean, runs.relative_variance + float(variances.sum()), _ENSEMBLES - 1)
        if (shortfall := estimate.shortfall(precision)) <= 1 or not sampler.left:
            return estimate
        if runs.relative_variance < variances.max():
            worst = int(variances.argmax())
            stays[worst] = traps[worst].stay(shortfall)
            continue
        more = min(len(times), int(sampler.left / settled.waited.mean()) + 1)
        settled += _Settled.run(move, more, generations)
        for place in settled.places[len(labels) :, 1]:
            gaps = (np.abs(centres - place) / noise).max(axis=1)
            if gaps.min() > _GAP_IN_NOISES:  # a rare trap, which has not been met before
                centres, known = np.vstack([centres, place]), np.append(known, len(traps))
                traps.append(_Trap(move, settled, np.array([len(labels)])))
                stays.append(traps[-1].stay(math.inf))
            labels = np.append(labels, known[-1 if gaps.min() > _GAP_IN_NOISES else gaps.argmin()])


def _settle(move: Mover) -> tuple[_Settled, int]:
    """Runs that have been left long enough to stop drifting, and how long that is."""
    sampler, generations = move.sampler, _FIRST_SETTLING_TIME
    most = sampler.spent + _SHARE_FOR_SETTLING * sampler.budget
    while sampler.spent + _SETTLING_RUNS * generations <= most:
        settled = _Settled.run(move, _SETTLING_RUNS, generations)
        sampler.note_censoring(len(settled.trapped), _SETTLING_RUNS, generations - sampler.delay)
        while len(settled.trapped) < 2 * _ENSEMBLES:
            if sampler.spent + settled.waited.sum() > most or len(settled.waited) > _MOST_SETTLING_RUNS:
                raise NoEstimateError("too few runs stay in a trap to split them")
            settled += _Settled.run(move, len(settled.waited), generations)
        if not settled.is_drifting():
            return settled, generations
        generations *= 4
    raise NoEstimateError("the budget is too small for the runs to settle in a trap")


class _Trap:
    """Ensembles that begin in one trap, and the history of the weight that they deliver to the goal."""

    def __init__(self, move: Mover, settled: _Settled, runs: Array) -> None:
        self._move, trapped = move, [settled.trapped[k] for k in runs[: 2 * _ENSEMBLES]]
        self._ensembles = [Ensemble.of(trapped[k % len(trapped) :: _ENSEMBLES]) for k in range(_ENSEMBLES)]
        # Home is a score that a run really had, since scores may be far apart.
        scores = np.sort([run.walkers["score"][0] for run in trapped])
        self._centre = float(scores[len(scores) // 2])
        self._width = move.cell_width(self._centre, math.sqrt(settled.jitter[runs].mean()))
        self._occupancy, self._flux, self._oldest = np.zeros(CELLS), 0.0, 0.0
        self._starts, self._rounds, self._now = list[int](), list[Array](), 0

    def stay(self, shortfall: float) -> Estimate:
        """The mean stay, from about so many times the data so far. With infinity, the first that can be trusted."""
        sampler = self._move.sampler
        most = min(sampler.spent + _SHARE_FOR_FILLING * sampler.budget, sampler.budget)
        if shortfall < math.inf:
            measured = self._now - self._starts[self._first_steady()]
            self._advance(int(measured * min(max(1.1 * shortfall - 1, 0.2), 2)))
            most = sampler.budget
        while (doubt := self._doubt()) is not None:
            if sampler.spent >= most:
                raise NoEstimateError(doubt)
            self._advance(max(self._now // 4, 16))
        hazard = self._hazard()
        return hazard._replace(mean=1 / hazard.mean)

    def _advance(self, generations: int) -> None:
        walkers = sum(len(ensemble.walkers) for ensemble in self._ensembles)
        generations = max(min(generations, self._move.sampler.left // max(walkers, 1)), 1)
        is_filled = self._now >= (_BURN_IN_TRANSITS - 1) * self._transit()
        surge = _SURGE if is_filled else _SURGE_WHILE_FILLING
        bins = place_bins(self._centre, self._width, self._occupancy, self._flux, surge)
        stretches, totals = self._move(self._ensembles, bins, generations)
        self._ensembles = [stretch.ensemble for stretch in stretches]
        weights, ages = np.sum([stretch.occupancy for stretch in stretches], axis=0)
        self._occupancy, self._flux = (part / (generations * _ENSEMBLES) for part in (weights, totals["arrived"].sum()))
        weights, ages = np.bincount(bins.bin_of, weights), np.bincount(bins.bin_of, ages)
        self._oldest = float((ages[weights > 0] / weights[weights > 0]).max(initial=0))
        self._starts.append(self._now)
        self._rounds.append(totals)
        self._now += generations

    def _transit(self) -> float:
        """The mean time from home to the goal, over the later rounds. It is infinite if nothing arrived in them."""
        first = min(int(np.searchsorted(self._starts, self._now / 2)), len(self._starts) - 1)
        transit, arrived = (sum(part[name].sum() for part in self._rounds[first:]) for name in ("transit", "arrived"))
        return float(transit / arrived) if arrived else math.inf

    def _first_steady(self) -> int:
        """The first round that began after the burn-in, or the number of rounds if none did."""
        return int(np.searchsorted(self._starts, _BURN_IN_TRANSITS * self._transit()))

    def _hazard(self) -> Estimate:
        """The chance in each generation that a trapped run arrives."""
        rounds = self._rounds[self._first_steady() :]
        arrived, waited = (np.sum([totals[name] for totals in rounds], axis=0) for name in ("arrived", "waited"))
        residuals = arrived / arrived.mean() - waited / waited.mean()
        variance = float(residuals.var(ddof=1)) / _ENSEMBLES
        return Estimate(float(arrived.sum() / waited.sum()), variance, _ENSEMBLES - 1)

    def _doubt(self) -> str | None:
        """Why the rounds so far give no rate that can be trusted."""
        if not any(totals["arrived"].any() for totals in self._rounds):
            return "no split run arrived, as when the way out is one rare step or there is none"
        first = self._first_steady()
        # In a second trap, weight gathers and grows old: its mean age is half the time so far.
        if first == len(self._rounds) or _BURN_IN_TRANSITS * self._oldest > self._now:
            return "the flow of split runs did not become steady, as when they fall into a second trap"
        if 3 * self._starts[first] > 2 * self._now or self._hazard().relative_variance * _ENSEMBLES > _MOST_SPREAD**2:
            return "a few lucky split runs carry the estimate, as when the way out has one rare step"
        return None
