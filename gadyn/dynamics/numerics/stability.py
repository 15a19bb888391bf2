"""The stability of a fixed point, among the model's own states and among all.

A margin is log |λ|, kept apart from λ because it can be far smaller than float64's spacing at 1. It is
exactly 0 where rounding hides its sign.
"""

from collections.abc import Callable, Sequence
from functools import partial
from math import log, log1p
from typing import NamedTuple

import numpy as np

from gacore.hints import SymmetryBlock
from gacore.model import Model
from gacore.scalars import Array
from gacore.spaces import Euclidean
from gadyn.dynamics.numerics.eigenvalues import NEAR_THE_CIRCLE, all_eigenvalues, leading_eigenvalues, perron_root
from gadyn.dynamics.numerics.equations import Equations, slowness
from gadyn.dynamics.numerics.linear import LARGEST_DENSE_SPECTRUM, arnoldi, matrix_of, solver

_NOISE = 2e-13
_FAR_INSIDE = log(NEAR_THE_CIRCLE)


class Modes(NamedTuple):
    """Eigenvalues by falling modulus, with their margins."""

    eigenvalues: Array
    margins: Array

    def margin(self, index: int) -> float:
        """The margin of eigenvalue `index`, where all that are far inside the circle count as equal."""
        return max(float(self.margins[index]), _FAR_INSIDE) if index < len(self.margins) else _FAR_INSIDE

    @property
    def unstable(self) -> int:
        return int(np.count_nonzero(self.margins > 0))

    @property
    def marginal(self) -> bool:
        return not self.margins.all()


def modes(equations: Equations, *, complete: bool = False) -> Modes:
    """The eigenvalues that decide stability or, with `complete`, all that can be afforded."""
    state, matrix = equations.state, equations.jacobian
    if matrix is None and complete:
        matrix = matrix_of(equations.linear, LARGEST_DENSE_SPECTRUM)
    if matrix is None:
        values = _distinct(krylov_modes(equations, 6 if complete else 3)[0])
    else:
        few = None
        if not complete and len(state) > 24:
            with np.errstate(all="ignore"):
                few = leading_eigenvalues(Euclidean(len(state)).restrict(matrix, np.sqrt(equations.stretch)))
        values = _dense_eigenvalues(equations, matrix, complete) if few is None else few
    margins = np.log(np.maximum(np.abs(values), 1e-300))
    margins[np.abs(margins) < _NOISE] = 0
    near_one = np.flatnonzero(np.abs(values - 1) < 1e-7)
    if equations.row is not None and len(near_one) == 1:
        margins[near_one[0]] = _slow_margin(equations)
    return Modes(values, margins)


def _dense_eigenvalues(equations: Equations, matrix: Array, checked: bool) -> Array:
    model, state = equations.model, equations.state
    scalings = _scalings(model, state)[: 1 if equations.jacobian is None else None]
    undeflated = model.conditioning.undeflated(state)
    if undeflated is None:
        return all_eigenvalues(partial(model.space.restrict, matrix), scalings, checked)
    values = all_eigenvalues(partial(Euclidean(len(state)).restrict, undeflated), scalings, checked)
    return np.delete(values, np.argmin(np.abs(values - 1)))


def blur(equations: Equations, found: Modes) -> float:
    """How far rounding may have moved a fixed point, generously: it grows as an eigenvalue nears 1."""
    gap = float(np.abs(found.margins[np.abs(found.eigenvalues - 1) < 1e-3]).min(initial=1.0))
    return 1e-14 * equations.slowness / max(gap, 1e-300)


def is_singular(equations: Equations, found: Modes) -> bool:
    """Whether an eigenvalue is too close to 1 for Newton's method to pin the point down."""
    return blur(equations, found) > 1e-3


def _scalings(model: Model, state: Array) -> Sequence[Array]:
    return model.conditioning.scalings(state) or [np.ones(len(state))]


def krylov_modes(equations: Equations, count: int) -> tuple[Array, Array]:
    """Leading eigenvalues and vectors: at least `count`, and enough to reach inside the unit circle."""
    space, state = equations.model.space, equations.state
    scale = _scalings(equations.model, state)[0]
    start = np.random.default_rng(0).normal(size=len(state))

    def apply(v: Array) -> Array:
        image: Array = equations.linear.apply(space.tangent(scale * v, state)) / scale
        return image

    while True:
        values, vectors = arnoldi(apply, start, count)
        if abs(values[-1]) < 1 or count >= min(48, len(state) - 2):
            return values, scale[:, None] * vectors
        count *= 2


def _distinct(values: Array) -> Array:
    """Arnoldi's method finds copies of a repeated eigenvalue only by chance, so each is kept once."""
    repeats = np.triu(np.abs(values[:, None] - values) < 1e-9, 1).any(axis=0)
    distinct: Array = values[~repeats]
    return distinct


def directions(equations: Equations, chosen: Callable[[Array], Array]) -> Array:
    """Real vectors, one to a row, that span the modes whose eigenvalues `chosen` accepts."""
    state = equations.state
    matrix = matrix_of(equations.linear, LARGEST_DENSE_SPECTRUM) if equations.jacobian is None else equations.jacobian
    if matrix is None:
        values, vectors = krylov_modes(equations, 6)
    else:
        scale = np.sqrt(equations.stretch)
        values, vectors = np.linalg.eig(Euclidean(len(state)).restrict(matrix, scale))
        vectors = scale[:, None] * vectors
    picked = chosen(values)
    parts = np.where(values[picked].imag < 0, vectors[:, picked].imag, vectors[:, picked].real).T
    parts = parts / np.abs(parts).max(axis=1, keepdims=True, initial=1e-300)
    return np.where((state == 0) & (np.abs(parts) < 1e-10), 0, parts)


def _slow_margin(equations: Equations) -> float:
    """λ − 1 = w·(J − I) v / w·v, where v leaves every equation but the slow mode's satisfied."""
    slow_mode = equations.linear.slow_mode
    assert slow_mode is not None and slow_mode.gradient is not None
    unit = np.zeros(len(equations.state))
    unit[equations.row] = 1
    with np.errstate(all="ignore"):
        v = equations.stretch * solver(equations.operator)(unit, 0)
        excess = float(slow_mode.gradient() @ v / (slow_mode.weights @ v))
    return log1p(excess) if _NOISE * equations.slowness < abs(excess) < 1e-6 else 0.0


def outer_margin(model: Model, state: Array, above: float = NEAR_THE_CIRCLE) -> float:
    """The margin of the model's symmetry blocks, or log(`above`) if no eigenvalue is larger than that."""
    radius = max(above, 1e-300)
    margin = log(radius)
    for block in model.symmetry.blocks(state):
        if not block.bound > radius:
            break
        if (found := _block_margin(block, radius)) > margin:
            margin, radius = found, float(np.exp(found))
    return margin


def _block_margin(block: SymmetryBlock, ignore_below: float) -> float:
    matrix = block.matrix()
    root, vector = perron_root(np.abs(matrix), ignore_below * (1 - 1e-9)) or (None, None)
    if root is None:
        root = abs(block_eigenvalues(block, matrix)[0])
    margin, noise = log(max(root, 1e-300)), _NOISE
    if abs(margin) < 1e-7 and vector is not None and matrix.min() >= 0:
        slow_mode = block.slow_mode()
        if slow_mode is not None and slow_mode.gradient is not None:
            margin = log1p(slow_mode.gradient() @ vector / (slow_mode.weights @ vector))
            noise *= slowness(slow_mode, vector)
    return margin if abs(margin) > noise else 0.0


def block_eigenvalues(block: SymmetryBlock, matrix: Array) -> Array:
    return all_eigenvalues(partial(Euclidean(len(matrix)).restrict, matrix), block.scalings(), checked=True)
