"""The positive eigenvector of a `Nonnegative` matrix and the gap to its next eigenvalue, however small either gets.

Where eigenvalues tie with the first, a row or an orbit of rows is pinned for each, and the others are eliminated. The
small matrix that remains has off-diagonal entries that need only range. Its diagonal needs more digits, unless a
symmetry makes it constant.
"""

from collections.abc import Callable
from math import ceil, log
from typing import NamedTuple

import numpy as np

from gacore import balls
from gacore.arithmetic import BALLS, Digits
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
    groups = _pins(means * np.sqrt(np.bincount(orbits)), round(norms.sum()))
    if len(groups) > MOST_TIES:
        raise UnresolvedError("too many eigenvalues tie with the leading one")
    ties = _Ties(matrix, groups[:, None] == orbits, excess, -np.inf)
    log_y = log_sum(ties.columns + ties.precise_shares(structure, accuracy)[:, None], axis=0)
    return Perron(excess, error, log_y, gap_below(matrix, log_y, modes))


def gap_below(matrix: Nonnegative, log_vector: Array, modes: Modes) -> float:
    """The distance between the first two eigenvalues, given the first vector."""
    gap = float(modes.excesses[0] - modes.excesses[1])
    # Rounding spoils the difference by ε/gap, and the elimination is right but for gap/(the gap after the ties).
    if gap**2 > EPSILON * modes.scale * (modes.excesses[0] - modes.excesses[min(modes.ties, len(modes.vectors) - 1)]):
        return gap
    pins, excess = _pins(modes.vectors[: modes.ties], modes.ties), max(float(modes.excesses[0]), 0.0)
    groups, floor = pins[:, None] == np.arange(len(log_vector)), log(TINY) - 2 * np.ptp(log_vector[pins])
    return float(np.exp(_Ties(matrix, groups, excess, floor).log_gap(log_vector[pins])))


def _from_its_largest_entries(matrix: Nonnegative, vector: Array, excess: float, floor: float) -> Array:
    vector = np.abs(vector)
    return matrix.completed(np.log(vector), np.flatnonzero(vector < ROUGH * vector.max()), excess, floor)


def _pins(vectors: Array, rank: int) -> Array:
    """Entries on which some vectors are as far from dependent as can be."""
    from scipy.linalg import qr

    pins: Array = qr(vectors, mode="r", pivoting=True)[1][:rank]
    return pins


class _Ties:
    """The matrix, reduced to one row for each of some `groups` of pinned rows, which are given as masks."""

    def __init__(self, matrix: Nonnegative, groups: Array, excess: float, floor: float) -> None:
        self.matrix, self.excess, self.free = matrix, excess, np.flatnonzero(~groups.any(axis=0))
        # Each column is 1 on its own group and 0 on the others, and solves the equations of all the free rows.
        units, pins = np.log(groups, dtype=float), np.flatnonzero(groups.any(axis=0))
        self.columns = np.array([matrix.completed(unit, self.free, excess, floor) for unit in units])
        self.couplings = np.array([log_sum(matrix.log_product(each, pins) + units[:, pins]) for each in self.columns])
        np.fill_diagonal(self.couplings, -np.inf)
        self.masses = np.exp(self.columns) @ np.exp(self.columns).T

    def log_gap(self, log_shares: Array) -> float:
        """Divided by the vector, the matrix is a network's Laplacian, whose inverse takes no subtraction."""
        order = np.argsort(-log_shares)
        log_shares, square = log_shares[order] - log_shares.max(), np.ix_(order, order)
        green = _log_green(self.couplings[square] + log_shares + log_shares[:, None])
        green += log_shares[1:] + log_shares[1:, None]
        if not np.isfinite(level := green.max()):
            return -np.inf
        masses, shares = self.masses[square], np.exp(log_shares)
        moments = masses @ shares
        centred = (masses - np.outer(moments, moments) / (moments @ shares))[1:, 1:]
        return float(-level - np.log(np.linalg.eigvals(np.exp(green - level) @ centred).real.max()))

    def precise_shares(self, structure: Structure, accuracy: float) -> Array:
        """The logarithms of the vector at the pins, by iterative refinement: only the residuals take more digits."""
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
                if max(error, abs(change)) < accuracy * context.exp(self.log_gap(log_shares)):
                    return log_shares  # type: ignore[no-any-return]
                root, unit = root + change, max(unit, abs(change))
                for column, residual in zip(columns, residuals, strict=True):
                    column[self.free] += unit * mpf(
                        solve(((residual - change * column)[self.free] / unit).astype(float))
                    )
                if context.log10(unit) < -numbers.digits:
                    break
        raise UnresolvedError(f"the leading eigenvalues agree to {_DIGITS[-1]} digits")


def _leading_vector(matrix: Array, error: float, numbers: Digits) -> Array:
    """By squaring, which never subtracts, until eigenvalues that are `error` apart have parted."""
    from flint import arb_mat

    size = np.abs(matrix).max() + error
    with balls.precision(numbers.context.prec):
        power = arb_mat(BALLS.array(matrix / size + 2 * np.eye(len(matrix))).tolist())
        for _ in range(ceil(numbers.context.log(size / error, 2)) + SAFETY):
            power = (power * power / power.trace() ** 2).mid()
        return numbers.array(np.array(power.tolist()).sum(axis=1) / np.array(power.entries()).sum())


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
