"""A selection rule bound to the fitness values of classes, strings or individuals."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from gacore.arithmetic import BALLS, FLOAT64, Arithmetic
from gacore.compilation import call, formula, pointer
from gacore.differences import derivative
from gacore.errors import InputError, UndecidedError
from gacore.logarithms import logarithm_balls, logarithms_of
from gacore.scalars import Array, Number, zeros
from gacore.selection.base import CompiledSelection, NoParentsError, Selection, is_compiled
from gacore.selection.slopes import Slopes

_LONGEST_RUNNING_SUM = 64
_LEAST_MEAN_WEIGHT = 1e-20
"""Below this, fixed weights would underflow in a product long before the factors do."""


@formula
def level_shares(level_of: Array, count: int, p: Array) -> Array:
    """The share of `p` at each of `count` levels, scaled to sum to 1."""
    shares = zeros(count, p[0])
    for i in range(len(p)):
        shares[level_of[i]] += p[i]
    total = shares[0] * 0
    for k in range(count):
        total += shares[k]
    for k in range(count):
        shares[k] = shares[k] / total
    return shares


@formula
def select(selection: Any, p: Array) -> Array:
    """Two rows: the population after selection, and each entry's factor. `selection` is `Selector.operands`."""
    fill_factors, setting, levels, level_of = selection
    shares = level_shares(level_of, len(levels), p)
    by_level = zeros(len(levels), p[0])
    call(fill_factors, (setting, levels, shares, by_level))
    both = zeros((2, len(p)), p[0])
    selected, factor, total = both[0], both[1], p[0] * 0
    for i in range(len(p)):
        total += p[i]
    for i in range(len(p)):
        factor[i] = by_level[level_of[i]]
        selected[i] = factor[i] * (p[i] / total)
    return both


@formula
def _slopes(selection: Any, fill_slopes: Any, terms: int, p: Array) -> Array:
    fill_factors, setting, levels, level_of = selection
    shares, factors = level_shares(level_of, len(levels), p), zeros(len(levels), p[0])
    table = zeros((2 + 2 * terms) * len(levels), p[0])
    call(fill_factors, (setting, levels, shares, factors))
    call(fill_slopes, (setting, levels, shares, factors, table))
    return table


def no_parents() -> NoParentsError:
    return NoParentsError(
        "every string in the population has fitness 0, so proportional selection has no parents; "
        "start from a population with a viable string, or shift the landscape (landscape + 1)"
    )


class Parents(NamedTuple):
    """A selected population, with the derivative S of selection."""

    population: Array
    change: Callable[[Array], Array]
    """S along a direction."""
    followed_by: Callable[[Array], Array]
    """A ↦ A S, which may overwrite A."""


def rule_operands(rule: Selection, arithmetic: Arithmetic = FLOAT64) -> tuple[Any, Number]:
    """What a formula passes to `call` for a compiled rule's factors, before the levels."""
    assert isinstance(rule, CompiledSelection)
    fill, setting = type(rule).fill_factors, rule.setting(arithmetic.number)
    return (pointer(fill, 3), float(setting)) if arithmetic.is_float else (fill, setting)


class Selector:
    """Selection on populations over a fixed list of fitness values.

    A population is scaled to sum to 1 first, so the derivative is zero along the population itself.
    """

    def __init__(self, selection: Selection, fitness: Array, arithmetic: Arithmetic = FLOAT64) -> None:
        """`fitness` holds exact numbers, so that ties are found before any rounding, or float64."""
        selection.check_fitness(fitness)
        self.selection, self.arithmetic, self._given = selection, arithmetic, fitness
        self.fitness = self.levels = arithmetic.array(fitness)
        self.level_of = np.arange(len(fitness))
        if selection.ranks:
            try:
                levels, self.level_of = np.unique(fitness, return_inverse=True)
            except TypeError:
                raise InputError(
                    f"{type(selection).__name__} ranks strings, and symbolic fitness values have no order; "
                    "give numbers, or use Proportional"
                ) from None
            self.levels = arithmetic.array(levels)
        self.is_custom = not is_compiled(selection)
        """Whether the rule is a user's Python code, which compiled loops cannot call."""

    @cached_property
    def operands(self) -> tuple[Any, Number, Array, Array]:
        """What a compiled loop passes to `select`, unless the rule `is_custom`."""
        return *rule_operands(self.selection, self.arithmetic), self.levels, self.level_of

    @cached_property
    def _slope_operands(self) -> tuple[Any, int]:
        assert isinstance(self.selection, CompiledSelection)
        fill = type(self.selection).fill_slopes
        return pointer(fill, 4) if self.arithmetic.is_float else fill, self.selection.slope_terms

    @cached_property
    def log_weights(self) -> Array:
        """The logarithm of each entry's fixed weight in float64, or −inf for a weight of 0, if the rule `is_linear`."""
        assert self.selection.is_linear
        logarithms: Array = self.selection.log_weights(FLOAT64.array(self.levels))[self.level_of]
        return logarithms

    @cached_property
    def _weights(self) -> Array:
        weights = self.selection.fixed_weights(self.levels)
        if self.is_custom:
            self._custom_factors(np.full(len(weights), 1 / len(weights)))  # which checks them
        return weights[self.level_of] if self.selection.ranks else weights

    def __reduce__(self) -> tuple[Any, ...]:
        return Selector, (self.selection, self._given, self.arithmetic)  # addresses mean nothing in another process

    def shares(self, p: Array) -> Array:
        return self.arithmetic.run(level_shares)(self.level_of, len(self.levels), p)

    def select(self, p: Array) -> tuple[Array, Array]:
        """The population after selection, and the factor by which each entry was multiplied."""
        if self.is_custom:
            factor = self._custom_factors(self.shares(p))[self.level_of]
            return factor * (p / p.sum()), factor
        try:
            both = self.arithmetic.run(select)(self.operands, p)
        except ZeroDivisionError:
            raise no_parents() from None
        selected, factor = both[0], both[1]
        if selected[0] != selected[0] and not (self.fitness @ p):
            raise no_parents()
        return selected, factor

    def select_logarithms(self, logarithms: Array) -> Array:
        """`select` on the logarithms of the frequencies, right however small those are."""
        selected: Array = logarithms + self._log_factors(logarithms)
        if (top := selected.max()) == -np.inf:
            raise no_parents()
        selected -= top
        selected -= np.log(np.exp(selected).sum())
        return selected

    def _log_factors(self, logarithms: Array) -> Array:
        if self.selection.is_linear:
            return self.log_weights
        if not self.is_custom:
            with suppress(UndecidedError), logarithm_balls(logarithms) as p:
                return logarithms_of(self._in_balls.select(p)[1])
        # A user's rule, and a population right on a kink, get float64, in which every present level stays present.
        p = np.maximum(np.exp(logarithms), np.finfo(float).tiny * (logarithms > -np.inf))
        with np.errstate(divide="ignore"):
            factors: Array = np.log(self.select(p)[1])
        return factors

    @cached_property
    def _in_balls(self) -> Selector:
        return Selector(self.selection, self._given, BALLS)

    def parents(self, p: Array) -> Parents:
        """The population after selection and its derivative, for populations with very many entries."""
        if self.arithmetic.is_float and self.selection.is_linear:
            return self._linear_parents(p)
        selected, factor = self.select(p)
        if self.arithmetic.is_float and len(p) > _LONGEST_RUNNING_SUM:
            selected /= selected.sum()  # a running sum drifts over many strings, and NumPy's pairwise one does not
        shares, slopes = cache(partial(self.shares, p)), cache(partial(self.slopes, p))

        def change(direction: Array) -> Array:
            total, gained, move = p.sum(), direction.sum(), direction
            if self.selection.ranks:
                move = self.arithmetic.zeros(len(self.levels))
                np.add.at(move, self.level_of, direction)
            move = (move - gained * shares()) / total
            changes = self._custom_change(shares(), move) if self.is_custom else slopes().along(move)
            moved: Array = (factor * direction + p * changes[self.level_of] - gained * selected) / total
            return moved

        return Parents(selected, change, lambda matrix: slopes().pull_back(matrix.T.copy(), factor).T)

    def _linear_parents(self, p: Array) -> Parents:
        """A quarter of the passes over memory. S is diagonal plus rank one, so A S costs no more than reading A."""
        weights = self._weights
        selected = weights * p
        total = selected.sum()
        if not abs(total) > _LEAST_MEAN_WEIGHT:
            weights = self.select(p)[1]
            selected = weights * p
            total = selected.sum()
        selected /= total

        def change(direction: Array) -> Array:
            moved = weights * direction
            moved -= moved.sum() * selected
            moved /= total
            return moved

        def followed_by(matrix: Array) -> Array:
            matrix -= (matrix @ selected)[:, None]
            matrix *= weights / total
            return matrix

        return Parents(selected, change, followed_by)

    def slopes(self, p: Array) -> Slopes:
        """The derivative of the factors. A user's rule has no known structure, and gets a term for each level."""
        count = len(self.levels)
        if self.is_custom:
            shares, table = self.shares(p), self.arithmetic.zeros((2 + 2 * count, count))
            table[3::2] = np.eye(count)
            table[2::2] = [self._custom_change(shares, unit - shares) for unit in table[3::2]]
        else:
            table = self.arithmetic.run(_slopes)(self.operands, *self._slope_operands, p).reshape(-1, count)
        return Slopes(table, self.level_of, p, self.arithmetic)

    def kinks(self, p: Array) -> Array:
        return self.selection.kinks(self.levels, self.shares(p))

    def _custom_factors(self, shares: Array) -> Array:
        name = type(self.selection).__name__
        weights = self.arithmetic.array(self.selection.factors(self.levels.copy(), shares.copy()))
        if weights.shape != shares.shape:
            raise InputError(f"{name}.factors gave shape {weights.shape} for {len(shares)} fitness levels")
        mean: Any = weights @ shares
        barren = mean == 0 and all(weight == 0 for weight in weights[shares != 0])
        if barren or (self.arithmetic.is_float and not (0 < mean < np.inf and weights[shares > 0].min() >= 0)):
            raise (NoParentsError if barren else InputError)(
                f"{name}.factors gave {weights}; factors must be finite, even for absent levels, "
                "not negative, and not all zero"
            )
        factors: Array = weights / mean
        return factors

    def _custom_change(self, shares: Array, move: Array) -> Array:
        if not self.arithmetic.is_float:
            raise InputError(f"{type(self.selection).__name__} is differentiated numerically, so only in float64")

        def toward(gain: Array) -> Array:
            # Moving toward another distribution never makes a frequency negative.
            amount = gain.sum()
            if amount == 0:
                return np.zeros(len(shares))
            away = gain / amount - shares
            return amount * derivative(lambda t: self._custom_factors(shares + t * away), 0.0, 0.0, 1.0, 1.0)  # type: ignore[no-any-return]

        return toward(np.maximum(move, 0)) - toward(np.maximum(-move, 0))
