"""All the roots of analytic functions of one variable, by piecewise Chebyshev interpolation (Boyd 2013).

A piece is halved until its interpolant has converged, or stays further from zero than its error. The function is then
monotone between the interpolant's turning points, so two roots are told apart however close they are.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import pairwise

import numpy as np
from numpy.polynomial import chebyshev

from gacore.scalars import Array
from gadyn.numerics.nonnegative import UnresolvedError
from gadyn.numerics.tolerances import ACCURACY, EPSILON, ROUGH, SAFETY, TINY

_MOST_HALVINGS = 2000


@cache
def _rule(count: int) -> tuple[Array, Array]:
    """Chebyshev points, and the matrix from values there to coefficients."""
    nodes = chebyshev.chebpts1(count)
    return nodes, np.linalg.inv(chebyshev.chebvander(nodes, count - 1))


def all_roots(
    functions: Callable[[Array], Array], breaks: Sequence[float], noise: float, *, may_vanish: bool = False
) -> list[tuple[float, int]]:
    """Each place where a function changes sign, rising, with that function's index.

    `functions` maps points to a row of values for each. They are analytic between `breaks`, and may jump at those.
    No feature may be so narrow as to hide between 24 points of a piece, or 8 of one under 0.02 wide. Values under
    `noise` have no sign. Unless `may_vanish`, one at a turning point or all along a piece raises `UnresolvedError`.
    """
    pending, halvings = list(pairwise(breaks))[::-1], 0
    roots: list[tuple[float, int]] = []
    latest: Array | None = None  # for each function, the last point at which it had a sign, and that sign
    while pending:
        low, high = pending.pop()
        middle, radius = (low + high) / 2, (high - low) / 2
        nodes, to_coefficients = _rule(24 if radius > ROUGH else 8)
        points = middle + radius * nodes
        values = functions(points)
        coefficients = to_coefficients @ values
        errors, sizes = np.abs(coefficients[-len(nodes) // 6 :]).max(axis=0), np.abs(values).max(axis=0)
        # An interpolant strays from its values by less than this.
        clear = np.maximum(values.min(axis=0), -values.max(axis=0)) > sizes / 2
        if not (errors <= np.where(clear, ROUGH, ACCURACY) * sizes + noise).all():
            if (halvings := halvings + 1) > _MOST_HALVINGS or not np.isfinite(sizes).all() or not low < middle < high:
                raise UnresolvedError(f"a function is not smooth near {middle}")
            pending += [(middle, high), (low, middle)]
            continue
        turns = [_turning_points(coefficients[:, k], errors[k]) for k in np.flatnonzero(~clear & (sizes > noise))]
        # The ends are approached from inside.
        extra = middle + radius * np.concatenate([[ACCURACY - 1, 1 - ACCURACY], *turns])
        more = functions(extra)
        if not may_vanish and ((np.abs(more[2:]) <= noise).any() or (radius > ROUGH and (sizes <= noise).any())):
            raise UnresolvedError(f"a function touches 0 near {middle}, to within rounding")
        order = np.argsort(points := np.append(points, extra))
        points, values = points[order], np.vstack([values, more])[order]
        latest = np.zeros((2, values.shape[1])) if latest is None else latest
        signs = np.sign(values) * (np.abs(values) > noise)
        for k in np.flatnonzero((signs != latest[1]).any(axis=0)).tolist():
            for point, sign in zip(points[signs[:, k] != 0], signs[signs[:, k] != 0, k], strict=True):
                if sign == -latest[1, k]:
                    roots.append((root_between(partial(_one_value, functions, k), latest[0, k], point), k))
                latest[:, k] = point, sign
        latest[0, signs[-1] != 0] = points[-1]
    return sorted(roots)


def _one_value(functions: Callable[[Array], Array], index: int, point: float) -> float:
    return float(functions(np.array([point]))[0, index])


def _turning_points(coefficients: Array, error: float) -> Array:
    """Those of an interpolant on [−1, 1]."""
    slope = chebyshev.chebder(chebyshev.chebtrim(coefficients, error))
    turns = chebyshev.chebroots(slope) if len(slope) > 1 else np.empty(0)
    real: Array = turns.real[(np.abs(turns.real) < 1) & (np.abs(turns.imag) < ROUGH)]
    return real


def root_between(function: Callable[[float], float], low: float, high: float) -> float:
    """The root between two points, to the last digit. If rounding hides the change of sign, the nearer end."""
    from scipy.optimize import brentq

    at_low, at_high = function(low), function(high)
    if np.sign(at_low) == np.sign(at_high):
        return low if abs(at_low) < abs(at_high) else high
    known = {low: at_low, high: at_high}
    return float(
        brentq(lambda x: known.get(x) or function(x), low, high, xtol=EPSILON**2 + TINY, maxiter=SAFETY**2, disp=False)
    )
