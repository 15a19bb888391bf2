"""The sum over masks that crossover is, one locus at a time.

At a locus, each of two parents and the mask law is a pair of arrays, for bit 0 and for bit 1. A *scheme* lists
the products that the child needs there. Each row names the half of the child that it adds to, and what it takes
of the first parent, the second parent and the law: one half, or the sum of both. Every row is the same problem
on one locus fewer.

`POSITIVE` works on frequencies. It has 4^ℓ terms and none is negative, so every entry is right to a few ulps.
`WEIGHTED` works on the moments of `fullmodel.moments`, and has 3^ℓ terms. `PLAIN` is that without a law: a subset
convolution.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from gacore.arithmetic import Arithmetic
from gacore.compilation import formula
from gacore.scalars import Array, zeros

BOTH = 2
LONGEST_NARROW = 6
_LONGEST_CALL = 14
"""Longer strings are split in Python, which bounds the memory and lets Ctrl-C through."""
_POSITIVE_LANES, _MOMENT_LANES = 64, 84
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
WEIGHTED = Scheme(np.array([[0, 0, 0, BOTH], [1, 1, 0, 1], [1, 0, 1, 0]]), 4, _MOMENT_LANES)
PLAIN = Scheme(WEIGHTED.rows[:, :3].copy(), 4, _MOMENT_LANES)


def contract(scheme: Scheme, operands: Sequence[Array], arithmetic: Arithmetic, wanted: Array | None = None) -> Array:
    """The children of two parents under a law whose ones mark what the first gives. Unwanted entries are skipped."""
    size = len(operands[0])
    if size <= 1 << LONGEST_NARROW or not arithmetic.is_float:
        return arithmetic.run(contract_narrow)(scheme.rows, *operands)
    if size > 1 << _LONGEST_CALL:
        child = np.zeros((2, size // 2))
        for half, *picks in scheme.rows:
            parts = [_pick(whole, pick) for whole, pick in zip(operands, picks, strict=True)]
            wanted_here = None if wanted is None else _pick(wanted, half)
            if all(part is None or part.any() for part in (wanted_here, *parts)):
                child[half] += contract(scheme, parts, arithmetic, wanted_here)
        return child.ravel()
    count = size >> scheme.lane_loci
    work = _aligned((len(operands), 2 * count * scheme.lanes))
    for operand, spread, lanes in zip(operands, scheme.spreads[1:], work, strict=True):
        np.matmul(operand.reshape(count, -1), spread, out=lanes.reshape(2, count, -1)[0])
    wanted_rows = np.ones(count, dtype=bool) if wanted is None else wanted.reshape(count, -1).any(axis=1)
    children: Array = arithmetic.run(_walk)(scheme.rows, work, wanted_rows).reshape(count, -1) @ scheme.spreads[0].T
    return children.ravel()


def square(
    scheme: Scheme, parent: Array, law: Array | None, arithmetic: Arithmetic, wanted: Array | None = None
) -> Array:
    """`contract` of a parent with itself in half the time, where a mask is as likely as its complement."""
    laws = [] if law is None else [law]
    if len(parent) <= (1 << 9 if arithmetic.is_float else 4):
        return contract(scheme, [parent, parent, *laws], arithmetic)
    low, high = parent.reshape(2, -1)
    first_gives = [_pick(whole, 1) for whole in laws]
    if scheme is POSITIVE:
        mate, wants = 2 * (low + high), (None, None) if wanted is None else wanted.reshape(2, -1)
        halves = [
            contract(scheme, [x, mate, *first_gives], arithmetic, w) for x, w in zip((low, high), wants, strict=True)
        ]
    else:
        either = square(scheme, low, None if law is None else _pick(law, BOTH), arithmetic)
        halves = [either, contract(scheme, [high, 2 * low, *first_gives], arithmetic)]
    return np.concatenate(halves)


def _pick(values: Array, pick: int) -> Array:
    halves = values.reshape(2, -1)
    picked: Array = halves[0] + halves[1] if pick == BOTH else halves[pick]
    return picked


def _aligned(shape: tuple[int, int]) -> Array:
    """An empty array that starts on a cache line, so that no vector load straddles two."""
    buffer = np.empty(shape[0] * shape[1] + 8)
    return buffer[-buffer.ctypes.data % 64 // 8 :][: len(buffer) - 8].reshape(shape)


@formula
def contract_narrow(rows: Array, a: Array, b: Array, law: Array) -> Array:
    """`contract` by `POSITIVE` in a single lane, for short strings and for any kind of number."""
    work = zeros((3, 2 * len(a)), a[0])
    for i in range(len(a)):
        work[0, i], work[1, i], work[2, i] = a[i], b[i], law[i]
    return _walk(rows, work, np.ones(len(a), dtype=np.bool_))


@formula
def _walk(rows: Array, work: Array, wanted: Array) -> Array:
    """Visit the tree of products depth first, down to two loci. `POSITIVE` skips those that are zero or unwanted.

    The first half of `work[k]` holds operand k, and the second half has room for its sums at each depth.
    """
    total = work.shape[1] // 2
    lanes, columns = total // len(wanted), rows.shape[1]
    child = zeros(total, work[0, 0])
    starts, next_row = np.zeros((32, 4), dtype=np.int64), np.zeros(32, dtype=np.int64)
    depth = 0
    while depth >= 0:
        size, row = total >> depth, next_row[depth]
        if size == 4 * lanes:
            to, a, b = child[starts[depth, 0] :], work[0, starts[depth, 1] :], work[1, starts[depth, 2] :]
            law = work[columns - 2, starts[depth, 3] :]
            if columns == 3:
                _plain_pair(to, a, b, _MOMENT_LANES)
            elif len(rows) == 3:
                _weighted_pair(to, a, b, law, _MOMENT_LANES)
            elif lanes == 1:
                _positive_pair(to, a, b, law, 1)
            else:
                _positive_pair(to, a, b, law, _POSITIVE_LANES)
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
            if len(rows) == 3 or half == 4 * lanes or _matters(work, wanted, starts[depth + 1], half, lanes):
                depth += 1
                next_row[depth] = 0
    return child


@formula(inline=True)
def _add(to: Array, a: Array, b: Array, size: int) -> None:
    for i in range(size):
        to[i] = a[i] + b[i]


@formula(inline=True)
def _matters(work: Array, wanted: Array, starts: Array, size: int, lanes: int) -> bool:
    for operand in range(3):
        i, end = starts[operand + 1], starts[operand + 1] + size
        while i < end and work[operand, i] == 0:
            i += 1
        if i == end:
            return False
    i, end = starts[0] // lanes, (starts[0] + size) // lanes
    while i < end and not wanted[i]:
        i += 1
    return bool(i < end)


# The three schemes on two loci, in n lanes. They are inlined with a constant n, which triples their speed.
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
def _plain_pair(to: Array, a: Array, b: Array, n: int) -> None:
    for i in range(n):
        a00, a01, a10, a11 = a[i], a[i + n], a[i + 2 * n], a[i + 3 * n]
        b00, b01, b10, b11 = b[i], b[i + n], b[i + 2 * n], b[i + 3 * n]
        to[i] += a00 * b00
        to[i + n] += a01 * b00 + a00 * b01
        to[i + 2 * n] += a10 * b00 + a00 * b10
        to[i + 3 * n] += a11 * b00 + a10 * b01 + a01 * b10 + a00 * b11
