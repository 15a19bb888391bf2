"""The command line."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence

import typer

from gacore.errors import InputError, SolverError
from gadyn.cli.commands import app
from gadyn.cli.output import note


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. The exit status is 2 for bad input and 1 for work that failed, each with one line."""
    if arguments is None:
        _prepare_process()
        arguments = sys.argv[1:]
    try:
        return app(list(arguments) or ["--help"], prog_name="gadyn", standalone_mode=False) or 0
    except typer.TyperException as error:
        status, message = 2, f"{error.format_message()} See --help."
    except OSError as error:
        status, message = 2, str(error)
    except (InputError, SolverError) as error:
        status, message = 2 if isinstance(error, InputError) else 1, error.message(in_commands=True)
    except MemoryError:
        status, message = 1, "out of memory; use a shorter string, a smaller population or fewer generations"
    note("error: " + " ".join(message.split()))
    return status


def _prepare_process() -> None:
    # Numba's start-up makes a great many lasting objects, and searching them for garbage is a quarter of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
