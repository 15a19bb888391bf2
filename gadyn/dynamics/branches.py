"""The branches of a diagram, by continuation."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from gacore.model import Model
from gacore.partitions import Strings
from gadyn.continuation.curve import Ending
from gadyn.continuation.options import ContinuationOptions
from gadyn.dynamics.axis import Axis
from gadyn.dynamics.branch_set import MOST_CURVES, BranchSet, ChartedCurve, flips, meet
from gadyn.dynamics.cycles import Iterated, orbit_of
from gadyn.dynamics.detection import BRANCH_POINT, FLIP, slowest_points, stable_flags, upright_values
from gadyn.dynamics.diagram import Branch, Interval
from gadyn.dynamics.equations import CHEAP_SOLVE
from gadyn.dynamics.exploring import Exploration
from gadyn.dynamics.jumps import is_constant, smooth_pieces
from gadyn.dynamics.problem import FixedPointProblem
from gadyn.numerics.tolerances import DIFFERENCE, NUDGE, SAFETY
from gadyn.results.progress import Report

JUMP = "jump"


@dataclass
class Findings:
    """All that a diagram is made from."""

    branches: list[Branch] = field(default_factory=list)
    thresholds: list[float] = field(default_factory=list)
    cycles: list[Branch] = field(default_factory=list)
    continua: list[float] = field(default_factory=list)
    unknown: list[Interval] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)

    def add(self, exploration: Exploration, jumps: list[float] | None = None) -> Findings:
        """Take in what was found over one smooth piece of the range, which may end beside `jumps`."""
        found, axis = exploration.branches, exploration.axis
        _agree_on_junctions(found)
        for curve in found.curves:
            branch = _bridged(as_branch(curve), found.bridged(), axis, Ending.CONTINUUM)
            self.branches.append(ended_at(_bridged(branch, found.joined(), axis, Ending.JUNCTION), axis, jumps or []))
            stable = stable_flags(curve.points)[0]
            slowest = slowest_points(curve.problem, curve.points, stable)
            self.thresholds += [axis.value(float(point.position[-1])) for point in slowest]
            self.continua += map(axis.value, upright_values(curve.problem, curve.points))
        self.continua += map(axis.value, found.bridged())
        self.unknown += [(axis.shown(low), axis.shown(high)) for low, high in exploration.unknown()]
        self.unfinished += [words.format(f"{axis.name} = {axis.shown(t):.6g}") for t, words in exploration.troubles()]
        self.unfinished += [f"there are more than {MOST_CURVES} branches, and the rest were left out"] * found.full
        if not isinstance(found.problem.model, Iterated) and flips(found):
            cycles = _doubled(found, phases_alike=False)
            self.cycles += map(as_branch, cycles.curves)
            places = (f"{axis.name} = {axis.shown(t):.6g}" for t in cycles.failures())
            self.unfinished += [f"a branch of period 2 could not be followed past {place}" for place in places]
        return self


def followed_branches(
    model: Model, axis: Axis, stable_only: bool, options: ContinuationOptions | None, report: Report
) -> Findings:
    findings, (pieces, jumps) = Findings(), smooth_pieces(model, axis)
    # A stable stretch can lie between two searches, so saddles are followed too wherever they are few.
    skips_saddles = stable_only and isinstance(model.space, Strings) and model.space.size >= CHEAP_SOLVE
    for piece in pieces:
        branches = _seeded(FixedPointProblem(model, [piece], options), skips_saddles)
        findings.add(Exploration(branches, report).run(is_constant=is_constant(model, piece)), jumps)
    if stable_only and not skips_saddles:
        findings.branches = [part for branch in findings.branches for part in _stable_parts(branch)]
    return findings


def _stable_parts(branch: Branch) -> Iterator[Branch]:
    for first, last in branch.stretches(branch.stable_in_model):
        part, cut = slice(first, last + 1), Ending.UNSTABLE.value
        arrays: dict[str, Any] = {name: v[part] for name, v in vars(branch).items() if isinstance(v, np.ndarray)}
        ends = (cut if first else branch.ends[0], cut if last < len(branch.values) - 1 else branch.ends[1])
        yield replace(branch, **arrays, kinds=branch.kinds[part], ends=ends)


def _seeded(problem: FixedPointProblem, stable_only: bool) -> BranchSet:
    """No branches yet, or for an even period those that leave the flips of half that period."""
    model = problem.model
    if not isinstance(model, Iterated) or model.period % 2:
        return BranchSet(problem, stable_only=stable_only)
    half = model.once if model.period == 2 else Iterated(model.once, model.period // 2)
    shorter = _seeded(FixedPointProblem(half, problem.axes, problem.options), stable_only=False)
    return _doubled(Exploration(shorter).run().branches, stable_only=stable_only)


def _doubled(found: BranchSet, stable_only: bool = False, phases_alike: bool = True) -> BranchSet:
    """The branches of twice the period that leave the flips."""
    model = found.problem.model
    twice = Iterated(model.once, 2 * model.period) if isinstance(model, Iterated) else Iterated(model, 2)
    problem = FixedPointProblem(twice, found.problem.axes, found.problem.options)
    doubled = BranchSet(problem, stable_only=stable_only, phases_alike=phases_alike)
    for source, flip in flips(found):
        doubled.switch(source, flip, eigenvalue=-1)
    return doubled


def _agree_on_junctions(found: BranchSet) -> None:
    """Every curve through a branch point gets the best estimate of it, so that intervals meet exactly."""
    junctions = [(c.problem, point) for c in found.curves for point in c.points if point.event == BRANCH_POINT]
    # The arms of a pitchfork place its state worse than the stem does.
    junctions.sort(key=lambda pair: (abs(pair[1].tangent[-1]) < NUDGE, pair[1].error[-1]))
    for index, (problem, point) in enumerate(junctions):
        if (better := next((p for other, p in junctions[:index] if meet(problem, point, other, p)), None)) is not None:
            point.position = better.position


def as_branch(found: ChartedCurve) -> Branch:
    problem, curve, model = found.problem, found.curve, found.problem.model
    curve = curve if curve.points[0].position[-1] <= curve.points[-1].position[-1] else curve.turned()
    points, period = curve.points, model.period if isinstance(model, Iterated) else 1
    states = np.array([problem.state(point.position) for point in points])
    models = [problem.model_at(point.position[-1:]) for point in points]
    orbits = [orbit_of(there, state) for there, state in zip(models, states, strict=True)]
    heights = np.array([there.observe(orbit) for there, orbit in zip(models, orbits, strict=True)])
    kinds = [point.event or "" for point in points]
    for end in (0, -1) if period > 1 else ():  # where its phases meet, a cycle is born in a flip
        meets = any(
            problem.chart.distance(states[end], phase) < problem.options.resolution for phase in orbits[end][1:]
        )
        kinds[end] = FLIP if kinds[end] == BRANCH_POINT and meets and period % 2 == 0 else kinds[end]
    return Branch(
        np.array([problem.axes[0].shown(float(point.position[-1])) for point in points]),
        states,
        heights[:, 0],
        *stable_flags(points),
        np.cumsum([0, *(a.length(b.position - a.position) for a, b in pairwise(points))]),
        tuple(kinds),
        period,
        complete=not curve.failures(),
        ends=(curve.ends[0].value, curve.ends[1].value),
        phases=heights if period > 1 else None,
    )


def _bridged(branch: Branch, coordinates: list[float], axis: Axis, ending: Ending) -> Branch:
    """A branch that ends at the very value at which it stalled, where others lead on from there."""
    values, ends = branch.values.copy(), list(branch.ends)
    for end in (0, -1):
        beside = [t for t in coordinates if abs(axis.coordinate(values[end]) - t) <= DIFFERENCE]
        if beside and Ending(ends[end]).is_failure:
            values[end], ends[end] = axis.value(beside[0]), ending.value
    return replace(
        branch, values=values, ends=(ends[0], ends[1]), complete=not any(Ending(end).is_failure for end in ends)
    )


def ended_at(branch: Branch, piece: Axis, jumps: list[float]) -> Branch:
    """A branch that is marked where it reaches a jump, and ends at its very value."""
    values, kinds, ends = branch.values.copy(), list(branch.kinds), list(branch.ends)
    for end in (0, -1):
        beside = [jump for jump in jumps if abs(values[end] - jump) <= SAFETY * piece.resolution]
        if beside and ends[end] == Ending.RANGE:
            values[end], kinds[end], ends[end] = beside[0], JUMP, Ending.JUMP.value
    marked = np.array([bool(kind) for kind in kinds])
    flags = {"stable": branch.stable & ~marked, "stable_in_model": branch.stable_in_model & ~marked}
    return replace(branch, values=values, kinds=tuple(kinds), ends=(ends[0], ends[1]), **flags)
