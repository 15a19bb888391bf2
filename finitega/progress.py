"""Where a kernel stands in its work, so that it can return to Python at any time and carry on from there."""

import numpy as np

from finitega.experiment import Experiment
from gacore.compilation import formula
from gacore.scalars import Array

DONE, PAUSED, NEEDS_FITNESS, NEEDS_FACTORS, NEEDS_STEP = range(5)
"""Why a kernel returned."""

RUN, STAGE, GENERATION, LEVELS, FATE, ROW, DUE, ENDED, STREAKS = range(9)
"""The entries of a kernel's `position`.

ROW is the next row of the records. DUE is the next generation that must be looked at even if nothing changes. A run
that has ENDED goes on only to decide a lasting condition. From STREAKS on is, for each criterion, the generation
after the first of its current streak, or 0.
"""

UNBORN = 0
"""The STAGE before a run. Each kernel has its own after that."""

EVOLVING, FIXED, EXTINCT = range(3)
"""A population's FATE: FIXED if it can no longer change, and EXTINCT if no string can breed."""


def new_position(experiment: Experiment) -> Array:
    return np.zeros(STREAKS + len(experiment.criteria), dtype=np.int64)


@formula(inline=True)
def begin_run(position: Array, stage: int) -> None:
    for k in range(GENERATION, len(position)):
        position[k] = 0
    position[STAGE] = stage
