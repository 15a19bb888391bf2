"""What every landscape can do."""

from functools import cached_property
from typing import Any

from gacore.description import Description
from gacore.errors import InputError, LimitError
from gacore.landscapes import structure
from gacore.landscapes.optimum import highest_fitness
from gacore.landscapes.terms import Terms
from gacore.scalars import Array, Number, is_symbolic
from gacore.strings import as_bits
from gacore.validation import require_at_most

LONGEST_STRING = 1_000_000
LONGEST_TABLE, LONGEST_EXACT_TABLE = 28, 20


class Landscape(Description):
    """A fitness for each string of `length` bits. Fitness is maximised.

    Landscapes of one length add and subtract, and numbers scale and shift them: `2 * a - b + 1`.
    """

    length: int
    __array_ufunc__ = None  # so that NumPy's scalars leave the arithmetic to this class

    def __post_init__(self) -> None:
        super().__post_init__()
        if hasattr(self, "length"):
            self._set_length(self.length)

    def _set_length(self, length: int) -> None:
        require_at_most(f"the length of {type(self).__name__}", length, LONGEST_STRING, "make it shorter")
        object.__setattr__(self, "length", length)

    def __call__(self, string: Any) -> Number:
        """The fitness of a string such as "0110": a float, or an expression if the landscape has symbols."""
        terms = self.terms()
        (fitness,) = terms.evaluate(as_bits(string, self.length)[None], exactly=terms.is_symbolic)
        return fitness if is_symbolic(fitness) else float(fitness)

    def exact_terms(self) -> Terms:
        """The landscape as a sum of terms, with its numbers as they were given. Subclasses write this."""
        raise NotImplementedError

    def terms(self) -> Terms:
        """The landscape as a sum of terms for float64, in which ties stay ties."""
        return self._terms

    @cached_property
    def _terms(self) -> Terms:
        return self.exact_terms().whole()

    def table(self, exact: bool = False) -> Array:
        """The fitness of all 2^ℓ strings by index: in float64, or as fractions and symbols."""
        longest = LONGEST_EXACT_TABLE if exact else LONGEST_TABLE
        if self.length > longest:
            raise LimitError(
                f"a table of 2^{self.length} fitness values is too large (the limit is length {longest}); "
                "call the landscape on the strings that you need"
            )
        return (self.exact_terms() if exact else self.terms()).tabulate(exactly=exact)

    def schema_average(self, schema: str) -> Number:
        """The exact mean fitness of the strings that match a schema such as "**11"."""
        return structure.schema_average(self.exact_terms(), schema)

    def unitation_values(self) -> tuple[Number, ...] | None:
        """The exact fitness of 0 … length ones, or None unless fitness is seen to depend on their number alone."""
        return self._unitation_values

    @cached_property
    def _unitation_values(self) -> tuple[Number, ...] | None:
        return None if structure.tells_loci_apart(self.terms()) else structure.unitation_values(self.exact_terms())

    @cached_property
    def optimum(self) -> float | None:
        """The highest fitness, or None where it cannot be found quickly. It is never an estimate."""
        return None if self.terms().is_symbolic else self._highest_fitness()

    def _highest_fitness(self) -> float | None:
        return highest_fitness(self.terms())

    @property
    def locus_names(self) -> tuple[str, ...]:
        """A name for each locus: its position, unless the landscape was given names."""
        return tuple(map(str, range(self.length)))

    def __add__(self, other: Any) -> Landscape:
        return _combined((1, self), (1, other))

    def __radd__(self, other: Any) -> Landscape:
        return _combined((1, other), (1, self))

    def __sub__(self, other: Any) -> Landscape:
        return _combined((1, self), (-1, other))

    def __rsub__(self, other: Any) -> Landscape:
        return _combined((1, other), (-1, self))

    def __neg__(self) -> Landscape:
        return _combined((-1, self))

    def __mul__(self, factor: Number) -> Landscape:
        return _combined((factor, self))

    __rmul__ = __mul__

    def __truediv__(self, divisor: Number) -> Landscape:
        from gacore.landscapes.composite import reciprocal

        return _combined((reciprocal(divisor), self))


def landscape_of(subject: Any) -> Landscape:
    """A landscape, or that of a GA."""
    landscape = getattr(subject, "landscape", subject)
    if not isinstance(landscape, Landscape):
        raise InputError(
            f"this takes a landscape or a GA, not a {type(subject).__name__}; for your own code, write "
            "FitnessFunction(function, length)"
        )
    return landscape


def _combined(*summands: tuple[Number, Any]) -> Landscape:
    from gacore.landscapes.composite import combined  # its result is a subclass of Landscape

    return combined(summands)
