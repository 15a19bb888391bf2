import math
from dataclasses import dataclass

import numpy as np
import pytest
from scipy.special import lambertw

import gadyn as gd
from gacore.description import Parameter
from gacore.validation import REAL
from tests.dynamics.cases import classes, henon, logistic


def kinds_and_values(diagram):
    return [(point.kind, pytest.approx(point.value, abs=1e-9)) for point in diagram.bifurcations]


def test_henons_fixed_points_and_eigenvalues():
    a, b = 1.4, 0.3
    points = gd.fixed_points(henon(a, b))
    for point, x in zip(points, sorted(np.roots([a, 1 - b, -1])), strict=True):
        np.testing.assert_allclose(point.population, [x, b * x], rtol=1e-12)
        np.testing.assert_allclose(np.sort(point.eigenvalues), np.sort(np.roots([1, 2 * a * x, -b])), rtol=1e-9)


def test_henons_fold_and_flip_across_a_pole():
    diagram = gd.bifurcation_diagram(henon(), "a", (-0.3, 1.4))
    assert diagram.complete
    assert kinds_and_values(diagram) == [("fold", -(0.7**2) / 4), ("flip", 3 * 0.7**2 / 4)]


def test_the_logistic_map():
    diagram = gd.bifurcation_diagram(logistic(), "r", (0.5, 4))
    assert kinds_and_values(diagram) == [("branch-point", 1), ("flip", 3)]
    assert diagram.bistable_intervals == []
    (cycle,) = diagram.cycles
    r, x = cycle.values, cycle.populations[:, 0]
    np.testing.assert_allclose(r**2 * x**2 - r * (r + 1) * x + r + 1, 0, atol=1e-8)
    assert r[np.array(cycle.kinds) == "flip"] == pytest.approx([1 + 6**0.5] * 2)


@pytest.mark.parametrize("span", [(1, 3), (3, 4), (2, 4), (0, 3.5)])
def test_bifurcations_at_the_ends_and_at_round_values(span):
    diagram = gd.bifurcation_diagram(logistic(), "r", span)
    assert diagram.complete and len(diagram.branches) == 2
    assert diagram.stable_count(span[1] - 0.1) == (span[1] == 3)


def test_the_delayed_logistic_map_with_its_parameters_as_a_dict():
    model = gd.Map(lambda x, given: [given["r"] * x[0] * (1 - x[1]), x[0]], {"r": 1.5}, [0.3, 0.3])
    assert kinds_and_values(gd.bifurcation_diagram(model, "r", (1.2, 2.2))) == [("neimark-sacker", 2)]


def test_a_closed_loop_of_fixed_points():
    model = gd.Map(lambda x, a: x + (1 - x**2 - a**2) / 4, {"a": 0.0}, 0.5)
    diagram = gd.bifurcation_diagram(model, "a", (-2, 2))
    assert len(diagram.branches) == 1
    assert kinds_and_values(diagram) == [("fold", -1), ("fold", 1)]


def test_a_polymorphism_leaves_the_simplex_through_its_faces():
    def diploid(p, h):
        return p * (np.array([[1, h], [h, 1.2]]) @ p) / (p @ np.array([[1, h], [h, 1.2]]) @ p)

    model = gd.Map(diploid, {"h": 1.5}, [0.5, 0.5], simplex=True)
    diagram = gd.bifurcation_diagram(model, "h", (0.5, 2))
    assert diagram.complete
    assert kinds_and_values(diagram) == [("branch-point", 1), ("branch-point", 1.2)]
    assert diagram.bistable_intervals == [(0.5, pytest.approx(1))]
    assert [count for _, _, count in diagram.stable_counts] == [2, 1]
    (inner,) = gd.fixed_points(model, stable_only=True)
    assert inner.population[0] == pytest.approx(0.3 / 0.8) and len(inner.eigenvalues) == 1


def test_a_users_kink():
    model = gd.Map(lambda x, a: a + x / 2 + np.maximum(x, 0), {"a": -0.5}, -1.0, kinks=lambda x, a: x)
    assert kinds_and_values(gd.bifurcation_diagram(model, "a", (-1, 1))) == [("border-collision", 0)]


class Ring(gd.Model):
    """600 cells that follow their mean m, which goes to a + m². It has no matrix."""

    space = gd.Euclidean(600)
    decay = np.linspace(-0.4, 0.4, 600)

    def __init__(self, a):
        self.a = a

    def advance(self, x):
        spread = self.decay * (x - x.mean())
        return self.a + x.mean() ** 2 + spread - spread.mean()

    def linearise(self, x):
        def apply(v):
            spread = self.decay * (v - v.mean())
            return 2 * x.mean() * v.mean() + spread - spread.mean()

        return gd.Linearisation(self.advance(x), apply)

    @property
    def parameters(self):
        return {"a": Parameter(self.a, REAL)}

    def with_parameter(self, path, value):
        return type(self)(value)


class BothSides(gd.Starts):
    def seeds(self):
        return iter([np.zeros(600), np.ones(600)])


class SeededRing(Ring):
    starts = BothSides(Ring.space)


def test_a_matrix_free_model():
    points = gd.fixed_points(SeededRing(0.21))
    assert [(p.mean_fitness, p.spectral_radius) for p in points] == [pytest.approx((m, 2 * m)) for m in (0.3, 0.7)]
    assert kinds_and_values(gd.bifurcation_diagram(SeededRing(0.0), "a", (-1, 1))) == [("flip", -0.75), ("fold", 0.25)]


@dataclass(frozen=True)
class SquaredRank(gd.Selection):
    """A binary tournament, as a user would write it."""

    def factors(self, fitness, frequencies):
        return 2 * np.cumsum(frequencies) - frequencies


def test_a_users_selection_rule_works_in_all_three_engines():
    ga, builtin = (gd.GA(gd.Needle(10, 6), rule, mutation=0.02) for rule in (SquaredRank(), gd.Tournament(2)))
    diagram = gd.bifurcation_diagram(gd.UnitationModel(ga), span=(0.005, 0.1))
    np.testing.assert_allclose(diagram.folds, [0.013184229434, 0.044790678340], rtol=1e-8)
    p = np.random.default_rng(0).dirichlet(np.ones(1024))
    np.testing.assert_allclose(gd.FullModel(ga).step(p), gd.FullModel(builtin).step(p), rtol=1e-12)
    runs = gd.simulate(ga, population_size=20_000, generations=30, runs=2, seed=1, start="0" * 10)
    peak = gd.fixed_points(classes(gd.Needle(10, 6), gd.Tournament(2), mutation=0.02))[-1]
    np.testing.assert_allclose(runs.mean_fitness[:, -1], peak.mean_fitness, atol=0.15)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: gd.Map(lambda x, s, t: x, {"r": 1}, 0.5), r"must take the state and then the parameters \['r'\]"),
        (lambda: gd.Map(lambda x, r: [1, 2], {"r": 1}, 0.5), r"step\(start\) is not a state like start"),
        (lambda: gd.Map(lambda x, r: x, {"r": 2}, 0.5, bounds={"r": (0, 1)}), r"r is 2, but must be"),
        (lambda: gd.Map(lambda x, r: x, {"r": 2}, [0.5, 0.6], simplex=True), "sums to 1.1"),
        (lambda: logistic().with_parameter("s", 1), "unknown parameter 's'"),
    ],
)
def test_bad_maps(build, message):
    with pytest.raises(gd.InputError, match=message):
        build()


@pytest.mark.parametrize("capacity", [1e-12, 1e-6, 1, 1e6, 1e12])
def test_the_units_of_a_state_do_not_matter(capacity):
    """A harvested logistic stock collapses when the catch passes an eighth of the capacity."""
    stock = gd.Map(lambda x, catch: x + x * (1 - x / capacity) / 2 - catch, {"catch": 0.08 * capacity}, capacity / 2)
    np.testing.assert_allclose([p.population[0] / capacity for p in gd.fixed_points(stock)], [0.2, 0.8], rtol=1e-9)
    np.testing.assert_allclose(gd.bifurcation_diagram(stock, "catch", (0, capacity / 5)).folds, [capacity / 8], 1e-9)
    assert gd.iterate(stock, capacity / 2, 5).outcome == "neither"
    pitchfork = gd.Map(lambda x, r: r * x - x**3 / capacity**2, {"r": 0.5}, capacity / 3)
    np.testing.assert_allclose(gd.bifurcation_diagram(pitchfork, "r", (0.5, 1.5)).bistable_intervals, [(1, 1.5)], 1e-8)


def test_a_start_far_below_the_fixed_points():
    (flip,) = gd.bifurcation_diagram(gd.Map(lambda x, r: r * x * (1 - x), {"r": 2}, 1e-9), "r", (2, 3.3)).bifurcations
    assert flip.value == pytest.approx(3, rel=1e-9)


def test_trial_states_outside_a_maps_domain_are_skipped():
    root = gd.Map(lambda x, a: a * np.sqrt(x), {"a": 1.0}, 0.5)
    origin, branch = gd.bifurcation_diagram(root, "a", (0.5, 2)).branches
    assert not origin.populations.any() and not origin.stable.any()
    np.testing.assert_allclose(branch.populations[:, 0], branch.values**2, rtol=1e-9)
    points = gd.fixed_points(gd.Map(lambda x, a: [a + math.log(x[0])], {"a": 2.0}, [1.5]))
    expected = [-lambertw(-math.exp(-2), k).real for k in (0, -1)]
    np.testing.assert_allclose([point.population[0] for point in points], expected, rtol=1e-9)


def test_five_members_are_enough_for_hysteresis():
    sweep = gd.hysteresis(Ring(0.0), "a", (0, 0.21), steps=3)
    assert sweep.up[-1] == pytest.approx(0.3) and sweep.down[0] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("missing", ["space", "advance", "linearise", "parameters", "with_parameter"])
def test_a_model_that_lacks_a_member_cannot_be_made(missing):
    members = {"__init__", "space", "advance", "linearise", "parameters", "with_parameter"} - {missing}
    with pytest.raises(TypeError, match=missing):
        type("Partial", (gd.Model,), {name: vars(Ring)[name] for name in members})(0.1)
