"""The Markov chain of a lone parent, and the mean and variance of its time to a goal."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gacore.arithmetic import Arithmetic
from gacore.elimination import FundamentalMatrix, require_resolved
from gacore.scalars import Array, Number
from gadyn.finite.runtime.transitions import Rows

_ENTRIES_AT_ONCE = 1 << 18
_BRIEF = 1e5
"""Times below this may hardly vary. Longer ones cannot, since they must return to some of the few states."""


@dataclass
class ParentChain:
    """The class of the parent, from one generation to the next."""

    mutated: Rows
    levels: Array
    """The rank of each class's fitness, from 0."""
    offspring: int
    is_elitist: bool
    arithmetic: Arithmetic

    def rows(self, parents: Array) -> Array:
        """For each parent, the distribution of the next."""
        rows = self.mutated(parents)
        if self.offspring > 1:
            masses = np.add.reduceat(rows[:, self._order], self._level_starts, axis=1)
            up_to = np.cumsum(masses, axis=1)
            below = np.hstack([up_to[:, :1] * 0, up_to[:, :-1]])
            rows = rows * _best_of(self.offspring, up_to, below)[:, self.levels]
        if self.is_elitist:
            worse = self.levels < self.levels[parents, None]
            rejected, zero = rows.sum(axis=1, where=worse, initial=0), self.arithmetic.number(0)
            rows = np.where(worse, zero, rows)
            rows[np.arange(len(parents)), parents] += rejected
        return rows

    @cached_property
    def _order(self) -> Array:
        return np.argsort(self.levels, kind="stable")

    @cached_property
    def _level_starts(self) -> Array:
        return np.flatnonzero(np.diff(self.levels[self._order], prepend=-1))

    def batches(self, parents: Array) -> Iterator[tuple[slice, Array]]:
        stride = max(_ENTRIES_AT_ONCE // len(self.levels), 1)
        for first in range(0, len(parents), stride):
            yield slice(first, first + stride), self.rows(parents[first : first + stride])

    def visited(self, starts: Array, goal: Array) -> Array | None:
        """Which classes can be met before the goal, or None if the goal cannot be reached from one of them."""
        from scipy.sparse import csr_array, vstack

        others = np.flatnonzero(~goal)
        graph = vstack([csr_array(rows != 0) for _, rows in self.batches(others)]).tocsr()
        within = graph[:, others]
        met, leading = _spread(within.T, starts[others]), _spread(within, graph @ goal)
        return None if (met & ~leading).any() else np.isin(np.arange(len(goal)), others[met])

    def moments(self, start: Array, visited: Array) -> tuple[Number, Number, Number]:
        """The mean time until the chain leaves the `visited` classes, and its variance as a scale times a number."""
        arithmetic, groups = self.arithmetic, self.groups(visited)
        solvers: dict[int, FundamentalMatrix] = {}

        def totals(cost: Callable[[Array, Array], Number]) -> Array:
            """The expected sum of a cost for each step, from the fittest group down."""
            known = arithmetic.zeros(len(start))
            for index, group in enumerate(groups):
                costs, is_new = arithmetic.zeros(len(group)), index not in solvers
                block, exits = arithmetic.zeros((len(group) * is_new,) * 2), costs.copy()
                for part, rows in self.batches(group):
                    costs[part] = cost(group[part], rows) + arithmetic.matmul(rows, known)
                    if is_new:
                        block[:, part], rows[:, group] = rows[:, group].T, 0
                        exits[part] += rows.sum(axis=1)
                if is_new:
                    solvers[index] = FundamentalMatrix(block, exits, arithmetic)
                known[group] = solvers[index].totals(costs)
            return known

        with np.errstate(all="ignore"):
            times = totals(lambda *_: 1)
        if arithmetic.is_float:
            require_resolved(times)
        mean = start @ times
        if arithmetic.is_float and times.max() < _BRIEF:
            # The law of total variance, where E T² − (E T)² could cancel altogether.
            spreads = totals(lambda parents, rows: (rows * (1 + times - times[parents, None]) ** 2).sum(axis=1))
            return mean, 1, start @ (spreads + (times - mean) ** 2)
        scale = times.max() if arithmetic.is_float else 1  # so that squares stay in range
        squares = totals(lambda parents, _: (2 * times[parents] - 1) / scale)
        return mean, scale, start @ squares - mean * (mean / scale)

    def groups(self, visited: Array) -> list[Array]:
        """The classes to solve for together, in order. An elitist chain never returns to a level that it has left."""
        classes = self._order[visited[self._order]]
        cuts: Array | list[int] = np.flatnonzero(np.diff(self.levels[classes])) + 1 if self.is_elitist else []
        return np.split(classes, cuts)[::-1]


def _best_of(count: int, up_to: Array, below: Array) -> Array:
    """(up_to^count − below^count) / (up_to − below), as a sum of positive terms that doubles in length."""
    total: Array = up_to * 0 + 1
    upper, lower = up_to, below
    for bit in bin(count)[3:]:
        total, upper, lower = total * (upper + lower), upper * upper, lower * lower
        if bit == "1":
            total, upper, lower = total * up_to + lower, upper * up_to, lower * below
    return total


def _spread(graph: Array, marked: Array) -> Array:
    """The marked nodes, with every node whose row of a Boolean matrix leads to one."""
    while (grown := marked | (graph @ marked)).sum() > marked.sum():
        marked = grown
    return marked
