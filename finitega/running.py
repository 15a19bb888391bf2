"""A batch of runs from start to end: the unit of work that goes to a thread, a process or another machine."""

from collections.abc import Callable

from finitega.counts import Counts
from finitega.experiment import Experiment, Records
from finitega.individuals import Individuals
from finitega.recording import GENERATION, RUN


def run_batch(experiment: Experiment, first: int, runs: int, report: Callable[[float], None]) -> Records:
    """The records of runs `first` to `first + runs`. `report` hears often how many are done, and may raise."""
    records = Records.empty(experiment, runs)
    batch = (Individuals if experiment.model is None else Counts)(experiment, first, records)
    while batch.advance():
        report(batch.position[RUN] + batch.position[GENERATION] / (experiment.generations + 1))
    return records
