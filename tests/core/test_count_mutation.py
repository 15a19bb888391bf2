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
