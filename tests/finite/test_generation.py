"""One generation is Multinomial(N, G(p)), with G by enumeration."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import gadyn as gd
from tests import brute
from tests.finite.fitting import THRESHOLD, fit

TABLE = gd.FitnessTable([3, 1, 1, 2, 0.5, 4, 1, 2, 2, 6, 1, 0, 3, 1, 5, 2.5])
BASE = gd.GA(TABLE, mutation=0.02)
START = {"0000": 4, "1111": 3, "0101": 1, "1011": 1, "0110": 1}
MASKS = {"0000": 0.5, "0110": 0.3, "1011": 0.2}


@dataclass(frozen=True)
class Squared(gd.Selection):
    shift: float = 1

    def factors(self, fitness, frequencies):
        return (fitness + self.shift) ** 2


def start(size):
    return {string: copies * size // 10 for string, copies in START.items()}


def expected(ga):
    p = np.zeros(16)
    p[[int(string, 2) for string in START]] = np.array(list(START.values())) / 10
    if isinstance(ga.selection, Squared):
        ga = replace(
            ga, landscape=gd.FitnessTable((TABLE.table() + ga.selection.shift) ** 2), selection=gd.Proportional()
        )
    return brute.step(ga, p)


def children(ga, size, runs, **options):
    options = {"method": "individuals", **options}
    return gd.simulate(ga, size, 1, runs, seed=1, start=start(size), record="counts", **options).counts[:, 1]


# Each operator, and the rate that a test must see to be 5% off.
OPERATORS = [
    ("selection", gd.Proportional(), "landscape.values.0"),
    ("selection", gd.Tournament(3), "crossover.rate"),
    ("selection", gd.LinearRanking(1.7), "selection.pressure"),
    ("selection", gd.Truncation(0.4), "selection.fraction"),
    ("selection", gd.SigmaScaling(1.2), "selection.cap"),
    ("selection", gd.Boltzmann(0.8), "selection.beta"),
    ("selection", Squared(5), "crossover.rate"),
    ("crossover", None, "mutation.rate"),
    ("crossover", gd.UniformCrossover(0.6), "crossover.rate"),
    ("crossover", gd.UniformCrossover(0.9, 0.17), "crossover.bias"),
    ("crossover", gd.GenePool(0.7), "crossover.rate"),
    ("crossover", gd.OnePointCrossover(0.7), "crossover.rate"),
    ("crossover", gd.TwoPointCrossover(0.8), "crossover.rate"),
    ("crossover", gd.NPointCrossover(3, 0.5), "crossover.rate"),
    ("crossover", gd.GeneticMap([0.1, 0.7, 0.3]), "crossover.fractions.1"),
    ("crossover", gd.MaskCrossover(MASKS, 0.9), "crossover.rate"),
    ("mutation", gd.BitFlip(0.31), "mutation.rate"),
    ("mutation", gd.BitFlip(0.93), "mutation.rate"),
    ("mutation", gd.BitFlip(0.15, 0.03), "mutation.rate"),
    ("mutation", gd.BitFlip([0, 0.2, 1, 0.001], [0.5, 0, 0.6, 0.1]), "mutation.rate.1"),
    ("mutation", gd.MaskMutation(MASKS), "crossover.rate"),
]


@pytest.mark.parametrize(("part", "operator", "rate"), OPERATORS, ids=lambda x: repr(x)[:40])
@pytest.mark.parametrize(
    ("size", "runs", "options"),
    [(500_000, 4, {}), (40, 25_000, {}), (500_000, 4, {"method": "strings"})],
    ids=["large", "small", "counts"],
)
def test_children_follow_the_model(part, operator, rate, size, runs, options):
    ga = replace(BASE, **{part: operator})
    if isinstance(operator, Squared) and size == 40:
        size, runs = 2000, 500  # Python is called in each run
    counts = children(ga, size, runs, **options).sum(axis=0)
    assert fit(counts, expected(ga)) > THRESHOLD
    assert fit(counts, expected(ga.with_parameter(rate, 0.95 * ga.parameter(rate).value))) < THRESHOLD


@pytest.mark.parametrize("size", [10, 2000])
@pytest.mark.parametrize("crossover", [None, gd.UniformCrossover(0.5), gd.GenePool(0.5)], ids=repr)
def test_children_are_independent(size, crossover):
    ga = replace(BASE, crossover=crossover)
    counts, law = children(ga, size, 6000), expected(ga)
    for cells in ([0], [15], [0, 1, 2, 4, 8], range(8)):
        found = np.bincount(counts[:, cells].sum(axis=1), minlength=size + 1)
        assert fit(found, stats.binom.pmf(np.arange(size + 1), size, law[cells].sum())) > THRESHOLD


@pytest.mark.parametrize("brood", [1, 2])
@pytest.mark.parametrize("sampling", ["roulette", "universal"])
@pytest.mark.parametrize("crossover", [gd.OnePointCrossover(0.6), gd.GenePool(0.6)], ids=repr)
@pytest.mark.parametrize("size", [3, 3003])
def test_other_schemes_keep_the_allele_frequencies(size, brood, sampling, crossover):
    ga, strings = replace(BASE, crossover=crossover), ["0000", "1111", "0101"]
    options = {"children": brood, "sampling": sampling, "method": "individuals"}
    runs = gd.simulate(ga, size, 1, 300_000 // size, seed=1, start=strings, record="counts", **options)
    law = brute.step(ga, np.bincount([0, 15, 5], minlength=16) / 3)
    # A pair of parents that is dealt out without replacement is not quite independent.
    summary = np.array(brute.strings(4)) if sampling == "universal" and size == 3 else np.eye(16)
    shares = runs.counts[:, 1] / size @ summary
    assert (np.abs(shares.mean(axis=0) - law @ summary) < 4.5 * stats.sem(shares)).all()


def test_two_children_share_out_their_parents_alleles():
    ga, parents = gd.GA(gd.UnitationTable([1] * 71)), ["0" * 70, "1" * 70]
    ones = (
        gd.simulate(ga, 2, 1, 300, seed=1, start=parents, children=2, record="populations")
        .populations[:, 1]
        .sum(axis=1)
    )
    assert (ones == ones[:, :1]).all()
    assert set(ones[:, 0]) == {0, 1, 2}


@pytest.mark.parametrize("brood", [1, 2])
def test_universal_sampling_rounds_each_expected_count(brood):
    ga, strings = gd.GA(TABLE, crossover=None), [format(index, "04b") for index in range(16)]
    runs = gd.simulate(ga, 16, 1, 4000, seed=1, start=strings, sampling="universal", children=brood, record="counts")
    wanted = TABLE.table() / TABLE.table().mean()
    assert (np.abs(runs.counts[:, 1] - wanted) < 1).all()
    assert np.allclose(runs.counts[:, 1].mean(axis=0), wanted, atol=4.5 * 0.5 / 4000**0.5)


def crossed_masks(crossover, length, size=40_000):
    """Children of all zeros and all ones, of which half are masks."""
    ga = gd.GA(gd.UnitationTable([1] * (length + 1)), crossover=crossover)
    bits = gd.simulate(ga, size, 1, seed=1, start=["0" * length, "1" * length], record="final_population")
    return bits.final_population[0][np.ptp(bits.final_population[0], axis=1) > 0]


@pytest.mark.parametrize(
    ("length", "points"), [(65, 1), (130, 2), (130, 7), (130, 30), (130, 64), (130, 100), (130, 127), (66, 65)]
)
def test_cuts_are_uniform_on_long_strings(length, points):
    cuts = np.diff(crossed_masks(gd.NPointCrossover(points), length), axis=1) != 0
    assert (cuts.sum(axis=1) == points).all()
    if points < length - 1:
        scarce = cuts if 2 * points < length else ~cuts
        assert fit(scarce.sum(axis=0), np.full(length - 1, 1 / (length - 1))) > THRESHOLD
        early = np.bincount(cuts[:, :40].sum(axis=1), minlength=41)
        assert fit(early, stats.hypergeom.pmf(np.arange(41), length - 1, 40, points)) > THRESHOLD


@pytest.mark.parametrize("points", [4, 5])
@pytest.mark.parametrize("few", [0, 9], ids=["halved", "scattered"])
def test_every_set_of_cuts_is_equally_likely(points, few, monkeypatch):
    monkeypatch.setattr("finitega.mask_distributions._FEW_CUTS", few)
    cuts = np.diff(crossed_masks(gd.NPointCrossover(points), 10, 200_000), axis=1) != 0
    law = np.zeros(512)
    law[[sum(1 << gap for gap in chosen) for chosen in combinations(range(9), points)]] = 1 / 126
    assert fit(np.bincount(cuts @ (1 << np.arange(9)), minlength=512), law) > THRESHOLD


def test_a_genetic_map_reaches_across_words():
    fractions = np.random.default_rng(1).uniform(0.01, 0.9, 139)
    cuts = np.diff(crossed_masks(gd.GeneticMap(fractions), 140), axis=1) != 0
    scores = (cuts.mean(axis=0) - fractions) / np.sqrt(fractions * (1 - fractions) / len(cuts))
    assert stats.chi2.sf(scores @ scores, 139) > THRESHOLD


@pytest.mark.parametrize("length", [1, 63, 64, 65, 100, 1000])
@pytest.mark.parametrize(
    ("crossover", "method"),
    [(gd.UniformCrossover(0.8, 0.3), "individuals"), (gd.GenePool(), "individuals"), (None, "classes")],
    ids=repr,
)
def test_any_length_follows_the_unitation_model(length, crossover, method):
    ga, size = gd.GA(gd.OneMax(length) + 1, gd.Tournament(2), crossover, gd.BitFlip(0.04, 0.11)), 100_000
    strings = {"0" * length: 7 * size // 10, "1" * length: 3 * size // 10}
    counts = gd.simulate(ga, size, 1, seed=1, start=strings, method=method).unitation[0]
    p = np.bincount([0, length], [0.7, 0.3])
    assert fit(counts, gd.UnitationModel(ga).step(p)) > THRESHOLD
    wrong = ga.with_parameter("mutation.back_rate", 0.11 * (0.95 if length > 1 else 0.7))
    assert fit(counts, gd.UnitationModel(wrong).step(p)) < THRESHOLD


@pytest.mark.parametrize("method", ["individuals", "strings"])
@pytest.mark.parametrize("entries", [5, 16])
def test_a_models_population_is_sampled(method, entries):
    law = np.random.default_rng(1).dirichlet(np.ones(entries)) * (np.arange(entries) != 1)
    runs = gd.simulate(BASE, 200_000, 0, seed=1, start=law / law.sum(), record="counts", method=method)
    on_strings = brute.lifting(4) @ law if entries == 5 else law
    assert fit(runs.counts[0, 0], on_strings / on_strings.sum()) > THRESHOLD


def test_rare_mutations_and_rare_parents_keep_their_rates():
    flat = gd.GA(gd.OneMax(1000) + 1, crossover=None, mutation=1e-8)
    runs = gd.simulate(flat, 2000, 1, 2000, seed=1, start="0" * 1000, method="individuals")
    assert stats.binomtest(int(runs.unitation[:, 1].sum()), 4 * 10**9, 1e-8).pvalue > THRESHOLD
    needle, strings = gd.GA(gd.Needle(70, 1e8), crossover=None), {"0" * 70: 1, "1" * 70: 999}
    runs = gd.simulate(needle, 1000, 1, 4000, seed=1, start=strings, method="individuals")
    assert stats.binomtest(int(runs.unitation[:, 70].sum()), 4 * 10**6, 999 / (1e8 + 999)).pvalue > THRESHOLD


def test_ranks_are_right_among_many_levels():
    values = np.random.default_rng(1).normal(size=1024).round(2)
    ga, strings = gd.GA(gd.FitnessTable(values), gd.Tournament(2), None), [format(i, "010b") for i in range(1024)]
    counts = gd.simulate(ga, 1024, 1, 300, seed=1, start=strings, record="counts", method="individuals").counts
    assert fit(counts[:, 1].sum(axis=0), (2 * stats.rankdata(values) - 1) / 1024**2) > THRESHOLD
