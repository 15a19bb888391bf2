"""The search for attractors alone, against plain iteration and the dense derivative."""

import pickle

import numpy as np
import pytest

import gadyn as gd
from gadyn.dynamics.peaks import attractors

MASKS = gd.MaskMutation({"000000": 0.9, "110000": 0.025, "001000": 0.025, "000110": 0.025, "010001": 0.025})


def table(kind, seed, length=6):
    rng, size = np.random.default_rng(seed), 1 << length
    values = {
        "random": rng.random(size),
        "lethal": rng.random(size) * (rng.random(size) > 0.4),
        "ties": rng.integers(1, 5, size),
        "holey": 1.0 * (rng.random(size) > 0.6),
    }
    return gd.FitnessTable(values[kind])


def search(model, starts=(), known=()):
    return attractors(model, starts, known, lambda done, total: None)


def dense_radius(model, p):
    roots = np.sqrt(p + 1e-30)
    return np.abs(np.linalg.eigvals(model.jacobian(p) * roots / roots[:, None])).max()


def plain_end(model, p):
    for _ in range(1000):
        *_, before, p = model.trajectory(p, 100)
        if np.abs(p - before).max() < 1e-10:
            return p
    raise AssertionError("plain iteration did not settle")


CASES = {
    "random": gd.GA(table("random", 0), mutation=0.01),
    "lethal strings": gd.GA(table("lethal", 1), crossover=gd.OnePointCrossover(), mutation=0.02),
    "ties": gd.GA(table("ties", 2), crossover=gd.GenePool(), mutation=0.02),
    "a neutral network": gd.GA(table("holey", 3), mutation=0.02),
    "rare crossover": gd.GA(table("random", 4), crossover=gd.UniformCrossover(0.1), mutation=0.003),
    "no mutation": gd.GA(table("random", 5), mutation=0),
    "one-way mutation": gd.GA(table("random", 6), mutation=gd.BitFlip(0.03, back_rate=0)),
    "masks": gd.GA(gd.UnitationTable([86, 81, 26, 8, 95, 61, 0.3]), crossover=gd.OnePointCrossover(), mutation=MASKS),
    "images": gd.GA(gd.UnitationTable([1, 1, 1, 2, 1, 1, 1]), mutation=0.01),
    "far from any vertex": gd.GA(gd.Needle(6, 4), mutation=0.06),
    "tournament": gd.GA(table("random", 7), gd.Tournament(2), mutation=0.01),
    "weak ranking": gd.GA(table("ties", 8), gd.LinearRanking(1.2), mutation=0.01),
    "truncation": gd.GA(table("random", 9), gd.Truncation(0.6), mutation=0.01),
    "sigma scaling": gd.GA(table("random", 10), gd.SigmaScaling(), mutation=0.002),
    "no crossover": gd.GA(table("lethal", 11), gd.LinearRanking(1.5), None, mutation=0.01),
}


@pytest.mark.parametrize("name", CASES)
def test_none_is_missed_or_invented(name):
    model, rng = gd.FullModel(CASES[name]), np.random.default_rng(0)
    points = search(model)
    found = np.array([point.population for point in points])
    for point in points:
        np.testing.assert_allclose(model.step(point.population), point.population, rtol=1e-9, atol=0)
        assert point.spectral_radius == pytest.approx(dense_radius(model, point.population), abs=1e-7)
        assert point.spectral_radius < 1 and (np.abs(found - point.population).max(axis=1) < 1e-4).sum() == 1
    peaks = [model.vertex(int(index)) for index in gd.local_optima(model.ga).indices[:24]]
    for start in [*peaks, *rng.dirichlet(np.full(64, 0.1), 10)]:
        end = plain_end(model, 0.9999 * start + 0.0001 * model.uniform())
        assert np.abs(found - end).max(axis=1).min() < 1e-6 or dense_radius(model, end) > 1


@pytest.mark.parametrize(("fold", "counts"), [(0.083702308101, [1, 2]), (0.113085531608, [2, 1])])
def test_an_attractor_is_found_right_up_to_its_fold(fold, counts):
    models = [gd.FullModel(gd.GA(gd.Needle(10, 6), mutation=fold * shift)) for shift in (1 - 1e-5, 1 + 1e-5)]
    assert [len(search(model)) for model in models] == counts


def test_every_peak_of_a_long_table_has_its_attractor_under_rare_mutation():
    landscape = table("random", 0, length=11)
    points = gd.fixed_points(gd.FullModel(gd.GA(landscape, mutation=1e-40)), stable_only=True)
    # A vertex attracts if no string d flips away is 2^(d − 1) times as fit.
    f, strings = np.array(landscape.values, dtype=float), np.arange(2048)
    rates = {x: np.delete(f / f[x] * 2.0 ** (1.0 - np.bitwise_count(strings ^ x)), x).max() for x in strings}
    expected = {x: rate for x, rate in rates.items() if rate < 1}
    assert len(expected) > 150
    assert {point.population.argmax(): point.spectral_radius for point in points} == pytest.approx(expected, abs=1e-8)


def test_known_attractors_are_left_out():
    model = gd.FullModel(CASES["random"])
    first, *rest = (point.population for point in search(model))
    assert [point.population for point in search(model, known=rest)] == [pytest.approx(first, rel=1e-8)]


def test_orbits_that_cycle_end_at_no_attractor():
    assert search(gd.FullModel(gd.GA(gd.Needle(6, 50), gd.Tournament(4), mutation=0.97))) == []


def test_a_continuum_is_refused():
    with pytest.raises(gd.NotIsolatedError):
        search(gd.FullModel(gd.GA(table("holey", 0), mutation=0)))


def test_all_eigenvalues_are_there_when_asked_for(tmp_path):
    model = gd.FullModel(CASES["random"])
    points = gd.fixed_points(model, stable_only=True)
    assert "eigenvalues" not in vars(points[0])
    points.save(tmp_path / "points.nc")
    for point in (pickle.loads(pickle.dumps(points))[0], gd.load(tmp_path / "points.nc")[0]):
        expected = np.sort(np.abs(np.linalg.eigvals(model.jacobian(point.population))))[:0:-1]
        assert np.abs(point.eigenvalues) == pytest.approx(expected, abs=1e-7)


def test_a_diagram_without_matrices_agrees_with_classes_and_with_searches():
    ga = gd.GA(gd.UnitationTable([3, *[1] * 8, 2.5]))
    model, span = gd.FullModel(ga), (0.01, 0.2)
    diagram = gd.bifurcation_diagram(model, span=span, stable_only=True)
    classes = gd.bifurcation_diagram(gd.UnitationModel(ga), span=span)
    assert diagram.complete and np.array(diagram.stable_counts) == pytest.approx(
        np.array(classes.stable_counts), rel=1e-8
    )
    for low, high, count in diagram.stable_counts:
        assert len(search(model.with_parameter("mutation.rate", (low + high) / 2))) == count
