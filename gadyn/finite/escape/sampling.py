"""What the methods share: the question, the generations that are left to spend, and the form of an answer."""

import math
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from finitega import Experiment
from gacore.scalars import Array
from gadyn.finite.ensembles import run_ensemble
from gadyn.results.progress import Report

TAIL = 0.025
"""The chance that is left beyond each end of an interval."""
_BOUNDS_COMPARED = 5
"""The highest of several lower bounds is kept, so they share that chance."""


class NoEstimateError(Exception):
    """A method has no answer that can be trusted. The message says why, as a clause."""


class Estimate(NamedTuple):
    mean: float
    relative_variance: float = 0.0
    degrees: int = 1
    """Of freedom, in the variance."""

    @classmethod
    def of(cls, sample: Array) -> Estimate:
        mean = float(sample.mean())
        return cls(mean, float((sample / mean).var(ddof=1)) / len(sample) if mean else 0.0, len(sample) - 1)

    @property
    def log_error(self) -> float:
        """Half the width of Student's interval for the logarithm of the mean, which is less skewed than the mean."""
        from scipy.special import stdtrit

        return float(stdtrit(self.degrees, 1 - TAIL)) * math.sqrt(self.relative_variance)

    def shortfall(self, precision: float) -> float:
        """How many times as much data the precision needs."""
        return (self.log_error / math.log1p(precision)) ** 2


NEVER = Estimate(math.inf)


@dataclass
class Sampler:
    """Makes runs of an experiment whose only criterion is the goal, and keeps the account of them."""

    experiment: Experiment
    kernel: str
    """The `method` of `simulate`."""
    budget: int
    executor: Executor | None
    workers: int | None
    report: Report
    spent: int = 0
    draws: int = 0
    lower_bound: float = 0.0
    """What the mean is at least, by the plain runs that say most."""
    rare_trap: str = ""
    """Why plain runs would mislead even if they all arrived, once that is known."""

    @property
    def left(self) -> int:
        return max(self.budget - self.spent, 0)

    @property
    def delay(self) -> int:
        """A lasting condition is dated from so many generations before it is known to hold."""
        return self.experiment.criteria[0].lasting - 1

    def spend(self, generations: float) -> None:
        self.spent += int(generations)
        self.report(self.spent, None)

    def fresh(self) -> Experiment:
        """The experiment, with random numbers that nothing else has used."""
        self.draws += 1
        words = np.random.SeedSequence([self.experiment.seed, self.draws]).generate_state(1, np.uint64)
        return replace(self.experiment, seed=int(words[0]))

    def times(self, runs: int, limit: int) -> Array:
        """The times of plain runs: NaN beyond the limit, and infinite for a run that never can arrive."""
        experiment = replace(self.fresh(), generations=limit + self.delay, recorded=range(1))
        records = run_ensemble(experiment, self.kernel, runs, self.executor, self.workers)
        times: Array = records.times[:, 0]
        self.spend(records.last[:, 0].sum() + runs)
        self.note_censoring(int(np.isnan(times).sum()), runs, limit)
        return times

    def note_censoring(self, censored: int, runs: int, limit: int) -> None:
        """Markov's inequality, with the Clopper-Pearson bound on the chance of passing the limit."""
        from scipy.special import betaincinv

        if censored:
            chance = float(betaincinv(censored, runs - censored + 1, TAIL / _BOUNDS_COMPARED))
            self.lower_bound = max(self.lower_bound, limit * chance)
