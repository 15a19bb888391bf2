"""The one place where an engine is chosen for a GA."""

from fullmodel import FullModel
from gacore.arithmetic import ArithmeticChoice
from gacore.engine import ENGINES, Engine, require_ga
from gacore.errors import InputError, LimitError
from gacore.ga import GA
from gacore.scalars import Array
from gacore.validation import unknown
from unitation import UnitationModel

__all__ = ["ENGINES", "engine_for", "model_for"]

ENGINES["unitation"] = UnitationModel
ENGINES["full"] = FullModel


def model_for(ga: GA, arithmetic: ArithmeticChoice = "float64") -> Engine:
    """The smallest exact infinite-population model of a GA.

    That is the model with the fewest classes among those whose partition of the strings the GA respects.

    Parameters
    ----------
    ga : GA
        The genetic algorithm.
    arithmetic : {"float64", "exact"} or Digits
        The kind of number to compute with.

    Returns
    -------
    Engine
        A `UnitationModel` if the GA treats all loci alike, and otherwise a `FullModel`.

    Raises
    ------
    InputError
        If no engine takes the GA, with each one's reason. It is a `LimitError` if the GA is too large.

    Examples
    --------
    >>> import gadyn as gd
    >>> type(gd.model_for(gd.GA(gd.Needle(100, 3)))).__name__
    'UnitationModel'
    >>> gd.model_for(gd.GA(gd.Needle(4, 3), crossover=gd.OnePointCrossover())).space
    Strings(length=4)
    """
    return engine_for(ga, arithmetic)(ga, arithmetic)


def engine_for(
    ga: GA, arithmetic: ArithmeticChoice = "float64", *, engine: str | None = None, strings: Array | None = None
) -> type[Engine]:
    """The engine of that name, or else the smallest, if it takes the GA and can start from these rows of bits."""
    require_ga("a model", ga)
    if engine is not None and engine not in ENGINES:
        raise unknown("model", engine, ENGINES)
    candidates = ENGINES.values() if engine is None else [ENGINES[engine]]
    refusals: list[InputError] = []
    for candidate in sorted(candidates, key=lambda candidate: candidate.partition_for(ga).size):
        if (refusal := candidate.refusal(ga, arithmetic, strings)) is None:
            return candidate
        if not refusals or not isinstance(refusals[-1], LimitError):  # that larger ones are too large is no news
            refusals.append(refusal)
    raise type(refusals[-1])(", and ".join(refusal.cause for refusal in refusals), *refusals[-1].remedies)
