"""The choice between making every child and drawing counts, with the limits and the size of each."""

from dataclasses import replace
from typing import Literal, get_args

import numpy as np

from finitega import Experiment, word_count
from fullmodel import FullModel, enumerate_crossover, enumerate_mutation
from gacore.arithmetic import FLOAT64
from gacore.crossover import GenePool
from gacore.errors import InputError, LimitError
from gacore.ga import GA
from gacore.replacement import Comma, Elitism
from gacore.scalars import Array
from gacore.selection.base import is_compiled
from gacore.validation import unknown
from unitation import UnitationModel

type Method = Literal["auto", "individuals", "classes", "strings"]
METHODS = get_args(Method.__value__)
MOST_POPULATION_BYTES = 8 << 30


def require_fitting_replacement(ga: GA, size: int) -> None:
    if isinstance(ga.replacement, Comma) and ga.replacement.offspring < size:
        raise InputError(
            f"{ga.replacement!r} cannot fill a population of {size:,}, because only children survive",
            f"give it {size:,} offspring or more",
            "use Plus",
        )
    if isinstance(ga.replacement, Elitism) and ga.replacement.count >= size:
        raise InputError(f"{ga.replacement!r} leaves no room for a child in a population of {size:,}", "keep fewer")


def crosses(ga: GA) -> bool:
    return ga.crossover is not None and ga.crossover.rate != 0


def calls_python(ga: GA) -> bool:
    return not is_compiled(ga.selection) or bool(ga.landscape.terms().functions)


def with_method(experiment: Experiment, method: str) -> tuple[Experiment, str]:
    """The experiment with the model that the method needs, and the method's name. "auto" takes the cheapest."""
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if method == "auto":
        ranked = sorted(METHODS[1:], key=lambda name: generation_size(experiment, name))
        method = next((name for name in ranked if refusal(experiment, name) is None), "individuals")
    if (error := refusal(experiment, method)) is not None:
        raise error
    ga = experiment.ga
    if method == "classes":
        model = UnitationModel(replace(ga, crossover=None))
        return replace(experiment, model=model, transmission=model.mutation_rows[:, None]), method
    if method == "strings":
        return replace(experiment, model=FullModel(ga), transmission=_transmission(ga)), method
    return experiment, method


def _has_transmission(ga: GA) -> bool:
    """Whether a table of every mating's children is quicker than a call of the full model."""
    return ga.length <= 5 and not isinstance(ga.crossover, GenePool) if crosses(ga) else ga.length <= 8


def _transmission(ga: GA) -> Array | None:
    if not _has_transmission(ga):
        return None
    strings = np.arange(1 << ga.length)
    mutated = enumerate_mutation(ga.mutation, strings, FLOAT64)
    if ga.crossover is None or not crosses(ga):
        return mutated[:, None]
    mated: Array = enumerate_crossover(ga.crossover, strings, FLOAT64) @ mutated
    return mated


def refusal(experiment: Experiment, method: str) -> InputError | None:
    """Why a method cannot run the experiment exactly, or None."""
    ga = experiment.ga
    if method == "individuals":
        if (needed := population_bytes(experiment)) <= MOST_POPULATION_BYTES:
            return None
        return LimitError(
            f"a population of {experiment.size:,} strings needs {needed / 2**30:.3g} GiB with its children (the limit "
            f"is {MOST_POPULATION_BYTES >> 30}); make it smaller. Any size runs as counts, where strings are short, or "
            "fitness is of unitation and there is no crossover, with the default children, sampling and replacement"
        )
    if ga.replacement is not None:
        cause = "it has a replacement"
    elif experiment.universal or (experiment.children == 2 and crosses(ga) and not isinstance(ga.crossover, GenePool)):
        cause = "its children are not independent draws"
    elif experiment.record & {"populations", "last_population"}:
        cause = "populations are recorded"
    elif method == "strings":
        return FullModel.refusal(ga)
    elif crosses(ga):
        cause = "with crossover it matters where the ones are"
    elif experiment.record & {"counts", "last_counts"} or any(
        criterion.members and criterion.members.schemas for criterion in experiment.criteria
    ):
        cause = "classes do not show strings or schemas"
    else:
        return UnitationModel.refusal(replace(ga, crossover=None))
    return InputError(f'this GA cannot run as counts of {method}: {cause}; simulate it with method="individuals"')


def population_bytes(experiment: Experiment) -> int:
    string, size = 8 * word_count(experiment.ga.length), experiment.size
    place = 24 + (0 if experiment.ga.landscape.unitation_values() is not None else 48)
    copies = 2 + (experiment.start.copies is not None) + (experiment.selection.parent_count(size) is not None)
    contest = 0 if experiment.ga.replacement is None else size + 2 * experiment.offspring
    return size * (copies * string + place) + contest * (string + place)


def generation_size(experiment: Experiment, method: str) -> float:
    """About how many operations a generation takes. It decides the method, and so which runs a seed gives."""
    ga = experiment.ga
    if method == "classes":
        return 600 + 60 * ga.length
    if method == "strings" and _has_transmission(ga):
        return 600 + 60 * 2.0**ga.length + (8.0 if crosses(ga) else 4.0) ** ga.length / 5
    if method == "strings":
        length = min(ga.length, 64)
        return 60_000 + 100 * 2.0**length + 2 * crosses(ga) * 3.0**length
    per_child = 2000 if ga.landscape.terms().functions else 3 + 5 * word_count(ga.length)
    return 800 + per_child * max(experiment.size, experiment.offspring)
