import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy

import gadyn as gd
from tests.block_model.cases import random_case


@pytest.mark.parametrize("seed", range(132))
def test_step_and_derivative_are_the_full_models(seed):
    ga, space, p = random_case(seed)
    model, full, down = gd.BlockModel(ga, space), gd.FullModel(ga), np.eye(space.size)[space.classes()].T
    strings, direction = model.lift(p), np.random.default_rng(seed).normal(size=space.size)
    np.testing.assert_allclose(model.lift(model.step(p)), full.step(strings), rtol=1e-12, atol=1e-17)
    expected = down @ full.jacobian(strings) @ (down.T / space.class_sizes())
    np.testing.assert_allclose(model.jacobian(p), expected, atol=1e-11)
    np.testing.assert_allclose(model.linearise(p).apply(direction), expected @ direction, atol=1e-10)


@pytest.mark.parametrize("seed", range(66))
def test_the_blocks_of_the_derivative_hold_every_eigenvalue_on_strings(seed):
    ga, space, p = random_case(seed)
    model = gd.BlockModel(ga, space)
    on_strings, outer = gd.FullModel(ga).jacobian(model.lift(p)), list(model.symmetry.spectrum_blocks(p))
    parts = [(1, model.jacobian(p)), *((block.multiplicity, block.matrix()) for block in outer)]
    assert sum(count * len(matrix) for count, matrix in parts) == 2**ga.length
    for power in range(1, 5):  # traces of powers fix the eigenvalues, and are better conditioned
        traces = sum(count * np.linalg.matrix_power(matrix, power).trace() for count, matrix in parts)
        assert traces == pytest.approx(np.linalg.matrix_power(on_strings, power).trace(), rel=1e-9, abs=1e-9)

    def radius(blocks):
        return max((abs(np.linalg.eigvals(block.matrix())).max() for block in blocks), default=0)

    deciding = list(model.symmetry.blocks(p))
    assert model.symmetry.unchecked is None and radius(deciding) == pytest.approx(radius(outer), rel=1e-6, abs=1e-6)
    for block in deciding:
        assert radius([block]) <= block.bound * (1 + 1e-6)
        assert (abs(block.column_sums()) >= abs(block.matrix()).sum(axis=0) - 1e-12).all()
        if block.operator is not None:
            apply, size = block.operator()
            np.testing.assert_allclose(
                apply(np.arange(size) / size), block.matrix() @ np.arange(size) / size, atol=1e-11
            )


@pytest.mark.parametrize("seed", range(0, 44, 3))
def test_other_numbers_give_the_same_step(seed):
    ga, space, _ = random_case(seed)
    exact, digits = (gd.BlockModel(ga, space, numbers) for numbers in ("exact", gd.Digits(30)))
    expected = gd.BlockModel(ga, space).step(space.uniform())
    np.testing.assert_allclose(digits.step(digits.uniform()).astype(float), expected, rtol=1e-12)
    if ga.selection.irrational is None and not isinstance(ga.mutation, gd.HeavyTailed):
        step = exact.step(exact.uniform())
        assert sum(step) == 1 and {type(share) for share in step} == {Fraction}
        assert max(abs(digits.step(digits.uniform()) - digits.arithmetic.array(step))) < 1e-30


@pytest.mark.parametrize("crossover", [None, gd.GenePool(), gd.UniformCrossover(0.5, 0.25)], ids=repr)
def test_symbols_give_formulas(crossover):
    mu, landscape = sympy.Symbol("mu"), gd.Concatenated(gd.Trap(2), 2) + 1
    symbolic, numeric = (
        gd.BlockModel(gd.GA(landscape, crossover=crossover, mutation=m), arithmetic="exact") for m in (mu, 0.1)
    )
    for work in (gd.BlockModel.step, gd.BlockModel.jacobian):
        formulas = sympy.Matrix(work(symbolic, numeric.uniform())).subs(mu, sympy.Rational(1, 10))
        assert formulas == sympy.Matrix(work(numeric, numeric.uniform()))


@pytest.mark.parametrize("crossover", [None, gd.GenePool(0.7), gd.UniformCrossover(0.9, 0.3)], ids=repr)
@pytest.mark.parametrize("blocks", [[40], [36, 4], [20, 20], [19, 1, 20], [4] * 10], ids=str)
def test_long_blocks_agree_with_the_unitation_model_in_every_digit(crossover, blocks):
    ga = gd.GA(gd.Jump(40, 4), gd.Tournament(3), crossover, gd.BitFlip(1e-5, 1e-4))
    model, classes = gd.BlockModel(ga, blocks), gd.UnitationModel(ga)
    p = classes.space.normalised(1e-6 ** np.arange(41.0))
    expected = model.space.convert(classes.step(p), classes.space)
    assert expected.min() < 1e-150
    np.testing.assert_allclose(model.step(model.space.convert(p, classes.space)), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("landscape", "crossover", "expected"),
    [
        (
            gd.Concatenated(gd.Trap(4), 4),
            gd.UniformCrossover(),
            {10: 7.418659374409, 30: 10.589474595887, 100: 11.144988065102},
        ),
        (gd.FlatRoyalRoad(4, 8) + 1, gd.UniformCrossover(), {10: 9.876224597878, 30: 27.878629080354}),
        (gd.FlatRoyalRoad(8, 8) + 1, None, {10: 16.802408368454}),
    ],
)
def test_trajectories_match_the_plain_tensor_product(landscape, crossover, expected):
    model = gd.BlockModel(gd.GA(landscape, crossover=crossover, mutation=0.005))
    means = gd.iterate(model, model.uniform(), max(expected)).mean_fitness
    assert means[list(expected)] == pytest.approx(list(expected.values()), abs=1e-11)


def test_a_model_keeps_its_blocks():
    model = gd.BlockModel(gd.GA(gd.Concatenated([gd.Trap(3, 4), gd.Trap(3, 5)]), mutation=0.1))
    path = next(path for path, parameter in model.parameters.items() if parameter.value == 5)
    assert str(model.with_parameter(path, 4).space) == "3|3" and pickle.loads(pickle.dumps(model)) == model
    with pytest.raises(gd.InputError, match=r"may tell the blocks \[0, 1, 2\] and \[3, 4, 5\] apart"):
        gd.BlockModel(model.with_parameter(path, 4).ga).with_parameter(path, 5)


@pytest.mark.parametrize(
    ("ga", "blocks", "message"),
    [
        (
            gd.GA(gd.FlatRoyalRoad(2, 4), crossover=gd.OnePointCrossover()),
            None,
            "OnePointCrossover tells.*use FullModel",
        ),
        (gd.GA(gd.FlatRoyalRoad(2, 4)), [3, 5], "loci 3 and 4 apart"),
        (gd.GA(gd.FlatRoyalRoad(4, 8), mutation=gd.FlipCount(17)), None, "at most 16"),
        (gd.GA(gd.FlatRoyalRoad(2, 4)), "exact", "pass arithmetic="),
        (gd.GA(gd.FlatRoyalRoad(10, 8)), None, "uniform crossover on the blocks 10×8.*use simulate"),
        (gd.GA(gd.RoyalRoad(8, 8)), None, "4,100,625 classes"),
        (gd.GA(gd.NK(500, 2)), None, r"2\^500 classes"),
    ],
)
def test_refusals_name_the_cause(ga, blocks, message):
    with pytest.raises(gd.InputError, match=message):
        gd.BlockModel(ga, blocks)
