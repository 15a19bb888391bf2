"""The steps of a proof about one fixed point, in ball arithmetic at the current precision.

With F(x) = x − G(x) and any matrix Y, let C enclose I − Y F′ over a box. Then x − Y F(x) changes by at most
|C| times the change in x, and both existence and uniqueness follow from that. Newton's method and the choice
of Y are not part of the proof.
"""

from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, Context
from typing import NamedTuple

import numpy as np
from flint import arb, ctx

from gacore.arithmetic import BALLS
from gacore.engine import Engine
from gacore.errors import UndecidedError, more_digits
from gacore.scalars import Array, Number, exact
from gadyn.dynamics.refinement.ball_matrices import (
    PrecisionError,
    approximate_inverse,
    contracts,
    from_identity,
    is_stable,
    largest,
    magnitudes,
)
from gadyn.dynamics.refinement.newton import FixedPointEquations, in_balls, jacobian

_SMALLEST_RADIUS = 1e-300


class Proof(NamedTuple):
    radius: float
    stable: bool
    stable_in_model: bool
    mean_fitness: float
    bits: int


def prove(model: Engine, population: Array) -> Proof:
    """Raises PrecisionError where more bits may help, and another SolverError where they cannot."""
    model = in_balls(model)
    given = np.array([_either_reading(x) for x in population], dtype=object)
    width = arb(2) ** -(2 * ctx.prec // 3)
    centre = FixedPointEquations(model).solve(given, width / 16)
    box = centre * arb(1, width)
    radius = _rounded_up(largest(box - given))
    _require_unique(model, given + arb(0, _either_reading(radius).abs_upper()), radius)
    slope = jacobian(model, box)
    _require_existence(model, centre, box, slope, width)
    stable_in_model = is_stable(slope)
    stable = stable_in_model and _blocks_are_stable(model, box)
    return Proof(radius, stable, stable_in_model, float(model.observe(box)), ctx.prec)


def _either_reading(value: Number) -> Number:
    """A float stands for its shortest decimal and for its binary value, and the proof covers both."""
    ball = BALLS.number(value)
    return ball.union(arb(value)) if isinstance(value, float) else ball


def _rounded_up(distance: Number) -> float:
    """A float of two digits that is no less than `distance`, so that it can be printed as it is."""
    bound = exact((distance * (1 + 2.0**-40)).abs_upper())
    upwards = Context(2, ROUND_CEILING, MIN_EMIN, MAX_EMAX, traps=[])  # what is left out comes from DefaultContext
    return max(float(upwards.divide(bound.numerator, bound.denominator)), _SMALLEST_RADIUS)


def _contraction(slope: Array, scale: Array | None = None) -> tuple[Array, Array]:
    """Y and C, for an enclosure of G′."""
    derivative = from_identity(slope)
    inverse = approximate_inverse(derivative, scale)
    return inverse, from_identity(BALLS.matmul(inverse, derivative))


def _require_unique(model: Engine, box: Array, radius: float) -> None:
    """Two fixed points in the box would differ by a d with |d| ≤ |C| |d|, so d = 0 if |C| contracts.

    The box has width in every direction, so this also shows that no kink passes through the point.
    """
    if not contracts(_contraction(jacobian(model, box))[1]):
        raise UndecidedError(
            f"a fixed point seems to lie {radius:g} from this population, but another as close cannot be ruled "
            "out. At a bifurcation there is no proof, and elsewhere it takes a closer point",
            more_digits(40),
        )


def _require_existence(model: Engine, centre: Array, box: Array, slope: Array, width: Number) -> None:
    """x − Y F(x) maps centre · (1 ± width) into its interior (Krawczyk's test), so F has a zero there.

    Widths are relative, so even the rarest frequency is positive throughout. Absent ones are exactly 0, in
    the box and in its image. The zero sums to 1 because every image does, so it lies in the simplex.
    """
    present = centre != 0
    if not (centre >= 0).all() or not (present.all() or (model.advance(box)[~present] == 0).all()):
        raise PrecisionError("the fixed point cannot be told from the boundary of the simplex")
    scale = centre[present]
    inverse, contraction = _contraction(slope[np.ix_(present, present)], scale)
    shift = BALLS.matmul(inverse, (centre - model.advance(centre))[present])
    reach = magnitudes(shift) + BALLS.matmul(magnitudes(contraction), scale * width)
    if not (reach < scale * width).all():
        raise PrecisionError("no fixed point could be enclosed near this population")


def _blocks_are_stable(model: Engine, box: Array) -> bool:
    """Whether perturbations that break symmetry die out. One that grows settles it, whatever the others do."""
    undecided = None
    for block in model.symmetry.blocks(box):
        try:
            # A block's entries have one sign, so its largest column sum is a norm.
            if not (largest(block.column_sums()) < 1 or is_stable(block.matrix())):
                return False
        except PrecisionError as error:
            undecided = error
    if undecided is not None:
        raise undecided
    if (unchecked := model.symmetry.unchecked) is not None:
        raise UndecidedError(f"stability among all strings cannot be proved here: {unchecked}", "use fewer blocks")
    return True
