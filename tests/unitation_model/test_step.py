from fractions import Fraction
from math import comb

import numpy as np
import pytest

import gadyn as gd
import unitation
from tests import brute


def random_case(seed):
    rng = np.random.default_rng(seed)
    length = [1, 2, 3, 4, 5][seed % 5]

    def rate(*special):
        return float(rng.choice([*special, round(rng.random(), 2), round(rng.random(), 2)]))

    crossover = [None, gd.UniformCrossover(rate(0, 1), rate(0.5, 0.5, 0, 1)), gd.GenePool(rate(0, 1))]
    ga = gd.GA(
        gd.UnitationTable(rng.integers(1, 5, length + 1)),  # few values, so many ties
        brute.random_selection(rng, seed // 5),
        crossover[seed // 30 % 3],
        gd.BitFlip(rate(0, 0.5, 1), None if rng.random() < 0.5 else rate(0, 1)),
    )
    return ga, rng.dirichlet(np.ones(length + 1))


@pytest.mark.parametrize("seed", range(180))
def test_step_and_jacobian_match_enumeration(seed):
    ga, p = random_case(seed)
    model, down, up = gd.UnitationModel(ga), brute.projection(ga.length), brute.lifting(ga.length)
    expected = down @ brute.step(ga, up @ p)
    np.testing.assert_allclose(model.step(p), expected, rtol=1e-12, atol=1e-15)
    np.testing.assert_allclose(model.trajectory(p, 1)[1], expected, rtol=1e-12, atol=1e-15)
    np.testing.assert_allclose(model.jacobian(p), down @ brute.jacobian(ga, up @ p, up), atol=1e-11)


@pytest.mark.parametrize("seed", range(0, 180, 7))
def test_the_slow_mode_is_the_change_in_mean_unitation(seed):
    ga, p = random_case(seed)
    linear = gd.UnitationModel(ga).linearise(p)
    weights, value, _, gradient = linear.slow_mode
    assert value == pytest.approx(weights @ (linear.image - p), abs=1e-14)
    directions = np.eye(len(p)) - p[:, None]
    expected = weights @ (linear.dense() - np.eye(len(p))) @ directions
    np.testing.assert_allclose(gradient() @ directions, expected, atol=1e-11)


@pytest.mark.parametrize("seed", [seed for seed in range(90) if seed // 5 % 6 < 4])
def test_the_same_formulas_run_on_fractions(seed):
    ga, p = random_case(seed)
    counts = [int(100 * x) + 1 for x in p]
    p = np.array([Fraction(count, sum(counts)) for count in counts])
    model = gd.UnitationModel(ga, arithmetic="exact")
    step, jacobian = model.step(p), model.jacobian(p)
    assert {type(x) for x in [*step, *jacobian.flat]} == {Fraction}
    assert sum(step) == 1
    assert list(step) == list(model.project(brute.step(ga, model.lift(p), lambda x: Fraction(str(x)))))
    np.testing.assert_allclose(gd.UnitationModel(ga).jacobian(p), jacobian.astype(float), atol=1e-12)


@pytest.mark.parametrize("which", range(6))
@pytest.mark.parametrize("crossover", [gd.UniformCrossover(0.7, 0.3), gd.GenePool(), None])
def test_tiny_entries_keep_their_digits(which, crossover):
    selection = brute.random_selection(np.random.default_rng(which), which)
    ga = gd.GA(gd.SlopingPlateau(40, 5, 5, 8), selection, crossover, 1e-7)
    p = 1e-7 ** np.arange(40.0, -1, -1)
    p /= p.sum()
    expected = gd.UnitationModel(ga, gd.Digits(400)).step(p).astype(float)
    visible = expected > 1e-290
    assert expected[visible].min() < 1e-200
    np.testing.assert_allclose(gd.UnitationModel(ga).step(p)[visible], expected[visible], rtol=1e-12)


def test_a_random_population_stays_random_at_the_longest_length():
    model = gd.UnitationModel(gd.GA(gd.UnitationTable([1] * 1001), mutation=0.01))
    expected = np.array([comb(1000, u) / 2**1000 for u in range(1001)])
    visible = expected > 1e-290
    np.testing.assert_allclose(model.step(model.uniform())[visible], expected[visible], rtol=1e-12)


@pytest.mark.parametrize("length", [1, 2, 7, 30])
def test_the_tensor_and_the_matrix_give_the_same_generation(length):
    ga = gd.GA(gd.Needle(length, 3), crossover=gd.UniformCrossover(0.6), mutation=0.03)
    model, p = gd.UnitationModel(ga), np.random.default_rng(length).dirichlet(np.ones(length + 1))
    s = model.fitness * p / model.mean_fitness(p)
    child = np.einsum("u,v,uvw", s, s, unitation.crossover_tensor(length, 0.6))
    np.testing.assert_allclose(model.step(p), unitation.mutation_matrix(length, 0.03) @ child, rtol=1e-12)


def test_the_tensor_and_the_matrix_are_exact_for_fractions():
    assert (unitation.crossover_tensor(5, Fraction(1, 3)).sum(axis=2) == 1).all()
    assert list(unitation.mutation_matrix(2, "1/3")[:, 0]) == [Fraction(4, 9), Fraction(4, 9), Fraction(1, 9)]


@pytest.mark.parametrize("back_rate", [None, 0.2])
def test_derivatives_by_every_real_parameter(back_rate):
    mutation = gd.BitFlip(0.05, back_rate)
    ga = gd.GA(gd.SlopingPlateau(6, 2, 1, 2), gd.Boltzmann(0.4), gd.UniformCrossover(1, 0.3), mutation)
    p = np.random.default_rng(1).dirichlet(np.ones(7))
    model, precise = gd.UnitationModel(ga), gd.UnitationModel(ga, gd.Digits(50))
    paths = [path for path, parameter in ga.parameters.items() if not parameter.bounds.integer]
    assert len(paths) == 6 + (back_rate is not None)
    for path in paths:
        step = Fraction(1, 10**25)
        lower = precise.with_parameter(path, Fraction(str(ga.parameter(path).value)) - step)
        expected = ((precise.step(p) - lower.step(p)) * 10**25).astype(float)
        np.testing.assert_allclose(model.parameter_derivative(p, path), expected, atol=1e-10, err_msg=path)


@pytest.mark.parametrize("seed", [seed for seed in range(180) if seed % 5 and seed % 3 == 0])
def test_symmetry_blocks_complete_the_derivative_on_strings(seed):
    ga, p = random_case(seed)
    model = gd.UnitationModel(ga)
    full = brute.jacobian(ga, model.lift(p))
    blocks = [(1, model.jacobian(p))]
    for block in model.symmetry.blocks(p):
        blocks.append((block.multiplicity, block.matrix()))
        radii = [np.abs(np.linalg.eigvals(matrix)).max() for _, matrix in blocks]
        assert radii[-1] <= max(block.bound, radii[1] if len(radii) > 2 else 0) + 1e-12
    bounds = [block.bound for block in model.symmetry.blocks(p)]
    assert bounds == sorted(bounds, reverse=True)
    # Equal traces of powers mean equal spectra, with no ill-conditioned eigenvalues in the way.
    for power in range(7):
        trace = sum(count * np.trace(np.linalg.matrix_power(matrix, power)) for count, matrix in blocks)
        assert trace == pytest.approx(np.trace(np.linalg.matrix_power(full, power)), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("seed", range(90))
def test_each_symmetry_block_has_at_most_the_radius_of_the_one_before(seed):
    rng, length = np.random.default_rng(seed), 4 + seed % 9
    rates = [float(rng.choice([0, 1, rng.random(), rng.random() ** 6])) for _ in range(4)]
    crossover = [gd.UniformCrossover(*rates[:2]), gd.UniformCrossover(rng.random()), gd.GenePool(rates[0]), None]
    landscape = gd.UnitationTable(np.exp(2 * rng.normal(size=length + 1)))
    ga = gd.GA(landscape, brute.random_selection(rng, seed), crossover[seed % 4], gd.BitFlip(*rates[2:]))
    blocks = gd.UnitationModel(ga).symmetry.blocks(rng.dirichlet(np.full(length + 1, 0.3)))
    radii = np.array([np.abs(np.linalg.eigvals(block.matrix())).max() for block in blocks])
    assert (radii[1:] <= radii[:-1] * (1 + 1e-9)).all()


@pytest.mark.parametrize("which", range(6))
@pytest.mark.parametrize("crossover", [gd.UniformCrossover(0.7, 0.3), gd.GenePool(0.8), None])
def test_rows_of_the_jacobian_keep_the_digits_of_their_class(which, crossover):
    """A solver in logarithms needs J[w, v] p[v] / image[w] right, however rare the classes v and w are."""
    selection = brute.random_selection(np.random.default_rng(which), which)
    model = gd.UnitationModel(gd.GA(gd.SlopingPlateau(18, 5, 5, 4), selection, crossover, 1e-12))
    p = 1e-12 ** np.arange(18.0, -1, -1)
    p /= p.sum()
    expected = model.with_arithmetic(gd.Digits(300)).jacobian(p).astype(float)
    units = p / model.step(p)[:, None]
    np.testing.assert_allclose(model.jacobian(p) * units, expected * units, rtol=1e-11, atol=1e-13)


def test_the_jacobian_at_the_longest_length_matches_exact_differences():
    """Without selection the step is quadratic, so three steps give its derivative along a line."""
    model = gd.UnitationModel(gd.GA(gd.UnitationTable([1] * 1001), mutation=0.01))
    p, q = model.uniform(), model.step(model.vertex(900))
    expected = 4 * model.step((p + q) / 2) - model.step(q) - 3 * p
    np.testing.assert_allclose(model.jacobian(p) @ q, expected, rtol=1e-10, atol=1e-14)
