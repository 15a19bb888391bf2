"""Each kernel against a slow, obvious twin."""

import numpy as np
import pytest
from scipy import stats

import gadyn as gd
from finitega.intrinsics import LANES, fill
from finitega.linking import kernel
from finitega.packing import pack, unpack
from finitega.randomness import STREAM_SIZE, binomial, seed_key, seed_stream
from gacore.compilation import formula
from tests.finite.fitting import THRESHOLD, fit


@formula
def _draw(stream, key, trials, success, failure, counts, words):
    if len(words):
        fill(stream, words, len(words))
    else:
        seed_stream(stream, key, 0)
    for i in range(len(counts)):
        counts[i] = binomial(stream, trials, success, failure)


def binomials(trials, chance, samples=300_000):
    counts, stream = np.zeros(samples, dtype=np.int64), np.zeros(STREAM_SIZE, dtype=np.uint64)
    kernel(_draw)(stream, seed_key(1), trials, chance, 1 - chance, counts, stream[:0])
    return counts


def test_every_lane_is_numpys_sfc64():
    generators = [np.random.SFC64(lane) for lane in range(LANES)]
    stream = np.array([generator.state["state"]["state"] for generator in generators]).T.flatten()
    words = np.zeros(100 * LANES, dtype=np.uint64)
    kernel(_draw)(stream, seed_key(1), 0, 0.0, 0.0, np.zeros(0, dtype=np.int64), words)
    assert np.array_equal(words.reshape(-1, LANES).T, [generator.random_raw(100) for generator in generators])


@pytest.mark.parametrize(
    ("trials", "chance"),
    [(1, 0.3), (39, 0.5), (41, 0.5), (100, 0.79), (1000, 0.021), (10**9, 1e-9), (10**15, 0.37), (2**62, 700 / 2**62)],
)
def test_binomial_counts(trials, chance):
    counts, mean = binomials(trials, chance), trials * chance
    law = stats.poisson(mean) if trials > 10**17 else stats.binom(trials, chance)
    edges = np.unique(np.floor(mean + np.linspace(-5, 5, 60) * law.std()))
    cells = np.bincount(np.searchsorted(edges, counts), minlength=len(edges) + 1)
    assert fit(cells, np.diff([0, *law.cdf(edges), 1])) > THRESHOLD
    wrong = binomials(trials, chance + 0.02 * law.std() / trials)
    assert (
        fit(np.bincount(np.searchsorted(edges, wrong), minlength=len(cells)), np.diff([0, *law.cdf(edges), 1]))
        < THRESHOLD
    )


@pytest.mark.parametrize("length", [1, 63, 64, 65, 1000])
def test_packing_round_trips(length):
    bits = np.random.default_rng(1).integers(2, size=(7, length), dtype=np.uint8)
    assert np.array_equal(unpack(pack(bits), length), bits)


LANDSCAPES = [
    *(gd.OneMax(length) for length in (1, 63, 64, 65, 100, 1000)),
    gd.RoyalRoad(blocks=16, block_size=6),
    gd.NK(70, 3, seed=1),
    gd.Concatenated([gd.Trap(5)] * 15),
    gd.SchemaSum({"*" * 63 + "10" + "*" * 65: 0.1, "*" * 130: 0.2, "0" + "*" * 128 + "1": -0.3}),
    gd.FitnessFunction(lambda bits: float(bits[0] - bits[-1] + bits[:66].sum() / 7), 70),
    gd.OneMax(70) / 3 + 2 * gd.FitnessFunction(lambda rows: rows[:, 60:].sum(axis=1), 70, vectorized=True),
]


@pytest.mark.parametrize("landscape", LANDSCAPES, ids=lambda one: f"{type(one).__name__}-{one.length}")
def test_records_describe_the_populations(landscape):
    ga, schema = gd.GA(landscape, gd.Tournament(3), mutation=0.02), "1" + "*" * (landscape.length - 1)
    everything = ["populations", "final_population", "unitation", "densities"]
    runs = gd.simulate(ga, 1100, 3, 2, seed=1, schemas=[schema], record=everything)
    bits = runs.populations
    fitness = landscape.terms().evaluate(bits.reshape(-1, landscape.length)).reshape(bits.shape[:3])
    assert np.array_equal(runs.best_fitness, fitness.max(axis=2))
    assert np.allclose(runs.mean_fitness, fitness.mean(axis=2), rtol=1e-13, atol=1e-15)
    ones = bits.sum(axis=3)[..., None] == np.arange(landscape.length + 1)
    assert np.array_equal(runs.unitation_history, ones.sum(axis=2))
    assert np.array_equal(runs.unitation, runs.unitation_history[:, -1])
    assert np.array_equal(runs.densities[..., 0], bits[..., 0].mean(axis=2))
    assert np.array_equal(runs.final_population, bits[:, -1])
    assert stats.binomtest(int(bits[:, 0].sum()), bits[:, 0].size).pvalue > THRESHOLD
