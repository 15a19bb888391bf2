"""The errors that the toolkit raises on purpose."""


class InputError(ValueError):
    """Input that cannot be used. The message names the value and the way out."""


class LimitError(InputError):
    """A request past a stated limit on size, refused before any work is done."""


class SolverError(RuntimeError):
    """A numerical method did not reach an answer that can be trusted."""


class NotIsolatedError(SolverError):
    """Fixed points form a continuum, so they cannot be listed."""


class UndecidedError(SolverError):
    """Balls overlap where a decision needs them apart."""
