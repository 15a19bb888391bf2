"""Davidson's method for the rightmost eigenvalue of an operator that is nearly symmetric."""

from collections.abc import Callable
from math import sqrt

import numpy as np

from gacore.scalars import Array
from gadyn.numerics.tolerances import EPSILON, RESOLVED, ROUGH, SAFETY

_MOST_VECTORS = 48


def rightmost_eigenvalue(
    apply: Callable[[Array], Array], precondition: Callable[[Array], Array], start: Array
) -> tuple[float, Array] | None:
    """The eigenvalue and its vector, or None if it is not real or not found. Its side of 1 is resolved.

    `precondition` stands for (σ − A)⁻¹ with σ right of every eigenvalue. It is then positive, so that each step climbs
    and no other eigenvalue can hold the iteration. With a good one this takes a third of Arnoldi's products.
    """
    from scipy.linalg import lapack

    most = min(_MOST_VECTORS, len(start))
    (basis, images), small, vector = np.empty((2, most, len(start))), np.empty((most, most)), start
    for count in range(1, most + 1):
        earlier = basis[: count - 1]
        for _ in range(2):
            before = vector @ vector
            vector = vector - (earlier @ vector) @ earlier
            if (after := vector @ vector) > ROUGH * before:
                break
        if not 0 < after < np.inf:
            return None
        basis[count - 1] = vector = vector / sqrt(after)
        images[count - 1] = image = apply(vector)
        small[:count, count - 1], small[count - 1, : count - 1] = basis[:count] @ image, images[: count - 1] @ vector
        real, _, _, vectors, _ = lapack.dgeev(small[:count, :count], compute_vl=0)
        index = real.argmax()
        value, shares = float(real[index]), vectors[:, index]
        eigenvector = shares @ basis[:count]
        residual = shares @ images[:count] - value * eigenvector
        wanted = max(min(RESOLVED / SAFETY, ROUGH * abs(1 - value)), SAFETY * EPSILON)
        if residual @ residual < wanted**2 * (shares @ shares):
            return value, eigenvector
        vector = precondition(residual)
    return None
