"""Known results about the model, and the parts that analyses rely on."""

import tracemalloc
from fractions import Fraction
from functools import reduce

import numpy as np
import pytest
from scipy.linalg import hadamard

import gadyn as gd
from tests import brute
from tests.full_model.cases import CROSSOVERS, random_case, random_crossover

FLAT = gd.UnitationTable([1] * 5)


@pytest.mark.parametrize("length", [3, 8, 13])
@pytest.mark.parametrize("which", range(6))
def test_symmetric_populations_follow_the_unitation_model(length, which):
    rng = np.random.default_rng(which)
    crossover = [gd.UniformCrossover(0.8), gd.UniformCrossover(0.6, 0.3), gd.GenePool(0.7), None][(which + length) % 4]
    landscape = gd.UnitationTable(rng.integers(1, 6, length + 1))
    ga = gd.GA(landscape, brute.random_selection(rng, which), crossover, gd.BitFlip(0.02, 0.05))
    classes, strings, p = gd.UnitationModel(ga), gd.FullModel(ga), rng.dirichlet(np.ones(length + 1))
    found = strings.trajectory(strings.lift(p), 5)[-1]
    np.testing.assert_allclose(found, classes.lift(classes.trajectory(p, 5)[-1]), rtol=1e-10)
    np.testing.assert_allclose(strings.project(found), classes.trajectory(p, 5)[-1], rtol=1e-10)


def test_crossover_is_not_compatible_with_unitation():
    model, half = gd.FullModel(gd.GA(gd.UnitationTable([1, 1, 1])), "exact"), Fraction(1, 2)
    p, q = model.vertex("01"), [0, half, half, 0]
    assert list(model.project(p)) == list(model.project(q))
    assert list(model.step(p)) == list(p)
    # Wright & Richter print 1/4 for each, which is what gene-pool crossover gives: half of the mates are alike.
    assert list(model.step(q)) == [Fraction(n, 8) for n in (1, 3, 3, 1)]
    assert list(model.with_parameter("crossover", gd.GenePool()).step(q)) == list(model.uniform())


@pytest.mark.parametrize("which", [1, 2, 4, 5, 6, 7, 8])
def test_the_spectrum_at_a_vertex(which):
    rng = np.random.default_rng(which)
    fitness, crossover, k = 1 + rng.random(16), random_crossover(rng, 4, which), int(rng.integers(16))
    model = gd.FullModel(gd.GA(gd.FitnessTable(fitness), crossover=crossover))
    law = np.zeros(16)
    law[0] = 1 - crossover.rate
    for mask, chance in brute.crossover_masks(crossover, 4).items():
        law[brute.index(mask)] += crossover.rate * chance
    kept = [sum(law[m] + law[15 - m] for m in range(16) if not m & i) for i in range(1, 16)]
    expected = [0, *(fitness[np.arange(1, 16) ^ k] / fitness[k] * kept)]
    np.testing.assert_allclose(
        np.sort(np.linalg.eigvals(model.jacobian(model.vertex(k)))), sorted(expected), atol=1e-12
    )


@pytest.mark.parametrize(
    "crossover", [gd.UniformCrossover(0.5), gd.OnePointCrossover(), gd.GeneticMap([0.1, 0.5, 0.2]), gd.GenePool(0.2)]
)
def test_geiringers_limit(crossover):
    p = np.random.default_rng(0).dirichlet(np.full(16, 0.2))
    ones = p @ np.array(brute.strings(4))
    limit = gd.FullModel(gd.GA(FLAT, crossover=crossover)).trajectory(p, 400)[-1]
    np.testing.assert_allclose(limit, reduce(np.kron, [[1 - q, q] for q in ones]), rtol=1e-11)


@pytest.mark.parametrize("seed", [seed for seed in range(2 * CROSSOVERS) if seed % 3 != 1 and seed % CROSSOVERS != 3])
def test_the_mixing_matrix_gives_the_step(seed):
    ga, p = random_case(seed, 3)
    mixing, strings = gd.mixing_matrix(ga), np.arange(8)
    s = brute.select(ga.selection, brute.fitness_table(ga), p)
    np.testing.assert_allclose([s[strings ^ z] @ mixing @ s[strings ^ z] for z in strings], brute.step(ga, p))
    np.testing.assert_allclose(mixing, mixing.T)
    exact = gd.walsh_mixing_matrix(gd.FullModel(ga, "exact"))
    assert (exact == hadamard(8) @ gd.mixing_matrix(ga, "exact") @ hadamard(8) / 8).all()
    np.testing.assert_allclose(gd.walsh_mixing_matrix(ga), exact.astype(float), atol=1e-15)


def test_operators_without_a_mixing_matrix_are_refused():
    with pytest.raises(gd.InputError, match="GenePool"):
        gd.mixing_matrix(gd.GA(FLAT, crossover=gd.GenePool()))
    with pytest.raises(gd.InputError, match="back_rate"):
        gd.mixing_matrix(gd.GA(FLAT, mutation=gd.BitFlip(0.1, 0.2)))


def group_order(generators, size):
    seen, pending = set(), [tuple(range(size))]
    while pending:
        if (element := pending.pop()) not in seen:
            seen.add(element)
            pending += [tuple(np.array(element)[generator]) for generator in generators]
    return len(seen)


@pytest.mark.parametrize(
    ("ga", "order"),
    [
        (gd.GA(FLAT, mutation=0.1), 24 * 16),
        (gd.GA(gd.Needle(4, 2), crossover=gd.UniformCrossover(1, 0.3), mutation=0.1), 24),
        (gd.GA(gd.TwoPeaks(4), crossover=gd.GenePool(), mutation=0.1), 48),
        (gd.GA(gd.TwoPeaks(4), mutation=gd.BitFlip(0.1, 0.2)), 24),
        (gd.GA(gd.TwoPeaks(4), crossover=gd.OnePointCrossover(), mutation=0.1), 4),
        (gd.GA(gd.OneMax(4), crossover=gd.GeneticMap([0.1, 0.2, 0.3]), mutation=0.1), 1),
        (gd.GA(gd.OneMax(4), mutation=[0.1, 0.2, 0.1, 0.3]), 2),
        (gd.GA(gd.OneMax(4), mutation=gd.MaskMutation({"0000": 0.9, "1110": 0.1})), 6),
        (gd.GA(gd.SchemaSum({"1*0*": 1, "****": 1}), mutation=0.1), 8),
        (gd.GA(gd.NK(4, 2), mutation=0.1), 1),
    ],
)
def test_symmetries_commute_with_the_step(ga, order):
    model, p = gd.FullModel(ga), np.random.default_rng(0).dirichlet(np.ones(16))
    for permutation in model.symmetry.permutations():
        np.testing.assert_allclose(model.step(p[permutation]), model.step(p)[permutation], rtol=1e-13)
    assert group_order(model.symmetry.permutations(), 16) == order


def test_seeds_start_at_the_centre_and_the_fittest_peak():
    model, rng = gd.FullModel(gd.GA(gd.NK(6, 3), mutation=0.01)), np.random.default_rng(0)
    starts, peaks = list(model.starts.seeds()), gd.local_optima(model.ga.landscape)
    np.testing.assert_array_equal(starts[0], model.uniform())
    assert [start.argmax() for start in starts[1 : len(peaks) + 1]] == list(peaks.indices)
    for start in starts + [model.starts.random(rng) for _ in range(50)]:
        assert start.min() > 0
        assert start.sum() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize(
    ("path", "value"),
    [("mutation.rate", 0.2), ("crossover.rate", 0), ("crossover.bias", 0.2), ("landscape.length", 5)],
)
def test_with_parameter_gives_the_model_of_the_changed_ga(path, value):
    model = gd.FullModel(gd.GA(gd.Needle(4, 3), mutation=0.1))
    model.symmetry.permutations()
    moved, fresh = model.with_parameter(path, value), gd.FullModel(model.ga.with_parameter(path, value))
    p = fresh.starts.random(np.random.default_rng(0))
    np.testing.assert_array_equal(moved.step(p), fresh.step(p))
    np.testing.assert_array_equal(moved.symmetry.permutations(), fresh.symmetry.permutations())


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: gd.FullModel(gd.GA(gd.Needle(30, 2))), r"\d GB of memory.*UnitationModel"),
        (lambda: gd.FullModel(gd.GA(gd.Needle(1000, 2))), r"bytes of memory.*UnitationModel"),
        (lambda: gd.FullModel(gd.GA(gd.Needle(30, 2), crossover=gd.OnePointCrossover())), "use simulate"),
        (lambda: gd.FullModel(gd.GA(gd.RoyalRoad())), r"bytes of memory.*use simulate"),
        (lambda: gd.FullModel(gd.GA(gd.NK(14, 2)), "exact"), "length 12"),
        (lambda: gd.FullModel(gd.GA(gd.NK(14, 2))).jacobian(None), "GB of memory.*jacobian_vector_product"),
        (lambda: gd.mixing_matrix(gd.GA(gd.NK(20, 2))), "TB of memory"),
    ],
)
def test_sizes_that_cannot_fit_are_refused_before_allocation(ask, message):
    tracemalloc.start()
    try:
        with pytest.raises(gd.LimitError, match=message):
            ask()
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("run", [lambda model, p: model.step(p), lambda model, p: model.trajectory(p, 3)])
def test_a_population_without_a_viable_string_is_an_error(run):
    model = gd.FullModel(gd.GA(gd.OneMax(3)))
    with pytest.raises(gd.InputError, match="no parents"):
        run(model, model.vertex("000"))
