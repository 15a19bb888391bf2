"""Finding fixed points, stable or not."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import count

import numpy as np

from gacore.engine import Engine
from gacore.errors import LimitError, SolverError
from gacore.model import Model
from gacore.partitions import Strings
from gacore.scalars import Array
from gacore.spaces import StateLike
from gadyn.dynamics import peaks
from gadyn.dynamics.charts import Charts
from gadyn.dynamics.cycles import iterated
from gadyn.dynamics.equations import LARGEST_DENSE_SOLVE, LARGEST_DENSE_SPECTRUM, Solved, solve_fixed_point
from gadyn.dynamics.families import FamilySearch, Refinements
from gadyn.dynamics.homotopy import complete_along_homotopy
from gadyn.dynamics.images import first_images
from gadyn.dynamics.judging import as_fixed_point, not_isolated, stability_of
from gadyn.dynamics.models import as_state, has_digits, numerical
from gadyn.dynamics.points import FixedPoint, FixedPoints
from gadyn.dynamics.refinement import refine_fixed_point
from gadyn.dynamics.search import Budget, Search, Start
from gadyn.dynamics.theory import listed_fixed_points
from gadyn.numerics.tolerances import DIFFERENCE
from gadyn.results.progress import Report, progress
from unitation import Pattern, blocks_of, may_break_symmetry


def find_fixed_point(model: Model, guess: StateLike) -> FixedPoint:
    """The fixed point that Newton's method reaches from a guess, stable or not.

    A rough guess is first carried along by the map, so that its rare entries become plausible.

    Parameters
    ----------
    model : Model
        An engine, a `Map`, or a model of your own.
    guess : array_like or str
        A state, or a string such as "0110" for the population that holds it alone.

    Returns
    -------
    FixedPoint

    Raises
    ------
    SolverError
        If no fixed point is found.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.UnitationModel(gd.GA(gd.Needle(10, 6), mutation=0.1))
    >>> round(float(gd.find_fixed_point(model, model.vertex(0)).mean_fitness), 8)
    1.8804238
    """
    floats = numerical(model)
    state = floats.space.normalised(as_state(floats, guess))
    chart = Charts(floats).around(state)
    with np.errstate(all="ignore"):
        if not chart.stretch(0 * state).any():  # logarithms need every entry to be of about the right size
            image = floats.advance(state)
            state = np.where(state < DIFFERENCE * image, image, state)
        # A failed attempt costs some hundred generations where Newton's method needs Krylov solves.
        for generations in (0, 3, 30, 300, 1000) if len(state) <= LARGEST_DENSE_SOLVE else (0, 100, 300, 1000):
            state = peaks.carried_along(floats, state, generations)
            if (point := solve_fixed_point(floats, chart, state)) is not None:
                return _in_own_numbers(model, as_fixed_point(floats, point))
    raise SolverError(
        "Newton's method found no fixed point near the guess; try the end of iterate(model, guess, generations) "
        "as the guess, or search with fixed_points(model)"
    )


def fixed_points(
    model: Model, *, stable_only: bool = False, starts: Iterable[StateLike] = (), period: int = 1
) -> FixedPoints:
    """The fixed points of a model, unstable ones too, by rising mean fitness.

    Where theory lists them they are computed directly, and the result is `exhaustive`. Elsewhere Newton's method
    starts from the model's own starts, between the points found and at random, and each point is followed in the
    mutation rate to the others on its branch. No search can promise a complete list.

    A model on classes also gets the attractors with less symmetry than its own populations, in `asymmetric`.

    Parameters
    ----------
    model : Model
        An engine, a `Map`, or a model of your own.
    stable_only : bool
        Seek attractors alone. That is far quicker on a rugged table.
    starts : list of array_like
        Guesses of your own, which a search tries first.
    period : int
        Seek the cycles of this least period in place of the fixed points. Each is listed once.

    Returns
    -------
    FixedPoints

    Raises
    ------
    NotIsolatedError
        If the points form a continuum.

    Examples
    --------
    >>> import gadyn as gd
    >>> points = gd.fixed_points(gd.UnitationModel(gd.GA(gd.Needle(10, 6), mutation=0.1)))
    >>> [point.stability for point in points]
    ['stable', 'unstable', 'stable']
    """
    floats = iterated(numerical(model), period)
    guesses = [floats.space.normalised(as_state(floats, start)) for start in starts]
    found = FixedPoints(model, (), stable_only=stable_only, period=period)
    with progress("searching") as report:
        if period == 1 and (points := listed_fixed_points(floats, stable_only)) is not None:
            found = replace(found, exhaustive=True)
        elif not (stable_only and period == 1) or (points := peaks.attractors(floats, guesses, (), report)) is None:
            points, found = _searched(floats, guesses, found, report)
        if period == 1:
            found = _with_asymmetric(floats, points, found)
    # An attractor of the classes can be exactly neutral among strings, as under one-way mutation.
    wanted = (point for point in points if not stable_only or (point.stable_in_model and point.margin <= 0))
    kept = sorted((_in_own_numbers(model, point) for point in wanted), key=_rank)
    return replace(found, points=tuple(_in_families(floats, kept)))


def _with_asymmetric(model: Model, points: list[FixedPoint], found: FixedPoints) -> FixedPoints:
    broken = [point.population for point in points if point.stable_in_model and point.margin > 0]
    if not isinstance(model, Engine) or (space := blocks_of(model)) is None:
        return replace(found, uncounted=bool(broken))
    if not may_break_symmetry(model):
        return found
    search, asymmetric = FamilySearch(model, Refinements()), []
    for family in search.run(Pattern.of_population(space, space, state, 0)[0] for state in broken):
        # As for a large full model, the whole spectrum waits until it is asked for.
        point = as_fixed_point(family.model, family.point, complete=False).with_fields(
            eigenvalues=FixedPoint.eigenvalues, multiplicity=family.pattern.multiplicity
        )
        if has_digits(found.model):
            with suppress(LimitError):  # the finer classes may be too many for more digits
                point = _in_own_numbers(family.model.with_arithmetic(found.model.arithmetic), point)
        asymmetric.append(point)
    return replace(
        found,
        asymmetric=tuple(sorted(asymmetric, key=_rank)),
        searched=tuple(dict.fromkeys(map(str, search.refinements.models))),
        uncounted=search.is_cut_short,
    )


def _in_families(model: Model, points: list[FixedPoint]) -> list[FixedPoint]:
    """On strings, each point with the number of its images, of which the first stands for the rest."""
    if not isinstance(model.space, Strings) or len(points) < 2:
        return points
    firsts = first_images([point.population for point in points], model.symmetry.permutations())
    sizes = Counter(firsts)
    return [
        point.with_fields(multiplicity=sizes[first], is_image=first != index) if sizes[first] > 1 else point
        for index, (point, first) in enumerate(zip(points, firsts, strict=True))
    ]


def _searched(
    model: Model, guesses: list[Array], found: FixedPoints, report: Report
) -> tuple[list[FixedPoint], FixedPoints]:
    search, budget, tried = Search(model, Charts(model)), Budget.of(model, thorough=True), count(1)
    for guess in guesses:
        search.attempt(Start(guess, (0, 3, 30, 300)))
    search.run(budget, lambda: report(next(tried), None))
    if model.space.size <= LARGEST_DENSE_SPECTRUM and (
        model.space.size <= LARGEST_DENSE_SOLVE or search.misses_a_point
    ):
        complete_along_homotopy(search)
        search.run(budget._replace(seeds=0, patience=budget.patience * 4 * search.misses_a_point))
    points = _judged_by_family(model, search.points, found, report)
    if not all(point.isolated for point in points):
        raise not_isolated()
    is_short = search.full or (search.misses_a_point and not found.stable_only)
    return points, replace(found, known_incomplete=is_short, untried_seeds=budget.leaves_seeds(model))


def _judged_by_family(model: Model, solved: list[Solved], found: FixedPoints, report: Report) -> list[FixedPoint]:
    """Images share their eigenvalues, so only the first of each family is judged."""
    permutations = model.symmetry.permutations() if found.period == 1 else ()
    points: dict[int, FixedPoint] = {}
    for index, first in enumerate(first_images([point.state for point in solved], permutations)):
        report(index, len(solved))
        if first in points:
            points[index] = points[first].with_fields(population=solved[index].state)
        elif first == index and not (found.stable_only and stability_of(model, solved[index]).unstable):
            points[index] = as_fixed_point(model, solved[index])
    return list(points.values())


def _rank(point: FixedPoint) -> tuple[float, ...]:
    """Mirror images have the same mean fitness but for rounding, and are ordered by their entries."""
    return float(f"{float(point.mean_fitness):.14e}"), *np.round(-point.population.astype(float), 9)


def _in_own_numbers(model: Model, point: FixedPoint) -> FixedPoint:
    """A float64 fixed point as one of `model`, refined if that has more digits."""
    if not (has_digits(model) and point.isolated and point.period == 1):
        return point if point.model is model else point.with_fields(model=model)
    state = refine_fixed_point(model, point.population)
    residual = np.abs(model.advance(state) - state).max()
    return point.with_fields(model=model, population=state, mean_fitness=model.observe(state), residual=residual)
