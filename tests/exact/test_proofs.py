from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
import sympy
from flint import arb

import gadyn as gd
from gacore import balls
from gacore.arithmetic import BALLS
from gacore.scalars import exact
from gadyn.dynamics.refinement.ball_matrices import contracts, is_stable
from gadyn.exact import proof
from tests import brute


@cache
def plateau_points(length, k):
    return gd.fixed_points(gd.UnitationModel(gd.GA(gd.SlopingPlateau(length, 5, 5, k), mutation="1/100")))


def needle(mutation=0.1, arithmetic="float64", **operators):
    return gd.UnitationModel(gd.GA(gd.Needle(10, 6), mutation=mutation, **operators), arithmetic)


@pytest.mark.parametrize(("length", "k"), [(50, 10), (100, 28)])
def test_the_plateau_is_proved_bistable(length, k):
    proved = gd.certify_all(plateau_points(length, k))
    assert [certificate.stable for certificate in proved] == [True, False, True]
    assert max(certificate.radius for certificate in proved) < 1e-11
    assert "at least two stable fixed points: proved" in str(proved)


def test_the_symmetric_point_is_proved_unstable_among_strings():
    ga = gd.GA(gd.UnitationTable([1, 2, 1]), mutation="1/100")
    [point] = gd.fixed_points(gd.UnitationModel(ga))
    certificate = gd.certify(point)
    assert certificate.stable_in_model and not certificate.stable
    assert not gd.certify(gd.FullModel(ga), point.model.lift(point.population)).stable
    assert gd.certify_all(gd.fixed_points(gd.FullModel(ga))).stable_count == 2


@pytest.mark.parametrize("digits", [3, 8, 15])
def test_the_radius_reaches_the_exact_point_and_little_further(digits):
    model = gd.UnitationModel(gd.GA(gd.UnitationTable([1, 2, 1]), mutation=0.01))
    end = (17797 - sympy.sqrt(108813209)) / 40000
    rounded = round(float(end), digits)
    population = [rounded, 1 - 2 * rounded, rounded]
    distance = max(abs(exact(x) - y) for x, y in zip(population, [end, 1 - 2 * end, end], strict=True))
    assert distance <= exact(gd.certify(model, population).radius) <= (distance + exact(1e-16)) * exact(1.1)


def test_a_moved_point_gets_no_tight_certificate():
    point = plateau_points(50, 10)[2]
    moved = point.population.copy()
    moved[[5, 6]] += [1e-3, -1e-3]
    with pytest.raises(gd.SolverError):
        gd.certify(replace(point, population=moved))


@pytest.mark.parametrize("arithmetic", ["float64", gd.Digits(30)])
def test_a_fold_is_not_certified(arithmetic):
    for fold in gd.bifurcation_diagram(needle(), "mutation.rate", (0.05, 0.15)).bifurcations:
        value, population = gd.refine_fold(
            needle(arithmetic=gd.Digits(30)), "mutation.rate", fold.value, fold.population
        )
        if arithmetic == "float64":
            value, population = float(value), population.astype(float)
        with pytest.raises(gd.SolverError):
            gd.certify(needle(value, arithmetic), population)


def test_a_box_with_two_fixed_points_is_not_certified():
    low, middle, _ = gd.fixed_points(needle(0.08370231))
    assert gd.certify(low).stable and not gd.certify(middle).stable
    with pytest.raises(gd.SolverError):
        gd.certify(low.model, 0.501 * low.population + 0.499 * middle.population)


def test_the_proof_does_not_trust_newtons_method(monkeypatch):
    point = gd.fixed_points(needle())[0]
    monkeypatch.setattr(proof.FixedPointEquations, "solve", lambda self, guess, tolerance: self.start(guess))
    with pytest.raises(gd.UndecidedError, match="no fixed point could be enclosed"):
        gd.certify(point)


def test_precision_rises_for_an_eigenvalue_beside_one():
    model = gd.UnitationModel(gd.GA(gd.UnitationTable([1] * 5), mutation=Fraction(1, 10**40)), gd.Digits(50))
    certificate = gd.certify(model, model.uniform())
    assert certificate.stable and certificate.bits > 400


def test_points_that_float64_blurs_are_refined_for_the_conclusion():
    points = gd.fixed_points(gd.UnitationModel(gd.GA(gd.Needle(50, 6), crossover=gd.GenePool(), mutation=1e-12)))
    assert [certificate.stable for certificate in gd.certify_all(points)] == [True, False, True]


def test_tails_below_float64_are_inside_the_simplex():
    model = gd.UnitationModel(gd.GA(gd.Needle(12, 6), mutation=1e-40))
    certificate = gd.certify(model, model.vertex(0))
    assert certificate.stable and 1e-39 < certificate.radius < 1e-20


@pytest.mark.parametrize("engine", [gd.UnitationModel, gd.FullModel])
def test_vertices_without_mutation(engine):
    model = engine(gd.GA(gd.OneMax(3) + 3))
    assert gd.certify(model, model.vertex("111")).stable
    assert not gd.certify(model, model.vertex("000")).stable


def test_neutral_points_and_kinks_are_undecided():
    flat = gd.UnitationModel(gd.GA(gd.UnitationTable([1, 1, 1])))
    flipping = gd.UnitationModel(gd.GA(gd.UnitationTable([1, 1, 1]), mutation=1))
    kinked = gd.UnitationModel(gd.GA(gd.OneMax(2), gd.Truncation(0.25), mutation=0.5))
    for model, message in ((flat, "bifurcation"), (flipping, "unit circle"), (kinked, "kink")):
        with pytest.raises(gd.SolverError, match=message):
            gd.certify(model, model.uniform())
    assert gd.certify(kinked.with_parameter("selection.fraction", 0.26), kinked.uniform()).stable


@pytest.mark.parametrize("seed", range(12))
def test_stability_agrees_with_brute_force_for_every_operator(seed):
    rng = np.random.default_rng(seed)
    on_strings = seed >= 6
    crossovers = [gd.UniformCrossover(0.8, 0.3), gd.GenePool(0.7), None]
    if on_strings:
        crossovers = [gd.OnePointCrossover(0.9), gd.GeneticMap([0.1, 0.4]), gd.MaskCrossover({"011": 0.3, "101": 0.7})]
    landscape = gd.FitnessTable(rng.uniform(1, 4, 8)) if on_strings else gd.UnitationTable(rng.uniform(1, 4, 5))
    mutation = gd.MaskMutation([0.93] + [0.01] * 7) if seed >= 9 else gd.BitFlip(0.02, 0.03)
    ga = gd.GA(landscape, brute.random_selection(rng, seed), crossovers[seed % 3], mutation)
    model = (gd.FullModel if on_strings else gd.UnitationModel)(ga)
    points = gd.fixed_points(model)
    assert points
    for point in points:
        strings = point.population if on_strings else model.lift(point.population)
        assert gd.certify(point).stable == (abs(np.linalg.eigvals(brute.jacobian(ga, strings))).max() < 1)


@pytest.mark.parametrize("crossover", [gd.UniformCrossover(0.7, 0.2), gd.GenePool(0.7), None])
def test_the_column_sums_that_dismiss_a_block_are_its_norms(crossover):
    model = gd.UnitationModel(gd.GA(gd.Trap(6) + 1, gd.Tournament(2), crossover, gd.BitFlip(0.9, 0.4)), "exact")
    for block in model.symmetry.blocks(model.step(model.uniform())):
        assert list(abs(block.matrix()).sum(axis=0)) == list(abs(block.column_sums()))


def test_a_point_given_twice_counts_once_and_failures_are_listed():
    low, middle, _ = gd.fixed_points(needle())
    between = replace(low, population=(low.population + middle.population) / 2)
    proved = gd.certify_all([low, replace(low, population=low.population.round(9)), between])
    assert (len(proved), proved.conclusion) == (2, "at least one stable fixed point: proved")
    assert proved.failures[0].startswith("point 2 is not certified")
    with pytest.raises(gd.InputError, match="different models"):
        gd.certify_all([low, replace(low, model=needle(0.11))])


def test_certificates_are_saved(tmp_path):
    proved = gd.certify_all(gd.fixed_points(needle(arithmetic=gd.Digits(30))))
    assert max(certificate.radius for certificate in proved) < 1e-30
    proved.save(tmp_path / "proofs.nc")
    assert repr(gd.load(tmp_path / "proofs.nc")) == repr(proved)


def test_what_cannot_be_proved_is_refused():
    @dataclass(frozen=True)
    class Squared(gd.Selection):
        def factors(self, fitness, frequencies):
            return fitness**2

    large = gd.FullModel(gd.GA(gd.Needle(12, 6)))
    with pytest.raises(gd.LimitError, match="length 9 in FullModel"):
        gd.certify(large, large.uniform())
    with pytest.raises(gd.InputError, match="differentiated numerically"):
        gd.certify(needle(selection=Squared()), needle().uniform())
    with pytest.raises(gd.InputError, match="certify_all"):
        gd.certify(gd.fixed_points(needle()))


@pytest.mark.parametrize(
    "unit",
    [
        [[0, -1], [1, 0]],
        [[1, 10**6], [0, 1]],
        [[0, 1, 0], [0, 0, 1], [1, 0, 0]],
        [[0, 1, 0, 0, 0], [0, 0, 1, 0, 0], [0, 0, 0, 1, 0], [0, 0, 0, 0, 1], [-1, 0, 0, 0, 0]],
        [[3, -2], [2, -1]],
    ],
)
def test_stability_of_awkward_matrices_with_spectral_radius_one(unit):
    with balls.precision(256):
        matrix = BALLS.array(unit)
        assert is_stable(matrix * arb("0.999"))
        assert not is_stable(matrix * arb("1.001"))
        for doubtful in (matrix, matrix * arb("0.999 +/- 0.002")):
            assert not contracts(doubtful)
            with pytest.raises(gd.UndecidedError):
                is_stable(doubtful)
