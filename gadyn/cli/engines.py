"""The model that a command runs, and a second run on strings where classes do not give the whole answer."""

from collections.abc import Callable

from gacore.arithmetic import FLOAT64, Digits
from gacore.engine import Engine
from gacore.errors import InputError, SolverError
from gacore.ga import GA
from gacore.scalars import Array
from gacore.validation import COUNT
from gadyn.cli.output import note
from gadyn.dynamics.engines import ENGINES, engine_for
from gadyn.dynamics.region import Region


def build_model(ga: GA, choice: str | None, digits: str | None = None, strings: Array | None = None) -> Engine:
    """The model that --model and --digits ask for, able to start from `strings`."""
    arithmetic = FLOAT64 if digits is None else Digits(COUNT.check("--digits", digits))
    return engine_for(ga, arithmetic, engine=choice, strings=strings)(ga, arithmetic=arithmetic)


def whole_answer[Answer](
    analyse: Callable[[Engine], Answer], model: Engine, choice: str | None, affordable: int
) -> Answer:
    """`analyse(model)`, and again on strings if classes give less and the length is at most `affordable`."""
    answer = analyse(model)
    # A region on classes joins up slices where it has asymmetric attractors, and on strings follows their curves.
    is_sliced = isinstance(answer, Region) and answer.asymmetric and model.length <= affordable
    if choice is not None or not (is_sliced or _is_uncounted(answer)):
        return answer
    full = ENGINES["full"]
    refusal = full.refusal(model.ga, model.arithmetic)
    if refusal is not None or model.length > affordable:
        way = "`gadyn simulate` shows where runs go" if refusal else "--model full searches for them, slowly"
        note(f"symmetry breaks, and at length {model.length} some asymmetric attractors may be left uncounted; {way}")
        return answer
    note("symmetry breaks, so moving to the full model")
    try:
        return whole_answer(analyse, full(model.ga, model.arithmetic), "full", affordable)
    except (SolverError, InputError) as error:
        note(f"the full model failed, so this is {model.title}'s answer: {error.message(in_commands=True)}")
        return answer


def _is_uncounted(answer: object) -> bool:
    return bool(getattr(answer, "uncounted", False) or getattr(answer, "uncounted_intervals", ()))
