"""The one place where an engine is chosen for a GA."""

from collections.abc import Iterable
from typing import Any

from fullmodel import FullModel
from gacore.arithmetic import ArithmeticChoice
from gacore.engine import ENGINES, Engine, require_ga
from gacore.errors import InputError, LimitError
from gacore.ga import GA
from gacore.model import Model, Path
from gacore.partitions.invariance import operator_violation
from gacore.scalars import Array, exact
from gacore.validation import unknown
from unitation import BlockModel, UnitationModel

__all__ = ["ENGINES", "engine_for", "model_for", "model_over"]

_LONGEST_IN_BLOCKS = 3000
_SMALL_STEP, _PRODUCTS_FOR_A_TERM = 10**7, 10
"""In multiplications of matrices' entries: a step that is quick anyway, and one of the full model's 3^ℓ terms."""

# From the fewest classes to the most.
ENGINES["unitation"] = UnitationModel
ENGINES["blocks"] = BlockModel
ENGINES["full"] = FullModel


def model_for(ga: GA, arithmetic: ArithmeticChoice = "float64") -> Engine:
    """The smallest exact infinite-population model of a GA.

    That is the model with the fewest classes among those whose partition of the strings the GA respects. Blocks that
    save so few classes that a step on strings is far quicker are passed over.

    Parameters
    ----------
    ga : GA
        The genetic algorithm.
    arithmetic : {"float64", "exact"} or Digits
        The kind of number to compute with.

    Returns
    -------
    Engine
        A `UnitationModel` if the GA treats all loci alike, a `BlockModel` if it treats some alike, and otherwise a
        `FullModel`.

    Raises
    ------
    InputError
        If no engine takes the GA, with each one's reason. It is a `LimitError` if the GA is too large.

    Examples
    --------
    >>> import gadyn as gd
    >>> type(gd.model_for(gd.GA(gd.Needle(100, 3)))).__name__
    'UnitationModel'
    >>> gd.model_for(gd.GA(gd.FlatRoyalRoad(4, 8))).space.size
    495
    >>> gd.model_for(gd.GA(gd.Needle(4, 3), crossover=gd.OnePointCrossover())).space
    Strings(length=4)
    """
    return engine_for(ga, arithmetic)(ga, arithmetic=arithmetic)


def engine_for(
    ga: GA, arithmetic: ArithmeticChoice = "float64", *, engine: str | None = None, strings: Array | None = None
) -> type[Engine]:
    """The engine of that name, or else the smallest, if it takes the GA and can start from these rows of bits."""
    require_ga("a model", ga)
    if engine is not None and engine not in ENGINES:
        raise unknown("model", engine, ENGINES)
    refusals: list[InputError] = []
    for candidate in ENGINES.values() if engine is None else [ENGINES[engine]]:
        if engine is None and candidate is BlockModel and not _gains_by_blocks(ga, arithmetic):
            continue
        if (refusal := candidate.refusal(ga, arithmetic, strings)) is None:
            return candidate
        if not refusals or not isinstance(refusals[-1], LimitError):  # that larger ones are too large is no news
            refusals.append(refusal)
    raise type(refusals[-1])(
        ", and ".join(dict.fromkeys(refusal.cause for refusal in refusals)), *refusals[-1].remedies
    )


def _gains_by_blocks(ga: GA, arithmetic: ArithmeticChoice) -> bool:
    """Whether blocks are worth trying, or worth a reason in a refusal."""
    if operator_violation(ga) is not None or ga.length > _LONGEST_IN_BLOCKS:
        return False
    space = BlockModel.partition_for(ga)
    if len(space.blocks) in (1, ga.length):
        return False
    on_strings = _SMALL_STEP + _PRODUCTS_FOR_A_TERM * 3**ga.length
    return sum(BlockModel.work(ga, space)) <= on_strings or FullModel.refusal(ga, arithmetic) is not None


def model_over(model: Model, path: Path, span: Iterable[Any] | None) -> Model:
    """The model, or one on finer classes if a parameter tells its blocks apart somewhere in a range."""
    if not isinstance(model, BlockModel) or span is None:
        return model
    try:
        low, high = (float(exact(end)) for end in span)
        values = (low, high, *(low + part * (high - low) for part in (8 / 17, 13 / 17)))
        gas = [model.ga.with_parameter(path, value) if isinstance(path, str) else path(value) for value in values]
    except TypeError, ValueError:  # the analysis says what is wrong with its arguments
        return model
    if not all(isinstance(ga, GA) and ga.length == model.length for ga in gas) or all(
        map(model.space.respected_by, gas)
    ):
        return model
    generic = engine_for(gas[-1], model.arithmetic)
    return generic.on(generic.partition_for(gas[-1]), model.ga, model.arithmetic)
