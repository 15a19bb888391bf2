"""Computing a bifurcation diagram."""

from dataclasses import replace
from itertools import combinations, pairwise, product
from typing import Any

import numpy as np

from gacore.model import Model, Path
from gacore.scalars import Array
from gadyn.dynamics.continuation.atlas import MOST_CURVES, Atlas
from gadyn.dynamics.continuation.axis import NEARLY_ZERO, Axis
from gadyn.dynamics.continuation.cycles import Twice
from gadyn.dynamics.continuation.events import is_tip
from gadyn.dynamics.continuation.exploring import explore
from gadyn.dynamics.continuation.follow import Curve
from gadyn.dynamics.continuation.sheet import Node, Sheet
from gadyn.dynamics.diagram import Bifurcation, Branch, Diagram, Interval
from gadyn.dynamics.models import has_digits, numerical


def bifurcation_diagram(model: Model, parameter: Path = "mutation.rate", span: Any = None) -> Diagram:
    """Every branch of fixed points that can be found over a range of one parameter, with its bifurcations.

    `parameter` is a dotted path, or a function from a value to a GA. `span` is (low, high) in either
    order. For a mutation rate it is by default from far below 1/ℓ up to 1/2.

    Branches are followed by pseudo-arclength continuation from the points that a search finds at several
    values, and from every branch point. Bifurcations are solved for, to about ten digits.
    """
    floats = numerical(model)
    atlas = Atlas(Sheet(floats, [Axis.of(floats, parameter, span)]))
    explore(atlas)
    return diagram_of(model, atlas)


def diagram_of(model: Model, atlas: Atlas) -> Diagram:
    sheet, axis = atlas.sheet, atlas.sheet.axes[0]
    _agree_on_junctions(atlas)
    branches = [_branch(sheet, piece) for curve in atlas.curves for piece in _pieces(curve)]
    branches.sort(key=lambda branch: (branch.values.min(), branch.mean_fitness[0]))
    cycles = _cycles(atlas)
    found = _bifurcations(sheet, branches)
    counts = _counts(axis, [i for branch in branches for i in _intervals(branch, branch.stable)])
    hidden = [i for branch in branches for i in _intervals(branch, branch.stable_in_model & ~branch.stable)]
    if has_digits(model):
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
        tuple(_branch(cycles.sheet, curve, period=2) for curve in cycles.curves),
        tuple(_unfinished(atlas, "branch") + _unfinished(cycles, "branch of period 2")),
        tuple(sorted({float(f"{axis.value(nodes[0].y[-1]):.10g}") for nodes in atlas.continua})),
    )


def _cycles(atlas: Atlas) -> Atlas:
    cycles = Atlas(atlas.sheet.of(Twice(atlas.sheet.model)))
    flips = [node for curve in atlas.curves for node in curve.nodes if node.kind == "flip"]
    cycles.junctions += flips
    for flip in flips:
        cycles.switch(flip, -1.0, atlas.sheet)
    return cycles


def _agree_on_junctions(atlas: Atlas) -> None:
    """Every curve through a branch point gets the best estimate of it, so that intervals meet exactly."""
    nodes = [node for curve in atlas.curves for node in curve.nodes if node.kind == "branch-point"]
    for node, upright in product(nodes, atlas.continua):
        if abs(node.y[-1] - upright[0].y[-1]) < 1e-7:
            node.y = np.append(node.y[:-1], upright[0].y[-1])
    best: list[Node] = []
    for node in sorted(nodes, key=lambda node: (is_tip(node), node.error)):
        same = next((other for other in best if other.length(other.y - node.y) < 2e-3), None)
        if same is None:
            best.append(node)
        else:
            node.y = same.y


def _pieces(curve: Curve) -> list[Curve]:
    """The arms of a pitchfork are branches of their own."""
    nodes = curve.nodes
    moving = [i for i, node in enumerate(nodes) if node.tangent[-1] and node.kind != "branch-point"]
    turns = [range(a, b) for a, b in pairwise(moving) if nodes[a].tangent[-1] * nodes[b].tangent[-1] < 0]
    tips = [i for turn in turns for i in turn if nodes[i].kind == "branch-point"]
    pieces = [nodes[first : last + 1] for first, last in pairwise([0, *tips, len(nodes) - 1])]
    if curve.closed and tips:
        pieces = [pieces[-1] + pieces[0][1:], *pieces[1:-1]]
    return [Curve(piece, [y for y in curve.stalls if y is piece[0].y or y is piece[-1].y]) for piece in pieces]


def _branch(sheet: Sheet, curve: Curve, period: int = 1) -> Branch:
    axis = sheet.axes[0]
    nodes = curve.nodes if curve.nodes[0].y[-1] <= curve.nodes[-1].y[-1] else curve.nodes[::-1]
    values = np.array([axis.value(float(node.y[-1])) for node in nodes])
    values[values == NEARLY_ZERO] = 0
    states = np.array([sheet.state(node.y) for node in nodes])
    inner = _signs(nodes, [None if node.modes is None else float(node.modes.margins.max()) for node in nodes])
    outer = _signs(nodes, [node.outer for node in nodes])
    return Branch(
        values,
        states,
        np.array([sheet.model_at(node.y[-1:]).observe(state) for node, state in zip(nodes, states, strict=True)]),
        (inner < 0) & (outer <= 0),
        inner < 0,
        np.cumsum([0, *(a.length(b.y - a.y) for a, b in pairwise(nodes))]),
        tuple(node.kind or "" for node in nodes),
        period,
        complete=not curve.stalls,
    )


def _signs(nodes: list[Node], margins: list[float | None]) -> Array:
    """The sign of each margin. Where rounding hides it, the nearest known one short of a bifurcation."""
    signs = np.sign([margin or 0.0 for margin in margins])
    for order in (range(len(nodes)), range(len(nodes) - 1, -1, -1)):
        for before, index in pairwise(order):
            if margins[index] == 0 and signs[index] == 0:
                signs[index] = signs[before]
    result: Array = signs
    return result


def _intervals(branch: Branch, flags: Array) -> list[Interval]:
    ends = (branch.values[[first, last]] for first, last in branch.stretches(flags))
    return [(float(pair.min()), float(pair.max())) for pair in ends]


def _counts(axis: Axis, intervals: list[Interval]) -> list[tuple[Any, Any, int]]:
    """How many of the intervals cover each part of the range. Ends that differ by rounding are one."""
    ends = [axis.low]
    for end in sorted({end for interval in intervals for end in interval}):
        if min(end - ends[-1], axis.high - end) > 2e-11 * abs(end):
            ends.append(end)
    counts: list[tuple[Any, Any, int]] = []
    for low, high in pairwise([*ends, axis.high]):
        count = sum(start < (low + high) / 2 < end for start, end in intervals)
        counts.append((counts.pop()[0] if counts and counts[-1][2] == count else low, high, count))
    return counts


def _where(counts: list[tuple[Any, Any, int]], least: int) -> list[Interval]:
    intervals: list[Interval] = []
    for low, high, count in counts:
        if count >= least:
            intervals.append((intervals.pop()[0] if intervals and intervals[-1][1] == low else low, high))
    return intervals


def _bifurcations(sheet: Sheet, branches: list[Branch]) -> list[Bifurcation]:
    found: dict[tuple[float, bytes], Bifurcation] = {}
    for branch in branches:
        for index in np.flatnonzero([bool(kind) for kind in branch.kinds]):
            value, state = float(branch.values[index]), branch.populations[index].copy()
            key = value, state.tobytes()
            sides = branch.stable[[i for i in (index - 1, index + 1) if 0 <= i < len(branch.values)]]
            changes = sides.any() and (len(sides) == 1 or not sides.all())
            image = sheet.model.with_parameter(sheet.axes[0].path, value).advance(state)
            found[key] = Bifurcation(
                branch.kinds[index],
                value,
                state,
                float(branch.mean_fitness[index]),
                float(np.abs(image - state).max()),
                bool(changes or (key in found and found[key].changes_stability)),
            )
    return sorted(found.values(), key=lambda point: (point.value, point.mean_fitness))


def _refined(model: Model, axis: Axis, point: Bifurcation) -> Bifurcation:
    if point.kind != "fold":
        return point
    from gadyn.exact.refine import refine_fold

    value, state = refine_fold(model, axis.path, point.value, point.population)
    there = model.with_parameter(axis.path, value)
    residual = np.abs(there.advance(state) - state).max()
    return replace(point, value=value, population=state, mean_fitness=there.observe(state), residual=residual)


def _unfinished(atlas: Atlas, what: str) -> list[str]:
    axis = atlas.sheet.axes[0]
    stalls = [*atlas.lost, *(stall for curve in atlas.curves for stall in curve.stalls)]
    notes = sorted({f"a {what} could not be followed past {axis.name} = {axis.value(y[-1]):.6g}" for y in stalls})
    notes += [f"at {axis.name} = {axis.value(t):.6g} at least one fixed point is missing" for t in atlas.short]
    ends = [node for curve in atlas.curves if not curve.closed for node in (curve.nodes[0], curve.nodes[-1])]
    stable = [node for node in ends if node.is_stable]
    if any(a.length(a.y - b.y) < 1e-8 for a, b in combinations(stable, 2)):
        notes.append(f"one {what} ran onto another, so stable points may be counted twice")
    return notes + [f"there are more than {MOST_CURVES} branches, and the rest were left out"] * atlas.full
