"""The one validator for numbers that users give."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fractions import Fraction
from typing import Any, Protocol

import numpy as np

from gacore.errors import InputError, LimitError
from gacore.scalars import Array, Number, is_symbolic


class Scalar(Protocol):
    """A number as users give one: an int, a float, a Fraction, an mpmath number or a SymPy expression.

    Text such as "1/100" is read too, but is left out here so that a type checker catches other text.
    """

    def __float__(self) -> float: ...
    def __add__(self, other: Any, /) -> Any: ...
    def __radd__(self, other: Any, /) -> Any: ...
    def __sub__(self, other: Any, /) -> Any: ...
    def __rsub__(self, other: Any, /) -> Any: ...
    def __mul__(self, other: Any, /) -> Any: ...
    def __rmul__(self, other: Any, /) -> Any: ...
    def __truediv__(self, other: Any, /) -> Any: ...
    def __lt__(self, other: Any, /) -> Any: ...
    def __gt__(self, other: Any, /) -> Any: ...
    def __le__(self, other: Any, /) -> Any: ...
    def __ge__(self, other: Any, /) -> Any: ...


type Scalars = Sequence[Scalar] | Array


@dataclass(frozen=True)
class Bounds:
    """The values that a number may take.

    Parameters
    ----------
    low, high : float, optional
        The least and the greatest.
    integer : bool, default False
        Whether it must be whole.
    excludes_low : bool, default False
        Whether it must lie above `low`.
    logarithmic : bool, default False
        Whether it matters on every scale down to zero, as a mutation rate does.
    hint : str, optional
        Advice for the error that a wrong value gets.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.Bounds(0, 1).check("rate", "1/100")
    Fraction(1, 100)
    """

    low: float = -math.inf
    high: float = math.inf
    integer: bool = False
    excludes_low: bool = False
    logarithmic: bool = False
    hint: str = ""

    def check(self, name: str, value: Number) -> Number:
        """`value` as it will be kept: as given, but with text such as "1/100" read as a fraction."""
        if type(value) is float and self.low < value < self.high and not self.integer:
            return value
        kept = value if type(value) in (float, int) else self._read(name, value)
        if is_symbolic(kept) and not kept.is_number and not self.integer:
            return kept
        try:
            x: Number = kept if isinstance(kept, int | Fraction) else float(kept)
        except TypeError, ValueError:
            raise self._error(name, value) from None
        inside = self.low <= x <= self.high and abs(x) < math.inf
        if not inside or (self.excludes_low and x == self.low) or (self.integer and x != int(x)):
            raise self._error(name, value)
        return int(x) if self.integer else kept

    def check_all(self, name: str, values: Any) -> tuple[Number, ...]:
        """`check` for each of a sequence of numbers."""
        if not is_sequence(values):
            raise InputError(f"{name} is {values!r}, but must be a list of numbers")
        items = values.tolist() if isinstance(values, np.ndarray) else list(values)
        if len(items) > 64 and set(map(type, items)) <= ({int} if self.integer else {int, float}):
            array = np.array(items, dtype=float)
            for index in (array.argmin(), array.argmax()):  # either finds a NaN first
                self.check(f"{name}[{index}]", items[index])
            return tuple(items)
        return tuple(self.check(f"{name}[{index}]", item) for index, item in enumerate(items))

    def _read(self, name: str, value: Any) -> Number:
        if isinstance(value, bool | np.bool_ | complex | np.ndarray):
            raise self._error(name, value)
        if isinstance(value, np.floating):
            return float(str(value))  # float32's 0.01 is meant as 0.01 too
        if isinstance(value, np.integer):
            return int(value)
        if isinstance(value, str):
            try:
                return Fraction(value.replace(" ", ""))
            except ValueError, ZeroDivisionError:
                raise self._error(name, value) from None
        return value

    def _error(self, name: str, value: Any) -> InputError:
        wanted = "a whole number" if self.integer else "a finite number"
        if self.high < math.inf:
            wanted += f" in {'(' if self.excludes_low else '['}{self.low:g}, {self.high:g}]"
        elif self.low > -math.inf:
            wanted += f" {'above' if self.excludes_low else 'of at least'} {self.low:g}"
        shown = repr(value) if isinstance(value, str) else value
        return InputError(f"{name} is {shown}, but must be {wanted}" + (f"; {self.hint}" if self.hint else ""))


REAL = Bounds()
COUNT = Bounds(1, integer=True)
NATURAL = Bounds(0, integer=True)
PROBABILITY = Bounds(0, 1, hint="for 1%, pass 0.01")


def require_at_most(name: str, value: int, limit: int, way_out: str) -> None:
    if value > limit:
        raise LimitError(f"{name} is {value:,}, but the limit is {limit:,}; {way_out}")


def is_sequence(value: object) -> bool:
    return hasattr(value, "__iter__") and not isinstance(value, str | bytes | Mapping | set)


def unknown(what: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is none of `choices`."""
    choices = list(choices)
    close = get_close_matches(str(name).lower(), choices, n=1)
    guess = f"did you mean {close[0]!r}? The" if close else "the"
    return InputError(f"unknown {what} {name!r}; {guess} choices are: {', '.join(choices) or 'none'}")
