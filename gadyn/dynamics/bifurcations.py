"""Computing a bifurcation diagram."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gacore.errors import InputError
from gacore.model import Model, Path
from gadyn.continuation.options import ContinuationOptions
from gadyn.dynamics.axis import Axis, Span
from gadyn.dynamics.branches import JUMP, Findings, followed_branches
from gadyn.dynamics.cycles import iterated
from gadyn.dynamics.detection import FOLD
from gadyn.dynamics.diagram import Bifurcation, Branch, Count, Diagram, Interval
from gadyn.dynamics.models import has_digits, numerical
from gadyn.dynamics.refinement import refine_fold
from gadyn.dynamics.theory import listed_branches
from gadyn.numerics.tolerances import LAST_STEP
from gadyn.results.progress import progress


def bifurcation_diagram(
    model: Model,
    parameter: Path = "mutation.rate",
    span: Span | None = None,
    *,
    stable_only: bool = False,
    period: int = 1,
    options: ContinuationOptions | None = None,
) -> Diagram:
    """The branches of fixed points over a range of one parameter, with their stability and bifurcations.

    Where theory lists the fixed points, the branches are computed directly. Elsewhere they are followed by
    pseudo-arclength continuation: from searches at several values, from every branch point, and for closed branches
    from a second parameter. Bifurcations are solved for, to about ten digits.

    Parameters
    ----------
    model : Model
        An engine, a `Map`, or a model of your own.
    parameter : str or callable
        A dotted path such as "crossover.rate", or a function from a value to a GA.
    span : pair of float, optional
        The range, in either order. For a mutation rate it is by default from far below 1/ℓ up to 1/2.
    stable_only : bool
        Follow attractors alone, each until it loses its stability. That is far quicker on a rugged table.
    period : int
        Follow the cycles of this least period in place of the fixed points.
    options : ContinuationOptions, optional
        Step controls, which are never needed for a right answer.

    Returns
    -------
    Diagram

    Examples
    --------
    >>> import gadyn as gd
    >>> diagram = gd.bifurcation_diagram(gd.UnitationModel(gd.GA(gd.Needle(10, 6))))
    >>> [(round(low, 6), round(high, 6)) for low, high in diagram.bistable_intervals]
    [(0.083702, 0.113086)]
    """
    if not isinstance(options, ContinuationOptions | None):
        raise InputError(f"options is {options!r}, but must be made with ContinuationOptions(...)")
    floats = iterated(numerical(model), period)
    axis = Axis.of(numerical(model), parameter, span)
    if period == 1 and options is None and (listed := listed_branches(floats, axis, stable_only)) is not None:
        return replace(diagram_of(model, axis, Findings(*listed)), exhaustive=True, stable_only=stable_only)
    with progress("following branches") as report:
        findings = followed_branches(floats, axis, stable_only, options, report)
    return replace(diagram_of(model, axis, findings, period), stable_only=stable_only)


def diagram_of(model: Model, axis: Axis, findings: Findings, period: int = 1) -> Diagram:
    branches = sorted(findings.branches, key=lambda branch: (branch.values.min(), branch.mean_fitness[0]))
    found = _bifurcations(iterated(numerical(model), period), axis, branches)
    unknown = _where(_counts(axis, findings.unknown), 1)
    counts = _counts(axis, (i for branch in branches for i in branch.intervals(branch.stable)), unknown)
    hidden = (i for branch in branches for i in branch.intervals(branch.stable_in_model & ~branch.stable))
    if has_digits(model) and period == 1:
        refined = [_refined(model, axis, point) for point in found]
        digits = {old.value: new.value for old, new in zip(found, refined, strict=True)}
        found, counts = refined, [(digits.get(low, low), digits.get(high, high), n) for low, high, n in counts]
    bistable = _where(counts, 2)
    return Diagram(
        model,
        axis.name,
        (axis.low, axis.high),
        axis.in_decades,
        tuple(branches),
        tuple(found),
        bistable,
        [(bool(low == axis.low), bool(high == axis.high)) for low, high in bistable],
        _where(_counts(axis, hidden), 1),
        counts,
        tuple(findings.cycles),
        tuple(dict.fromkeys(findings.unfinished)),
        tuple(float(f"{value:.10g}") for value in _distinct(findings.continua)),
        thresholds=tuple(_distinct(findings.thresholds)),
        unknown_intervals=tuple(unknown),
        period=period,
    )


def _distinct(values: list[float]) -> list[float]:
    """Mirror images of a branch give each value twice."""
    values = sorted(values)
    return values[:1] + [b for a, b in pairwise(values) if b - a > LAST_STEP * abs(b)]


def _counts(axis: Axis, intervals: Iterable[Interval], unknown: list[Interval] | None = None) -> list[Count]:
    """How many of the intervals cover each part of the range that is known. Ends that differ by their error are one."""
    intervals, ends = list(intervals), [axis.low]
    for end in sorted({end for interval in [*intervals, *(unknown or ())] for end in interval}):
        if min(end - ends[-1], axis.high - end) > (
            axis.resolution * end / axis.high if axis.logarithmic else axis.resolution
        ):
            ends.append(end)
    counts: list[Count] = []
    for low, high in pairwise([*ends, axis.high]):
        count, is_unknown = (sum(a < (low + high) / 2 < b for a, b in group) for group in (intervals, unknown or ()))
        if not is_unknown:
            counts.append((counts.pop()[0] if counts and counts[-1][1:] == (low, count) else low, high, count))
    return counts


def _where(counts: list[Count], least: int) -> list[Interval]:
    intervals: list[Interval] = []
    for low, high, count in counts:
        if count >= least:
            intervals.append((intervals.pop()[0] if intervals and intervals[-1][1] == low else low, high))
    return intervals


def _bifurcations(model: Model, axis: Axis, branches: list[Branch]) -> list[Bifurcation]:
    found: dict[tuple[float, bytes], Bifurcation] = {}
    for branch in branches:
        for index in (index for index, kind in enumerate(branch.kinds) if kind):
            value, state = float(branch.values[index]), branch.populations[index].copy()
            key = value, state.tobytes()
            sides = branch.stable[[i for i in (index - 1, index + 1) if 0 <= i < len(branch.values)]]
            changes = sides.any() and (len(sides) == 1 or not sides.all())
            # At a jump the point is that of the map just beside it.
            beside = branch.values[1 if index == 0 else -2] if branch.kinds[index] == JUMP else value
            image = model.with_parameter(axis.path, float(beside)).advance(state)
            found[key] = Bifurcation(
                branch.kinds[index],
                value,
                state,
                float(branch.mean_fitness[index]),
                float(np.abs(model.space.difference(image, state)).max()),
                bool(changes or (key in found and found[key].changes_stability)),
            )
    return sorted(found.values(), key=lambda point: (point.value, point.mean_fitness))


def _refined(model: Model, axis: Axis, point: Bifurcation) -> Bifurcation:
    if point.kind != FOLD:
        return point
    value, state = refine_fold(model, axis.path, point.value, point.population)
    there = model.with_parameter(axis.path, value)
    residual = np.abs(there.advance(state) - state).max()
    return replace(point, value=value, population=state, mean_fitness=there.observe(state), residual=residual)
