"""Results go to standard output and to files. Notes and progress go to standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gacore.errors import InputError
from gadyn.results.atomic import replacing, require_writable
from gadyn.results.storage import file_format

_FIGURE_SUFFIXES = (".png", ".pdf", ".svg", ".eps", ".jpg", ".jpeg", ".tif", ".tiff")


@dataclass(frozen=True)
class Destination:
    """Where a result is to go. It is checked when made, so that no work is lost to a bad path."""

    file: Path | None
    as_json: bool
    figure: Path | None = None

    def __post_init__(self) -> None:
        if self.file is not None:
            file_format(self.file)
            require_writable(self.file)
        if self.figure is not None:
            if self.figure.suffix.lower() not in _FIGURE_SUFFIXES:
                raise InputError(f"cannot draw to {self.figure}; end its name in one of {', '.join(_FIGURE_SUFFIXES)}")
            require_writable(self.figure)

    def deliver(self, result: Any, *, every_row: bool = True) -> None:
        if self.file is not None:
            result.save(self.file)
        print(result.to_json() if self.as_json else result.to_text(every_row))
        sys.stdout.flush()
        if self.figure is not None:
            _draw(result, self.figure)


def _draw(result: Any, path: Path) -> None:
    import matplotlib

    matplotlib.use("Agg")
    from matplotlib import pyplot

    figure = result.plot().figure
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=200)
    pyplot.close(figure)


def note(message: str) -> None:
    print(f"gadyn: {message}", file=sys.stderr)


@contextmanager
def working(label: str) -> Iterator[None]:
    """A spinner with the time so far, if a person is watching."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), label, TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as progress:
        progress.add_task(label, total=None)
        yield
