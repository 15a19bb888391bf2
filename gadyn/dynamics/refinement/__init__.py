"""Fixed points and folds to any number of digits. python-flint loads when they are first asked for."""

from typing import Any

import numpy as np

from gacore.arithmetic import BALLS, Digits
from gacore.engine import Engine
from gacore.errors import InputError, LimitError
from gacore.model import Model, Path
from gacore.scalars import Array, Number

MOST_STATES = 2048
_GUARD_BITS = 64


def refine_fixed_point(model: Model, guess: Any) -> Array:
    """The fixed point of a `Digits` model near `guess`, with every frequency right to the model's digits.

    That includes the rarest, and absent ones are exactly 0. Raises SolverError if there is no such point
    nearby, or if it is degenerate.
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


def refine_fold(model: Model, path: Path, value: Number, guess: Any) -> tuple[Number, Array]:
    """The parameter and the population at the fold near (`value`, `guess`), right to the model's digits.

    `path` is a dotted path, or a function from a value to a GA, which is called with mpmath numbers.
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
