import numpy as np
import pytest
import sympy

import gadyn as gd
from gadyn.exact.roots import nonnegative_solutions


def test_two_loci_with_broken_symmetry():
    model = gd.FullModel(gd.GA(gd.UnitationTable([1, 2, 1]), mutation=0.01), "exact")
    symmetric, *asymmetric = points = gd.exact_fixed_points(model)
    assert [point.stable for point in points] == [False, True, True]
    assert float(symmetric.population[0]) == pytest.approx(0.18414107, abs=1e-8)
    assert [point.mean_fitness for point in asymmetric] == [sympy.Rational(49, 25)] * 2
    for point in points:
        assert all(sympy.simplify(x) == 0 for x in model.step(point.population) - point.population)


def test_points_on_the_boundary_and_without_parents():
    points = gd.exact_fixed_points(gd.UnitationModel(gd.GA(gd.OneMax(2))))
    assert [list(point.population) for point in points] == [[0, 0, 1]]
    assert len(gd.exact_fixed_points(gd.FullModel(gd.GA(gd.FitnessTable([1, 2, 3, 7]))))) == 4


def test_a_multiple_root_is_listed_once_and_left_undecided():
    # A rare 1 has relative fitness 2 and survives mutation half of the time, so its eigenvalue is exactly 1.
    points = gd.exact_fixed_points(gd.UnitationModel(gd.GA(gd.UnitationTable([1, 2]), mutation=gd.BitFlip(0, 0.5))))
    assert [(list(point.population), point.stable) for point in points] == [([1, 0], None)]


def test_solutions_that_no_linear_form_spans():
    _, x, y = sympy.ring("x y", sympy.QQ, sympy.grevlex)
    found = nonnegative_solutions([x**2 * (x - 3) * (x + 1), y**2 * (y - 1)], [x, y], signed=2)
    assert sorted(found) == [[0, 0], [0, 1], [3, 0], [3, 1]]


def random_tiny_model(seed):
    """Weak mutation and two high ends, so that most have several fixed points."""
    rng = np.random.default_rng(seed)
    fitness = rng.integers(1, 12, 4)
    fitness[[0, -1]] += rng.integers(0, 15)
    rate = rng.integers(1, 11) / 10
    crossover = [gd.UniformCrossover(rate), gd.GenePool(rate), gd.UniformCrossover(rate, 0.2)][seed % 3]
    mutation = [0.001, 0.01, 0.04, 1e-5, 0][seed % 5]
    if seed % 2:
        return gd.UnitationModel(gd.GA(gd.UnitationTable(fitness), crossover=crossover, mutation=mutation))
    selection = gd.Tournament(2) if seed % 8 == 0 else gd.Proportional()
    return gd.FullModel(gd.GA(gd.FitnessTable(fitness), selection, crossover, mutation))


@pytest.mark.parametrize("seed", range(12))
def test_the_search_finds_every_point_that_algebra_finds(seed):
    model = random_tiny_model(seed)
    complete, found = gd.exact_fixed_points(model), gd.fixed_points(model)
    assert len(found) == len(complete) > 0
    for point in complete:
        [match] = [other for other in found if abs(other.population - point.columns()["value"]).max() < 1e-9]
        assert point.stable in (match.stable, None)


def test_exact_points_are_saved_and_certified(tmp_path):
    points = gd.exact_fixed_points(gd.UnitationModel(gd.GA(gd.TwoPeaks(2, 3, 2), mutation=0.01)))
    points.save(tmp_path / "points.nc")
    assert list(gd.load(tmp_path / "points.nc")[0].population) == list(points[0].population)
    assert gd.certify_all(points).stable_count == 2


@pytest.mark.parametrize(
    ("ga", "error", "message"),
    [
        (gd.GA(gd.Needle(10, 6), mutation=0.1), gd.LimitError, "length 4 in UnitationModel and length 2 in FullModel"),
        (gd.GA(gd.Needle(2, 6), mutation=sympy.Symbol("mu")), gd.InputError, "rational parameters"),
        (gd.GA(gd.Needle(2, 6), gd.Boltzmann()), gd.InputError, "not a quotient of polynomials"),
        (gd.GA(gd.Needle(2, 1)), gd.NotIsolatedError, "infinitely many"),
    ],
)
def test_what_algebra_cannot_list_is_refused(ga, error, message):
    with pytest.raises(error, match=message):
        gd.exact_fixed_points(gd.UnitationModel(ga, "exact"))
