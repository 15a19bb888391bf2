"""Choosing the smallest engine that gives the whole answer."""

from collections.abc import Callable
from typing import Any

from fullmodel import FullModel
from gacore.arithmetic import FLOAT64, Arithmetic, Digits
from gacore.engine import Engine
from gacore.errors import InputError, LimitError, SolverError
from gacore.ga import GA
from gacore.validation import COUNT
from gadyn.cli.options import ModelChoice
from gadyn.cli.output import note, working
from unitation import UnitationModel


def arithmetic_of(digits: str | None) -> Arithmetic:
    return FLOAT64 if digits is None else Digits(COUNT.check("--digits", digits))


def smallest_engine(ga: GA, choice: ModelChoice, arithmetic: Arithmetic = FLOAT64) -> Engine:
    if choice is not ModelChoice.AUTO:
        return (FullModel if choice is ModelChoice.FULL else UnitationModel)(ga, arithmetic)
    on_classes = UnitationModel.refusal(ga, arithmetic)
    if on_classes is None:
        return UnitationModel(ga, arithmetic)
    on_strings = FullModel.refusal(ga, arithmetic)
    if on_strings is None:
        return FullModel(ga, arithmetic)
    if isinstance(on_classes, LimitError):
        raise on_classes
    causes = (str(refusal).partition("; use ")[0] for refusal in (on_classes, on_strings))
    raise LimitError("{}, and {}; use `gadyn simulate`, or a shorter string".format(*causes))


def whole_answer[Answer](
    analyse: Callable[[Engine], Answer], model: Engine, choice: ModelChoice, affordable: int
) -> Answer:
    """`analyse(model)`, and again on strings if symmetry breaks and the length is at most `affordable`."""
    with working(f"{type(model).__name__} at length {model.length}"):
        answer = analyse(model)
    if choice is not ModelChoice.AUTO or not isinstance(model, UnitationModel) or not _is_uncounted(answer):
        return answer
    refusal = FullModel.refusal(model.ga, model.arithmetic)
    if refusal is not None or model.length > affordable:
        way = "`gadyn simulate` shows where runs go" if refusal else "--model full searches for them, slowly"
        note(f"symmetry breaks, and at length {model.length} the asymmetric attractors are left uncounted; {way}")
        return answer
    note("symmetry breaks, so moving to the full model")
    try:
        return whole_answer(analyse, FullModel(model.ga, model.arithmetic), choice, affordable)
    except (SolverError, InputError) as error:
        note(f"the full model failed, so this is the unitation model's answer: {error}")
        return answer


def _is_uncounted(answer: Any) -> bool:
    return bool(getattr(answer, "uncounted", False) or getattr(answer, "uncounted_intervals", ()))
