"""The mean time from an exact chain: of populations, or of a lone parent."""

import math
from dataclasses import replace

from finitega import Experiment
from fullmodel import FullModel
from gacore.errors import InputError, SolverError
from gacore.replacement import Comma, Plus
from gadyn.finite.conditions import OPTIMUM, Condition, Fitness, Share
from gadyn.finite.escape.sampling import Estimate, NoEstimateError
from gadyn.finite.markov import MarkovChain
from gadyn.finite.methods import refusal
from gadyn.finite.runtime import expected_runtime
from gadyn.finite.starts import StartLike
from unitation import UnitationModel


def by_exact_chain(experiment: Experiment, start: StartLike, until: Condition, most_states: int) -> Estimate:
    if until.lasting > 1:
        raise NoEstimateError("the exact chain has no lasting conditions")
    try:
        if experiment.size == 1 and isinstance(experiment.ga.replacement, Plus | Comma):
            return Estimate(_of_lone_parent(experiment, start, until))
        return Estimate(_of_populations(experiment, start, until, most_states))
    except (InputError, SolverError) as error:
        raise NoEstimateError(error.cause) from None


def _of_lone_parent(experiment: Experiment, start: StartLike, until: Condition) -> float:
    if isinstance(until, Share) and until.below is None and (start is None or isinstance(start, str)):
        if isinstance(until.target, Fitness):
            return float(expected_runtime(experiment.ga, start=start, stop_at=until.target.at_least).generations)
        if until.target == OPTIMUM:
            return float(expected_runtime(experiment.ga, start=start).generations)
    raise NoEstimateError("the chain of a lone parent runs from one string or a random one, up to a fitness")


def _of_populations(experiment: Experiment, start: StartLike, until: Condition, most_states: int) -> float:
    ga, size = experiment.ga, experiment.size
    on_classes = refusal(experiment, "classes") is None
    if not on_classes and refusal(experiment, "strings") is not None:
        raise NoEstimateError("the exact chain needs short strings or classes, and children that are independent draws")
    kinds = ga.length + 1 if on_classes else 1 << ga.length
    if max(kinds, size) > most_states or math.comb(size + kinds - 1, size) > most_states:
        raise NoEstimateError(f"the exact chain has over {most_states:,} states")
    model = UnitationModel(replace(ga, crossover=None)) if on_classes else FullModel(ga)
    return float(MarkovChain(model, size).expected_hitting_time(until, start))
