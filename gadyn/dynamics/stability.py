"""The stability of a fixed point, among the model's own states and among all.

A margin is log |λ|. It is kept apart from λ because it can be far smaller than float64's spacing at 1.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import exp, log, log1p
from typing import NamedTuple

import numpy as np

from gacore.hints import SymmetryBlock
from gacore.model import Model
from gacore.scalars import Array
from gacore.spaces import Simplex
from gadyn.dynamics.charts import LogChart
from gadyn.dynamics.equations import LARGEST_DENSE_SPECTRUM, Equations, matrix_of, slowness
from gadyn.dynamics.leading_mode import quick_leading_mode
from gadyn.numerics.eigenvalues import SMALL, all_eigenvalues, arnoldi, leading_eigenvalues, perron_root, rescaled
from gadyn.numerics.linear import solver
from gadyn.numerics.tolerances import (
    ACCURACY,
    EPSILON,
    IMMIGRATION,
    LAST_STEP,
    LOOSEST,
    NEAR_THE_CIRCLE,
    RESOLVED,
    ROUGH,
    SAFETY,
    TINY,
)

FAR_INSIDE = log(NEAR_THE_CIRCLE)
_INVADING_GENERATIONS = 8
_LARGEST_DENSE_BLOCK = 100


class Margin(NamedTuple):
    """log |λ| for an eigenvalue λ, and its error."""

    value: float
    error: float
    eigenvalue: complex = 1

    @property
    def clear(self) -> float:
        """The value, or 0 if the eigenvalue is on the unit circle to within its error."""
        return self.value if abs(self.value) > SAFETY * self.error else 0.0

    @property
    def side(self) -> int:
        """1 or −1 for an eigenvalue on that half of the real line, and 0 for one off it."""
        return 0 if abs(self.eigenvalue.imag) > RESOLVED else 1 if self.eigenvalue.real > 0 else -1


@dataclass(slots=True)
class Stability:
    eigenvalues: Array
    margins: list[Margin]
    """Those of the leading eigenvalue and of any others near or outside the circle, the largest first."""
    outer: Margin | None = None
    """That among states that the model cannot see, where the point is stable among those it can."""

    is_whole: bool = False
    """Whether even the eigenvalues far inside the circle are known."""

    @property
    def unstable(self) -> int:
        return sum(margin.clear > 0 for margin in self.margins)

    @property
    def marginal(self) -> list[Margin]:
        return [margin for margin in self.margins if not margin.clear]

    @property
    def attracts_in_model(self) -> bool:
        return all(margin.clear < 0 for margin in self.margins)

    @property
    def overall(self) -> Margin:
        return self.margins[0] if self.outer is None else max(self.margins[0], self.outer, key=lambda m: m.value)


def compute_stability(equations: Equations, error: float, *, complete: bool = False, exact: bool = False) -> Stability:
    """The eigenvalues that decide stability or, with `complete`, all that can be afforded.

    `error` is that of the state. The derivative is taken to change as fast as the state does.
    """
    model, equations = equations.model, _off_the_kink(equations)
    values, rounding = _eigenvalues(equations, complete)
    error += rounding
    leading = values[: max(1, int(np.count_nonzero(np.abs(values) > NEAR_THE_CIRCLE)))].tolist()
    margins = [Margin(log(max(abs(value), TINY)), error, value) for value in leading]
    if equations.row is not None:
        slow = [i for i, value in enumerate(leading) if abs(value - 1) < max(RESOLVED, SAFETY * error)]
        if len(slow) == 1 and abs(excess := _slow_excess(equations)) < LOOSEST:
            margins[slow[0]] = Margin(log1p(excess), error * equations.slowness)
            margins.sort(key=lambda margin: -margin.value)
    found = Stability(values, margins, is_whole=len(equations.x) <= SMALL)
    if complete or not found.unstable:
        above = exp(min(margins[0].value, 0) - ROUGH)
        found.outer = outer_margin(model, equations.state, above, error, exact or complete)
    return found


def _off_the_kink(equations: Equations) -> Equations:
    """A point on a face can sit on a kink, as under sigma scaling with no variance. Invaders then see its far side."""
    model, absent = equations.model, equations.stretch == 0
    if not absent.any() or model.kinks(equations.state).all():
        return equations
    invaders, chart = absent / absent.sum(), LogChart(model.space)
    for _ in range(_INVADING_GENERATIONS):  # which leave the mixture of types that grows fastest
        invaders = model.advance(equations.state + ACCURACY**2 * invaders) * absent + TINY
        invaders /= invaders.sum()
    return Equations(model, chart, chart.coordinates(equations.state + ACCURACY**2 * invaders * absent))


def _eigenvalues(equations: Equations, complete: bool) -> tuple[Array, float]:
    """Eigenvalues by falling modulus, and their error for an exact state."""
    model, state, matrix = equations.model, equations.state, equations.jacobian
    rounding = model.conditioning.derivative_error
    if matrix is None and complete:
        matrix = matrix_of(equations.linear, LARGEST_DENSE_SPECTRUM)
    mode = quick_leading_mode(model, state, equations.linear) if matrix is None and not complete else None
    if mode is not None and abs(mode.eigenvalue) < 1 - LAST_STEP:  # the others then decide nothing
        return np.array([mode.eigenvalue], dtype=complex), max(rounding, SAFETY * ACCURACY)
    if matrix is None:
        values = _krylov_modes(equations, 6 if complete else 3)[0]
        # Arnoldi's method finds copies of a repeated eigenvalue only by chance, so each is kept once.
        repeats = np.triu(np.abs(values[:, None] - values) < ROUGH * RESOLVED, 1).any(axis=0)
        return values[~repeats], max(rounding, ACCURACY / SAFETY)
    if not complete:
        return leading_eigenvalues(_well_scaled(equations, matrix)[0]), rounding
    scalings = _scalings(equations)[: 1 if equations.jacobian is None else None]
    if (undeflated := model.conditioning.undeflated(state)) is None:
        return all_eigenvalues(partial(model.space.restrict, matrix), scalings), rounding
    values = all_eigenvalues(partial(rescaled, undeflated), scalings)
    return np.delete(values, np.argmin(np.abs(values - 1))), rounding


def _well_scaled(equations: Equations, matrix: Array) -> tuple[Array, Array]:
    """A matrix like the derivative and nearly normal, and the scale. On a simplex it has an extra eigenvalue 0."""
    model, state = equations.model, equations.state
    if not isinstance(model.space, Simplex):
        scale = np.asarray(equations.chart.scale(equations.x))
        return rescaled(matrix, scale), scale
    scale = np.sqrt(state + IMMIGRATION)
    return rescaled(matrix if model.ga else matrix - (matrix @ state)[:, None], scale), scale


def _scalings(equations: Equations) -> Sequence[Array]:
    own = equations.model.conditioning.scalings(equations.state)
    return own or [np.ones(len(equations.x)) * equations.chart.scale(equations.x)]


def _krylov_modes(equations: Equations, count: int) -> tuple[Array, Array]:
    space, state, scale = equations.model.space, equations.state, _scalings(equations)[0]
    values, vectors = arnoldi(
        lambda v: equations.linear.apply(space.tangent(scale * v, state)) / scale, len(state), count
    )
    return values, scale[:, None] * vectors


def directions(equations: Equations, chosen: Callable[[Array], Array]) -> Array:
    """Real vectors, one to a row, that span the modes whose eigenvalues `chosen` accepts. Each is of visible size 1."""
    chart, state, matrix = equations.chart, equations.state, matrix_of(equations.linear, LARGEST_DENSE_SPECTRUM)
    if matrix is None:
        values, vectors = _krylov_modes(equations, 6)
    else:
        similar, scale = (
            (matrix, np.ones(len(state))) if not equations.stretch.all() else _well_scaled(equations, matrix)
        )
        values, vectors = np.linalg.eig(similar)
        vectors = scale[:, None] * vectors
    picked = chosen(values)
    parts = np.where(values[picked].imag < 0, vectors[:, picked].imag, vectors[:, picked].real).T
    parts = parts / np.abs(parts / chart.scale(equations.x)).max(axis=1, keepdims=True, initial=TINY)
    return np.where((equations.stretch == 0) & (np.abs(parts) < ACCURACY), 0, parts)


def _slow_excess(equations: Equations) -> float:
    """λ − 1 = w·(J − I) v / w·v, where v leaves every equation but the slow one satisfied."""
    mode = equations.linear.slow_mode
    assert mode is not None and mode.gradient is not None
    unit = np.zeros(len(equations.state))
    unit[equations.row] = 1
    with np.errstate(all="ignore"):
        v = equations.stretch * solver(equations.operator)(unit, 0)
        return float(mode.gradient() @ v / (mode.weights @ v))


def outer_margin(
    model: Model, state: Array, above: float = NEAR_THE_CIRCLE, error: float = SAFETY * EPSILON, exact: bool = True
) -> Margin:
    """The margin of the model's symmetry blocks, or log(`above`) if no eigenvalue is larger than that."""
    radius = max(above, TINY)
    margin = Margin(log(radius), 0.0)
    for block in model.symmetry.blocks(state):
        if not block.bound > radius:
            break
        if (found := _block_margin(block, radius, error, exact)).value > margin.value:
            margin, radius = found, exp(found.value)
    return margin


def _block_margin(block: SymmetryBlock, ignore_below: float, error: float, exact: bool) -> Margin:
    if block.operator is not None:
        (apply, size), scale = block.operator(), block.scalings()[0]
        if size <= _LARGEST_DENSE_BLOCK:
            value = leading_eigenvalues(rescaled(block.matrix(), scale))[0]
        else:
            value = arnoldi(lambda v: apply(scale * v) / scale, size, 1)[0][0]
        return Margin(log(max(abs(value), TINY)), max(error, ACCURACY / SAFETY), value)
    matrix = block.matrix()
    if matrix.min() < 0 < matrix.max():
        return Margin(log(max(abs(block_eigenvalues(block)[0]), TINY)), error)
    start = np.ones(len(matrix)) if block.guess is None else block.guess
    root, vector = perron_root(np.abs(matrix), start, ignore_below, exact)
    if abs(root - 1) < max(RESOLVED, SAFETY * error) and matrix.min() >= 0:
        mode = block.slow_mode()
        if mode is not None and mode.gradient is not None:
            return Margin(log1p(mode.gradient() @ vector / (mode.weights @ vector)), error * slowness(mode, vector))
    return Margin(log(max(root, TINY)), error)


def block_eigenvalues(block: SymmetryBlock) -> Array:
    return all_eigenvalues(partial(rescaled, block.matrix()), block.scalings())
