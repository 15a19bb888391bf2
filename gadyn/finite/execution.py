"""Independent tasks on the cores or on any executor, with a progress bar and a prompt Ctrl-C."""

import math
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import Context, ContextVar, copy_context
from functools import partial
from itertools import pairwise
from queue import Empty, SimpleQueue
from typing import Any

from gacore.errors import InputError
from gacore.validation import COUNT
from gadyn.results.progress import progress

_FEWEST_OPERATIONS_IN_A_BATCH = 10**7
_BATCHES_FOR_EACH_WORKER = 16


class Tether:
    """A task's line to the caller: it reports how much is done, and learns when to give up."""

    def __init__(self, cores: int = 1, on_report: Callable[[], None] | None = None) -> None:
        self.cores, self.on_report, self.done, self.cut = cores, on_report, 0.0, False

    def __call__(self, done: float) -> None:
        self.done = done
        if self.cut:
            raise CancelledError
        if self.on_report is not None:
            self.on_report()

    def __reduce__(self) -> tuple[Any, ...]:
        return Tether, ()  # it does not reach into another process


_enclosing: ContextVar[Tether | None] = ContextVar("enclosing", default=None)
"""Set while a task runs, so that work within it keeps to the task's share of the cores and shows no bar."""


def worker_count(executor: Executor | None, workers: int | None, in_python: bool = False) -> int:
    """How many tasks may run at once. Threads gain nothing on work `in_python`, which need not be safe in them."""
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(
            f"executor is {executor!r}, but must be a concurrent.futures.Executor; for Dask, pass "
            "client.get_executor(), and for a number of threads, pass workers="
        )
    if workers is not None:
        return int(COUNT.check("workers", workers))
    if in_python and executor is None:
        return 1
    if (outer := _enclosing.get()) is not None:
        return outer.cores
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def batches(
    runs: int, operations: float, workers: int, executor: Executor | None, fewest: int = 1
) -> list[tuple[int, int]]:
    """(first run, runs) for batches that balance the load, given about how many operations all the runs take."""
    if workers == 1 and executor is None:
        return [(0, runs)]
    worthwhile = max(
        math.ceil(min(operations / _FEWEST_OPERATIONS_IN_A_BATCH, runs)), 1 if executor is None else workers
    )
    count = min(runs, max(runs // fewest, workers), worthwhile, _BATCHES_FOR_EACH_WORKER * workers)
    return [(start, stop - start) for start, stop in pairwise(runs * k // count for k in range(count + 1))]


def perform(
    work: Callable[..., Any],
    tasks: Sequence[tuple[Any, ...]],
    sizes: Sequence[int],
    label: str,
    executor: Executor | None,
    workers: int,
    collect: Callable[[int, Any], None],
) -> None:
    """Call `work(*task, tether)` for each task, and hand `collect` its index and result as it finishes."""
    outer, due = _enclosing.get(), 0.0
    tethers = [Tether(max(workers // max(len(tasks), 1), 1)) for _ in tasks]
    with ExitStack() as stack:
        report = stack.enter_context(progress(label)) if outer is None else None

        def refresh() -> None:
            nonlocal due
            if report is not None and time.monotonic() > due:  # a sweep has very many tethers to add up
                report(int(sum(tether.done for tether in tethers)), sum(sizes))
                due = time.monotonic() + 0.1
            elif outer is not None:
                outer(outer.done)

        def finish(index: int, result: Any) -> None:
            tethers[index].done = sizes[index]
            collect(index, result)

        if executor is None and min(workers, len(tasks)) <= 1:
            for index, (task, tether) in enumerate(zip(tasks, tethers, strict=True)):
                tether.on_report = refresh
                finish(index, _tethered(work, task, tether))
                refresh()
            return
        if executor is None:
            executor = ThreadPoolExecutor(workers, initializer=_inherit, initargs=(copy_context(),))
            stack.callback(executor.shutdown, wait=False)
        from gadyn.finite.parcels import Parcel, outcome, users_modules

        modules = [] if isinstance(executor, ThreadPoolExecutor) else users_modules()
        parcels = [Parcel(partial(_tethered, work, *pair), modules) for pair in zip(tasks, tethers, strict=True)]
        pending: dict[Future[Any], int] = {}
        finished: SimpleQueue[Future[Any]] = SimpleQueue()
        try:
            for index, parcel in enumerate(parcels):
                future = executor.submit(parcel)
                pending[future] = index
                future.add_done_callback(finished.put)
            while pending:
                refresh()
                try:
                    future = finished.get(timeout=0.1)
                except Empty:
                    continue
                finish(pending.pop(future), outcome(future))
        finally:
            for future, index in pending.items():
                tethers[index].cut = True
                future.cancel()


def _inherit(context: Context) -> None:
    """Give a thread its caller's context, so that the work in it knows that a bar is already shown."""
    for variable, value in context.items():
        variable.set(value)


def _tethered(work: Callable[..., Any], task: tuple[Any, ...], tether: Tether) -> Any:
    tether(0)
    token = _enclosing.set(tether)
    try:
        return work(*task, tether)
    finally:
        _enclosing.reset(token)
