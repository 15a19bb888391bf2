"""The equations of a fold, for Newton's method at any precision."""

import numpy as np
from flint import arb, ctx

from gacore.arithmetic import BALLS, Digits
from gacore.engine import Engine
from gacore.errors import InputError, SolverError
from gacore.model import Path
from gacore.scalars import Array, Number
from gadyn.dynamics.refinement.ball_matrices import approximate_inverse, largest, midpoints
from gadyn.dynamics.refinement.newton import FixedPointEquations, newton


class FoldEquations:
    """F(x, λ) = 0, F′(x, λ) v = 0 and v = ±x at one entry, where F = x − G (Moore and Spence's system).

    The unknowns are x, v and λ in one array. F′v is a central difference over a step so short that its
    error is no more than rounding's, so a residual costs two generations and no Jacobian.
    """

    def __init__(self, model: Engine, path: Path) -> None:
        self.model, self.path = model, path
        self.step = arb(2) ** -(ctx.prec // 3)
        self.pivot = 0

    def solve(self, value: Number, guess: Array, tolerance: Number) -> tuple[Number, Array]:
        self._require_smooth_path(value)
        equations = self._at(value)
        x = equations.start(guess)
        free = np.flatnonzero(x != 0)
        inverse = approximate_inverse(equations.derivative(x)[np.ix_(free, free)], x[free])
        # Inverse iteration finds the null vector, from a start that has no symmetry.
        v = x * BALLS.array(np.arange(len(x)) ** 2)
        for _ in range(3):
            v[free] = midpoints(BALLS.matmul(inverse, v[free]))
            v = midpoints(v / largest(v[free] / x[free]))
        self.pivot = int(free[np.argmax(abs(v[free] / x[free]).astype(float))])
        solution = newton(self, np.concatenate([x, v, [value]]), tolerance)
        return solution[-1], solution[: len(x)]

    def residual(self, unknowns: Array) -> Array:
        x, v = np.split(unknowns[:-1], 2)
        equations = self._at(unknowns[-1])
        ahead, behind = equations.residual(x + self.step * v), equations.residual(x - self.step * v)
        return np.concatenate([(ahead + behind) / 2, (ahead - behind) / (2 * self.step), [arb(0)]])

    def derivative(self, unknowns: Array) -> Array:
        x, v = np.split(unknowns[:-1], 2)
        size, equations = len(x), self._at(unknowns[-1])
        matrix = BALLS.zeros((2 * size + 1, 2 * size + 1))
        matrix[:size, :size] = matrix[size:-1, size:-1] = slope = equations.derivative(x)
        matrix[size:-1, :size] = (equations.derivative(x + self.step * v) - slope) / self.step
        moved = unknowns.copy()
        moved[-1] = (unknowns[-1] - self.step * unknowns[-1]).mid() if unknowns[-1] != 0 else self.step
        matrix[:, -1] = (self.residual(moved) - self.residual(unknowns)) / (moved[-1] - unknowns[-1])
        matrix[-1, size + self.pivot] = arb(1)
        return matrix

    def scale(self, unknowns: Array) -> Array:
        x, value = unknowns[: len(unknowns) // 2], unknowns[-1]
        return np.concatenate([x, x, [abs(value) if value != 0 else arb(1)]])

    def feasible(self, old: Array, new: Array) -> Array:
        size = len(old) // 2
        new[:size] = self._at(new[-1]).feasible(old[:size], new[:size])
        return new

    def _model_at(self, value: Number) -> Engine:
        return self.model.with_parameter(self.path, Digits(ctx.dps).number(value))

    def _at(self, value: Number) -> FixedPointEquations:
        try:
            return FixedPointEquations(self._model_at(value))
        except InputError as error:
            raise SolverError(f"there is no fold nearby: Newton's method went where {error}") from None

    def _require_smooth_path(self, value: Number) -> None:
        here, near = (self._model_at(at).parameters for at in (value, (value * (1 - 2.0**-20)).mid()))
        for name, parameter in here.items():
            if isinstance(parameter.value, float) and parameter.value != near[name].value:
                raise InputError(
                    f"the function that makes the GA rounds {name} to float64, which loses the digits asked for; "
                    "it is given an mpmath number, so use operators on it, and not math or NumPy"
                )
