"""Computing a bifurcation diagram."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from math import isclose

import numpy as np

from gacore.errors import InputError, LimitError
from gacore.model import Model, Path
from gacore.validation import is_sequence
from gadyn.continuation.options import ContinuationOptions
from gadyn.dynamics.axis import Axis, Span
from gadyn.dynamics.branches import JUMP, Findings, followed_branches
from gadyn.dynamics.cycles import iterated
from gadyn.dynamics.detection import BRANCH_POINT, FOLD, SYMMETRY_BREAKING
from gadyn.dynamics.diagram import Bifurcation, Branch, Count, Diagram, Interval
from gadyn.dynamics.engines import model_over
from gadyn.dynamics.families import Refinements
from gadyn.dynamics.family_branches import Families, followed_families
from gadyn.dynamics.models import has_digits, numerical, summed
from gadyn.dynamics.refinement import refine_fold
from gadyn.dynamics.theory import listed_branches
from gadyn.numerics.tolerances import LAST_STEP
from gadyn.results.progress import progress
from unitation import BlockModel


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

    A model on classes also gets a branch for each family of attractors with less symmetry than its own populations.
    The counts and the bistable intervals include them.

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
    model = model_over(model, parameter, span := list(span) if is_sequence(span) and span is not None else span)
    floats = iterated(numerical(model), period)
    axis = Axis.of(numerical(model), parameter, span)
    listed = listed_branches(floats, axis, stable_only) if period == 1 and options is None else None
    with progress("following branches") as report:
        findings = (
            followed_branches(floats, axis, stable_only, options, report) if listed is None else Findings(*listed)
        )
        families = followed_families(floats, axis, findings.branches, Refinements(), options, report)
    diagram = diagram_of(model, axis, findings, period, families)
    return replace(diagram, exhaustive=listed is not None, stable_only=stable_only)


def diagram_of(
    model: Model, axis: Axis, findings: Findings, period: int = 1, families: Families | None = None
) -> Diagram:
    """Without a search for `families`, they are uncounted wherever a point attracts only while it stays symmetric."""
    floats = iterated(numerical(model), period)
    branches = sorted(findings.branches, key=_place)
    if families is None:
        hidden = (i for branch in branches for i in branch.intervals(branch.stable_in_model & ~branch.stable))
        families = Families(uncounted=list(hidden))
    breaking = [
        b.values[i]
        for b in (*branches, *families.branches)
        for i, kind in enumerate(b.kinds)
        if kind == SYMMETRY_BREAKING
    ]
    asymmetric = sorted((_joined(branch, breaking) for branch in families.branches), key=_place)
    found = _bifurcations(floats, axis, branches)
    unknown = _where(_counts(axis, ((interval, 1) for interval in findings.unknown)), 1)
    stable = ((i, branch.multiplicity) for branch in (*branches, *asymmetric) for i in branch.intervals(branch.stable))
    counts = _counts(axis, stable, unknown)
    refined = [_refined(model, axis, point) for point in found] if has_digits(model) and period == 1 else found
    for branch in asymmetric:
        rough, fine = _of_a_family(model, axis, branch, breaking)
        found, refined = found + rough, refined + fine
    digits = {old.value: new.value for old, new in zip(found, refined, strict=True)}
    counts = [(digits.get(low, low), digits.get(high, high), n) for low, high, n in counts]
    bistable = _where(counts, 2)
    unchecked = [floats.symmetry.unchecked, *families.unchecked]
    return Diagram(
        model,
        axis.name,
        (axis.low, axis.high),
        axis.in_decades,
        tuple(branches),
        tuple(sorted(refined, key=lambda point: (point.value, point.mean_fitness))),
        bistable,
        [(bool(low == axis.low), bool(high == axis.high)) for low, high in bistable],
        _where(_counts(axis, ((interval, 1) for interval in families.uncounted)), 1),
        counts,
        tuple(findings.cycles),
        tuple(dict.fromkeys(findings.unfinished)),
        tuple(float(f"{value:.10g}") for value in _distinct(findings.continua)),
        thresholds=tuple(_distinct(findings.thresholds)),
        unknown_intervals=tuple(unknown),
        period=period,
        asymmetric=tuple(asymmetric),
        searched=tuple(dict.fromkeys(map(str, families.searched))),
        unchecked=next(filter(None, unchecked), None),
    )


def _place(branch: Branch) -> tuple[float, float]:
    return branch.values.min(), branch.mean_fitness[0]


def _joined(branch: Branch, breaking: list[float]) -> Branch:
    """A family that ends where the branch it is born from breaks symmetry. That one places the value better."""
    values = branch.values.copy()
    for end in (0, -1):
        if branch.kinds[end] == BRANCH_POINT:
            values[end] = next(
                (value for value in breaking if isclose(value, values[end], rel_tol=LAST_STEP)), values[end]
            )
    return replace(branch, values=values)


def _of_a_family(
    model: Model, axis: Axis, branch: Branch, breaking: list[float]
) -> tuple[list[Bifurcation], list[Bifurcation]]:
    """An asymmetric branch's bifurcations in float64, and as results on the model's classes and in its numbers."""
    assert model.ga is not None and branch.classes is not None
    finer = BlockModel(model.ga, branch.classes)
    points = _bifurcations(finer, axis, [branch])
    rough = fine = [point for point in points if not (point.kind == BRANCH_POINT and point.value in breaking)]
    with suppress(LimitError):  # the finer classes may be too many for more digits
        fine = (
            [_refined(finer.with_arithmetic(model.arithmetic), axis, p) for p in rough] if has_digits(model) else fine
        )
    populations = (summed(model, branch.classes, point.population) for point in fine)
    return rough, [
        replace(p, population=q, multiplicity=branch.multiplicity) for p, q in zip(fine, populations, strict=True)
    ]


def _distinct(values: list[float]) -> list[float]:
    """Mirror images of a branch give each value twice."""
    values = sorted(values)
    return values[:1] + [b for a, b in pairwise(values) if b - a > LAST_STEP * abs(b)]


def _counts(axis: Axis, weighted: Iterable[tuple[Interval, int]], unknown: list[Interval] | None = None) -> list[Count]:
    """The intervals' weight over each part of the range that is known. Ends that differ by their error are one."""
    weighted, ends = list(weighted), [axis.low]
    for end in sorted({end for interval in [*(pair[0] for pair in weighted), *(unknown or ())] for end in interval}):
        if min(end - ends[-1], axis.high - end) > (
            axis.resolution * end / axis.high if axis.logarithmic else axis.resolution
        ):
            ends.append(end)
    counts: list[Count] = []
    for low, high in pairwise([*ends, axis.high]):
        count = sum(weight for (a, b), weight in weighted if a < (low + high) / 2 < b)
        if not any(a < (low + high) / 2 < b for a, b in unknown or ()):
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
    return list(found.values())


def _refined(model: Model, axis: Axis, point: Bifurcation) -> Bifurcation:
    if point.kind != FOLD:
        return point
    value, state = refine_fold(model, axis.path, point.value, point.population)
    there = model.with_parameter(axis.path, value)
    residual = np.abs(there.advance(state) - state).max()
    return replace(point, value=value, population=state, mean_fitness=there.observe(state), residual=residual)
