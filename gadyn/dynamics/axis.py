"""A parameter's range, and the coordinate in which curves are followed across it."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import wraps
from math import exp, log
from typing import Any

import numpy as np

from gacore.errors import InputError
from gacore.ga import GA
from gacore.model import Model, Path
from gacore.scalars import Array
from gacore.validation import REAL, is_sequence
from gadyn.dynamics.charts import Charts
from gadyn.numerics.tolerances import ACCURACY, DIFFERENCE, NEARLY_ZERO, SAFETY

type Span = Iterable[float | Fraction | str]
"""The two ends of a range, as a user gives them."""


@dataclass(frozen=True)
class Axis:
    path: Path
    low: float
    high: float
    logarithmic: bool

    @classmethod
    def of(cls, model: Model, path: Path, span: Span | None) -> Axis:
        """The axis for a range as a user gives it, in either order, or for the usual range if None."""
        if not isinstance(path, str) and not callable(path):
            raise InputError(f'the parameter is {path!r}; give a path such as "mutation.rate", or a function')
        bounds = model.parameter(path).bounds if isinstance(path, str) else REAL
        if bounds.integer:
            raise InputError(
                f"{path} takes whole numbers, so no branch runs along it; make it one of the two "
                "parameters of bistability_region, which gives the window for each value"
            )
        if span is None:
            if not isinstance(path, str):
                raise InputError("a parameter given as a function has no natural range; pass (low, high)")
            span = model.usual_range(path)
        if not is_sequence(span) or len(ends := list(span)) != 2:
            raise InputError(f"the range of {path_name(path)} is {span!r}, but must be a pair (low, high)")
        low, high = sorted(float(bounds.check(f"an end of the range of {path_name(path)}", end)) for end in ends)
        if low == high:
            raise InputError(f"the range of {path_name(path)} is the one value {low}; use fixed_points for that")
        models = [model.with_parameter(path, value) for value in (low, (low + high) / 2, high)]
        if any(other.space.size != model.space.size for other in models):
            raise InputError(f"{path_name(path)} changes the length of the strings, so no branch runs along it")
        if low == 0:
            # If the map leaves the faces of the simplex only above 0, every decade down to 0 can differ.
            return cls(path, low, high, Charts(models[0]).has_faces and not Charts(models[1]).has_faces)
        return cls(path, low, high, low > 0 and (bounds.logarithmic or high >= 30 * low))

    @property
    def name(self) -> str:
        return path_name(self.path)

    @property
    def from_zero(self) -> bool:
        return self.logarithmic and self.low == 0

    @property
    def in_decades(self) -> bool:
        """Whether the range is best shown on a logarithmic scale."""
        return self.logarithmic and self.high >= 8 * self.low > 0

    def grid(self, count: int) -> Array:
        values: Array = (np.geomspace if self.in_decades else np.linspace)(self.low, self.high, count)
        return values

    @property
    def _unit(self) -> float:
        return min(max(abs(self.low), abs(self.high)), 10 * (self.high - self.low)) / 2

    def coordinate(self, value: float) -> float:
        return log(max(value, self.low or NEARLY_ZERO)) if self.logarithmic else value / self._unit

    def value(self, t: float) -> float:
        if t >= self.coordinate(self.high):
            return self.high
        if t <= self.coordinate(self.low):
            return NEARLY_ZERO if self.from_zero else self.low
        return min(self.high, max(self.low, exp(t) if self.logarithmic else t * self._unit))

    def shown(self, t: float) -> float:
        """`value` as results give it."""
        value = self.value(t)
        return 0.0 if value == NEARLY_ZERO else value

    @property
    def resolution(self) -> float:
        """Solved values that are closer than this, at the top of the range, may be one."""
        return SAFETY * ACCURACY * min(max(abs(self.low), abs(self.high)), SAFETY * (self.high - self.low)) / 4

    def weight(self, t: float) -> float:
        """As `Chart.weights`. Decades far below the top of the range count for less."""
        return 1 / (1 + (log(self.high) - t) / 12) ** 2 if self.logarithmic else 1.0

    def at(self, fraction: float) -> float:
        """The coordinate part of the way along the range, less its last decades if it runs down to 0."""
        low, high = self.coordinate(self.high * DIFFERENCE if self.from_zero else self.low), self.coordinate(self.high)
        return high if fraction == 1 else low + fraction * (high - low)


def path_name(path: Path) -> str:
    name = path if isinstance(path, str) else getattr(path, "__name__", "<lambda>")
    return "parameter" if name == "<lambda>" else name


def holding(path: Path, other: Path, value: Any) -> Path:
    """`path`, kept from undoing a second parameter's value, as a function that builds a whole GA would."""
    if isinstance(path, str) or not isinstance(other, str):
        return path

    @wraps(path)
    def build(along: Any) -> Any:
        built = path(along)
        return built.with_parameter(other, value) if isinstance(built, GA) else built

    return build
