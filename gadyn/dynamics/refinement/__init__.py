"""Fixed points and folds to any number of digits. python-flint loads when they are first asked for."""

import numpy as np

from gacore.arithmetic import BALLS, Digits
from gacore.engine import Engine
from gacore.errors import InputError, LimitError
from gacore.model import Model, Path
from gacore.scalars import Array, Number
from gacore.validation import Scalar, Scalars

MOST_STATES = 2048
_GUARD_BITS = 64


def refine_fixed_point(model: Model, guess: Scalars) -> Array:
    """The fixed point near a guess, to many digits, by Newton's method.

    Parameters
    ----------
    model : UnitationModel or FullModel
        Its arithmetic is `Digits(n)`.
    guess : sequence of numbers
        A population near the fixed point.

    Returns
    -------
    ndarray
        Every frequency is right to n digits, the rarest included, and absent ones are exactly 0.

    Raises
    ------
    SolverError
        If there is no fixed point nearby, or a degenerate one.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.UnitationModel(gd.GA(gd.Needle(1, 2), mutation=0.25), gd.Digits(30))
    >>> str(gd.refine_fixed_point(model, [0.6, 0.4])[0])[:32]
    '0.640388203202207568727676231996'
    """
    from gadyn.dynamics.refinement.newton import FixedPointEquations, in_balls, with_rising_precision

    engine = require_engine(model, "refinement", MOST_STATES)
    bits = _bits(engine)
    given = engine.space.validate(guess, engine.arithmetic)
    if np.count_nonzero(given) == 1 and np.array_equal(engine.advance(given) != 0, given != 0):
        return engine.vertex(int(given.argmax()))  # a fixed vertex is exact, even where selection has a kink

    def attempt() -> Array:
        equations = FixedPointEquations(in_balls(engine))
        return equations.solve(model.space.validate(guess, BALLS), BALLS.number(2) ** -bits)

    return model.arithmetic.array(with_rising_precision(attempt, bits + _GUARD_BITS))


def refine_fold(model: Model, path: Path, value: Scalar, guess: Scalars) -> tuple[Number, Array]:
    """The fold near a guess, to many digits, by Newton's method on Moore and Spence's system.

    Parameters
    ----------
    model : UnitationModel or FullModel
        Its arithmetic is `Digits(n)`.
    path : str or callable
        The parameter: a dotted path, or a function from a value to a GA, which is called with mpmath numbers.
    value : number
        A value of the parameter near the fold.
    guess : sequence of numbers
        A population near the fold.

    Returns
    -------
    value : mpmath number
        The parameter at the fold, right to n digits.
    population : ndarray
        The fixed point there.

    Examples
    --------
    >>> import gadyn as gd
    >>> ga = gd.GA(gd.Needle(10, 6), mutation=0.1)
    >>> fold = gd.bifurcation_diagram(gd.UnitationModel(ga), "mutation.rate", (0.05, 0.1)).bifurcations[0]
    >>> model = gd.UnitationModel(ga, gd.Digits(30))
    >>> value, population = gd.refine_fold(model, "mutation.rate", fold.value, fold.population)
    >>> str(value)[:12]
    '0.0837023081'
    """
    from gadyn.dynamics.refinement.folds import FoldEquations
    from gadyn.dynamics.refinement.newton import in_balls, with_rising_precision

    engine = require_engine(model, "refinement", MOST_STATES)
    bits = _bits(engine)

    def attempt() -> tuple[Number, Array]:
        equations = FoldEquations(in_balls(engine), path)
        population = model.space.validate(guess, BALLS)
        return equations.solve(BALLS.number(value).mid(), population, BALLS.number(2) ** -bits)

    # The differences in the equations keep two thirds of the bits.
    fold, population = with_rising_precision(attempt, 3 * (bits + _GUARD_BITS) // 2)
    return model.arithmetic.number(fold), model.arithmetic.array(population)


def as_engine(model: object) -> Engine:
    if not isinstance(model, Engine):
        raise InputError(f"exact work needs a UnitationModel or a FullModel, not a {type(model).__name__}")
    return model


def require_engine(model: object, work: str, most_states: int) -> Engine:
    """`model`, if it is an engine small enough for `work` on dense matrices of balls."""
    model = as_engine(model)
    if model.space.size > most_states:
        raise LimitError(
            f"the model has {model.space.size:,} states, and {work} takes at most {most_states:,}: that is length "
            f"{most_states - 1:,} in UnitationModel and length {most_states.bit_length() - 1} in FullModel"
        )
    return model


def _bits(model: Engine) -> int:
    """The relative accuracy to reach. It covers the guard digits too, since they are printed."""
    arithmetic = model.arithmetic
    if not isinstance(arithmetic, Digits):
        raise InputError("the model does not say how many digits to reach; build it with arithmetic=Digits(40)")
    return int(arithmetic.context.prec)
