"""What the options of `gadyn escape` mean: its goal, and the attractor whose barrier is wanted."""

import gadyn as gd
from gacore.errors import InputError, SolverError
from gacore.partitions import UnitationClasses
from gacore.validation import REAL
from gadyn.cli.engines import build_model
from gadyn.cli.output import note, working
from gadyn.cli.starts import GivenStart
from gadyn.finite.conditions import OPTIMUM, Target

_SETTLING_GENERATIONS = 20_000


def read_goal(until: str | None, stop_at: str | None, share: str | None, below: str | None, length: int) -> gd.Share:
    if until is not None and stop_at is not None:
        raise InputError("--until and --stop-at both name the goal; give one")
    if share is not None and below is not None:
        raise InputError("--share and --below exclude each other; give one")
    least, most = (None if text is None else REAL.check("the share", text) for text in (share, below))
    if stop_at in (None, OPTIMUM):
        return gd.Share(_target(OPTIMUM if until is None else until, length), least, below=most)
    return gd.Share(gd.Fitness(REAL.check("--stop-at, unless it is optimum,", stop_at)), least, below=most)


def _target(text: str, length: int) -> Target:
    if text == OPTIMUM or (len(text) == length and not text.strip("01*")):
        return text
    ends, numbers = text.split(".."), UnitationClasses(length).labels()
    if len(ends) > 2 or any(end not in numbers for end in ends) or int(ends[0]) > int(ends[-1]):
        raise InputError(
            f"--until is {text!r}, but must be optimum, a string or schema of length {length}, a number of ones up "
            f"to {length}, or a range of them such as 0..{length // 2}; for a fitness, use --stop-at"
        )
    return int(text) if len(ends) == 1 else range(int(ends[0]), int(ends[1]) + 1)


def attractor_from(ga: gd.GA, start: GivenStart, choice: str | None) -> gd.FixedPoint:
    """The fixed point at which an infinite population settles."""
    model = build_model(ga, choice, strings=start.strings())
    with working("iterating"):
        return gd.find_fixed_point(model, gd.iterate(model, start.population(model), _SETTLING_GENERATIONS).final)


def barrier_to_draw(ga: gd.GA, start: GivenStart, choice: str | None) -> gd.Barrier | None:
    """The barrier to a few digits, or None with a note, since the times stand without it."""
    try:
        return gd.escape_barrier(attractor_from(ga, start, choice), precision=1e-4)
    except (InputError, SolverError) as error:
        note(f"no barrier to set beside the times: {error.message(in_commands=True)}")
        return None
