"""Whether a trajectory has settled, and running it until it has."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gacore.logarithms import logarithms_of
from gacore.scalars import Array
from gadyn.dynamics.cycles import LONGEST_PERIOD
from gadyn.dynamics.running import Orbit
from gadyn.numerics.tolerances import ACCURACY, EPSILON, IMMIGRATION, LAST_STEP, LOOSEST, SAFETY

_FIRST_STRETCH, _LONGEST_STRETCH = 32, 4096
_NUMBERS_IN_A_STRETCH, _SHORTEST_CAP = 2_000_000, 8
"""Large states get shorter stretches, down to this many generations."""
_NUMBERS_IN_CACHE = 50_000


@dataclass
class Stretch:
    """The states that an orbit has just run through. Ask for their `period` before it runs on."""

    orbit: Orbit
    states: Array

    @cached_property
    def period(self) -> int | None:
        return period_of(self.orbit, self.states)

    @property
    def ending(self) -> Array:
        """One period, or else all the new states."""
        return self.states[-(self.period or len(self.states) - 1) :].copy()


def stretches(orbit: Orbit, generations: int, longest: int = _LONGEST_STRETCH) -> Iterator[Stretch]:
    """Run an orbit for so many generations in all, in stretches that double. The caller stops when it has enough."""
    longest = min(max(_NUMBERS_IN_A_STRETCH // len(orbit.state), _SHORTEST_CAP), longest)
    length = min(_FIRST_STRETCH, longest)
    while generations:
        length = generations if generations < 2 * length else length
        yield Stretch(orbit, orbit.run(length))
        generations, length = generations - length, min(2 * length, longest)


def settle(orbit: Orbit, generations: int) -> Stretch:
    """The first stretch that ends at a fixed point or on a cycle, or else the last one."""
    for stretch in stretches(orbit, generations, 4 * LONGEST_PERIOD):
        if stretch.period is not None:
            break
    return stretch


def period_of(orbit: Orbit, states: Array) -> int | None:
    """The period with which the states that an orbit has just run through repeat at their end, if they do.

    No entry may still be growing, however rare, since a rare entry that grows takes over in the end. A
    slowly damped oscillation is no cycle: its swing must dwarf what changes from one period to the next.
    """
    tail, space = states[-2 * LONGEST_PERIOD - 1 :], orbit.model.space
    try:
        floats = tail.astype(float, copy=False)
    except TypeError:  # symbols
        return None
    last, earlier = floats[-1], floats[-2 : -LONGEST_PERIOD - 2 : -1]
    changes, rows = np.empty(len(earlier)), max(_NUMBERS_IN_CACHE // len(last), 1)
    for first in range(0, len(earlier), rows):
        changes[first : first + rows] = np.abs(space.difference(earlier[first : first + rows], last)).max(axis=1)
    for period in (1 + np.flatnonzero(changes <= ACCURACY * space.magnitude(last))).tolist():
        if period > 1 and not changes[period - 1] < LAST_STEP * changes[: period - 1].min():
            continue
        if _grows(_log_sizes(orbit, tail[::-period][2::-1])):
            continue
        hidden = orbit.hidden_logarithms(period)
        return None if hidden is not None and _grows(hidden) else period
    return None


def _log_sizes(orbit: Orbit, rows: Array) -> Array:
    """The logarithms of the moduli of the entries, but for those that cross 0 or a seam, or lose digits."""
    if rows.dtype == object:
        return np.array([logarithms_of(np.abs(row)) for row in rows])
    earlier, last = rows[-2:]
    is_unwrapped = orbit.model.space.difference(last, earlier) == last - earlier
    kept = is_unwrapped & (np.abs(last) > IMMIGRATION) & (np.sign(last) * np.sign(earlier) >= 0)
    with np.errstate(divide="ignore"):
        logarithms: Array = np.log(np.abs(rows[:, kept]))
    return logarithms


def _grows(logarithms: Array) -> bool:
    """Whether, in two or three rows, some column rises briskly, or rises and hardly slows down."""
    with np.errstate(invalid="ignore"):
        gains = np.diff(logarithms, axis=0)
        gain, before = gains[-1] - SAFETY * EPSILON * np.abs(logarithms[-1]), gains[0]
        return bool(((gain > LAST_STEP) | ((gain > ACCURACY) & (gains[-1] > before * (1 - LOOSEST)))).any())
