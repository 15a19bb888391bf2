"""State spaces: the simplex of populations, and plain Euclidean space."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from gacore.arithmetic import FLOAT64, Arithmetic
from gacore.errors import InputError
from gacore.scalars import Array, Number, is_symbolic

type StateLike = ArrayLike | Sequence[Number]
"""A state as a user may give it. Its entries may be fractions or symbols too."""


@dataclass(frozen=True)
class Euclidean:
    """States of `size` real numbers.

    Parameters
    ----------
    size : int
        The number of entries in a state.
    unit : float
        The scale of the states, below which errors are measured absolutely.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.Euclidean(2).validate([1, -3]).tolist()
    [1.0, -3.0]
    """

    size: int
    unit: float = field(default=1.0, kw_only=True)

    kind: ClassVar[str] = "euclidean"
    axis_label: ClassVar[str] = "coordinate"
    """What the entries of a state stand for, on the axis of a figure."""
    is_numbered: ClassVar[bool] = False
    """Whether an entry's index is itself the quantity that `axis_label` names."""

    @property
    def dimension(self) -> int:
        return self.size

    @property
    def index_label(self) -> str:
        """What an entry's index stands for."""
        return self.axis_label if self.is_numbered else "class index"

    def labels(self) -> list[str]:
        """The name of each entry of a state."""
        return [f"x{i}" for i in range(self.size)]

    def to_dict(self) -> dict[str, Any]:
        """Plain data, which `space_from_dict` reads."""
        return {"kind": self.kind, "size": self.size}

    def centre(self) -> Array:
        """A state that favours no entry."""
        return np.zeros(self.size)

    def read(self, state: StateLike, arithmetic: Arithmetic = FLOAT64) -> Array:
        """A state as a user gives it to an analysis. A partition takes a string too, such as "0110"."""
        return self.validate(state, arithmetic)

    def magnitude(self, state: Array) -> float:
        """What differences from a state are measured against."""
        return max(self.unit, float(np.abs(state).max()))

    def validate(self, state: StateLike, arithmetic: Arithmetic = FLOAT64) -> Array:
        """`state` as an array of the arithmetic's numbers, or an error that says what is wrong with it."""
        try:
            array = np.atleast_1d(arithmetic.array(state))
        except InputError:
            raise
        except TypeError, ValueError:
            raise InputError(f"{state!r} is not a list of {self.size} finite numbers") from None
        if array.shape != (self.size,):
            raise InputError(f"the state has shape {array.shape}, but this model takes {self.size} numbers")
        if arithmetic.is_float and not np.isfinite(array).all():
            index = int(np.argmin(np.isfinite(array)))
            raise InputError(f"entry {index} of the state is {array[index]}; every entry must be finite")
        return array if array.flags.writeable else array.copy()  # Numba would compile every kernel again

    def sample(self, rng: np.random.Generator) -> Array:
        """A random state, on a random scale."""
        state: Array = rng.normal(size=self.size) * 10 ** rng.uniform(-1, 1)
        return state

    def units(self) -> Array:
        """`unit`, entry by entry."""
        return np.full(self.size, self.unit)

    def limits(self) -> tuple[Array, Array]:
        """The least and the greatest value of each entry."""
        return np.full(self.size, -np.inf), np.full(self.size, np.inf)

    def clipped(self, state: Array) -> Array:
        """The nearest state within the `limits`."""
        return state

    def difference(self, state: Array, other: Array) -> Array:
        """`state` − `other`, the short way round where an entry is an angle."""
        difference: Array = state - other
        return difference

    def corners(self) -> Iterator[Array]:
        return iter(())

    def normalised(self, state: Array) -> Array:
        return state

    def tangent(self, direction: Array, state: Array) -> Array:
        """The part of a direction at `state` that stays in the space."""
        return direction

    def restrict(self, matrix: Array, scale: Array) -> Array:
        """A derivative as a map of the `dimension` tangent coordinates, each in units of `scale`."""
        scaled: Array = matrix * scale / scale[:, None]
        return scaled


@dataclass(frozen=True)
class Box(Euclidean):
    """States whose entries each have their own limits, period (0 for none) and unit."""

    lows: tuple[float, ...]
    highs: tuple[float, ...]
    periods: tuple[float, ...]
    own_units: tuple[float, ...] = ()

    def in_units(self, units: Array) -> Self:
        units = np.where(self.periods, np.divide(self.periods, 4), units)
        return replace(self, own_units=tuple(units.tolist()), unit=float(units.max()))

    def units(self) -> Array:
        return np.array(self.own_units) if self.own_units else super().units()

    def limits(self) -> tuple[Array, Array]:
        return np.array(self.lows), np.array(self.highs)

    def clipped(self, state: Array) -> Array:
        clipped: Array = np.minimum(np.maximum(state, self.lows), self.highs)
        return clipped

    def read(self, state: StateLike, arithmetic: Arithmetic = FLOAT64) -> Array:
        given = self.validate(state, arithmetic)
        if (self.clipped(given) != given).any():
            raise InputError(f"the state {given.tolist()} lies outside the map's domain")
        return given

    def normalised(self, state: Array) -> Array:
        """Angles go to [0, period). One that rounding has left just under 0 goes to 0."""
        if not any(self.periods):
            return state
        periods = np.array(self.periods)
        turned = state % np.where(periods, periods, 1)
        return np.where(periods, np.where(turned > periods - 64 * np.spacing(periods), 0, turned), state)

    def difference(self, state: Array, other: Array) -> Array:
        difference: Array = state - other
        if any(self.periods):
            periods = np.array(self.periods)
            difference = difference - periods * np.round(difference / np.where(periods, periods, np.inf))
        return difference


@dataclass(frozen=True)
class Simplex(Euclidean):
    """Populations: `size` frequencies that sum to 1.

    Parameters
    ----------
    size : int
        The number of frequencies.
    unit : float
        Unused, since each frequency is measured against its own size.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.Simplex(3).dimension
    2
    """

    kind = "simplex"

    @property
    def dimension(self) -> int:
        return self.size - 1

    def centre(self) -> Array:
        return np.full(self.size, 1 / self.size)

    def validate(self, state: StateLike, arithmetic: Arithmetic = FLOAT64) -> Array:
        p = super().validate(state, arithmetic)
        if p.dtype == object and any(map(is_symbolic, p)):
            return p
        if (p < 0).any():
            index = int(np.argmax(p < 0))
            raise InputError(f"entry {index} of the population is {p[index]}; frequencies cannot be negative")
        if abs(float(p.sum()) - 1) > 1e-6:
            raise InputError(f"the population sums to {p.sum()}, not 1; divide it by its sum")
        return p

    def sample(self, rng: np.random.Generator) -> Array:
        """A random population, from nearly even to nearly all on a few entries."""
        weights: Array = np.exp(rng.normal(size=self.size) * 10 ** rng.uniform(-0.5, 0.8))
        weights /= weights.sum()
        return weights

    def clipped(self, state: Array) -> Array:
        clipped: Array = np.maximum(state, 0)
        return clipped

    def corners(self) -> Iterator[Array]:
        for index in range(-1, self.size - 1):
            corner = np.zeros(self.size)
            corner[index] = 1
            yield corner

    def normalised(self, state: Array) -> Array:
        p: Array = state / state.sum()
        return p

    def tangent(self, direction: Array, state: Array) -> Array:
        within: Array = direction - direction.sum() * state
        return within

    def restrict(self, matrix: Array, scale: Array) -> Array:
        """The entry with the largest scale is left out: it is 1 less the others."""
        last = int(scale.argmax())
        kept = np.arange(self.size) != last
        return super().restrict((matrix - matrix[:, last, None])[kept][:, kept], scale[kept])


Space = Euclidean
