"""The sum over masks that crossover is, one locus at a time.

At a locus, each of two parents and the mask distribution is a pair of arrays, for bit 0 and for bit 1. A *scheme* lists
the products that the child needs there. Each row names the half of the child that it adds to, and what it takes
of the first parent, the second parent and the distribution: one half, or the sum of both. Every row is the same problem
on one locus fewer.

`POSITIVE` works on frequencies. It has 4^ℓ terms and none is negative, so every entry is right to a few ulps.
`WEIGHTED` works on the moments of `fullmodel.moments`, and has 3^ℓ terms. `PLAIN` is that without masks: a subset
convolution.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from fullmodel.formulas import cross_by_marginals
from gacore.arithmetic import FLOAT64, Arithmetic
from gacore.compilation import compiled, formula
from gacore.scalars import Array

BOTH = 2
LONGEST_NARROW = 6
"""Strings this short do not fill the lanes."""
_LONGEST_CALL = 14
"""Longer strings are split in Python, which bounds the memory and lets Ctrl-C through."""
_LONGEST_UNHALVED = 10
_POSITIVE_LANES, _WEIGHTED_LANES, _PLAIN_LANES = 64, 84, 28
_PICKS = np.array([[1.0, 0.0, 1.0], [0.0, 1.0, 1.0]])


@dataclass(frozen=True, eq=False)
class Scheme:
    """The products at the last `lane_loci` loci lie side by side in `lanes`, for vector instructions."""

    rows: Array
    lane_loci: int
    lanes: int

    @cached_property
    def spreads(self) -> list[Array]:
        """For each column of `rows`, the 0/1 matrix from the entries at the last loci to the lanes."""
        matrices = (reduce(np.kron, [_PICKS[:, column]] * self.lane_loci) for column in self.rows.T)
        return [np.pad(matrix, [(0, 0), (0, self.lanes - matrix.shape[1])]) for matrix in matrices]


POSITIVE = Scheme(np.array([[0, 0, BOTH, 1], [1, 1, BOTH, 1], [0, BOTH, 0, 0], [1, BOTH, 1, 0]]), 3, _POSITIVE_LANES)
WEIGHTED = Scheme(np.array([[0, 0, 0, BOTH], [1, 1, 0, 1], [1, 0, 1, 0]]), 4, _WEIGHTED_LANES)
PLAIN = Scheme(WEIGHTED.rows[:, :3].copy(), 3, _PLAIN_LANES)
_FIRST_PARENT_FIRST = Scheme(POSITIVE.rows[:2], 3, _POSITIVE_LANES)

Solver = Callable[[Sequence[Array]], Array]


def contract(scheme: Scheme, operands: Sequence[Array], arithmetic: Arithmetic = FLOAT64) -> Array:
    """The children of two parents, under a distribution whose ones mark the loci that the first gives."""
    size = len(operands[0])
    if size <= 1 << LONGEST_NARROW:
        return arithmetic.run(cross_by_marginals)(*operands)
    if size > 1 << _LONGEST_CALL or not arithmetic.is_float:
        return split(scheme, operands, lambda parts: contract(scheme, parts, arithmetic), arithmetic)
    return _in_lanes(scheme, operands[1:])(operands[0])


def with_fixed(scheme: Scheme, others: Sequence[Array]) -> Callable[[Array], Array]:
    """`contract` in float64 as a function of the first parent, for many calls. One thread may use it at a time."""
    if 1 << LONGEST_NARROW < len(others[0]) <= 1 << _LONGEST_CALL:
        return _in_lanes(scheme, others)
    return lambda first: contract(scheme, [first, *others])


def _in_lanes(scheme: Scheme, others: Sequence[Array]) -> Callable[[Array], Array]:
    count, walk = len(others[0]) >> scheme.lane_loci, compiled(_walk)
    work, (gather, spread, *spreads) = np.empty((1 + len(others), 2 * count * scheme.lanes)), scheme.spreads
    first_lanes, *lanes = work.reshape(len(work), 2, count, -1)[:, 0]
    for operand, own_spread, own_lanes in zip(others, spreads, lanes, strict=True):
        np.matmul(operand.reshape(count, -1), own_spread, out=own_lanes)

    def children(first: Array) -> Array:
        np.matmul(first.reshape(count, -1), spread, out=first_lanes)
        gathered: Array = walk(scheme.rows, work, scheme.lanes).reshape(count, -1) @ gather.T
        return gathered.ravel()

    return children


def split(scheme: Scheme, operands: Sequence[Array], solve: Solver, arithmetic: Arithmetic = FLOAT64) -> Array:
    """`contract` by one row of the scheme at a time, with `solve` for the shorter strings."""
    child = arithmetic.zeros((2, len(operands[0]) // 2))
    for half, *picks in scheme.rows:
        parts = [_pick(whole, pick) for whole, pick in zip(operands, picks, strict=True)]
        if not any((part == 0).all() for part in parts):
            child[half] += solve(parts)
    return child.ravel()


def square(scheme: Scheme, parent: Array, distribution: Array | None, arithmetic: Arithmetic = FLOAT64) -> Array:
    """`contract` of a parent with itself in half the time, where a mask is as likely as its complement."""
    distributions = [] if distribution is None else [distribution]
    if len(parent) <= 1 << (_LONGEST_UNHALVED - (scheme is POSITIVE)):
        return contract(scheme, [parent, parent, *distributions], arithmetic)
    if scheme is POSITIVE:
        return split_square(parent, distributions[0], lambda parts: contract(scheme, parts, arithmetic), arithmetic)
    low, high = parent.reshape(2, -1)
    either = square(scheme, low, None if distribution is None else _pick(distribution, BOTH))
    return np.concatenate([either, contract(scheme, [high, 2 * low, *(_pick(whole, 1) for whole in distributions)])])


def split_square(parent: Array, distribution: Array, solve: Solver, arithmetic: Arithmetic = FLOAT64) -> Array:
    """`split` by `POSITIVE` for a parent with itself: its first two rows give what the last two do."""
    return split(_FIRST_PARENT_FIRST, [parent, parent, 2 * distribution], solve, arithmetic)


def _pick(values: Array, pick: int) -> Array:
    halves = values.reshape(2, -1)
    picked: Array = halves[0] + halves[1] if pick == BOTH else halves[pick]
    return picked


@formula
def _walk(rows: Array, work: Array, lanes: int) -> Array:
    """Visit the tree of products depth first. `POSITIVE` skips those that are zero.

    The first half of `work[k]` holds operand k, and the second half has room for its sums at each depth.
    """
    total, columns = work.shape[1] // 2, rows.shape[1]
    child = np.zeros(total)
    starts, next_row = np.zeros((32, 4), dtype=np.int64), np.zeros(32, dtype=np.int64)
    depth, leaf = 0, lanes * (8 if columns == 3 else 4)
    while depth >= 0:
        size, row = total >> depth, next_row[depth]
        if size == leaf:
            to, a, b = child[starts[depth, 0] :], work[0, starts[depth, 1] :], work[1, starts[depth, 2] :]
            distribution = work[columns - 2, starts[depth, 3] :]
            if columns == 3:
                _plain_triple(to, a, b, _PLAIN_LANES)
            elif len(rows) == 3:
                _weighted_pair(to, a, b, distribution, _WEIGHTED_LANES)
            else:
                _positive_pair(to, a, b, distribution, _POSITIVE_LANES)
            depth -= 1
        elif row == len(rows):
            depth -= 1
        else:
            half, room = size // 2, 2 * total - size
            next_row[depth] += 1
            for column in range(columns):
                start, pick = starts[depth, column], rows[row, column]
                starts[depth + 1, column] = room if pick == BOTH else start + pick * half
                if pick == BOTH and (row == 0 or rows[row - 1, column] != BOTH):
                    _add(work[column - 1, room:], work[column - 1, start:], work[column - 1, start + half :], half)
            if len(rows) == 3 or half == leaf or _none_is_zero(work, starts[depth + 1], half):
                depth += 1
                next_row[depth] = 0
    return child


@formula(inline=True)
def _add(to: Array, a: Array, b: Array, size: int) -> None:
    for i in range(size):
        to[i] = a[i] + b[i]


@formula(inline=True)
def _none_is_zero(work: Array, starts: Array, size: int) -> bool:
    for operand in range(3):
        i, end = starts[operand + 1], starts[operand + 1] + size
        while i < end and work[operand, i] == 0:
            i += 1
        if i == end:
            return False
    return True


# The three schemes on the last two or three loci, in n lanes. Inlining with a constant n triples their speed.
# An x in a name is a locus that is summed over.


@formula(reorder=True, inline=True)
def _positive_pair(to: Array, a: Array, b: Array, c: Array, n: int) -> None:
    for i in range(n):
        a00, a01, a10, a11 = a[i], a[i + n], a[i + 2 * n], a[i + 3 * n]
        b00, b01, b10, b11 = b[i], b[i + n], b[i + 2 * n], b[i + 3 * n]
        c00, c01, c10, c11 = c[i], c[i + n], c[i + 2 * n], c[i + 3 * n]
        a0x, a1x, b0x, b1x = a00 + a01, a10 + a11, b00 + b01, b10 + b11
        ax0, ax1, bx0, bx1 = c01 * (a00 + a10), c01 * (a01 + a11), c10 * (b00 + b10), c10 * (b01 + b11)
        axx, bxx = c00 * (a0x + a1x), c11 * (b0x + b1x)
        to[i] += a00 * bxx + a0x * bx0 + ax0 * b0x + axx * b00
        to[i + n] += a01 * bxx + a0x * bx1 + ax1 * b0x + axx * b01
        to[i + 2 * n] += a10 * bxx + a1x * bx0 + ax0 * b1x + axx * b10
        to[i + 3 * n] += a11 * bxx + a1x * bx1 + ax1 * b1x + axx * b11


@formula(reorder=True, inline=True)
def _weighted_pair(to: Array, a: Array, b: Array, c: Array, n: int) -> None:
    for i in range(n):
        a00, a01, a10, a11 = a[i], a[i + n], a[i + 2 * n], a[i + 3 * n]
        b00, b01, b10, b11 = b[i], b[i + n], b[i + 2 * n], b[i + 3 * n]
        c00, c01, c10, c11 = c[i], c[i + n], c[i + 2 * n], c[i + 3 * n]
        c0x, c1x = c00 + c01, c10 + c11
        to[i] += (c0x + c1x) * a00 * b00
        to[i + n] += (c01 + c11) * a01 * b00 + (c00 + c10) * a00 * b01
        to[i + 2 * n] += c1x * a10 * b00 + c0x * a00 * b10
        to[i + 3 * n] += c11 * a11 * b00 + c10 * a10 * b01 + c01 * a01 * b10 + c00 * a00 * b11


@formula(reorder=True, inline=True)
def _plain_triple(to: Array, a: Array, b: Array, n: int) -> None:
    for i in range(n):
        a0, a1, a2, a3 = a[i], a[i + n], a[i + 2 * n], a[i + 3 * n]
        b0, b1, b2, b3 = b[i], b[i + n], b[i + 2 * n], b[i + 3 * n]
        a4, a5, a6, a7 = a[i + 4 * n], a[i + 5 * n], a[i + 6 * n], a[i + 7 * n]
        b4, b5, b6, b7 = b[i + 4 * n], b[i + 5 * n], b[i + 6 * n], b[i + 7 * n]
        to[i] += a0 * b0
        to[i + n] += a1 * b0 + a0 * b1
        to[i + 2 * n] += a2 * b0 + a0 * b2
        to[i + 3 * n] += a3 * b0 + a2 * b1 + a1 * b2 + a0 * b3
        to[i + 4 * n] += a4 * b0 + a0 * b4
        to[i + 5 * n] += a5 * b0 + a4 * b1 + a1 * b4 + a0 * b5
        to[i + 6 * n] += a6 * b0 + a4 * b2 + a2 * b4 + a0 * b6
        to[i + 7 * n] += a7 * b0 + a6 * b1 + a5 * b2 + a4 * b3 + a3 * b4 + a2 * b5 + a1 * b6 + a0 * b7
