"""What every landscape can do, and the sums that arithmetic on landscapes makes."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from gacore.description import Description, immutable, number, part
from gacore.errors import InputError, LimitError
from gacore.landscapes import structure
from gacore.landscapes.optimum import highest_fitness
from gacore.landscapes.terms import CountTerm, Terms
from gacore.scalars import Array, Number, exact, is_symbolic
from gacore.stored import stored_as
from gacore.strings import as_bits
from gacore.validation import REAL, Scalar, Scalars, is_sequence, require_at_most

LONGEST_STRING = 1_000_000
LONGEST_TABLE, LONGEST_EXACT_TABLE = 28, 20


@stored_as("Landscape")
class Landscape(Description):
    """A fitness for each string of `length` bits: the base class of the landscapes.

    Fitness is maximised. Landscapes of one length add and subtract, and numbers scale and shift them.

    Examples
    --------
    >>> import gadyn as gd
    >>> landscape = 2 * gd.OneMax(3) + gd.Needle(3, 5)
    >>> landscape("011"), landscape.optimum
    (5.0, 7.0)
    >>> landscape.table()
    array([5., 3., 3., 5., 3., 5., 5., 7.])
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

    def __call__(self, string: str | Sequence[int] | Array) -> Number:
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

    def __add__(self, other: Landscape | Scalar) -> Landscape:
        return _combined((1, self), (1, other))

    def __radd__(self, other: Landscape | Scalar) -> Landscape:
        return _combined((1, other), (1, self))

    def __sub__(self, other: Landscape | Scalar) -> Landscape:
        return _combined((1, self), (-1, other))

    def __rsub__(self, other: Landscape | Scalar) -> Landscape:
        return _combined((1, other), (-1, self))

    def __neg__(self) -> Landscape:
        return _combined((-1, self))

    def __mul__(self, factor: Scalar) -> Landscape:
        return _combined((factor, self))

    __rmul__ = __mul__

    def __truediv__(self, divisor: Scalar) -> Landscape:
        return _combined((_reciprocal(divisor), self))


@immutable
class WeightedSum(Landscape):
    """offset + Σ weights[i] × parts[i], all on the same loci. This is what `2 * a - b + 1` makes.

    Parameters
    ----------
    parts : sequence of Landscape
        Landscapes of one length.
    weights : sequence of numbers, optional
        One for each part, and by default 1.
    offset : number, default 0
        What is added to every fitness.

    Examples
    --------
    >>> import gadyn as gd
    >>> 2 * gd.OneMax(4) + 1
    WeightedSum(parts=(OneMax(length=4),), weights=(2,), offset=1)
    """

    kind = "sum"
    parts: Sequence[Landscape] = part(Landscape)
    weights: Scalars = number(default=None, many=True)
    offset: Scalar = number(default=0)

    def __post_init__(self) -> None:
        object.__setattr__(self, "parts", as_landscapes("WeightedSum parts", self.parts))
        if self.weights is None:
            object.__setattr__(self, "weights", (1,) * len(self.parts))
        super().__post_init__()
        if len(self.weights) != len(self.parts):
            raise InputError(f"WeightedSum has {len(self.weights)} weights for {len(self.parts)} parts; give one each")
        lengths = [landscape.length for landscape in self.parts]
        if len(set(lengths)) > 1:
            raise InputError(
                f"landscapes of lengths {lengths} cannot be added; use Concatenated to put them side by side"
            )
        self._set_length(lengths[0])

    def exact_terms(self) -> Terms:
        parts = [(0, each.exact_terms().times(weight)) for each, weight in zip(self.parts, self.weights, strict=True)]
        terms = Terms.joined(self.length, parts, self.offset)
        others = terms.schemas or terms.tables or terms.prefixes or terms.functions
        only_counts = not (others or structure.tells_loci_apart(terms))
        if only_counts and (values := structure.unitation_values(terms)):  # one term rounds each value once
            return Terms(self.length, counts=(CountTerm(tuple(range(self.length)), values),))
        return terms

    @cached_property
    def _terms(self) -> Terms:
        parts = [each.terms() for each in self.parts]
        if not any(terms.has_many_values for terms in parts):
            return self.exact_terms().whole()
        scaled = [(0, terms.times(weight, rounded=True)) for terms, weight in zip(parts, self.weights, strict=True)]
        return Terms.joined(self.length, scaled, self.offset)

    def _highest_fitness(self) -> float | None:
        found = super()._highest_fitness()
        if found is None and len(self.parts) == 1 and self.weights[0] >= 0 and self.parts[0].optimum is not None:
            return float(self.offset) + self.parts[0].optimum * float(self.weights[0])
        return found

    @property
    def locus_names(self) -> tuple[str, ...]:
        positions = super().locus_names
        return next((each.locus_names for each in self.parts if each.locus_names != positions), positions)


def landscape_of(subject: object) -> Landscape:
    """A landscape, or that of a GA."""
    landscape = getattr(subject, "landscape", subject)
    if not isinstance(landscape, Landscape):
        raise InputError(
            f"this takes a landscape or a GA, not a {type(subject).__name__}; for your own code, write "
            "FitnessFunction(function, length)"
        )
    return landscape


def as_landscapes(name: str, given: Any) -> tuple[Landscape, ...]:
    landscapes = tuple(given) if is_sequence(given) else (given,)
    if not landscapes or not all(isinstance(landscape, Landscape) for landscape in landscapes):
        raise InputError(f"{name} is {given!r}, but must be one or more landscapes, such as [Trap(4), OneMax(4)]")
    return landscapes


def _combined(*summands: tuple[Number, Any]) -> WeightedSum:
    """Σ factor × summand over landscapes and numbers, as one flat sum."""
    parts: list[Landscape] = []
    weights: list[Number] = []
    offset: Number = 0
    for given, summand in summands:
        if isinstance(given, Landscape):
            raise InputError("landscapes cannot be multiplied together; write the product as a FitnessFunction")
        factor = REAL.check("the factor on a landscape", given)
        if isinstance(summand, Landscape):
            flat = summand if isinstance(summand, WeightedSum) else WeightedSum((summand,))
            parts += flat.parts
            weights += [_product(factor, weight) for weight in flat.weights]
            shift = _product(factor, flat.offset)
        else:
            shift = _product(factor, REAL.check("the offset of a landscape", summand))
        offset = shift if offset == 0 else offset if shift == 0 else _simplest(exact(offset) + exact(shift))
    return WeightedSum(tuple(parts), tuple(weights), offset)


def _reciprocal(divisor: Number) -> Number:
    if REAL.check("the divisor of a landscape", divisor) == 0:
        raise InputError("the divisor of a landscape is 0; give another number")
    return _simplest(1 / exact(divisor))


def _product(a: Number, b: Number) -> Number:
    return b if a == 1 else a if b == 1 else _simplest(exact(a) * exact(b))


def _simplest(value: Number) -> Number:
    return int(value) if isinstance(value, Fraction) and value.denominator == 1 else value
