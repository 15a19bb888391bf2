"""Selection on strings, with its derivative, through the shared `Selector`."""

from collections.abc import Callable
from typing import NamedTuple

from gacore.scalars import Array
from gacore.selection.rules import Proportional
from gacore.selection.selector import Selector, no_parents

_LONGEST_RUNNING_SUM = 64


class Parents(NamedTuple):
    population: Array
    change: Callable[[Array], Array]
    """The derivative S along a direction."""
    followed_by: Callable[[Array], Array]
    """A ↦ A S, which may overwrite A."""


def select(selector: Selector, state: Array) -> Parents:
    arithmetic = selector.arithmetic
    if arithmetic.is_float and type(selector.selection) is Proportional:
        return _proportional(selector.fitness, state)
    selected, _ = selector.select(state)
    if arithmetic.is_float and len(state) > _LONGEST_RUNNING_SUM:
        selected /= selected.sum()  # a running sum drifts over many strings, and NumPy's pairwise one does not
    return Parents(
        selected,
        lambda direction: selector.push(state, direction[None])[0],
        lambda matrix: arithmetic.matmul(matrix, selector.jacobian(state)),
    )


def _proportional(fitness: Array, state: Array) -> Parents:
    """The usual rule in a quarter of the passes over memory. Its S is diagonal plus rank one, so A S takes 4^ℓ."""
    selected = fitness * state
    total = selected.sum()
    if total == 0:
        raise no_parents()
    selected /= total

    def change(direction: Array) -> Array:
        moved = fitness * direction
        moved -= moved.sum() * selected
        moved /= total
        return moved

    def followed_by(matrix: Array) -> Array:
        matrix -= (matrix @ selected)[:, None]
        matrix *= fitness / total
        return matrix

    return Parents(selected, change, followed_by)
