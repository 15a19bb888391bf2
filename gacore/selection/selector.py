"""A selection rule bound to the fitness values of classes, strings or individuals."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gacore.arithmetic import FLOAT64, Arithmetic
from gacore.compilation import call, formula, pointer
from gacore.differences import derivative
from gacore.errors import InputError
from gacore.scalars import Array, Number, zeros
from gacore.selection.base import CompiledSelection, NoParentsError, Selection, is_compiled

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
def _changes(
    fill_changes: Any, fill_factors: Any, setting: Number, levels: Array, shares: Array, moves: Array
) -> Array:
    factors, changes = zeros(len(shares), shares[0]), zeros(moves.shape, shares[0])
    call(fill_factors, (setting, levels, shares, factors))
    for i in range(len(moves)):
        call(fill_changes, (setting, levels, shares, factors, moves[i], changes[i]))
    return changes


@formula
def _unit_moves(shares: Array) -> Array:
    """Row k is how the shares move when level k gains, and all are scaled back to sum to 1."""
    moves = zeros((len(shares), len(shares)), shares[0])
    for k in range(len(shares)):
        for j in range(len(shares)):
            moves[k, j] = -shares[j]
        moves[k, k] += 1
    return moves


@formula
def _spread_derivatives(level_of: Array, changes: Array, p: Array, factor: Array) -> Array:
    """From the levels' changes along `_unit_moves` to ∂factor[i]/∂p[j] and ∂selected[i]/∂p[j]."""
    size, total = len(p), p[0] * 0
    for i in range(size):
        total += p[i]
    both = zeros((2, size, size), total)
    gradient, jacobian, scale = both[0], both[1], 1 / total
    for i in range(size):
        column, share, own = changes[:, level_of[i]], p[i] * scale, factor[i] * scale
        for j in range(size):
            slope = column[level_of[j]] * scale
            gradient[i, j], jacobian[i, j] = slope, share * (slope - own)
        jacobian[i, i] += own
    return both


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
    def _fill_changes(self) -> Any:
        assert isinstance(self.selection, CompiledSelection)
        fill = type(self.selection).fill_changes
        return pointer(fill, 5) if self.arithmetic.is_float else fill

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

    def parents(self, p: Array) -> Parents:
        """The population after selection and its derivative, for populations with very many entries."""
        if self.arithmetic.is_float and self.selection.is_linear:
            return self._linear_parents(p)
        selected, _ = self.select(p)
        if self.arithmetic.is_float and len(p) > _LONGEST_RUNNING_SUM:
            selected /= selected.sum()  # a running sum drifts over many strings, and NumPy's pairwise one does not
        return Parents(
            selected,
            lambda direction: self.push(p, direction[None])[0],
            lambda matrix: self.arithmetic.matmul(matrix, self.jacobian(p)),
        )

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

    def factor_changes(self, p: Array, directions: Array) -> Array:
        """Row i is the derivative of every entry's factor along `directions[i]`."""
        shares, total = self.shares(p), p.sum()
        moves = directions
        if self.selection.ranks:
            moves = self.arithmetic.zeros((len(directions), len(shares)))
            np.add.at(moves.T, self.level_of, directions.T)
        moves = np.ascontiguousarray((moves - directions.sum(axis=1)[:, None] * shares) / total)
        changes = self._level_changes(shares, moves)
        return changes[:, self.level_of] if self.selection.ranks else changes

    def derivatives(self, p: Array, factor: Array) -> tuple[Array, Array]:
        """∂factor[i]/∂p[j] and ∂selected[i]/∂p[j] as dense matrices, given the `factor` from `select`."""
        shares, run = self.shares(p), self.arithmetic.run
        changes = self._level_changes(shares, run(_unit_moves)(shares))
        both = run(_spread_derivatives)(self.level_of, changes, p, factor)
        return both[0], both[1]

    def jacobian(self, p: Array) -> Array:
        return self.derivatives(p, self.select(p)[1])[1]

    def push(self, p: Array, directions: Array) -> Array:
        """Row i is the derivative of the selected population along `directions[i]`."""
        selected, factor = self.select(p)
        changes = factor * directions + p * self.factor_changes(p, directions)
        pushed: Array = (changes - directions.sum(axis=1)[:, None] * selected) / p.sum()
        return pushed

    def kinks(self, p: Array) -> Array:
        return self.selection.kinks(self.levels, self.shares(p))

    def _level_changes(self, shares: Array, moves: Array) -> Array:
        if self.is_custom:
            return np.array([self._custom_change(shares, move) for move in moves])
        return self.arithmetic.run(_changes)(self._fill_changes, *self.operands[:3], shares, moves)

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
