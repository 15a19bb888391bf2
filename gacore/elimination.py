"""Solving with I − Q for the transitions Q among some states of a Markov chain, without subtraction."""

from fractions import Fraction

import numpy as np

from gacore.arithmetic import Arithmetic
from gacore.errors import SolverError, more_digits
from gacore.scalars import Array

_MOST_VISITS = 1e280
"""Below this, transitions that underflow float64 cannot change an answer."""
_PANEL = 256


class FundamentalMatrix:
    """(I − Q)⁻¹ in factors. Q acts on columns, and `exits[j]` is the chance to leave all its states from state j.

    As in Grassmann, Taksar & Heyman (1985), 1 − Q[j, j] is always a sum of the ways out of j. So every entry is
    relatively accurate however slow the chain is. The factors overwrite `block`, which holds Q.
    """

    def __init__(self, block: Array, exits: Array, arithmetic: Arithmetic) -> None:
        self._block, self._times = block, arithmetic.matmul
        self._panels = [(slice(k, k + _PANEL), slice(k + _PANEL, None)) for k in range(0, len(block), _PANEL)]
        self._in_fractions = len(block) > 1 and isinstance(exits[0], Fraction)
        if self._in_fractions:
            np.fill_diagonal(block, 0)
            self._block = np.diag(exits + block.sum(axis=0)) - block
            return
        while len(block) > _PANEL:
            block[:_PANEL, _PANEL:], exits = self._skip(block, exits, _PANEL)
            block = block[_PANEL:, _PANEL:]
        self._invert(block, exits)

    def totals(self, costs: Array) -> Array:
        """The expected sum of the `costs` of the states that are visited, from each state: costs (I − Q)⁻¹."""
        if self._in_fractions:
            return _solve_exactly(self._block.T, costs)
        totals = costs.copy()
        for first, rest in self._panels[:-1]:
            totals[rest] += self._times(totals[first], self._block[first, rest])
        for first, rest in self._panels[::-1]:
            onward = self._times(totals[rest], self._block[rest, first]) if len(totals[rest]) else 0
            totals[first] = self._times(totals[first] + onward, self._block[first, first])
        return totals

    def visits(self, entries: Array) -> Array:
        """The expected time in each state, if the chain enters by `entries`: (I − Q)⁻¹ entries."""
        if self._in_fractions:
            return _solve_exactly(self._block, entries)
        visits = entries.copy()
        for first, rest in self._panels:
            visits[first] = self._times(self._block[first, first], visits[first])
            if len(visits[rest]):
                visits[rest] += self._times(self._block[rest, first], visits[first])
        for first, rest in self._panels[-2::-1]:
            visits[first] += self._times(self._block[first, rest], visits[rest])
        return visits

    def _skip(self, block: Array, exits: Array, count: int) -> tuple[Array, Array]:
        """Invert the first `count` states in place, and make the rest a chain of their own, without the time in those.

        Return the time in the first states on a detour from each of the rest, and the rest's new exits.
        """
        first, outward = block[:count, :count], block[count:, :count]
        self._invert(first, exits[:count] + outward.sum(axis=0))
        detours = self._times(first, block[:count, count:])
        for start in range(count, len(block), _PANEL):  # in strips, which stay in the cache
            strip = block[start : start + _PANEL]
            strip[:, count:] += self._times(strip[:, :count], detours)
        return detours, exits[count:] + self._times(exits[:count], detours)

    def _invert(self, block: Array, exits: Array) -> None:
        """Turn Q into (I − Q)⁻¹, by halves."""
        if len(block) == 1:
            block[0, 0] = 1 / exits[0]
            return
        half, times = len(block) // 2, self._times
        first, inward, outward = block[:half, :half], block[:half, half:], block[half:, :half]
        detours, exits = self._skip(block, exits, half)
        self._invert(second := block[half:, half:], exits)
        returns = times(outward, first)
        inward[:], outward[:] = times(detours, second), times(second, returns)
        first += times(inward, returns)


def require_resolved(times: Array) -> None:
    """Raise unless these times in float64 can be trusted."""
    if not times.max() < _MOST_VISITS:
        raise SolverError(
            "the chain stays in some states for over 1e280 generations, which float64 cannot resolve", more_digits(20)
        )


def _solve_exactly(matrix: Array, right: Array) -> Array:
    """FLINT's p-adic lifting never forms the long fractions that elimination would."""
    from flint import fmpq, fmpq_mat

    a, b = (
        fmpq_mat(len(right), array.size // len(right), [fmpq(x.numerator, x.denominator) for x in array.flat])
        for array in (matrix, right)
    )
    return np.array([Fraction(int(x.p), int(x.q)) for x in a.solve(b).entries()], dtype=object)
