"""Running a model, with no floor on a GA's frequencies.

A frequency below float64's range is hidden: the state shows 0. It matters only if it grows, and three methods of
rising cost make sure of that.

1. Under fixed weights, rare types whose offspring cannot replace them never grow.
2. A second run gives every type that can arise a tiny immigration, and so bounds the hidden entries from above. Where
   the two runs agree, both are right.
3. Where they part, the engine steps in logarithms, from the last state that was known in full.
"""

from copy import copy
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from gacore.crossover import GenePool
from gacore.engine import Engine
from gacore.errors import SolverError
from gacore.model import Model
from gacore.scalars import Array
from gacore.selection.base import NoParentsError
from gadyn.dynamics.charts import Charts, LogChart
from gadyn.numerics.tolerances import ACCURACY, IMMIGRATION

_NEGLIGIBLE = IMMIGRATION / ACCURACY**2
"""Immigration does not pile up to this in any number of generations that can be run, unless it multiplies."""

_WIDE_STRETCH = 64
"""Generations in logarithms past a parting, before float64 is tried again."""


class _Leg(NamedTuple):
    """A change of each logarithm, and then some generations of a model."""

    model: Engine
    generations: int
    shift: Array | float = 0.0


def _extended(legs: tuple[_Leg, ...], model: Engine, generations: int) -> tuple[_Leg, ...]:
    if legs and legs[-1].model is model:
        return *legs[:-1], legs[-1]._replace(generations=legs[-1].generations + generations)
    return *legs, _Leg(model, generations)


class RanOffError(SolverError):
    """A trajectory has left the finite numbers."""


def ran_off() -> RanOffError:
    return RanOffError("the trajectory ran off to infinity or to NaN", "start nearer an attractor")


class Orbit:
    """A state that moves under a model. A `copy` of it goes its own way."""

    def __init__(self, model: Model, state: Array) -> None:
        self.model, self.state = model, state

    def under(self, model: Model) -> Self:
        """The same state, to be moved by another model."""
        other = copy(self)
        other.model = model
        return other

    def run(self, generations: int) -> Array:
        """The state and those that follow it, one to a row. The orbit moves on to the last."""
        try:
            with np.errstate(all="ignore"):
                states = self._states(generations)
        except OverflowError:
            raise ran_off() from None
        if self.model.arithmetic.is_float and not np.isfinite(states[-1]).all():
            raise ran_off()
        self.state = states[-1].copy()
        return states

    def _states(self, generations: int) -> Array:
        return self.model.trajectory(self.state, generations)

    def shake(self, noise: Array) -> None:
        """Move each entry by a share of its size, or of its unit unless this is a GA, where absent types stay so."""
        space = self.model.space
        sizes = np.abs(self.state) + space.units() * (self.model.ga is None)
        self.state = space.clipped(space.normalised(self.state + noise * sizes))

    def hidden_logarithms(self, period: int) -> Array | None:
        """Those of the hidden entries, now and one and two periods on. It is None if none of them can multiply."""
        return None


class PopulationOrbit(Orbit):
    """The orbit of an engine in float64. Each entry is right to `ACCURACY` of itself, or else to 1e-280."""

    model: Engine

    def __init__(self, model: Engine, state: Array, logarithms: Array | None) -> None:
        super().__init__(model, state)
        with np.errstate(divide="ignore"):
            self._known: Array = np.log(state) if logarithms is None else logarithms
        self._since: tuple[_Leg, ...] = ()
        """What has happened since the logarithms were `_known`."""
        self._upper: Array | None = None
        """The state of the second run. Without one, underflow has cost less than `IMMIGRATION` in all."""
        self._present = self._known > -np.inf
        self._is_whole = logarithms is None
        """Whether the state is known to hide nothing."""

    def under(self, model: Model) -> Self:
        other = super().under(model)
        if model is not self.model:
            other._present = vars(other).pop("_possible", self._present) | (self.state > 0)
        return other

    @cached_property
    def _possible(self) -> Array:
        """Which types could arise if all could breed. Underflow would hide those that lie past a lethal one."""
        chart = Charts(self.model.neutral).around(self._present)
        assert isinstance(chart, LogChart)
        possible: Array = np.ones(len(self.state), bool) if chart.absent is None else ~chart.absent
        return possible

    def shake(self, noise: Array) -> None:
        super().shake(noise)
        if self._since:
            self._since += (_Leg(self.model, 0, np.log1p(noise)),)
        else:
            self._known = self._known + np.log1p(noise)
        if self._upper is not None:
            self._upper = self.model.space.normalised(self._upper * (1 + noise))

    def _states(self, generations: int) -> Array:
        states, held = self._in_float64(generations)
        done = generations if held == generations else 0
        while done < generations:
            wide = min(held + _WIDE_STRETCH, generations - done)
            self._in_logarithms(states[done : done + wide + 1])
            done, stretch = done + wide, _WIDE_STRETCH
            while done < generations:  # a parting wastes the rest of a stretch, so they start short
                stretch = min(2 * stretch, generations - done)
                rows, held = self._in_float64(stretch)
                if held < stretch:
                    break
                states[done : done + stretch + 1], done = rows, done + stretch
        return states

    def _in_float64(self, generations: int) -> tuple[Array, int]:
        """The plain run, and for how many generations it holds. The orbit moves only if that is all of them."""
        try:
            states = self.model.trajectory(self.state, generations)
        except NoParentsError:  # a hidden type may still be able to breed
            if self._is_whole:
                self.model.advance(self.state)
            return np.tile(self.state, (generations + 1, 1)), 0
        upper, held, is_whole = self._upper, generations, self._is_whole and self._hides_nothing(states)
        if not is_whole and (upper is not None or not self._rare_types_dwindle(states)):
            upper, held = self._bound(states)
        if held == generations:
            self.state = states[-1].copy()
            self._is_whole = is_whole or not self._hidden().any()
            if self._is_whole:
                self._known, self._since, self._upper = np.log(self.state), (), None
            else:
                self._since, self._upper = _extended(self._since, self.model, generations), upper
        return states, held

    def _hidden(self) -> Array:
        """The entries whose size the state may not tell."""
        rare: Array = self.state < _NEGLIGIBLE
        return rare & self._possible if rare.any() else rare

    def _hides_nothing(self, states: Array) -> bool:
        """Whether nothing underflows in a run from a whole state: every 0 is a type that no parents could make."""
        if states[1:].min(initial=1) >= IMMIGRATION:
            return True
        rare = states[1:] < IMMIGRATION
        if not (rare.any(axis=0) & self._possible).any():
            return True
        if states[1:][rare].any():
            return False
        checked = set()
        for parents, absent in zip(states[:-1] > 0, rare, strict=True):
            if (pair := (parents.tobytes(), absent.tobytes())) not in checked:
                children = self.model.neutral.advance(parents / parents.sum())
                if children[absent].any() or children[children > 0].min() ** 2 < IMMIGRATION:
                    return False
                checked.add(pair)
        return True

    def _rare_types_dwindle(self, states: Array) -> bool:
        """Whether, from when one is first hidden, their own offspring are too few to replace them."""
        selector, crossover = self.model.selector, self.model.ga.crossover
        if not selector.selection.is_linear:
            return False
        weights = np.exp(selector.log_weights - selector.log_weights.max())
        # A rare parent has a part in so many children, each of which may be rare too.
        mates = self.model.length - 1 if isinstance(crossover, GenePool) else 1
        children = 1 + (0 if crossover is None else mates * float(crossover.rate))
        counted = states[int(self._is_whole) :]
        hides = counted.min(axis=1, where=self._possible, initial=1) < IMMIGRATION
        if not hides.any():
            return True
        counted = counted[hides.argmax() :]
        fittest = (weights * (self._possible & (counted.min(axis=0) < _NEGLIGIBLE))).max()
        return bool(children * fittest < (counted @ weights).min())

    def _bound(self, states: Array) -> tuple[Array, int]:
        """The end of the second run, and for how many generations that agrees with `states`."""
        arrivals = IMMIGRATION * (self._possible | states.any(axis=0))
        upper = states[0] + arrivals if self._upper is None else self._upper
        bounds = np.empty((min(_WIDE_STRETCH, len(states)), len(upper)))
        is_still = False
        for first in range(1, len(states), len(bounds)):
            plain = states[first : first + len(bounds)]
            for row in range(len(plain)):
                bounds[row] = upper = upper if is_still else self.model.advance(upper) + arrivals
            is_still = len(plain) > 1 and np.array_equal(upper, bounds[len(plain) - 2])
            agrees = (np.abs(bounds[: len(plain)] - plain) <= ACCURACY * plain + _NEGLIGIBLE).all(axis=1)
            if not agrees.all():
                return upper, first - 1 + int(agrees.argmin())
        return upper, len(states) - 1

    def _logarithms(self) -> Array:
        """Those of the state, with the hidden entries worked out."""
        logarithms = self._known
        for model, generations, shift in self._since:
            logarithms = logarithms + shift
            for _ in range(generations):
                logarithms = model.advance_logarithms(logarithms)
        if self._since:  # in chaos the two computations drift apart, and the one that was reported must go on
            shown = self.state >= _NEGLIGIBLE / ACCURACY
            logarithms = np.where(shown, np.log(self.state, out=logarithms.copy(), where=shown), logarithms)
        self._known, self._since, self._upper = logarithms, (), None
        return logarithms

    def _in_logarithms(self, states: Array) -> None:
        """Fill in the rows after the first, and move on to the last."""
        logarithms = self._logarithms()
        for row in states[1:]:
            logarithms = self.model.advance_logarithms(logarithms)
            np.exp(logarithms, out=row)
        self._known, self.state = logarithms, states[-1].copy()
        self._is_whole = not (logarithms[self.state < IMMIGRATION] > -np.inf).any()

    def hidden_logarithms(self, period: int) -> Array | None:
        if not (hidden := self._hidden()).any():
            return None
        if self._upper is None:
            states = self.model.trajectory(self.state, period)
            if (self._is_whole and self._hides_nothing(states)) or self._rare_types_dwindle(states):
                return None
        else:
            later = self._upper
            for _ in range(period):
                later = self.model.advance(later) + IMMIGRATION * self._possible
            if (later <= self._upper * (1 + ACCURACY))[hidden].all():
                return None
        rows = [self._logarithms()]
        for _ in range(2 * period):
            rows.append(self.model.advance_logarithms(rows[-1]))
        return np.array(rows[::period])[:, hidden]


def orbit_of(model: Model, state: Array, logarithms: Array | None = None) -> Orbit:
    """The orbit from a valid state. Its `logarithms` can give entries that it is too small to show."""
    if isinstance(model, Engine) and model.arithmetic.is_float:
        return PopulationOrbit(model, state, logarithms)
    return Orbit(model, state)
