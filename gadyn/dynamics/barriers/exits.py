"""Whether a fixed point is a way out of an attractor's basin, and a first path to it."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from gacore.engine import Engine
from gacore.errors import LimitError
from gacore.scalars import Array
from gadyn.dynamics.barriers.action import RAREST, jacobian, logarithms
from gadyn.dynamics.barriers.minimising import Path, longest_path
from gadyn.numerics.tolerances import LAST_STEP, NUDGE, ROUGH, TINY

_FIRST_STRETCH, _MODES_TRIED = 32, 4


def distance(first: Array, second: Array) -> Array:
    """Hellinger's, in which sampling noise is alike everywhere. Either may be rows of populations."""
    return np.asarray(np.linalg.norm(np.sqrt(first) - np.sqrt(second), axis=-1))


def _modes(model: Engine, population: Array) -> tuple[Array, Array]:
    """log |λ|, falling, and as rows the change that each mode makes in the logarithms, over a distance of 1."""
    population = population + RAREST
    roots = np.sqrt(population)
    values, vectors = np.linalg.eig(jacobian(model, population)[1] * roots / roots[:, None])
    order = np.argsort(-np.abs(values))
    return np.log(np.abs(values[order]) + TINY), 2 * vectors.T[order].real / roots


def way_out(model: Engine, attractor: Array, saddle: Array) -> Path | None:
    """The orbit from a saddle down to the attractor, run backwards, if another from the saddle leads elsewhere."""
    growth, changes = _modes(model, saddle)
    span, room = float(distance(attractor, saddle)), longest_path(len(saddle))
    descent, is_slow = None, False
    leaves = bool((saddle[attractor > LAST_STEP] == 0).any())  # a type is lost, and nothing brings it back
    for start in _departures(saddle, ROUGH * span * changes[growth > 0][:_MODES_TRIED]):
        orbit = _orbit_to(model, start, attractor, saddle)
        if isinstance(orbit, str):
            leaves, is_slow = True, is_slow or orbit == "too slow"
        elif descent is None:
            descent = orbit
        if leaves and descent is not None:
            if len(descent) > room:
                is_slow = True
                break
            rates = float(np.abs(_modes(model, attractor)[0]).min()), float(np.abs(growth).min())
            populations = np.vstack([attractor, attractor, descent[::-1], saddle, saddle])
            return Path(model, logarithms(populations), rates)
    if is_slow:
        raise LimitError(
            f"a path to the saddle with mean fitness {model.observe(saddle):.6g} takes over {room:,} generations, "
            f"which is the limit on {len(saddle):,} classes",
            "move away from the bifurcation",
            "select more strongly",
        )
    return None


def _departures(saddle: Array, changes: Array) -> Iterator[Array]:
    for change in changes:
        for sign in (1, -1):
            start = (saddle + RAREST) * np.exp(np.clip(sign * change, -1, 1))
            yield start / start.sum()


def _orbit_to(model: Engine, start: Array, attractor: Array, saddle: Array) -> Array | Literal["elsewhere", "too slow"]:
    """The part of an orbit that is clear of both ends, if it comes to the attractor."""
    orbit, near = start[None], NUDGE * distance(attractor, saddle)
    while len(orbit) < 8 * longest_path(len(start)):
        stretch = model.trajectory(orbit[-1], max(len(orbit), _FIRST_STRETCH))[1:]
        orbit = np.vstack([orbit, stretch])
        if distance(orbit[-1], attractor) < ROUGH * near:
            last = int(np.argmax(distance(orbit, attractor) < near))
            return orbit[max(int(np.argmax(distance(orbit, saddle) > near)) - 1, 0) : last + 1]
        # An orbit that comes back to where it was has settled on something else.
        recurs = distance(stretch[: len(stretch) // 2], orbit[-1]).min() < LAST_STEP * near
        if recurs and distance(orbit[-1], saddle) > near / 2:
            return "elsewhere"
    return "too slow"
