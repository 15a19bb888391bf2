from math import comb

import numpy as np
import pytest
from scipy.linalg import eigvalsh
from scipy.optimize import linear_sum_assignment, root

import gadyn as gd
import unitation
from tests import brute
from tests.dynamics.cases import classes, plateau, table


@pytest.mark.parametrize(
    ("model", "rows"),
    [
        (
            plateau(mutation=0.01),
            [
                (5.5446351886, 0.9801510808, 0.9801510808),
                (5.7586076154, 1.0605807539, 1.0605807539),
                (9.9862456777, 0.8133805240, 0.9441747426),
            ],
        ),
        (plateau(crossover=None, mutation=0.01), [(9.2259177223, 0.92334849, 0.9733150014)]),
        (
            classes(gd.Needle(10, 6), mutation=0.1),
            [
                (1.0107797558, 0.8874862939, 0.8874862939),
                (1.0953713984, 1.1023741780, 1.1023741780),
                (1.8804238028, 0.7266705830, 0.7266705830),
            ],
        ),
        (table(1, 2, 1, mutation=0.01), [(1.63171785, 0.6005940303, 1.2011880605)]),
    ],
)
def test_mean_fitness_and_radii_on_classes_and_strings(model, rows):
    points = gd.fixed_points(model)
    found = [(p.mean_fitness, abs(p.eigenvalues[0]), p.spectral_radius) for p in points]
    np.testing.assert_allclose(found, rows, rtol=1e-8)
    assert [p.stable for p in points] == [row[2] < 1 for row in rows]
    assert all(p.residual < 1e-14 and len(p.eigenvalues) == model.length for p in points)


def test_a_point_that_is_stable_only_among_symmetric_populations():
    points = gd.fixed_points(table(*[1] * 10, 2, *[1] * 10, mutation=0.001))
    (point,) = points
    assert (abs(point.eigenvalues[0]), point.spectral_radius) == pytest.approx((0.83714175, 1.00561680), rel=1e-8)
    assert point.stable_in_model and not point.stable and points.asymmetric and not points.uncounted
    stable = gd.fixed_points(gd.FullModel(gd.GA(gd.UnitationTable([1, 2, 1]), mutation=0.01)), stable_only=True)
    assert [round(point.mean_fitness, 2) for point in stable] == [1.96, 1.96]


def test_slow_passage_beside_a_fold_is_no_fixed_point():
    assert len(gd.fixed_points(plateau(100, 28, mutation=0.00398))) == 1


@pytest.mark.parametrize(("rate", "stable"), [(2.9e-13, [True]), (3e-13, [True, False, True])])
def test_stability_is_resolved_where_the_radius_rounds_to_one(rate, stable):
    points = gd.fixed_points(classes(gd.Needle(50, 6), crossover=gd.GenePool(), mutation=rate))
    assert [point.stable for point in points] == stable


@pytest.mark.parametrize(("length", "rate"), [(100, 0), (100, 0.4), (200, 1), (500, 0), (500, 1)])
def test_flat_fitness_has_its_known_eigenvalues(length, rate):
    model = table(*[1] * (length + 1), crossover=gd.UniformCrossover(rate), mutation=0.01)
    k = np.arange(1, length + 1)
    expected = 0.98**k * (1 - rate + rate * 2.0 ** (1 - k))
    np.testing.assert_allclose(gd.find_fixed_point(model, model.uniform()).eigenvalues, expected, atol=1e-9, rtol=0)


@pytest.mark.parametrize(("length", "k", "rate"), [(200, 56, 0.005), (100, 1, 1e-4), (300, 30, 0.001)])
def test_without_crossover_the_spectrum_is_that_of_a_symmetric_matrix(length, k, rate):
    model = plateau(length, k, crossover=None, mutation=rate)
    mutation, roots = unitation.mutation_matrix(length, rate), np.sqrt(model.fitness)
    expected = eigvalsh(np.sqrt(mutation) * np.sqrt(mutation.T) * np.outer(roots, roots))[::-1]
    point = gd.find_fixed_point(model, model.vertex(0))
    assert point.mean_fitness == pytest.approx(expected[0], rel=1e-12)
    assert not point.eigenvalues.imag.any()
    np.testing.assert_allclose(point.eigenvalues, expected[1:] / expected[0], atol=1e-9, rtol=0)


def test_eigenvalues_that_float64_cannot_resolve_are_left_out():
    model = plateau(300, 30, crossover=gd.UniformCrossover(0.1), mutation=0.001)
    point = gd.find_fixed_point(model, model.vertex(0))
    assert 10 < len(point.eigenvalues) < 300
    again = gd.find_fixed_point(model.with_parameter("mutation.rate", 0.001 + 1e-14), point.population)
    count = min(len(point.eigenvalues), len(again.eigenvalues))
    np.testing.assert_allclose(point.eigenvalues[:count], again.eigenvalues[:count], atol=1e-6)
    with pytest.raises(gd.LimitError, match="only the leading"):
        gd.full_spectrum(point)


def test_one_way_mutation_keeps_a_fixed_point_on_a_face():
    """Strings 00 and 10 never arise from 01, which loses a share μ of its children to the lethal 11."""
    model = gd.FullModel(gd.GA(gd.FitnessTable([5, 1, 5, 0]), crossover=None, mutation=gd.BitFlip(1e-5, 0)))
    points = gd.fixed_points(model)
    expected = [[0, 1 - 1e-5, 0, 1e-5], [0, 0, 1 - 1e-5, 1e-5]]
    np.testing.assert_allclose([point.population for point in points], expected, atol=1e-12)
    assert not points.known_incomplete


def test_flat_multiplicities_are_binomial_and_exact():
    model = table(*[1] * 101, mutation=0.01)
    spectrum = gd.full_spectrum(gd.find_fixed_point(model, model.uniform()))
    assert sum(spectrum.multiplicities) == 2**100 - 1
    for k in (1, 2, 10):
        near = np.abs(spectrum.eigenvalues / (0.98**k * 2.0 ** (1 - k)) - 1) < 1e-6
        assert sum(spectrum.multiplicities[i] for i in np.flatnonzero(near)) == comb(100, k)


@pytest.mark.parametrize("seed", range(12))
def test_the_full_spectrum_is_the_full_models(seed):
    rng, length = np.random.default_rng(seed), [2, 3, 5, 8][seed % 4]
    crossover = [gd.UniformCrossover(0.8, 0.3), gd.GenePool(0.7), None][seed % 3]
    landscape = gd.UnitationTable(rng.integers(1, 5, length + 1))
    ga = gd.GA(landscape, brute.random_selection(rng, seed), crossover, gd.BitFlip(0.04, 0.07))
    model = gd.UnitationModel(ga)
    point = gd.find_fixed_point(model, gd.iterate(model, model.uniform(), 200).final)
    spectrum, full = gd.full_spectrum(point), gd.find_fixed_point(gd.FullModel(ga), model.lift(point.population))
    distances = np.abs(np.repeat(spectrum.eigenvalues, spectrum.multiplicities)[:, None] - full.eigenvalues)
    large = np.abs(full.eigenvalues) > 1e-3  # truncation makes 0 a defective eigenvalue, which no method resolves
    assert distances.shape == (2**length - 1,) * 2
    assert distances[:, large][linear_sum_assignment(distances[:, large])].max() < 1e-9
    assert point.spectral_radius == pytest.approx(full.spectral_radius, abs=1e-10)


def test_krylov_methods_agree_with_the_unitation_model():
    ga = gd.GA(gd.Needle(11, 6), mutation=0.09)
    model, full = gd.UnitationModel(ga), gd.FullModel(ga)
    for point in gd.fixed_points(model):
        found = gd.find_fixed_point(full, 0.999 * model.lift(point.population) + 0.001 * full.uniform())
        assert len(found.eigenvalues) < 10
        np.testing.assert_allclose(model.project(found.population), point.population, rtol=1e-9)
        assert found.spectral_radius == pytest.approx(point.spectral_radius, rel=1e-8)


def test_a_krylov_diagram_has_the_unitation_models_folds():
    ga = gd.GA(gd.Needle(9, 4))
    diagrams = [gd.bifurcation_diagram(engine(ga), span=(0.04, 0.2)) for engine in (gd.UnitationModel, gd.FullModel)]
    assert len(diagrams[0].folds) == 2
    np.testing.assert_allclose(diagrams[1].bistable_intervals, diagrams[0].bistable_intervals, rtol=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_rugged_tables_hide_nothing_from_plain_newton_starts(seed):
    rng = np.random.default_rng(seed)
    values = rng.uniform(0.2, 1, 32) * (rng.random(32) > 0.2 * (seed % 2))
    model = gd.FullModel(gd.GA(gd.FitnessTable(values), mutation=0.003))
    found = np.array([point.population for point in gd.fixed_points(model)])
    hits = set()
    for _ in range(400):
        solution = root(
            lambda p: model.advance(np.abs(p)) - p,
            model.advance(rng.dirichlet(np.full(32, 0.05)) + 1e-9),
            jac=lambda p: model.linearise(np.abs(p)).dense() * np.sign(p) - np.eye(32),
            options={"maxfev": 60},
        )
        if solution.success and solution.x.min() > 0 and np.abs(solution.fun).max() < 1e-9:
            distances = np.abs(found - solution.x).max(axis=1)
            assert distances.min() < 1e-6
            hits.add(distances.argmin())
    assert len(hits) >= 3


def test_without_mutation_the_vertices_are_fixed_and_a_saddle_lies_between_the_peaks():
    points = gd.fixed_points(gd.FullModel(gd.GA(gd.FitnessTable([3, 1, 1.5, 2.5]))))
    assert sorted(p.mean_fitness for p in points if p.population.max() == 1) == [1, 1.5, 2.5, 3]
    assert [p.mean_fitness for p in points if p.stable] == [2.5, 3]
    assert sum(p.population.min() > 0 for p in points) == 1


@pytest.mark.parametrize("engine", [gd.UnitationModel, gd.FullModel])
@pytest.mark.parametrize("crossover", [None, gd.UniformCrossover()])
def test_fixed_points_that_are_not_isolated_are_reported(engine, crossover):
    model = engine(gd.GA(gd.UnitationTable([1] * 5), crossover=crossover))
    with pytest.raises(gd.NotIsolatedError, match="raise the mutation rate"):
        gd.fixed_points(model)
    point = gd.find_fixed_point(model, model.uniform())
    assert not point.isolated and not point.stable and "not isolated" in str(point)


def test_a_solver_that_fails_raises():
    with pytest.raises(gd.SolverError, match="no fixed point near"):
        gd.find_fixed_point(gd.Map(lambda x: x + 1 + x**2 / (1 + x**2), {}, 0.0), 0.0)


def test_a_ga_is_not_a_model():
    with pytest.raises(gd.InputError, match=r"pass UnitationModel\(ga\)"):
        gd.fixed_points(plateau().ga)
