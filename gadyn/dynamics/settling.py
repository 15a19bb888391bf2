"""Whether a trajectory has settled, and running it until it has."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gacore.logarithms import logarithms_of
from gacore.scalars import Array
from gadyn.dynamics.cycles import LONGEST_PERIOD
from gadyn.dynamics.running import Orbit
from gadyn.numerics.tolerances import ACCURACY, EPSILON, IMMIGRATION, LAST_STEP, LOOSEST, SAFETY

_FIRST_STRETCH, _SHORTEST_CAP, _LONGEST_STRETCH, _NUMBERS_IN_A_STRETCH = 32, 8, 4096, 2_000_000


class Stretch(NamedTuple):
    """Consecutive states, with the period with which the last of them repeat, if they do."""

    states: Array
    period: int | None

    @property
    def ending(self) -> Array:
        """One period, or else all the new states."""
        return self.states[-(self.period or len(self.states) - 1) :].copy()


def stretches(orbit: Orbit, generations: int) -> Iterator[Stretch]:
    """Run an orbit for so many generations in all, in stretches that double. The caller stops when it has enough."""
    longest = min(max(_NUMBERS_IN_A_STRETCH // len(orbit.state), _SHORTEST_CAP), _LONGEST_STRETCH)
    length = min(_FIRST_STRETCH, longest)
    while generations:
        length = generations if generations < 2 * length else length
        states = orbit.run(length)
        yield Stretch(states, period_of(orbit, states))
        generations, length = generations - length, min(2 * length, longest)


def settle(orbit: Orbit, generations: int) -> Stretch:
    """The first stretch that ends at a fixed point or on a cycle, or else the last one."""
    for stretch in stretches(orbit, generations):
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
    last = floats[-1]
    changes = np.abs(space.difference(floats[-2 : -LONGEST_PERIOD - 2 : -1], last)).max(axis=1, initial=0)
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
