"""The attractors of a model with many peaks, found by following an orbit from each. No saddle is sought."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from math import log
from typing import NamedTuple

import numpy as np

from gacore.model import Model
from gacore.scalars import Array
from gacore.selection.base import NoParentsError
from gadyn.dynamics.judging import judged, not_isolated
from gadyn.dynamics.leading_mode import leading_mode
from gadyn.dynamics.points import FixedPoint
from gadyn.dynamics.relaxation import Relaxed, relax
from gadyn.numerics.tolerances import ACCURACY, EPSILON, LOOSEST, NUDGE, RESOLVED, SAFETY, TINY

_RUNS = (40, 400, 4000)
"""The plain generations before each further try at strides. An orbit that outlasts them ends at no fixed point."""
_RANDOM_MISSES = 32
_MOST_ORBITS = 12
"""From one start. Symmetry can lead it from saddle to saddle."""


def attractors(
    model: Model, starts: Sequence[Array], known: Sequence[Array], report: Callable[[int, int], None]
) -> list[FixedPoint] | None:
    """The stable fixed points of a float64 model other than the `known` states, or None if it names no peaks.

    `starts` are tried beside the model's own, and `report(done, total)` is called after each.
    """
    peaks = model.starts.peaks()
    if peaks is None or (coarse := model.conditioning.coarse_derivative(model.starts.typical())) is None:
        return None
    follower, makers = _OrbitFollower(model, known, coarse.warm_up), [*peaks, *(start.copy for start in starts)]
    for done, make in enumerate(makers, start=1):
        follower.follow(make())
        report(done, len(makers))
    # An orbit that ends at a saddle was held there by a symmetry, and what breaks one need lie at no peak.
    rng, misses = np.random.default_rng(len(makers)), 0
    while follower.has_met_a_saddle and misses < _RANDOM_MISSES:
        misses = 0 if follower.follow(model.starts.random(rng)) else misses + 1
    return follower.found


def carried_along(model: Model, state: Array, generations: int) -> Array:
    """The state so many generations on or, if they are many and strides can replace them, where its orbit ends."""
    coarse = model.conditioning.coarse_derivative(state) if generations > _RUNS[0] else None
    if coarse is not None and coarse.is_reliable and (end := relax(model, state, lambda *_: False)).is_settled:
        return end.state
    later: Array = model.trajectory(state, generations)[-1].copy()
    return later


def falls_to_one_of(model: Model, start: Array, known: Sequence[Array]) -> bool:
    """Whether strides from `start` show its orbit to end at a `known` attractor. Those may be rough."""
    attractors = _Landmarks()
    for state in known:
        attractors.add(state, LOOSEST)
    with np.errstate(all="ignore"), suppress(NoParentsError):
        return relax(model, start, attractors.draws).is_abandoned
    return False


class _Landmark(NamedTuple):
    state: Array
    top: float
    reach: float
    """A fixed point is this one if no entry differs by more, relative to its size."""


class _Landmarks:
    """Fixed points, looked up by a population's commonest entry."""

    def __init__(self) -> None:
        self._all: list[_Landmark] = []
        self._by_entry: dict[int, tuple[int, list[_Landmark]]] = {}

    def add(self, state: Array, reach: float) -> None:
        self._all.append(_Landmark(state, state.max(), reach))

    def add_images(self, state: Array, reach: float, permutations: Sequence[Array]) -> list[Array]:
        """Add a point and its images under some symmetries, and give those that are new."""
        pending, added = [state], []
        while pending:
            if not self.holds(image := pending.pop()):
                self.add(image, reach)
                added.append(image)
                pending += [image[order] for order in permutations]
        return added

    def _like(self, state: Array) -> list[_Landmark]:
        entry = int(state.argmax())
        seen, alike = self._by_entry.get(entry, (0, []))
        if seen < len(self._all):
            alike += [mark for mark in self._all[seen:] if mark.state[entry] > mark.top / 4]
            self._by_entry[entry] = len(self._all), alike
        return alike

    def holds(self, state: Array) -> bool:
        return any(
            (np.abs(state - mark.state) <= mark.reach * (mark.state + RESOLVED)).all() for mark in self._like(state)
        )

    def draws(self, state: Array, moved: Array) -> bool:
        """Whether a stride from close to a point has halved the way to it, which none to another point would."""
        return any(
            (distance := _distance(state, mark.state)) < 2 * NUDGE and _distance(moved, mark.state) <= distance / 2
            for mark in self._like(state)
        )


def _distance(first: Array, second: Array) -> float:
    """Hellinger's, which sees a rare allele's frequency double."""
    return float(max(1 - np.sqrt(first * second).sum(), 0) ** 0.5)


class _OrbitFollower:
    def __init__(self, model: Model, known: Sequence[Array], warm_up: int) -> None:
        self._warm_up, self.has_met_a_saddle = warm_up, False
        self.model, self._permutations = model, model.symmetry.permutations()
        self.found: list[FixedPoint] = []
        self._attractors, self._saddles = _Landmarks(), _Landmarks()
        for state in known:
            self._attractors.add(state, LOOSEST)

    def follow(self, start: Array) -> bool:
        """Whether an orbit ends at a new attractor. If it ends at a saddle, that is left on both sides."""
        pending, before = [(start, self._warm_up)], len(self.found)
        for _ in range(_MOST_ORBITS):
            if not pending:
                break
            with np.errstate(all="ignore"), suppress(NoParentsError):
                if (end := self._new_end(*pending.pop())) is not None:
                    pending += [(side, max(self._warm_up, _RUNS[0])) for side in self._judge(end)]
        return len(self.found) > before

    def _new_end(self, state: Array, warm_up: int) -> Relaxed | None:
        for generations in (warm_up, *(run for run in _RUNS if run > warm_up)):
            if (later := _run(self.model, state, generations)) is None:
                return None
            end, state = relax(self.model, later, self._attractors.draws), later
            if end.is_abandoned or (end.is_settled and self._attractors.holds(end.state)):
                return None
            if not end.is_settled:
                state = end.state if np.isfinite(end.state.sum()) else state
            elif not self._saddles.holds(end.state):
                return end
        return None

    def _judge(self, end: Relaxed) -> list[Array]:
        """Remember a new fixed point. For a saddle, give a state on each side of it."""
        model, state = self.model, end.state
        linear = model.linearise(state)
        eigenvalue, vector = leading_mode(model, state, linear)
        radius, error = float(abs(eigenvalue)), end.error + end.residual / max(abs(1 - eigenvalue), EPSILON)
        reach = min(SAFETY * (error + ACCURACY), NUDGE)
        if abs(1 - radius) < SAFETY * ACCURACY or error > RESOLVED:
            point = judged(model, state)  # too close to call by these means
            if not point.isolated:
                raise not_isolated()
        elif radius < 1:
            model.conditioning.require_smooth(state)
            residual, margin = np.abs(linear.image - state).max(), log(max(radius, TINY))
            point = FixedPoint(
                model,
                state,
                model.observe(state),
                residual,
                spectral_radius=radius,
                stable=True,
                stable_in_model=True,
                margin=margin,
                error=error,
            )
        else:
            point = None
        if point is not None and point.stable:
            images = self._attractors.add_images(point.population, reach, self._permutations)
            self.found += [point.with_fields(population=image) for image in images]
            return []
        self._saddles.add(state, reach)
        self.has_met_a_saddle = True
        roots, change = np.sqrt(state), NUDGE * vector / np.linalg.norm(vector)
        change[(state == 0) & (np.abs(change) < RESOLVED)] = 0
        return [model.space.normalised(np.maximum(np.abs(roots + side), roots / 2) ** 2) for side in (change, -change)]


def _run(model: Model, state: Array, generations: int) -> Array | None:
    """The state so many generations on, or sooner if it stops changing. None if it has fallen into a cycle."""
    mark = state
    for generation in range(1, generations + 1):
        earlier, state = state, model.advance(state)
        if not (change := np.abs(state - earlier).sum()) > ACCURACY:
            break
        if change > LOOSEST and np.abs(state - mark).sum() < RESOLVED:
            return None
        if generation.bit_count() == 1:
            mark = state
    return state
