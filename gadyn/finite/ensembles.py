"""Making an experiment's runs in batches, and gathering their records within a limit on memory."""

from concurrent.futures import Executor

import finitega
from finitega import Experiment, Records
from gacore.errors import LimitError
from gadyn.finite.execution import batches, perform, worker_count
from gadyn.finite.methods import MOST_POPULATION_BYTES, calls_python, generation_size, population_bytes
from gadyn.results.text import counted

MOST_RECORD_BYTES = 4 << 30
LONGEST_COUNTED = 28


def require_room(records: str, size: int, way_out: str) -> None:
    if size > MOST_RECORD_BYTES:
        raise LimitError(f"{records} need {size / 2**30:.3g} GiB (the limit is {MOST_RECORD_BYTES >> 30}); {way_out}")


def usable_workers(experiment: Experiment, method: str, executor: Executor | None, workers: int | None) -> int:
    """How many batches may run at once, given what is Python code and what fits in memory."""
    steps_in_python = experiment.model is not None and experiment.transmission is None
    count = worker_count(executor, workers, steps_in_python or calls_python(experiment.ga))
    if method == "individuals" and executor is None:
        count = min(count, MOST_POPULATION_BYTES // population_bytes(experiment))
    return count


def run_ensemble(
    experiment: Experiment, method: str, runs: int, executor: Executor | None, workers: int | None
) -> Records:
    """The records of all the runs."""
    if experiment.record & {"counts", "last_counts"} and experiment.ga.length > LONGEST_COUNTED:
        raise LimitError(
            f"counts of 2^{experiment.ga.length} strings are too many (the limit is length {LONGEST_COUNTED}); "
            'record "populations" or "unitation"'
        )
    require_room(
        f"the records of {counted(runs, 'run')} of {counted(experiment.generations, 'generation')}",
        experiment.record_bytes(runs),
        "record less, pass record_every=100, or use waiting_time, which records nothing",
    )
    count = usable_workers(experiment, method, executor, workers)
    parts = batches(runs, generation_size(experiment, method) * (experiment.generations + 1) * runs, count, executor)
    whole = [] if len(parts) == 1 else [Records.empty(experiment, runs)]

    def collect(index: int, records: Records) -> None:
        if len(parts) == 1:
            whole.append(records)
            return
        first, size = parts[index]
        for target, source in zip(whole[0], records, strict=True):
            target[first : first + size] = source

    tasks, sizes = [(experiment, *part) for part in parts], [size for _, size in parts]
    perform(finitega.run_batch, tasks, sizes, "simulating", executor, count, collect)
    return whole[0]
