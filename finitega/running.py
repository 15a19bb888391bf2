"""A batch of runs from start to end: the unit of work that goes to a thread, a process or another machine."""

from collections.abc import Callable

from finitega.counts import Counts
from finitega.experiment import Experiment, Records
from finitega.individuals import Individuals
from finitega.progress import GENERATION, RUN
from finitega.steady_state import SteadyState, flip_distribution


def run_batch(experiment: Experiment, first: int, runs: int, report: Callable[[float], None]) -> Records:
    """The records of runs `first` to `first + runs`. `report` hears often how many are done, and may raise."""
    records = Records.empty(experiment, runs)
    batch: Counts | SteadyState | Individuals
    if experiment.model is not None:
        batch = Counts(experiment, first, records)
    elif (flips := flip_distribution(experiment)) is not None:
        batch = SteadyState(experiment, first, records, flips)
    else:
        batch = Individuals(experiment, first, records)
    while batch.advance():
        report(min(batch.position[RUN] + batch.position[GENERATION] / (experiment.generations + 1), runs))
    return records
