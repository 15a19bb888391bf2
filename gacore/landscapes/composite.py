"""Landscapes made of other landscapes."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import Any

from gacore.description import number, part
from gacore.errors import InputError
from gacore.landscapes import structure
from gacore.landscapes.base import Landscape
from gacore.landscapes.terms import CountTerm, Terms
from gacore.scalars import Number, exact
from gacore.validation import COUNT, REAL, is_sequence


@dataclass(frozen=True)
class WeightedSum(Landscape):
    """offset + Σ weights[i] × parts[i], all on the same loci. This is what `2 * a - b + 1` makes."""

    kind = "sum"
    parts: tuple[Landscape, ...] = part(Landscape)
    weights: tuple[Number, ...] = number(default=None, many=True)
    offset: Number = number(default=0)

    def __post_init__(self) -> None:
        object.__setattr__(self, "parts", _landscapes("WeightedSum parts", self.parts))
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
        only_counts = not (terms.schemas or terms.tables or terms.functions or structure.tells_loci_apart(terms))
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


@dataclass(frozen=True)
class Concatenated(Landscape):
    """The sum of `blocks`, one landscape or a list, on consecutive stretches of the string, `copies` times over."""

    blocks: Any = part(Landscape)
    copies: int = number(COUNT, default=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.blocks, Landscape):
            object.__setattr__(self, "blocks", _landscapes("Concatenated blocks", self.blocks))
        self._set_length(self.copies * sum(block.length for block in self._one_copy))

    @property
    def _one_copy(self) -> tuple[Landscape, ...]:
        return self.blocks if isinstance(self.blocks, tuple) else (self.blocks,)

    def exact_terms(self) -> Terms:
        blocks = [block.exact_terms().times(1) for block in self._one_copy] * self.copies
        starts = accumulate((block.length for block in blocks), initial=0)
        return Terms.joined(self.length, list(zip(starts, blocks, strict=False)))

    @property
    def locus_names(self) -> tuple[str, ...]:
        names = tuple(name for block in self._one_copy for name in block.locus_names)
        return names if len(set(names)) == self.length else super().locus_names


def _landscapes(name: str, given: Any) -> tuple[Landscape, ...]:
    landscapes = tuple(given) if is_sequence(given) else (given,)
    if not landscapes or not all(isinstance(landscape, Landscape) for landscape in landscapes):
        raise InputError(f"{name} is {given!r}, but must be one or more landscapes, such as [Trap(4), OneMax(4)]")
    return landscapes


def combined(summands: Iterable[tuple[Number, Any]]) -> WeightedSum:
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


def reciprocal(divisor: Number) -> Number:
    if REAL.check("the divisor of a landscape", divisor) == 0:
        raise InputError("the divisor of a landscape is 0; give another number")
    return _simplest(1 / exact(divisor))


def _product(a: Number, b: Number) -> Number:
    return b if a == 1 else a if b == 1 else _simplest(exact(a) * exact(b))


def _simplest(value: Number) -> Number:
    return int(value) if isinstance(value, Fraction) and value.denominator == 1 else value
