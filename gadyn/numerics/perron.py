"""The positive eigenvector of a `Nonnegative` matrix and the gap to its next eigenvalue, however small either gets.

Where eigenvalues tie with the first, one row is pinned for each of them and the others are eliminated. The small
matrix that remains has off-diagonal entries that need only range. Its diagonal needs more digits, unless a symmetry
makes it constant.
"""

from collections.abc import Callable
from math import ceil, log
from typing import NamedTuple

import numpy as np

from gacore.arithmetic import Digits
from gacore.scalars import Array
from gadyn.numerics.nonnegative import MOST_TIES, Modes, Nonnegative, UnresolvedError, log_sum
from gadyn.numerics.tolerances import EPSILON, LAST_STEP, ROUGH, SAFETY, TINY

_DIGITS = (40, 80, 160, 320, 640, 1280)


class Structure(NamedTuple):
    """What is asked of a matrix only when its eigenvalues tie."""

    orbits: Callable[[], Array]
    """A label for each row, which is the same for rows that a symmetry exchanges."""
    precisely: Callable[[Digits], Callable[[Array], Array]]
    """The action, on positive vectors of mpmath numbers, of a matrix that rounds to this one."""


class Perron(NamedTuple):
    excess: float
    """The root, less the largest diagonal entry."""
    error: float
    """That of `excess`."""
    log_vector: Array
    gap: float
    """The distance to the next eigenvalue below. It is 0 if it underflows."""


def perron(matrix: Nonnegative, structure: Structure, accuracy: float, floor: float) -> Perron:
    """The root and its vector, whose entries above exp(`floor`) have about this relative accuracy."""
    modes = matrix.modes(accuracy)
    excess, error = max(float(modes.excesses[0]), 0.0), EPSILON * modes.scale
    if modes.resolved(accuracy):
        log_y = _from_its_largest_entries(matrix, modes.vectors[0], excess, floor)
        return Perron(excess, error, log_y, modes.excesses[0] - modes.excesses[1])
    orbits = np.unique(structure.orbits(), return_inverse=True)[1]
    means = np.array([np.bincount(orbits, vector) / np.bincount(orbits) for vector in modes.vectors[: modes.ties]])
    norms = means**2 @ np.bincount(orbits)
    if round(norms.sum()) == 1:  # the tied modes span only one symmetric vector
        log_y = _from_its_largest_entries(matrix, means[norms.argmax()][orbits], excess, floor)
        return Perron(excess, error, log_y, gap_below(matrix, log_y, modes))
    ties = _Ties(matrix, modes, -np.inf)
    log_y = log_sum(ties.columns + ties.precise_shares(structure, accuracy)[:, None], axis=0)
    return Perron(excess, error, log_y, ties.gap(log_y[ties.pins]))


def gap_below(matrix: Nonnegative, log_vector: Array, modes: Modes) -> float:
    """The distance between the first two eigenvalues, given the first vector."""
    gap = float(modes.excesses[0] - modes.excesses[1])
    # Rounding spoils the difference by ε/gap, and the elimination is right but for gap/(the gap after the ties).
    if gap**2 > EPSILON * modes.scale * (modes.excesses[0] - modes.excesses[min(modes.ties, len(modes.vectors) - 1)]):
        return gap
    ties = _Ties(matrix, modes, log(TINY) + np.ptp(log_vector[_pins(modes)]) * -2)
    return ties.gap(log_vector[ties.pins])


def _from_its_largest_entries(matrix: Nonnegative, vector: Array, excess: float, floor: float) -> Array:
    vector = np.abs(vector)
    return matrix.completed(np.log(vector), np.flatnonzero(vector < ROUGH * vector.max()), excess, floor)


def _pins(modes: Modes) -> Array:
    """Rows on which the tied vectors are as far from dependent as can be."""
    from scipy.linalg import qr

    pins: Array = qr(modes.vectors[: modes.ties], mode="r", pivoting=True)[1][: modes.ties]
    return pins


class _Ties:
    """The matrix, reduced to one row for each tied eigenvalue."""

    def __init__(self, matrix: Nonnegative, modes: Modes, floor: float) -> None:
        self.matrix, self.excess, self.pins = matrix, max(float(modes.excesses[0]), 0.0), _pins(modes)
        rows = np.arange(len(matrix.deficits))
        self.free = np.setdiff1d(rows, self.pins)
        # Each column is 1 at its own pin and 0 at the others, and solves the equations of all the free rows.
        units = np.log(self.pins[:, None] == rows, dtype=float)
        self.columns = np.array([matrix.completed(unit, self.free, self.excess, floor) for unit in units])
        self.couplings = np.array([matrix.log_product(column, self.pins) for column in self.columns])
        np.fill_diagonal(self.couplings, -np.inf)
        self.masses = np.exp(self.columns) @ np.exp(self.columns).T

    def gap(self, log_shares: Array) -> float:
        """Divided by the vector, the matrix is a network's Laplacian, whose inverse takes no subtraction."""
        order = np.argsort(-log_shares)
        log_shares, square = log_shares[order] - log_shares.max(), np.ix_(order, order)
        green = _log_green(self.couplings[square] + log_shares + log_shares[:, None])
        green += log_shares[1:] + log_shares[1:, None]
        if not np.isfinite(level := green.max()):
            return 0.0
        masses, shares = self.masses[square], np.exp(log_shares)
        moments = masses @ shares
        centred = (masses - np.outer(moments, moments) / (moments @ shares))[1:, 1:]
        return float(np.exp(-level - np.log(np.linalg.eigvals(np.exp(green - level) @ centred).real.max())))

    def precise_shares(self, structure: Structure, accuracy: float) -> Array:
        """The logarithms of the vector at the pins, by iterative refinement: only the residuals take more digits."""
        if len(self.pins) > MOST_TIES:
            raise UnresolvedError("too many eigenvalues tie with the leading one")
        solve = self.matrix.solver(self.free, self.excess) if len(self.free) else np.asarray
        columns, root = None, self.matrix.top + self.excess
        for numbers in map(Digits, _DIGITS):
            context, apply = numbers.context, structure.precisely(numbers)
            exp, ln, mpf = (np.frompyfunc(function, 1, 1) for function in (context.exp, context.log, context.mpf))
            first, couplings = exp(self.columns), exp(self.couplings)
            columns, root = (first.copy() if columns is None else mpf(columns)), mpf(root)
            for _ in range(numbers.digits):
                residuals = np.array([apply(column) - root * column for column in columns])
                unit = max(np.abs(residuals[:, self.free]).max(initial=0), context.eps)
                error = unit * LAST_STEP + context.eps
                reduced = numbers.matmul(first, residuals.T)
                faint = (couplings * SAFETY * EPSILON < error) & ~np.eye(len(reduced), dtype=bool)
                reduced[faint] = couplings[faint]
                shares = _leading_vector(reduced, error, numbers)
                change = shares @ reduced @ shares / (shares @ self.masses @ shares)
                log_shares = ln(shares).astype(float)
                if max(error, abs(change)) < accuracy * max(self.gap(log_shares), _separation(reduced)):
                    return log_shares  # type: ignore[no-any-return]
                root, unit = root + change, max(unit, abs(change))
                for column, residual in zip(columns, residuals, strict=True):
                    column[self.free] += unit * mpf(
                        solve(((residual - change * column)[self.free] / unit).astype(float))
                    )
                if context.log10(unit) < -numbers.digits:
                    break
        raise UnresolvedError(f"the leading eigenvalues agree to {_DIGITS[-1]} digits")


def _separation(reduced: Array) -> float:
    """For two rows, the gap in their own kind of number, where it does not underflow."""
    return abs(reduced[0, 0] - reduced[1, 1]) + reduced[0, 1] if len(reduced) == 2 else 0.0  # type: ignore[no-any-return]


def _leading_vector(matrix: Array, error: float, numbers: Digits) -> Array:
    """By squaring, which never subtracts, until eigenvalues that are `error` apart have parted."""
    size = np.abs(matrix).max() + error
    power = matrix / size + 2 * np.eye(len(matrix))
    for _ in range(ceil(numbers.context.log(size / error, 2)) + SAFETY):
        power = numbers.matmul(power, power)
        power /= power.max()
    vector: Array = power.sum(axis=1)
    return vector


def _log_green(conductances: Array) -> Array:
    """The inverse of a Laplacian that is grounded at its first node, all in logarithms.

    As in Grassmann, Taksar & Heyman (1985), each pivot is the sum of the ways out of its node.
    """
    count = len(conductances) - 1
    table = np.hstack([conductances[1:], np.log(np.eye(count))])
    for node in range(count):
        table[node, node + 1] = -np.inf
        table[node] -= log_sum(table[node, : count + 1])
        detours = table[:, node + 1, None] + table[node]
        table[:, node + 1] = -np.inf
        table = np.logaddexp(table, detours)
    return table[:, count + 1 :]
