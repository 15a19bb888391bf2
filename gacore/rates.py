"""Mutation rates that are given in flips per string, such as 1/n."""

import re
from fractions import Fraction
from typing import Any, Self

from gacore.scalars import Number, exact, is_symbolic
from gacore.validation import Bounds

_PER_LENGTH = re.compile(r"(.+?)\s*/\s*[nNlLℓ]\s*")
_NO_LENGTH = 10**12
"""Longer than any landscape."""


class PerLength(Fraction):
    """The fraction flips/ℓ. It remembers its `flips`, so that it can follow a change of length."""

    flips: Number
    length: int

    def __new__(cls, flips: Number, length: int) -> Self:
        rate = super().__new__(cls, exact(flips), length)
        rate.flips, rate.length = flips, length
        return rate

    def __str__(self) -> str:
        return f"{self.flips if type(self.flips) is float else exact(self.flips)}/n"

    def __repr__(self) -> str:
        return repr(str(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.flips, self.length)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


def flips_bounds(length: int) -> Bounds:
    return Bounds(0, length, logarithmic=True)


def rate_of(flips: object, length: int) -> Number:
    """The rate at which so many bits of a string flip on average."""
    count = flips_bounds(length).check("the number of flips per string", flips)
    return count / length if is_symbolic(count) and not count.is_Rational else PerLength(count, length)


def read_rate(value: Any) -> Any:
    """`value`, unless it is text such as "1.5/n". That becomes a rate that waits for a GA to give it a length."""
    if not (isinstance(value, str) and (match := _PER_LENGTH.fullmatch(value))):
        return value
    flips = Bounds(0).check(f"the number of flips in the rate {value!r}", match[1])
    return rate_of(float(flips) if "." in match[1] and exact(float(flips)) == flips else flips, _NO_LENGTH)


def at_length(rate: Any, length: int) -> Any:
    """A rate as it is on strings of this length."""
    return rate_of(rate.flips, length) if type(rate) is PerLength and rate.length != length else rate
