"""Whether a command seeks the unstable points too."""

import numpy as np

import gadyn as gd
from gacore.engine import Engine
from gacore.errors import InputError
from gadyn.cli.output import note
from gadyn.dynamics.engines import engine_for

_FEWEST_PEAKS, _SHORTEST = 4, 6
"""From here on a table is rugged: its saddles far outnumber its attractors, and each costs far more to find."""


def skips_saddles(model: Engine, stable_only: bool, everything: bool, period: int) -> bool:
    """What --stable-only or --all says. Without either, they are skipped on a rugged table, with a note."""
    if stable_only and everything:
        raise InputError("--stable-only leaves out the unstable points and --all asks for them; give one of the two")
    if stable_only or everything or period > 1 or model.length < _SHORTEST or engine_for(model.ga) is not gd.FullModel:
        return stable_only
    optima = gd.local_optima(model.ga)
    if optima.strict.sum() + len(np.unique(optima.fitness[~optima.strict])) < _FEWEST_PEAKS:
        return False
    note(f"the landscape has {len(optima):,} local optima, so only attractors are sought; --all seeks the saddles too")
    return True
