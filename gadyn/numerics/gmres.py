"""One cycle of GMRES. SciPy's spends longer on each iteration than a product on a thousand strings takes."""

from collections.abc import Callable
from math import hypot, sqrt

import numpy as np

from gacore.scalars import Array
from gadyn.numerics.tolerances import EPSILON, ROUGH


def gmres(apply: Callable[[Array], Array], rhs: Array, goal: float, most: int) -> tuple[Array, float]:
    """A solution in at most so many products, and the length of its residual, which is to fall to `goal`."""
    from scipy.linalg import lapack

    left = sqrt(rhs @ rhs)
    if not left > goal:
        return np.zeros(len(rhs)), left
    basis, triangle = np.empty((most + 1, len(rhs))), np.zeros((most, most))
    basis[0], rotations, projections = rhs / left, list[tuple[float, float]](), list[float]()
    for k in range(most):
        vector, earlier = apply(basis[k]), basis[: k + 1]
        before, column = vector @ vector, earlier @ vector
        vector = vector - column @ earlier
        if (after := vector @ vector) < ROUGH**2 * before:  # so much has cancelled that rounding shows
            column += (again := earlier @ vector)
            vector -= again @ earlier
            after = vector @ vector
        entries, height = column.tolist(), sqrt(after)
        for i, (cos, sin) in enumerate(rotations):
            entries[i : i + 2] = cos * entries[i] + sin * entries[i + 1], cos * entries[i + 1] - sin * entries[i]
        if not (length := hypot(entries[k], height)) > 0:
            break
        cos, sin, entries[k] = entries[k] / length, height / length, length
        triangle[: k + 1, k] = entries
        rotations.append((cos, sin))
        projections.append(cos * left)
        left *= -sin
        if not abs(left) > goal or after < EPSILON**2 * before:
            break
        basis[k + 1] = vector / height
    count = len(projections)
    shares = lapack.dtrtrs(triangle[:count, :count], projections)[0] if count else np.empty(0)
    return shares @ basis[:count], abs(left)
