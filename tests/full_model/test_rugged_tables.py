"""The model's seeds and random states must lead the search to every fixed point of a rugged table."""

import numpy as np
import pytest

import gadyn as gd


def plain_newton(model, p):
    for _ in range(30):
        linear = model.linearise(p)
        if np.abs(linear.image - p).max() < 1e-13:
            return p
        step = np.linalg.solve(np.eye(len(p)) - linear.dense(), linear.image - p)
        p = np.maximum(p + step / max(1, np.abs(step).sum()), 1e-30)
        p /= p.sum()
    return None


@pytest.mark.parametrize(("seed", "lethal"), [(0, 0), (1, 0.3)])
def test_the_search_finds_all_that_many_newton_starts_find(seed, lethal):
    rng = np.random.default_rng(seed)
    model = gd.FullModel(gd.GA(gd.FitnessTable(rng.random(32) * (rng.random(32) >= lethal)), mutation=0.005))
    found = np.array([point.population for point in gd.fixed_points(model)])
    ends = (plain_newton(model, rng.dirichlet(np.full(32, rng.choice([0.05, 0.3])))) for _ in range(2000))
    distances = np.array([np.abs(found - p).max(axis=1) for p in ends if p is not None])
    assert distances.min(axis=1).max() < 1e-8
    assert len(set(distances.argmin(axis=1))) >= 5


def test_every_peak_has_a_seed():
    values = np.random.default_rng(0).random(1024).round(2)
    optima = gd.local_optima(gd.FitnessTable(values))
    seeded = {
        int(seed.argmax()) for seed in gd.FullModel(gd.GA(gd.FitnessTable(values), mutation=0.001)).starts.seeds()
    }
    assert optima.strict.sum() > 64 and not optima.strict.all()
    assert seeded >= set(optima.indices[optima.strict])
    assert set(values[list(seeded)]) >= set(optima.fitness)
