"""Linear selection without crossover, against eigenvectors that are found in hundreds of digits."""

import numpy as np
import pytest
from flint import arb_mat
from scipy.sparse.linalg import LinearOperator, eigs

import gadyn as gd
from gacore import balls
from gacore.arithmetic import BALLS
from gadyn.dynamics.theory import listed_fixed_points
from gadyn.dynamics.theory.linear import LinearTheory
from gadyn.dynamics.theory.mutation import MutationOperator
from gadyn.numerics.tolerances import ACCURACY, TINY
from tests.dynamics.cases import RATE, crossings


def asexual(landscape, mutation, selection=None, engine=gd.UnitationModel):
    landscape = landscape if isinstance(landscape, gd.Landscape) else gd.UnitationTable(landscape)
    return engine(gd.GA(landscape, selection or gd.Proportional(), None, mutation))


def listed(model, stable_only=False):
    return sorted(listed_fixed_points(model, stable_only), key=lambda point: point.mean_fitness)


def precise_matrix(model, digits):
    precise = model.with_arithmetic(gd.Digits(digits))
    flat = type(model)(
        gd.GA(gd.OneMax(model.length) + 1, gd.RandomSelection(), None, model.ga.mutation), gd.Digits(digits)
    )
    mutation = np.array([flat.step(flat.vertex(j)) for j in range(model.space.size)]).T
    return mutation * precise.selector.select(precise.uniform())[1]


def precise_perron(model, digits):
    """The vector from a huge power, and the margin from the traces of the squares on the way to it."""
    with balls.precision(int(3.4 * digits) + 100):
        power, rests = arb_mat(BALLS.array(precise_matrix(model, digits)).tolist()), []
        power *= power
        while len(rests) < 8 or rests[-7] > 1e-20:
            power = (power / power.trace()).mid()
            power *= power
            rests.append(abs(1 - power.trace()).mid())  # twice the share of the other eigenvalues
        vector = np.array(power.tolist()).sum(axis=1)
        return (vector / vector.sum()).astype(float), float((rests[-6] / rests[-7]).log() / 2 ** (len(rests) - 6))


@pytest.mark.parametrize("up", [0, 1e-200, 1e-9, 0.3, 0.5, 0.999, 1])
@pytest.mark.parametrize("down", [0, 1e-200, 0.02, 0.5, 0.9, 1])
def test_the_mutation_matrix_in_logarithms(up, down):
    model = asexual([1] * 14, gd.BitFlip(up, down))
    expected = np.frompyfunc(gd.Digits(220).context.log, 1, 1)(precise_matrix(model, 220)).astype(float)
    with np.errstate(all="ignore"):
        logs = MutationOperator(model).logs
    np.testing.assert_allclose(logs, expected, rtol=1e-13, atol=1e-13)
    np.testing.assert_allclose(logs.diagonal(), expected.diagonal(), rtol=1e-12, atol=1e-210)


@pytest.mark.parametrize(
    ("model", "digits"),
    [
        (asexual(gd.Trap(30), 1e-11), 80),
        (asexual(gd.TwoPeaks(10), 0.01), 100),
        (asexual(gd.TwoPeaks(10), 1e-25), 330),
        (asexual(gd.TwoPeaks(10), gd.BitFlip(1e-9, 2e-9)), 100),
        (asexual([2, 1, 1, 1, 1.5, 1, 1, 1, 1, 1, 1, 2], 1e-9), 160),
        (asexual([2, 1, 1, 1, 1.5, 1, 1, 1, 1, 1, 1, 2], 1e-30), 330),
        (asexual([2, 0, 0, 0, 0, 0, 0, 0, 2], 1e-5), 120),
        (asexual([3, 1, 3, 1, 2, 3, 1, 3, 1, 1], 1e-12), 120),
        (asexual([3, 3, 3, 1, 1], 1e-30, engine=gd.FullModel), 120),
        (asexual([1] * 9, 1e-100), 180),
        (asexual([3, 1, 3, 1, 1, 1, 3, 1, 3], 1e-20), 200),
        (asexual([1, 5, 2, 2, 4], 0.01, gd.Boltzmann(400)), 100),
        (asexual([5, 1, 2, 2, 1, 5], 0.01, gd.Boltzmann(400)), 100),
        (asexual([3, 1, 1, 1, 1, 1, 1, 2], 0.9999), 100),
        (asexual([3, 1, 1, 2], gd.BitFlip(1, 0.3)), 100),
        (asexual(gd.TwoPeaks(4), 1e-7, engine=gd.FullModel), 100),
        (asexual(gd.FitnessTable([3, 1, 2, 1, 1, 1, 3, 1, 1, 3, 1, 1, 2, 1, 1, 1]), 1e-9, engine=gd.FullModel), 120),
        (
            asexual(
                gd.FitnessTable([3, 1, 2, 3]), gd.MaskMutation({"01": 0.5, "10": 0.5, "11": 1e-30}), engine=gd.FullModel
            ),
            120,
        ),
    ],
)
def test_one_attractor_with_every_entry_and_its_gap_right(model, digits):
    (point,) = listed(model)
    vector, margin = precise_perron(model, digits)
    np.testing.assert_allclose(point.population, vector, rtol=1e-9, atol=TINY * 1e20)
    assert point.stable and point.margin < 0 and len(point.eigenvalues) == model.space.dimension
    if margin > -1:
        assert abs(point.eigenvalues[0]) == pytest.approx(np.exp(margin), abs=1e-12)
        with np.errstate(all="ignore"):
            inner = LinearTheory(model, ACCURACY, all_eigenvalues=True).inner_margin(0)
        assert point.margin >= inner == pytest.approx(margin, rel=1e-6, abs=0)


def test_a_gap_below_the_range_of_float64():
    (point,) = listed(asexual(gd.TwoPeaks(200), 1e-4))
    assert point.stable and -1e-300 < point.margin < 0
    np.testing.assert_allclose(point.population, point.population[::-1], rtol=1e-11, atol=1e-290)


def test_the_one_way_tables():
    ones = np.arange(51)
    points = listed(asexual(np.exp(-0.002 * ones - 0.004 * ones**2), gd.BitFlip(1 / 50, back_rate=0)))
    assert len(points) == 49 and [point.stable_in_model for point in points] == [False] * 48 + [True]
    assert points[-1].mean_fitness == pytest.approx(0.371677, abs=1e-6)
    assert points[-1].stability == "marginal"  # the strings with two ones drift freely among themselves
    model = asexual(0.9 ** np.arange(201), gd.BitFlip(1 / 200, back_rate=0))
    points = listed(model)
    assert [point.stable for point in points] == [False] * 200 + [True]
    expected = 0.9 ** np.arange(200, -1, -1) * 0.995 ** np.arange(201)
    np.testing.assert_allclose([point.mean_fitness for point in points], expected, rtol=1e-11)
    assert len(listed(model, stable_only=True)) == 1


def test_founders_too_rare_for_float64_still_hold_the_population():
    """Loci are independent, and each has a share μ/s of ones."""
    (point,) = listed(asexual(0.99 ** np.arange(401), gd.BitFlip(0.0099, back_rate=0)), stable_only=True)
    assert point.stable and point.population[0] == 0
    assert point.population @ np.arange(401) == pytest.approx(400 * 0.99, rel=1e-10)


def random_model(seed):
    rng = np.random.default_rng(seed)
    length, strings = int(rng.integers(1, 5 if seed % 2 else 10)), seed % 2
    size = 2**length if strings else length + 1
    values = rng.uniform(0.5, 3, size) * (rng.random(size) > 0.2 * (seed % 3 == 0))
    values[rng.integers(size)] = 1.5
    up, down = rng.choice([0, 0, 0.03, 0.2, 0.7, 1], (2, length)) * np.where(rng.random((2, length)) < 0.5, 1, 0.93)
    mutation = gd.BitFlip(up, down) if strings else gd.BitFlip(up[0], down[0])
    if seed % 8 == 7:
        masks = rng.choice(size, 2, replace=False)
        mutation = gd.MaskMutation({format(mask, f"0{length}b"): p for mask, p in zip(masks, (0.7, 0.3), strict=True)})
    selection = gd.Boltzmann(0.8) if seed % 5 == 0 else None
    if strings:
        return asexual(gd.FitnessTable(values), mutation, selection, gd.FullModel)
    return asexual(values, mutation, selection)


@pytest.mark.parametrize("seed", range(80))
def test_random_models_against_every_eigenvector(seed):
    model = random_model(seed)
    values, vectors = np.linalg.eig(precise_matrix(model, 20).astype(float))
    vectors = (vectors / vectors[np.abs(vectors).argmax(axis=0), range(len(values))]).real
    kept = np.flatnonzero((values.real > 1e-12) & (vectors.min(axis=0) > -1e-12))
    points = listed(model)
    assert len(points) == len(kept)
    for k in kept:
        point = min(points, key=lambda point: np.abs(point.population - vectors[:, k] / vectors[:, k].sum()).max())
        np.testing.assert_allclose(point.population, vectors[:, k] / vectors[:, k].sum(), atol=1e-9)
        np.testing.assert_allclose(model.step(point.population), point.population, rtol=1e-11)
        others = np.delete(values, k).real / values[k].real
        np.testing.assert_allclose(np.sort(point.eigenvalues.real), np.sort(others), atol=1e-6, rtol=1e-6)
        assert point.stable_in_model == (np.abs(others).max() < 1 - 1e-12)


def test_a_periodic_class_does_not_attract():
    (point,) = listed(asexual([2, 1], 1))
    assert point.stability == "marginal"
    np.testing.assert_allclose(point.population[1] / point.population[0], 2**0.5)


@pytest.mark.parametrize("mutation", [0, 1])
def test_a_continuum_is_refused(mutation):
    with pytest.raises(gd.NotIsolatedError):
        listed(asexual([2, 2, 2, 2], mutation))


@pytest.mark.parametrize("mutation", [1e-9, 0.02, 0.3, 0.9, gd.BitFlip(1e-3, 0.05)])
def test_large_tables_need_no_matrix_and_keep_their_rare_strings(mutation):
    rng = np.random.default_rng(0)
    table = gd.FitnessTable(rng.uniform(0, 1, 2048) * (rng.random(2048) > 0.1))
    model = asexual(table, mutation, engine=gd.FullModel)
    (point,) = listed(model)
    np.testing.assert_allclose(model.step(point.population), point.population, rtol=1e-11)
    derivative = LinearOperator((2048, 2048), model.linearise(point.population).apply, dtype=float)
    leading = eigs(derivative, 3, v0=rng.normal(size=2048), return_eigenvectors=False)
    assert point.stable and point.spectral_radius == pytest.approx(np.abs(leading).max(), abs=1e-9)


@pytest.mark.parametrize(("values", "rate"), [([3, *[1] * 10, 3], 0.01), ([3, 1, 1, 2, *[1] * 7, 3], 0.001)])
def test_equal_peaks_on_many_strings_share_as_on_classes(values, rate):
    (expected,), full = listed(asexual(values, rate)), asexual(values, rate, engine=gd.FullModel)
    (point,) = listed(full)
    np.testing.assert_allclose(point.population, full.lift(expected.population), rtol=1e-9)
    assert point.margin == pytest.approx(expected.margin, rel=1e-6, abs=0)


def test_an_engine_that_changes_the_step_is_left_to_the_search():
    class Diluted(gd.UnitationModel):
        def advance(self, state):
            return (super().advance(state) + state**2 / (state @ state)) / 2

    assert listed_fixed_points(asexual([1, 2, 3], 0.1, engine=Diluted), False) is None


@pytest.mark.parametrize("mutation", [0.3, 1e-3, 1e-6, 1e-40, gd.BitFlip(1e-9, 3e-9), 1 - 1e-9, gd.BitFlip(0.1, 0)])
@pytest.mark.parametrize(
    "values", [[1, 3, 1], [1, 2, 3, 1, 1], [1, 0, 3, 0, 2], [3, 3, 3, 1, 1], [1, 3, 1, 3, 1], [3, 2, 1]]
)
def test_classes_know_the_margin_among_all_strings(values, mutation):
    point = listed(asexual(values, mutation), stable_only=True)[-1]
    try:
        (expected,) = listed(asexual(values, mutation, engine=gd.FullModel), stable_only=True)
    except gd.NotIsolatedError:
        assert point.stable_in_model
        assert point.margin == 0 or values[0] == 3 or values[-1] == 2
    else:
        assert point.stable and point.margin == pytest.approx(expected.margin, rel=1e-6, abs=0)


@pytest.mark.parametrize("span", [None, (0, 1), (0.0139, 0.0141)])
def test_the_error_threshold_of_a_needle(span):
    model = asexual(gd.Needle(50, 2), 0.01)
    diagram = gd.bifurcation_diagram(model, RATE, span)
    assert diagram.exhaustive and not diagram.bifurcations and len(diagram.branches) == 1
    assert list(diagram.thresholds) == [pytest.approx(0.01397156, abs=1e-8)]
    margins = [
        listed(model.with_parameter(RATE, diagram.thresholds[0] + shift))[0].margin for shift in (-1e-10, 0, 1e-10)
    ]
    assert max(margins) == margins[1] == pytest.approx(-4.169e-8, rel=1e-3)
    assert np.abs(np.diff(diagram.branches[0].mean_fitness)).max() < 0.1


def test_a_threshold_that_is_a_jump_to_within_rounding():
    """The fittest peak gives way to a flatter one, far away."""
    model = asexual([10, *[1] * 69, *[5] * 31], 0.01)
    threshold = gd.bifurcation_diagram(model, RATE, (1e-3, 0.02)).thresholds[0]
    below, above = (listed(model.with_parameter(RATE, threshold * (1 + side)))[0] for side in (-1e-8, 1e-8))
    assert below.population[0] > 0.3 and above.population[0] < 1e-10


def test_two_equal_peaks_are_never_bistable():
    diagram = gd.bifurcation_diagram(asexual(gd.TwoPeaks(4), 0.01))
    assert len(diagram.branches) == 1 and diagram.branches[0].stable.all() and not diagram.bifurcations


@pytest.mark.parametrize("stable_only", [False, True])
def test_classes_hand_over_one_by_one_under_one_way_mutation(stable_only):
    weights = np.exp(-0.02 * np.arange(9) - 0.02 * np.arange(9) ** 2)
    diagram = gd.bifurcation_diagram(asexual(weights, gd.BitFlip(0.1, 0)), stable_only=stable_only)
    assert {point.kind for point in diagram.bifurcations} == {"branch-point"} and len(diagram.branches) == 9
    np.testing.assert_allclose([point.value for point in diagram.bifurcations], 1 - weights[1:] / weights[:-1])


def test_peaks_without_mutation_exchange_stability_where_they_tie():
    model = asexual([2, 1, 3], 0)
    diagram = gd.bifurcation_diagram(model, lambda height: asexual([2, 1, height], 0).ga, (1.5, 3))
    assert [point.value for point in diagram.bifurcations] == pytest.approx([2, 2], rel=1e-14)
    assert [count for *_, count in diagram.stable_counts] == [1]


@pytest.mark.parametrize("seed", range(0, 60, 2))
def test_random_diagrams_agree_with_the_lists(seed):
    model = random_model(seed)
    diagram = gd.bifurcation_diagram(model, RATE, (0, 1))
    assert diagram.exhaustive
    beside = [point.value * factor for point in diagram.bifurcations for factor in (1 - 1e-7, 1 + 1e-7)]
    for rate in [1e-3, 0.21, 0.83, *beside]:
        points = listed(model.with_parameter(RATE, rate))
        assert (crossings(diagram, rate), diagram.stable_count(rate)) == (len(points), sum(p.stable for p in points))
