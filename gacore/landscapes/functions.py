"""Landscapes given by code."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from numbers import Real
from typing import Any, Self

import numpy as np

from gacore.description import immutable, number
from gacore.errors import InputError
from gacore.landscapes.base import Landscape
from gacore.landscapes.structure import LONGEST_LISTED
from gacore.landscapes.terms import FunctionTerm, TableTerm, Terms, function_values
from gacore.scalars import Array, Number, exact, is_symbolic
from gacore.strings import as_text
from gacore.validation import COUNT, REAL, Scalar, Scalars

_ROUNDING = 4e-15


@immutable
class FitnessFunction(Landscape):
    """A landscape given by Python code.

    Files keep only the function's name, so a loaded landscape cannot be evaluated.

    Parameters
    ----------
    function : callable
        It takes a string as a NumPy array of zeros and ones, and returns its fitness, the same every time.
    length : int
        The number of loci, ℓ.
    vectorized : bool, default False
        Whether `function` takes a (strings, length) array instead, and returns one value a row.
    name : str, optional
        What results call the landscape, by default the function's own name.
    maximum : float, optional
        The highest fitness, if you know it. Runs can then report hitting times.

    Examples
    --------
    >>> import gadyn as gd
    >>> changes = gd.FitnessFunction(lambda bits: (bits[1:] != bits[:-1]).sum(), 5)
    >>> changes("01100"), changes.optimum
    (2.0, 4.0)
    """

    kind = "fitness-function"
    function: Callable[[Array], Scalar | Scalars] | None
    length: int = number(COUNT)
    vectorized: bool = False
    name: str | None = None
    maximum: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.function) and (self.function is not None or self.name is None):
            raise InputError(
                f"FitnessFunction function is {self.function!r}, but must be Python code, as in "
                "FitnessFunction(lambda bits: bits.sum(), 10)"
            )
        if not isinstance(self.vectorized, bool):
            raise InputError(f"FitnessFunction vectorized is {self.vectorized!r}, but must be True or False")
        default = getattr(self.function, "__name__", type(self.function).__name__)
        object.__setattr__(self, "name", str(self.name or default))
        if self.maximum is not None:
            object.__setattr__(self, "maximum", float(REAL.check("FitnessFunction maximum", self.maximum)))

    def exact_terms(self) -> Terms:
        return Terms(self.length, functions=(FunctionTerm(tuple(range(self.length)), self._evaluate, 1),))

    def _highest_fitness(self) -> float | None:
        return super()._highest_fitness() if self.maximum is None and self.function is not None else self.maximum

    def _evaluate(self, bits: Array, exactly: bool = False) -> Array:
        if self.function is None:
            raise InputError(
                f"the fitness function {self.name!r} was stored by name only, so it cannot be called; "
                f"describe the landscape again as FitnessFunction(function, {self.length})"
            )
        rows = bits.astype(np.int64)  # a signed copy: the code may subtract bits, or change them
        returned: Any = self.function(rows) if self.vectorized else [self.function(row) for row in rows]
        if self.vectorized and np.shape(returned) != (len(rows),):
            raise InputError(
                f"the vectorized fitness function {self.name!r} returned shape {np.shape(returned)} for "
                f"{len(rows)} strings; it must return one number for each row"
            )
        plain = isinstance(returned, np.ndarray) and returned.dtype.kind in "biuf"
        if not exactly and (plain or set(map(type, returned)) <= {int, float, np.int64, np.float64}):
            values = np.array(returned, dtype=float)
            if np.isfinite(values).all() and not self._exceeds_maximum(values.max(initial=-np.inf)):
                return self._snapped(values)
        checked = [self._checked(value, row, exactly) for value, row in zip(returned, bits, strict=True)]
        return np.array(checked, dtype=object) if exactly else self._snapped(np.array(checked, dtype=float))

    def _snapped(self, values: Array) -> Array:
        """A value that only rounding parts from the maximum is the maximum, or no run would be seen to reach it."""
        if self.maximum is not None:
            values[values >= self.maximum - _ROUNDING * abs(self.maximum)] = self.maximum
        return values

    def _checked(self, value: Any, bits: Array, exactly: bool) -> Number:
        value = value.item() if isinstance(value, np.generic | np.ndarray) and value.ndim == 0 else value
        is_real = isinstance(value, Real) or hasattr(value, "_mpf_")
        if is_real and self._exceeds_maximum(value):
            raise InputError(
                f"the fitness function {self.name!r} returned {value!r} for {as_text(bits)}, which is above its "
                f"maximum of {self.maximum!r}; correct `maximum`, or leave it out"
            )
        if (is_real and abs(value) < np.inf) or (exactly and is_symbolic(value) and value.free_symbols):
            return exact(value) if exactly else float(value)
        raise InputError(
            f"the fitness function {self.name!r} returned {value!r} for {as_text(bits)}, "
            "but must return a finite number"
        )

    def _exceeds_maximum(self, value: Number) -> bool:
        return self.maximum is not None and bool(value > self.maximum + 1000 * _ROUNDING * abs(self.maximum))

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, **{key: getattr(self, key) for key in ("name", "length", "vectorized", "maximum")}}

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        return super().from_arguments({"function": None, **arguments})


@immutable
class ConflictingPeaks(Landscape):
    """(x − 1/2)², where the string is the binary numeral of x in [0, 1] (Mitchell, Forrest & Holland 1991).

    The two optima, all zeros and all ones, share no allele, so crossing them gives poor hybrids.

    Parameters
    ----------
    length : int
        The number of loci, ℓ.

    Examples
    --------
    >>> import gadyn as gd
    >>> print(*gd.ConflictingPeaks(2).table(exact=True))
    1/4 1/36 1/36 1/4
    """

    kind = "conflicting-peaks"
    length: int = number(COUNT)

    def exact_terms(self) -> Terms:
        term = FunctionTerm(tuple(range(self.length)), self._evaluate, 1)
        if self.length > LONGEST_LISTED:
            return Terms(self.length, functions=(term,))
        return Terms(self.length, tables=(TableTerm(term.loci, tuple(function_values(term, exactly=True))),))

    def _highest_fitness(self) -> float:
        return 0.25

    def _evaluate(self, bits: Array, exactly: bool = False) -> Array:
        # |2x − 1| = (2n + 1) / (2^ℓ − 1), where n reads as 1 each later bit that equals the first.
        alike = bits[:, 1:] == bits[:, :1]
        if exactly:
            odd = alike.astype(object) @ [2 << place for place in range(self.length - 1)][::-1] + 1
            return np.array([Fraction(int(n), 2**self.length - 1) ** 2 / 4 for n in odd], dtype=object)
        distance, farthest = np.ones(len(bits)), 1.0
        for column in alike.T[::-1]:  # Horner's rule from the lowest bit, in units that cannot overflow
            distance, farthest = distance / 2 + column, farthest / 2 + 1
        squared: Array = (distance / farthest) ** 2 / 4
        return squared
