"""The choice between making every child and drawing counts, with the limits and rough costs of each."""

from dataclasses import replace

import numpy as np

from finitega.experiment import Experiment
from finitega.packing import word_count
from fullmodel import FullModel
from gacore.arithmetic import FLOAT64
from gacore.crossover import GenePool
from gacore.errors import InputError, LimitError
from gacore.ga import GA
from gacore.mutation import BitFlip, MaskMutation
from gacore.scalars import Array
from gacore.selection.base import is_compiled
from gacore.validation import unknown
from gadyn.exact.enumeration import enumerate_crossover, enumerate_mutation
from unitation import UnitationModel
from unitation.variation import ClassMutation

METHODS = ("auto", "individuals", "classes", "strings")
MOST_POPULATION_BYTES = 8 << 30


def crosses(ga: GA) -> bool:
    return ga.crossover is not None and ga.crossover.rate != 0


def calls_python(ga: GA) -> bool:
    return not is_compiled(ga.selection) or bool(ga.landscape.terms().functions)


def with_method(experiment: Experiment, method: str) -> tuple[Experiment, str]:
    """The experiment with the model that the method needs, and the method's name. "auto" takes the cheapest."""
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if method == "auto":
        ranked = sorted(METHODS[1:], key=lambda name: generation_seconds(experiment, name))
        method = next((name for name in ranked if refusal(experiment, name) is None), "individuals")
    if (error := refusal(experiment, method)) is not None:
        raise error
    ga = experiment.ga
    if method == "classes":
        rows = ClassMutation(ga.mutation, ga.length, FLOAT64).rows
        return replace(experiment, model=UnitationModel(replace(ga, crossover=None)), heredity=rows[:, None]), method
    if method == "strings":
        return replace(experiment, model=FullModel(ga), heredity=_heredity(ga)), method
    return experiment, method


def _has_heredity(ga: GA) -> bool:
    """Whether a table of every mating's children is quicker than a call of the full model."""
    return ga.length <= 5 and not isinstance(ga.crossover, GenePool) if crosses(ga) else ga.length <= 8


def _heredity(ga: GA) -> Array | None:
    if not _has_heredity(ga):
        return None
    assert isinstance(ga.mutation, BitFlip | MaskMutation)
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
            f"a population of {experiment.size:,} strings needs {needed / 2**30:.3g} GiB (the limit is "
            f"{MOST_POPULATION_BYTES >> 30}); make it smaller. Any size runs as counts, where strings are short, or "
            "fitness is of unitation and there is no crossover, with the default children and sampling"
        )
    if experiment.universal or (experiment.children == 2 and crosses(ga) and not isinstance(ga.crossover, GenePool)):
        cause = "its children are not independent draws"
    elif experiment.record & {"populations", "last_population"}:
        cause = "populations are recorded"
    elif method == "strings":
        return FullModel.refusal(ga)
    elif crosses(ga):
        cause = "with crossover it matters where the ones are"
    elif experiment.record & {"counts", "last_counts"} or any(
        probe.members and probe.members.schemas for probe in experiment.probes
    ):
        cause = "classes do not show strings or schemas"
    else:
        return UnitationModel.refusal(replace(ga, crossover=None))
    return InputError(f'this GA cannot run as counts of {method}: {cause}; simulate it with method="individuals"')


def population_bytes(experiment: Experiment) -> int:
    words = 2 if experiment.start.copies is None else 3
    levels = 0 if experiment.ga.landscape.unitation_values() is not None else 48
    return experiment.size * (8 * words * word_count(experiment.ga.length) + 24 + levels)


def generation_seconds(experiment: Experiment, method: str) -> float:
    """A generation's rough cost. It is a formula and not a timing, so that a seed always means the same method."""
    ga = experiment.ga
    if method == "classes":
        return 6e-7 + 6e-8 * ga.length
    if method == "strings" and _has_heredity(ga):
        return 6e-7 + 6e-8 * 2.0**ga.length + 2e-10 * (8.0 if crosses(ga) else 4.0) ** ga.length
    if method == "strings":
        length = min(ga.length, 64)
        return 6e-5 + 1e-7 * 2.0**length + 2e-9 * crosses(ga) * 3.0**length
    per_child = 2e-6 if ga.landscape.terms().functions else 3e-9 + 5e-9 * word_count(ga.length)
    return 8e-7 + per_child * experiment.size
