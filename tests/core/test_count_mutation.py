"""Mutation by a number of flips in the infinite models, against the same masks written out one by one."""

from fractions import Fraction
from math import comb

import numpy as np
import pytest

import gadyn as gd

MUTATIONS = [gd.FlipCount(1), gd.FlipCount(2), gd.FlipCount({0: 0.7, 1: 0.1, 3: 0.2}), gd.HeavyTailed(2)]


def as_masks(mutation, length):
    if isinstance(mutation, gd.FlipCount):
        by_count = [Fraction(str(mutation.probabilities.get(k, 0))) / comb(length, k) for k in range(length + 1)]
    else:
        weights = {Fraction(a, length): Fraction(1, a**mutation.beta) for a in range(1, length // 2 + 1)}
        sums = (sum(w * r**k * (1 - r) ** (length - k) for r, w in weights.items()) for k in range(length + 1))
        by_count = [total / sum(weights.values()) for total in sums]
    return gd.MaskMutation([by_count[mask.bit_count()] for mask in range(1 << length)])


@pytest.mark.parametrize("mutation", MUTATIONS, ids=repr)
@pytest.mark.parametrize(("length", "arithmetic"), [(4, "exact"), (5, "float64"), (9, "float64")])
def test_the_full_model(mutation, length, arithmetic):
    ours, listed = (
        gd.FullModel(gd.GA(gd.NK(length, 1), crossover=gd.OnePointCrossover(), mutation=each), arithmetic)
        for each in (mutation, as_masks(mutation, length))
    )
    weights = np.random.default_rng(0).integers(1, 9, 1 << length).tolist()
    p = [Fraction(weight, sum(weights)) for weight in weights]
    for call in (gd.FullModel.step, gd.FullModel.jacobian):
        found, expected = call(ours, p), call(listed, p)
        assert (found == expected).all() if arithmetic == "exact" else np.allclose(found, expected, 1e-12, 1e-15)


@pytest.mark.parametrize("mutation", MUTATIONS, ids=repr)
@pytest.mark.parametrize("crossover", [None, gd.UniformCrossover(0.6, 0.3), gd.GenePool(0.5)], ids=repr)
@pytest.mark.parametrize("length", [5, 6])
def test_the_classes_have_the_step_and_every_eigenvalue_of_the_strings(mutation, crossover, length):
    ga = gd.GA(gd.UnitationTable([2, 1, 5, 3, 1, 2, 4][: length + 1]), gd.Tournament(2), crossover, mutation)
    classes, strings = gd.UnitationModel(ga), gd.FullModel(ga.with_parameter("mutation", as_masks(mutation, length)))
    p = np.random.default_rng(length).dirichlet(np.ones(length + 1))
    np.testing.assert_allclose(classes.lift(classes.step(p)), strings.step(classes.lift(p)), 1e-12)
    np.testing.assert_allclose(gd.iterate(classes, p, 2).populations[2], classes.step(classes.step(p)), 1e-12)
    blocks = list(classes.symmetry.blocks(p))
    parts = [(1, classes.jacobian(p)), *((block.multiplicity, block.matrix()) for block in blocks)]
    whole = strings.jacobian(classes.lift(p))
    for power in range(1, 7):  # traces, since repeated eigenvalues are ill-conditioned
        found = sum(count * np.trace(np.linalg.matrix_power(matrix, power)) for count, matrix in parts)
        assert found == pytest.approx(np.trace(np.linalg.matrix_power(whole, power)), abs=1e-11)
    radii = [np.abs(np.linalg.eigvals(block.matrix())).max() for block in blocks]
    for block, radius in zip(blocks, radii, strict=True):
        assert radius <= max(block.bound, radii[0]) + 1e-12
        assert (np.abs(block.matrix()).sum(axis=0) <= np.abs(block.column_sums()) + 1e-12).all()


@pytest.mark.parametrize("seed", range(12))
def test_stability_is_that_among_all_strings(seed):
    rng = np.random.default_rng(seed)
    mutation = [gd.FlipCount({0: 0.1, 2: 0.8, 1: 0.1}), gd.FlipCount({0: 0.97, 1: 0.01, 2: 0.02}), gd.HeavyTailed(3)][
        seed % 3
    ]
    ga = gd.GA(
        gd.UnitationTable(np.exp(2 * rng.normal(size=7))),
        crossover=gd.UniformCrossover(rng.random()),
        mutation=mutation,
    )
    classes, strings = gd.UnitationModel(ga), gd.FullModel(ga)
    points = gd.fixed_points(classes)
    for point in points:
        radius = np.abs(np.linalg.eigvals(strings.jacobian(classes.lift(point.population)))).max()
        assert point.spectral_radius == pytest.approx(radius, rel=1e-7)
        assert gd.certify(point).stable == point.stable == (radius < 1)
    assert len(points)


def test_a_block_with_both_signs_has_its_own_radius():
    ga = gd.GA(gd.UnitationTable([1, 1, 1, 9, 1, 1, 1]), crossover=gd.UniformCrossover(0.2), mutation=gd.FlipCount(2))
    [point] = gd.fixed_points(model := gd.UnitationModel(ga))
    radius = np.abs(np.linalg.eigvals(gd.FullModel(ga).jacobian(model.lift(point.population)))).max()
    assert point.spectral_radius == pytest.approx(radius, rel=1e-9)
