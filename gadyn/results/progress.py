"""A progress bar for work that turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

type Report = Callable[[int, int | None], None]
"""Takes how much is done, and of how much if that is known."""

_PATIENCE_IN_SECONDS = 1
_is_shown = ContextVar("is_shown", default=False)


@contextmanager
def progress(label: str) -> Iterator[Report]:
    """Shows a bar after a second, in a terminal or a notebook. Of nested work, only the outermost is shown."""
    if _is_shown.get() or (not (sys.stderr and sys.stderr.isatty()) and "ipykernel" not in sys.modules):
        yield lambda done, total: None
        return
    start, update = time.monotonic(), None
    with _is_shown.set(True), ExitStack() as stack:

        def report(done: int, total: int | None) -> None:
            nonlocal update
            if update is None and time.monotonic() > start + _PATIENCE_IN_SECONDS:
                update = _open_bar(stack, label)
            if update is not None:
                update(done, total)

        yield report


def _open_bar(stack: ExitStack, label: str) -> Report:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    bar = stack.enter_context(Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4))
    task = bar.add_task(label, total=None)
    return lambda done, total: bar.update(task, completed=done, total=total)
