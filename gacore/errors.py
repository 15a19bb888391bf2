"""The errors that the toolkit raises on purpose."""

from typing import NamedTuple


class Remedy(NamedTuple):
    """A way out of an error that is worded differently for a program and for the command line."""

    in_python: str
    in_commands: str


def more_digits(digits: int) -> Remedy:
    return Remedy(f"use arithmetic=Digits({digits})", f"use --digits {digits}")


class AdvisedError(Exception):
    """An error made as `Error(cause, *remedies)`. It reads "cause; one remedy, or another"."""

    @property
    def cause(self) -> str:
        """What went wrong."""
        return str(self.args[0]) if self.args else ""

    @property
    def remedies(self) -> tuple[str | Remedy, ...]:
        """The ways out that were given apart from the cause."""
        return self.args[1:]

    def message(self, *, in_commands: bool = False) -> str:
        """The cause and the remedies, for a program or for the command line."""
        ways = [
            way if isinstance(way, str) else way.in_commands if in_commands else way.in_python for way in self.remedies
        ]
        return f"{self.cause}; {', or '.join(ways)}" if ways else self.cause

    def __str__(self) -> str:
        return self.message()


class InputError(AdvisedError, ValueError):
    """Input that cannot be used. The message names the value and the way out.

    Parameters
    ----------
    cause : str
        What is wrong. It is kept as `cause`.
    *remedies : str
        Ways out, kept as `remedies`.

    Examples
    --------
    >>> import gadyn as gd
    >>> refusal = gd.UnitationModel.refusal(gd.GA(gd.Needle(2, 3), mutation=(0.1, 0.2)))
    >>> refusal.cause
    'the unitation model cannot represent this GA: the mutation rate differs between loci'
    >>> [remedy.in_python for remedy in refusal.remedies]
    ['use BlockModel', 'use FullModel', 'use simulate']
    """


class LimitError(InputError):
    """A request past a stated limit on size, refused before any work is done.

    Examples
    --------
    >>> import gadyn as gd
    >>> isinstance(gd.FullModel.refusal(gd.GA(gd.OneMax(100))), gd.LimitError)
    True
    """


class SolverError(AdvisedError, RuntimeError):
    """A numerical method did not reach an answer that can be trusted. It is made as `InputError` is.

    Examples
    --------
    >>> import gadyn as gd
    >>> try:
    ...     gd.find_fixed_point(gd.Map(lambda x: x * x + 1, {}, 0.0), 0.0)
    ... except gd.SolverError:
    ...     print("none found")
    none found
    """


class NotIsolatedError(SolverError):
    """Fixed points form a continuum, so they cannot be listed.

    Examples
    --------
    >>> import gadyn as gd
    >>> neutral = gd.GA(gd.UnitationTable([1, 1]), mutation=0)
    >>> try:
    ...     gd.fixed_points(gd.model_for(neutral))
    ... except gd.NotIsolatedError:
    ...     print("every population stands still")
    every population stands still
    """


class UndecidedError(SolverError):
    """Balls overlap where a decision needs them apart, as when a proof is asked for at a tie or a kink.

    Examples
    --------
    >>> import gadyn as gd
    >>> neutral = gd.UnitationModel(gd.GA(gd.UnitationTable([1, 1])))
    >>> try:
    ...     gd.certify(neutral, [0.5, 0.5])
    ... except gd.UndecidedError:
    ...     print("no proof")
    no proof
    """
