"""State spaces: the simplex of populations, and plain Euclidean space."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from gacore.arithmetic import FLOAT64, Arithmetic
from gacore.charts import Chart, FaceChart, LogChart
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

    def chart(self, step: Callable[[Array], Array]) -> Chart:
        """The coordinates that suit the fixed points of `step`."""
        return Chart(unit=self.unit)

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
class Simplex(Euclidean):
    """Populations: `size` frequencies that sum to 1.

    Parameters
    ----------
    size : int
        The number of frequencies.
    resolution : float
        The frequency below which the model's step is right only absolutely, not relatively.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.Simplex(3).dimension
    2
    """

    resolution: float = 1e-280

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

    def chart(self, step: Callable[[Array], Array]) -> Chart:
        """Logarithms, unless some types can stay absent for ever, as they do without mutation both ways."""
        for corner in islice(self.corners(), 3):
            with suppress(InputError), np.errstate(all="ignore"):
                image = step(corner)
                absent = image == 0
                may_be_underflow = image[~absent].min(initial=1) ** 2 < self.resolution
                if absent.any() and not may_be_underflow and not step(image)[absent].any():
                    return FaceChart()
        return LogChart(self.resolution)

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
