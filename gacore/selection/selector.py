"""A selection rule bound to the fitness values of classes, strings or individuals."""

from typing import Any

import numpy as np

from gacore.arithmetic import FLOAT64, Arithmetic
from gacore.compilation import formula
from gacore.differences import derivative
from gacore.errors import InputError
from gacore.scalars import Array, Number, zeros
from gacore.selection.formulas import CUSTOM, level_factor_changes, level_factors
from gacore.selection.rules import Selection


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
def select(selection: Any, p: Array) -> tuple[Array, Array]:
    """The population after selection, and each entry's factor. `selection` is `Selector.operands`."""
    rule, setting, size, levels, level_of = selection
    shares = level_shares(level_of, len(levels), p)
    by_level = zeros(len(levels), p[0])
    level_factors(rule, setting, size, levels, shares, by_level)
    selected, factor = zeros(len(p), p[0]), zeros(len(p), p[0])
    total = p[0] * 0
    for i in range(len(p)):
        total += p[i]
    for i in range(len(p)):
        factor[i] = by_level[level_of[i]]
        selected[i] = factor[i] * (p[i] / total)
    return selected, factor


@formula
def _changes(rule: int, setting: Number, size: int, levels: Array, shares: Array, moves: Array) -> Array:
    factor, changes = zeros(len(shares), shares[0]), zeros(moves.shape, shares[0])
    level_factors(rule, setting, size, levels, shares, factor)
    level_factor_changes(rule, setting, size, levels, shares, factor, moves, changes)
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
def _spread_derivatives(level_of: Array, changes: Array, p: Array, factor: Array) -> tuple[Array, Array]:
    """From the levels' changes along `_unit_moves` to ∂factor[i]/∂p[j] and ∂selected[i]/∂p[j]."""
    size, total = len(p), p[0] * 0
    for i in range(size):
        total += p[i]
    gradient, jacobian, scale = zeros((size, size), total), zeros((size, size), total), 1 / total
    for i in range(size):
        column, share, own = changes[:, level_of[i]], p[i] * scale, factor[i] * scale
        for j in range(size):
            slope = column[level_of[j]] * scale
            gradient[i, j], jacobian[i, j] = slope, share * (slope - own)
        jacobian[i, i] += own
    return gradient, jacobian


def no_parents() -> InputError:
    return InputError(
        "every string in the population has fitness 0, so proportional selection has no parents; "
        "start from a population with a viable string, or shift the landscape (landscape + 1)"
    )


class Selector:
    """Selection on populations over a fixed list of fitness values.

    A population is scaled to sum to 1 first, so the derivative is zero along the population itself.
    """

    def __init__(self, selection: Selection, fitness: Array, arithmetic: Arithmetic = FLOAT64) -> None:
        """`fitness` holds exact numbers, so that ties are found before any rounding, or float64."""
        selection.check_fitness(fitness)
        self.selection, self.arithmetic = selection, arithmetic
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
        setting, size = selection.settings()
        self.rule = (selection.rule, arithmetic.number(setting), size, self.levels)
        """The leading arguments of the selection formulas."""
        self.operands = (*self.rule, self.level_of)
        """What a compiled loop passes to `select`."""

    @property
    def is_custom(self) -> bool:
        """Whether the rule is a user's Python code, which compiled loops cannot call."""
        return self.selection.rule == CUSTOM

    def shares(self, p: Array) -> Array:
        return self.arithmetic.run(level_shares)(self.level_of, len(self.levels), p)

    def select(self, p: Array) -> tuple[Array, Array]:
        """The population after selection, and the factor by which each entry was multiplied."""
        if self.is_custom:
            factor = self._custom_factors(self.shares(p))[self.level_of]
            return factor * (p / p.sum()), factor
        try:
            selected, factor = self.arithmetic.run(select)(self.operands, p)
        except ZeroDivisionError:
            raise no_parents() from None
        if selected[0] != selected[0] and not (self.fitness @ p):
            raise no_parents()
        return selected, factor

    def factor_changes(self, p: Array, directions: Array) -> Array:
        """Row i is the derivative of every entry's factor along `directions[i]`."""
        shares, total = self.shares(p), p.sum()
        moves = directions
        if self.selection.ranks:
            moves = self.arithmetic.zeros((len(directions), len(shares)))
            np.add.at(moves.T, self.level_of, directions.T)
        moves = (moves - directions.sum(axis=1)[:, None] * shares) / total
        changes = self._level_changes(shares, moves)
        return changes[:, self.level_of] if self.selection.ranks else changes

    def derivatives(self, p: Array, factor: Array) -> tuple[Array, Array]:
        """∂factor[i]/∂p[j] and ∂selected[i]/∂p[j] as dense matrices, given the `factor` from `select`."""
        shares, run = self.shares(p), self.arithmetic.run
        changes = self._level_changes(shares, run(_unit_moves)(shares))
        return run(_spread_derivatives)(self.level_of, changes, p, factor)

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
        return self.arithmetic.run(_changes)(*self.rule, shares, moves)

    def _custom_factors(self, shares: Array) -> Array:
        name = type(self.selection).__name__
        weights = self.arithmetic.array(self.selection.factors(self.levels.copy(), shares.copy()))
        if weights.shape != shares.shape:
            raise InputError(f"{name}.factors gave shape {weights.shape} for {len(shares)} fitness levels")
        mean: Any = weights @ shares
        if self.arithmetic.is_float and not (0 < mean < np.inf and weights[shares > 0].min() >= 0):
            raise InputError(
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
