"""The mean time from plain runs, all of which must arrive."""

import math

import numpy as np

from gadyn.finite.escape.sampling import NEVER, Estimate, NoEstimateError, Sampler

PILOT_RUNS = 8
_FEWEST_RUNS, _USUAL_RUNS = 32, 200
"""Student's interval is too narrow for a few skewed times, and a few runs miss a rare long stay."""
_LIMIT_IN_PILOTS = 30
"""No exponential time is so many times the longest of the pilot's. A run that takes so long is in another trap."""


def by_plain_runs(sampler: Sampler, precision: float, pilot_limit: int) -> Estimate:
    """Make runs until their mean is precise, if most of a few pilot runs arrive within a limit."""
    pilot = sampler.times(PILOT_RUNS, pilot_limit)
    if np.isinf(pilot).any():
        return NEVER
    if (late := int(np.isnan(pilot).sum())) > PILOT_RUNS // 4:
        raise NoEstimateError(f"{late} of {PILOT_RUNS} plain runs did not arrive in {pilot_limit:,} generations")
    pilot = np.nan_to_num(pilot, nan=pilot_limit)
    limit = max(_LIMIT_IN_PILOTS * int(pilot.max()), pilot_limit)
    times, more = np.zeros(0), _FEWEST_RUNS
    while more > 0:
        times = np.append(times, sampler.times(more, limit))
        if np.isinf(times).any():
            return NEVER
        if late := int(np.isnan(times).sum()):
            raise NoEstimateError(f"{late:,} of {len(times):,} plain runs did not arrive in {limit:,} generations")
        estimate = Estimate.of(times)
        if len(times) >= _USUAL_RUNS and estimate.shortfall(precision) <= 1:
            break
        wanted = max(math.ceil(1.1 * len(times) * estimate.shortfall(precision)), _USUAL_RUNS)
        more = min(wanted - len(times), 7 * len(times), int(sampler.left / (estimate.mean + 1)))
    return estimate
