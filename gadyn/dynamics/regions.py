"""Computing a two-parameter map of stability."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from gacore.errors import InputError, LimitError
from gacore.model import Model, Path
from gacore.scalars import Array
from gacore.validation import is_sequence
from gadyn.dynamics.axis import Axis, Span, holding, path_name
from gadyn.dynamics.bifurcations import bifurcation_diagram
from gadyn.dynamics.diagram import Diagram
from gadyn.dynamics.engines import model_over
from gadyn.dynamics.models import numerical
from gadyn.dynamics.plane import Plane
from gadyn.dynamics.region import Region

GRID = 401
MOST_WHOLE_VALUES = 1001
_SLICES = 33


def bistability_region(model: Model, first: tuple[Path, Span | None], second: tuple[Path, Span | None]) -> Region:
    """Where in the plane of two parameters there are how many stable fixed points.

    Folds, and every other bifurcation that changes stability, are followed through the plane from diagrams along its
    edges and middle, and cusps are solved for. Where there are kinks or asymmetric attractors, diagrams across the
    plane are joined up instead.

    Parameters
    ----------
    model : Model
        An engine, a `Map`, or a model of your own.
    first, second : tuple
        Each is a pair (path, (low, high)). A parameter that takes whole numbers, or is given a list of more than two
        values, gets one diagram for each value, and `windows` holds their bistable intervals.

    Returns
    -------
    Region

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.UnitationModel(gd.GA(gd.Needle(10, 6)))
    >>> region = gd.bistability_region(model, ("mutation.rate", (0.05, 0.2)), ("crossover.rate", (0.5, 1)))
    >>> region.stable_count(0.1, 1), len(region.cusps)
    (2, 1)
    """
    floats = numerical(model)
    for pair in (first, second):
        if not is_sequence(pair) or len(pair) != 2 or not (isinstance(pair[0], str) or callable(pair[0])):
            raise InputError(f'{pair!r} is not a parameter with its range, such as ("crossover.rate", (0, 1))')
    if first[0] == second[0] or (callable(first[0]) and callable(second[0])):
        raise InputError("the two parameters must differ, and at most one of them can be a function")
    listed = [_listed_values(floats, *pair) for pair in (first, second)]
    if listed[0] is not None and listed[1] is not None:
        raise InputError("both parameters take separate values; one must be real with a range, or use sweep")
    for index, values in enumerate(listed):
        if values is not None:
            return _windows(model, floats, (first, second), index, values)
    model = model_over(model_over(model, *first), *second)
    floats = numerical(model)
    plane = Plane(floats, [Axis.of(floats, *pair) for pair in (first, second)])
    grids = [axis.grid(GRID) for axis in plane.axes]
    if not plane.has_kinks:
        plane.explore()
    is_sliced = plane.has_kinks or plane.stalled or any(diagram.asymmetric for diagram in plane.diagrams.values())
    if is_sliced:
        curves, kinds, counts = _from_slices(plane, grids)
    else:
        curves, kinds, counts = plane.points(), plane.kinds(), plane.counts(grids)
    return Region(
        model,
        (plane.axes[0].name, plane.axes[1].name),
        (plane.axes[0].in_decades, plane.axes[1].in_decades),
        tuple(curves),
        tuple(kinds),
        plane.cusps(),
        grids[0],
        grids[1],
        counts,
        uncounted=any(diagram.uncounted_intervals for diagram in plane.diagrams.values()),
        unfinished=tuple(dict.fromkeys(note for diagram in plane.diagrams.values() for note in diagram.unfinished)),
        slices=_SLICES if is_sliced else None,
        asymmetric=any(diagram.asymmetric for diagram in plane.diagrams.values()),
    )


def _listed_values(model: Model, path: Path, span: Any) -> list[Any] | None:
    """The separate values that a parameter is to take, or None if it runs over a range."""
    bounds = model.parameter(path).bounds if isinstance(path, str) else None
    whole = bounds is not None and bounds.integer
    if not is_sequence(span):
        if whole:
            raise InputError(f"{path} has no natural range; say from where to where it should run")
        return None
    values = list(span) if bounds is None else list(bounds.check_all(path_name(path), span))
    if len(values) == 2 and not isinstance(span, range):
        if not whole:
            return None
        values = list(range(min(values), min(max(values), min(values) + MOST_WHOLE_VALUES) + 1))
    if not 0 < len(values) <= MOST_WHOLE_VALUES:
        raise LimitError(f"{path_name(path)} takes one diagram a value; list from 1 to {MOST_WHOLE_VALUES} values")
    return sorted(set(values))


def _windows(model: Model, floats: Model, pairs: Sequence[tuple[Path, Any]], index: int, values: list[Any]) -> Region:
    (listed, _), (path, span) = pairs[index], pairs[1 - index]
    models = [floats.with_parameter(listed, value) for value in values]
    axis = Axis.of(models[-1], path, span)
    diagrams = [
        bifurcation_diagram(other, holding(path, listed, value), (axis.low, axis.high))
        for other, value in zip(models, values, strict=True)
    ]
    windows = {value: diagram.bistable_intervals for value, diagram in zip(values, diagrams, strict=True)}
    order = slice(None, None, 1 if index else -1)
    grids = [axis.grid(GRID), np.array(values, dtype=float)]
    counts = np.array([diagram.counts_or_unknown(grids[0]) for diagram in diagrams])
    curves = [np.array([[low, value], [high, value]])[:, order] for value in values for low, high in windows[value]]
    flags = [axis.in_decades, False][order]
    return Region(
        model,
        (path_name(pairs[0][0]), path_name(pairs[1][0])),
        (flags[0], flags[1]),
        tuple(curves),
        ("window",) * len(curves),
        [],
        grids[order][0],
        grids[order][1],
        counts.T if index else counts,
        windows,
        index,
        any(diagram.uncounted_intervals for diagram in diagrams),
        tuple(
            f"at {path_name(listed)} = {value}, {note}"
            for value, diagram in zip(values, diagrams, strict=True)
            for note in diagram.unfinished
        ),
        asymmetric=any(diagram.asymmetric for diagram in diagrams),
    )


def _from_slices(plane: Plane, grids: list[Array]) -> tuple[list[Array], list[str], Array]:
    """Where kinks break the curves into many short pieces: diagrams across the plane, joined up."""
    heights = grids[1][np.linspace(0, GRID - 1, _SLICES).astype(int)].tolist()
    rows = [(height, plane.slice(0, plane.axes[1].coordinate(height))) for height in heights]
    nearest = np.rint(np.linspace(0, _SLICES - 1, GRID)).astype(int)
    counts = np.array([diagram.counts_or_unknown(grids[0]) for _, diagram in rows])[nearest].T
    curves, kinds = [], []
    for pattern, alike in groupby(rows, key=lambda row: [count for _, _, count in row[1].stable_counts]):
        run = list(alike)
        for edge in range(1, len(pattern)):
            points = [(diagram.stable_counts[edge][0], height, diagram) for height, diagram in run]
            start = 0
            for kind, same in groupby(_kind_at(diagram, value) for value, _, diagram in points):
                end = start + len(list(same))
                curves.append(np.array([point[:2] for point in points[max(start - 1, 0) : end]]))
                kinds.append(kind)
                start = end
    return curves, kinds, counts


def _kind_at(diagram: Diagram, value: float) -> str:
    nearest = min(diagram.bifurcations, key=lambda point: abs(point.value - value), default=None)
    return "border-collision" if nearest is None else nearest.kind
