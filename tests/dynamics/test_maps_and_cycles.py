"""Maps whose fixed points and bifurcations are known in closed form."""

import numpy as np
import pytest

import gadyn as gd
from tests.dynamics.cases import RATE, logistic, table


def found(diagram):
    assert diagram.complete
    return [(point.kind, pytest.approx(point.value, abs=2e-9)) for point in diagram.bifurcations]


def test_a_fixed_point_at_the_edge_of_where_the_map_is_defined():
    diagram = gd.bifurcation_diagram(gd.Map(lambda x, r: r * x**2.5 / (1 + x**2.5), {"r": 3}, 1), "r", (1, 4))
    assert diagram.bistable_intervals == [(pytest.approx(2.5 / 1.5**0.6, rel=1e-9), 4)]


def test_a_flip_just_after_a_complex_pair_turns_real():
    model = gd.Map(lambda x, a: [1 - a * x[0] ** 2 + x[1], -0.995 * x[0]], {"a": 1}, [0.1, 0.1])
    assert found(gd.bifurcation_diagram(model, "a", (0.5, 4))) == [("flip", 0.75 * 1.995**2)]
    model = gd.Map(lambda x, a: [x[1], a - 0.9 * x[0] - x[1] ** 2 - 0.1 * x[0] * x[1]], {"a": 1}, [0.1, 0.1])
    assert ("flip", 2.79775) in found(gd.bifurcation_diagram(model, "a", (-2, 4)))


def test_a_map_that_preserves_area_never_attracts():
    diagram = gd.bifurcation_diagram(
        gd.Map(lambda x, a: [x[1], a - x[0] - x[1] ** 2], {"a": 1}, [0.1, 0.1]), "a", (-2, 4)
    )
    assert found(diagram) == [("fold", -1), ("flip", 3)]
    assert diagram.stable_counts == [(-2, 4, 0)]


def test_a_pitchfork_is_no_fold():
    model = gd.Map(lambda x, mu: x / 2 + mu / 2 * x[::-1] * (1 - x[::-1]), {"mu": 2}, [0.3, 0.4])
    points = gd.bifurcation_diagram(model, "mu", (0.5, 4.2)).bifurcations
    assert [(p.kind, p.value) for p in points if p.population[0] > 0.1 and abs(p.value - 3) < 0.1] == [
        ("branch-point", pytest.approx(3, abs=1e-9))
    ]


def test_an_exchange_of_stability_through_a_continuum_is_not_bistable():
    diagram = gd.bifurcation_diagram(gd.Map(lambda x, r: x * np.exp(r * (1 - x)), {"r": 1}, 0.5), "r", (-0.5, 3))
    assert found(diagram) == [("branch-point", 0), ("branch-point", 0), ("flip", 2)]
    assert not diagram.bistable_intervals


def test_bifurcations_at_both_ends_of_the_range():
    assert found(gd.bifurcation_diagram(logistic(), "r", (1, 3))) == [("branch-point", 1), ("flip", 3)]


def test_entries_of_very_different_sizes():
    def step(x):
        u = (x[0] / 0.01) ** 2
        return x[0] - x[0] * (u - 1) / (2 * (u + 1)), (x[1] + 1e6) / 2

    points = gd.fixed_points(gd.Map(step, None, (0.008, 1e6)))
    np.testing.assert_allclose([point.population[0] for point in points], [-0.01, 0, 0.01], atol=1e-12)
    assert [point.stable for point in points] == [True, False, True]


def circle(x, a=0.0):
    return (x + a - np.sin(2 * np.pi * x) / (4 * np.pi)) % 1


def test_an_angle_wraps():
    points = gd.fixed_points(gd.Map(circle, None, 0.2, wrap=1))
    np.testing.assert_allclose(
        [(p.population[0], p.spectral_radius) for p in points], [(0, 0.5), (0.5, 1.5)], atol=1e-9
    )
    diagram = gd.bifurcation_diagram(gd.Map(circle, {"a": 0.0}, 0.2, wrap=1), "a", (-0.2, 0.2))
    assert found(diagram) == [("fold", -1 / (4 * np.pi)), ("fold", 1 / (4 * np.pi))] and len(diagram.branches) == 1
    with pytest.raises(gd.InputError, match="wrap"):
        gd.fixed_points(gd.Map(circle, None, 0.2))


def test_a_complex_map_is_refused():
    with pytest.raises(gd.InputError, match="complex"):
        gd.Map(lambda z: z**2 - 0.2 + 0.1j, None, 0.1)


@pytest.mark.parametrize("low", [0.55, 0.1])
def test_a_domain_leaves_out_negative_populations(low):
    def compete(x, c):
        return 3 * x[0] / (1 + x[0] + c * x[1]), 4 * x[1] / (1 + 2 * x[0] + x[1])

    diagram = gd.bifurcation_diagram(gd.Map(compete, {"c": 1}, [1, 1], domain=(0, None)), "c", (low, 2))
    assert diagram.complete and diagram.bistable_intervals == [(pytest.approx(2 / 3, rel=1e-9), 2)]
    assert all((branch.populations >= 0).all() for branch in diagram.branches)


@pytest.mark.parametrize(("period", "count"), [(1, 2), (2, 1), (3, 2), (4, 3), (5, 6), (6, 9)])
def test_the_full_logistic_map_has_one_cycle_for_each_necklace(period, count):
    cycles = gd.fixed_points(logistic(4), period=period)
    assert len(cycles) == count
    for cycle in cycles[period == 1 :]:
        assert cycle.period == period and cycle.spectral_radius == pytest.approx(2**period, rel=1e-7)


def test_diagrams_of_cycles_list_each_bifurcation_once():
    three = gd.bifurcation_diagram(logistic(), "r", (3.5, 4), period=3)
    assert found(three) == [("fold", 1 + 8**0.5), ("flip", 3.841499007543)]
    assert found(gd.bifurcation_diagram(logistic(), "r", (2.5, 3.6), period=2)) == [("flip", 3), ("flip", 1 + 6**0.5)]
    four = gd.bifurcation_diagram(logistic(), "r", (3, 3.56), period=4)
    assert found(four) == [("flip", 1 + 6**0.5), ("flip", 3.544090359552)] and four.stable_count(3.5) == 1


def test_a_gas_cycle_is_the_one_that_iteration_reaches():
    model = table(2, 1, 2, mutation=0.95)
    (cycle,) = gd.fixed_points(model, period=2)
    ends = gd.iterate(model, model.vertex(0), 500).populations[-2:]
    assert cycle.stable and np.abs(ends[:, None] - cycle.cycle).max(axis=2).min(axis=0).max() < 1e-10
    assert gd.bifurcation_diagram(model, RATE, (0.8, 0.99), period=2).stable_count(0.95) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"domain": (1, 0)}, "low end must be below"),
        ({"domain": [(0, 1)] * 3}, "one for each of the 2"),
        ({"domain": (1, None)}, "outside the map's domain"),
        ({"wrap": [1]}, "one for each of the 2"),
        ({"wrap": 0}, "above 0"),
        ({"wrap": 1, "simplex": True}, "do not wrap"),
    ],
)
def test_bad_domains(options, message):
    with pytest.raises(gd.InputError, match=message):
        gd.Map(lambda x: x / 2, None, [0.5, 0.5], **options)


@pytest.mark.parametrize("stable_only", [False, True])
@pytest.mark.parametrize("span", [(2.8, 3.4), (2, 4), (2.99, 3.1)])
def test_the_phases_of_a_cycle_are_one_branch(span, stable_only):
    diagram = gd.bifurcation_diagram(logistic(), "r", span, period=2, stable_only=stable_only)
    assert diagram.complete and len(diagram.branches) == 1 and not diagram.bistable_intervals
    assert diagram.stable_count(3.05) == 1


def test_attractors_alone_include_a_short_stable_stretch():
    model = gd.Map(lambda x, r: (0.996 + (r - 0.545) ** 2) * x + x**3, {"r": 1.0}, 0.5)
    (branch,) = gd.bifurcation_diagram(model, "r", (0, 1), stable_only=True).branches
    assert branch.values[[0, -1]] == pytest.approx(0.545 + np.array([-1, 1]) * 0.004**0.5, abs=1e-8)


@pytest.mark.parametrize("step", [lambda x: np.tanh(x), lambda x: x / (1 + x * x), lambda x: x * (1 - x)])
def test_a_degenerate_point_is_listed_once_and_within_its_error(step):
    (point,) = gd.fixed_points(gd.Map(step, None, 0.3))
    assert abs(point.population[0]) <= 16 * point.error and not point.stable


def test_closed_branches_of_an_angle_in_a_wide_range():
    diagram = gd.bifurcation_diagram(gd.Map(circle, {"a": 0.0}, 0.3, wrap=1), "a", (-0.2, 1.2))
    assert diagram.complete and [count for *_, count in diagram.stable_counts] == [0, 1, 0, 1, 0]


def test_a_narrow_window_in_a_wide_range():
    diagram = gd.bifurcation_diagram(gd.Map(lambda x, r: x + (r + x - x**3) / 10, {"r": 1.0}, 0.5), "r", (-100, 100))
    np.testing.assert_allclose(diagram.bistable_intervals, [(-2 / 27**0.5, 2 / 27**0.5)], rtol=1e-8)
