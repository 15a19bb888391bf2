"""Continuation on plane curves that are known in closed form, one part at a time."""

import numpy as np
import pytest

import gadyn as gd
from gadyn.continuation import events, stops
from gadyn.continuation.corrector import correct
from gadyn.continuation.curve import KINK, Ending
from gadyn.continuation.follow import follow, trace
from gadyn.continuation.problem import ContinuationProblem
from gadyn.continuation.stepper import Stepper
from gadyn.numerics.linear import Operator, solver
from gadyn.numerics.newton import Linearised

UP = np.array([0.0, 1.0])


class Implicit(ContinuationProblem):
    """f(x, t) = 0, differentiated by a complex step."""

    def __init__(self, f, low=-2, high=2, kink=None, floor=-np.inf, **options):
        self.f, self.kink, self.floor, self.kink_count = f, kink, floor, int(kink is not None)
        self.lows, self.highs = np.array([float(low)]), np.array([float(high)])
        self.options = gd.ContinuationOptions(**options)

    def linearise(self, position, normal):
        matrix = np.array([[self.f(*(position + 1e-30j * unit)).imag * 1e30 for unit in np.eye(2)], normal])
        residual = np.array([self.f(*(position + 0j)).real, 0])
        return Linearised(residual, solver(Operator(matrix.__matmul__, matrix)), lambda: np.array([2e-16, 0]))

    def kinks(self, position):
        return np.array([self.kink(*position)])

    def room(self, point):
        return (self.floor - point.position[0]) / point.tangent[0] if point.tangent[0] < 0 else np.inf

    def start(self, x, t):
        return self.examine(correct(self, np.array([x, t], dtype=float), UP))


def circle(**options):
    return Implicit(lambda x, t: x * x + t * t - 1, **options)


def positions(points):
    return np.array([point.position for point in points])


def test_the_corrector_stays_on_its_plane_and_bounds_its_error():
    point = correct(circle(), np.array([0.9, 0.6]), UP)
    assert point.position[1] == 0.6 and abs(point.position[0] - 0.8) <= 16 * point.error[0] < 1e-8
    np.testing.assert_allclose(point.tangent, [-0.6, 0.8], atol=1e-4)
    assert correct(circle(), np.array([0.1, 1.2]), UP) is None


def test_the_error_grows_as_the_equations_near_a_singularity():
    errors = [correct(circle(), np.array([x, np.sqrt(1 - x * x)]), UP, exact=True).error[0] for x in (0.1, 1e-5)]
    assert errors[1] / errors[0] == pytest.approx(1e4, rel=0.1)


@pytest.mark.parametrize("turn", [0.3, 0.05])
def test_a_stepper_turns_by_about_what_it_is_asked_to(turn):
    problem = circle(turn=turn)
    stepper = Stepper(problem, problem.start(1, 0))
    angles = np.unwrap([np.arctan2(*stepper.advance()[-1].position[::-1]) for _ in range(12)])
    assert np.diff(angles)[-4:] == pytest.approx(turn, rel=0.2)


def test_a_circle_closes_after_one_turn():
    problem = circle()
    curve = trace(problem, problem.start(1, 0))
    x, t = positions(curve.points).T
    assert curve.closed and np.unwrap(np.arctan2(t, x))[-1] == pytest.approx(2 * np.pi, abs=1e-6)
    np.testing.assert_allclose(x * x + t * t, 1, atol=1e-9)


@pytest.mark.parametrize("high", [0.6, 0.999, 1 - 1e-6])
def test_a_curve_lands_on_the_end_of_its_range_even_just_short_of_a_fold(high):
    problem = circle(high=high)
    points, ending = follow(problem, problem.start(1, 0))
    assert ending is Ending.RANGE and points[-1].position == pytest.approx([np.sqrt(1 - high**2), high], abs=1e-8)


def test_a_curve_ends_at_the_edge_of_the_space():
    problem = circle(floor=0.6)
    points, ending = follow(problem, problem.start(1, 0))
    assert ending is Ending.BOUNDARY and points[-1].position == pytest.approx([0.6, 0.8], abs=1e-9)


def test_a_curve_says_when_it_stalls_or_runs_out_of_points():
    broken = Implicit(lambda x, t: x - t - (t.real > 0.5))
    points, ending = follow(broken, broken.start(0, 0))
    assert ending is Ending.STALLED and points[-1].position[1] == pytest.approx(0.5, abs=1e-7)
    short = circle(most_points=5)
    assert follow(short, short.start(1, 0))[1] is Ending.TOO_LONG


def test_a_stop_condition_of_ones_own_ends_the_curve():
    problem = circle()
    points, ending = follow(problem, problem.start(1, 0), [lambda _, p: Ending.UNSTABLE if p[-1].heading < 0 else None])
    assert ending is Ending.UNSTABLE and points[-1].position[0] < 0 < points[-2].position[0]
    assert stops.at_end_of_range(problem, points) is None


@pytest.mark.parametrize("slope", [3, -1, -0.2])
def test_a_kink_is_solved_for_even_if_the_curve_turns_back_at_it(slope):
    problem = Implicit(lambda x, t: t - 0.3 - x * (slope if x.real > 0 else 1), kink=lambda x, t: x)
    points, ending = follow(problem, problem.start(-1, -0.7))
    (corner,) = (point for point in points if point.event == KINK)
    assert corner.position == pytest.approx([0, 0.3], abs=1e-10)
    assert ending is Ending.RANGE and points[-1].position[1] == 2 * np.sign(slope)


@pytest.mark.parametrize(("gap", "end"), [(1e-6, -2), (0, 2)])
def test_curves_that_nearly_cross_are_kept_apart(gap, end):
    problem = Implicit(lambda x, t: x * x - t * t - gap)
    points, _ = follow(problem, problem.start(-1, -1))
    assert points[-1].position == pytest.approx([end, 2], abs=1e-5)


def test_events_are_solved_for():
    problem = circle()
    points = trace(problem, problem.start(1, 0)).points
    index = next(i for i, point in enumerate(points) if point.position[0] < 0)
    a, b = points[index - 1 : index + 1]
    assert events.locate(problem, a, b, lambda p: p.tangent[-1]).position == pytest.approx([0, 1], abs=1e-9)
    before, after = next((p, q) for p, q in zip(points, points[1:], strict=False) if q.position[1] > 0.6)  # noqa: RUF007
    assert events.crossing(problem, before, after, 0.6).position == pytest.approx([0.8, 0.6], abs=1e-12)
    assert events.passes_through(problem, before, after, np.array([0.8, 0.6]))
    assert not events.passes_through(problem, before, after, np.array([0.8001, 0.6]))
    top = max(range(len(points) - 1), key=lambda i: points[i].position @ [3, 4])
    best = events.maximise(problem, *points[top - 1 : top + 2], lambda p: p.position @ [3, 4])
    assert best.position == pytest.approx([0.6, 0.8], abs=1e-6)


def test_two_folds_within_one_step_are_resolved():
    problem = Implicit(lambda x, t: x**3 - 1e-5 * x - t)
    points, _ = follow(problem, problem.start(-1, -1 + 1e-5))
    resolved = events.resolve_dips(problem, points, lambda _: [lambda point: point.heading])
    assert all(point.heading > 0 for point in points) and any(point.heading < 0 for point in resolved)


@pytest.mark.parametrize("options", [{"turn": 0}, {"most_points": 0.5}, {"shortest_step": 0.9}, {"clearance": "x"}])
def test_bad_options(options):
    with pytest.raises(gd.InputError, match=next(iter(options))):
        gd.ContinuationOptions(**options)
