from fractions import Fraction
from functools import cache
from math import log

import numpy as np
import pytest
from matplotlib import pyplot

import gadyn as gd
from tests import brute

RUGGED = gd.NK(5, 2, seed=1) + gd.SchemaSum({"1*0*1": 0.2})
BITS = np.array(brute.strings(5))
OPERATORS = [
    None,
    gd.BitFlip(0.1),
    gd.BitFlip([0.1, 0, 0.3, 0.05, 0.2]),
    gd.MaskMutation({"00000": 0.5, "01100": 0.3, "10001": 0.2}),
    gd.UniformCrossover(0.7, 0.2),
    gd.OnePointCrossover(),
    gd.TwoPointCrossover(0.5),
    gd.GeneticMap([0.1, 0.5, 0, 0.2]),
    gd.MaskCrossover({"11000": 0.75, "01011": 0.25}),
]


def walk_matrix(operator):
    """[y, x] is the chance of a step from x to y."""
    if operator is None:
        return (np.abs(BITS[:, None] - BITS).sum(axis=2) == 1) / 5
    if isinstance(operator, gd.Mutation):
        return brute.mutation_matrix(operator, 5)
    matrix, x, mate = (1 - operator.rate) * np.eye(32), *np.indices((32, 32))
    for mask, chance in brute.crossover_masks(operator, 5).items():
        for m in (brute.index(mask), 31 - brute.index(mask)):
            np.add.at(matrix, ((x & m) | (mate & ~m), x), operator.rate * chance / 64)
    return matrix


@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize("landscape", [RUGGED, gd.Trap(5) / 3], ids=["rugged", "unitation"])
def test_autocorrelation_matches_the_walks_own_matrix(landscape, operator):
    f = landscape.table() - landscape.table().mean()
    expected = [f @ np.linalg.matrix_power(walk_matrix(operator), lag) @ f / (f @ f) for lag in range(4)]
    exact = gd.correlation_length(landscape, operator, lags=3)
    np.testing.assert_allclose(exact.autocorrelation, expected, atol=1e-13)
    assert exact.length == pytest.approx(-1 / log(abs(expected[1])))
    sampled = gd.correlation_length(landscape, operator, lags=3, walks=20_000)
    assert (np.abs(sampled.autocorrelation - expected) <= 4 * sampled.autocorrelation_errors + 1e-15).all()
    assert sampled.autocorrelation_errors.max() < 0.02


def test_the_standard_error_is_the_spread_of_estimates():
    estimates = [gd.correlation_length(RUGGED, 0.05, lags=2, walks=500, seed=seed) for seed in range(200)]
    spread = np.std([estimate.length for estimate in estimates])
    assert np.mean([estimate.standard_error for estimate in estimates]) == pytest.approx(spread, rel=0.2)


def test_long_landscapes():
    assert gd.correlation_length(gd.OneMax(200)).length == pytest.approx(-1 / log(1 - 2 / 200))
    assert gd.correlation_length(gd.Needle(100, 6), 0.01).correlation == pytest.approx(0.99**100)
    assert gd.correlation_length(gd.RoyalRoad(levels=4, missing=[16, 32, 64]), lags=1).correlation == pytest.approx(
        1 - 8 / 64 * 256 / 255, abs=0.03
    )
    with pytest.raises(gd.InputError, match="too few"):
        gd.correlation_length(gd.RoyalRoad(levels=2), lags=1)
    with pytest.raises(gd.InputError, match="same fitness"):
        gd.correlation_length(gd.UnitationTable([0.1] * 9))


@pytest.mark.parametrize("rule", ["random", "steepest"])
@pytest.mark.parametrize("landscape", [RUGGED, gd.Jump(5, 2)], ids=["rugged", "ties"])
def test_adaptive_walks_have_the_expected_length(landscape, rule):
    f = landscape.table()

    @cache
    def expected(x):
        fitter = [x ^ 1 << bit for bit in range(5) if f[x ^ 1 << bit] > f[x]]
        choices = [y for y in fitter if rule == "random" or f[y] == f[fitter].max()]
        return 1 + np.mean([expected(y) for y in choices]) if choices else 0

    walks = gd.adaptive_walks(landscape, 20_000, rule)
    assert abs(walks.mean_length - np.mean([expected(x) for x in range(32)])) < 4 * walks.standard_error < 0.05
    assert set(walks.final_fitness) == set(gd.local_optima(landscape).fitness)


def test_adaptive_walks_reach_across_words_and_call_python():
    weights = np.arange(1, 131) * (-1) ** np.arange(130)
    walks = gd.adaptive_walks(gd.GA(gd.FitnessFunction(lambda bits: bits @ weights, 130, vectorized=True)), 200)
    assert set(walks.final_fitness) == {weights[weights > 0].sum()}
    assert abs(walks.mean_length - 65) < 4 * walks.standard_error


def test_walsh_coefficients_rebuild_the_landscape():
    walsh, signs = gd.walsh_coefficients(RUGGED, exact=True), (-1) ** (BITS @ BITS.T)
    assert list(signs @ walsh.coefficients) == list(RUGGED.table(exact=True))
    np.testing.assert_allclose(gd.walsh_coefficients(RUGGED).coefficients, walsh.coefficients.astype(float), atol=1e-16)
    assert float(walsh.variance_by_order.sum()) == pytest.approx(RUGGED.table().var())
    assert gd.walsh_coefficients(gd.OneMax(3))["010"] == -0.5


def test_local_optima_and_plateaus():
    assert gd.local_optima(gd.Concatenated(gd.Trap(3), 2)).strings == ["111111", "000111", "111000", "000000"]
    assert len(gd.local_optima(gd.Needle(5, 2))) == 32 - 5
    assert gd.local_optima(gd.Needle(5, 2), strict=True).strings == ["00000"]
    with pytest.raises(gd.LimitError, match="adaptive_walks"):
        gd.local_optima(gd.RoyalRoad())


def test_population_statistics_match_their_definitions():
    model, rows = gd.FullModel(gd.GA(RUGGED)), np.random.default_rng(0).dirichlet(np.full(32, 0.3), size=3)
    p, ones = rows[1], rows[1] @ BITS
    d = BITS.T @ (p[:, None] * BITS) - np.outer(ones, ones)
    np.testing.assert_allclose(gd.allele_frequencies(model, rows), rows @ BITS)
    np.testing.assert_allclose(gd.schema_frequency(model, rows, "1**0*"), rows @ (BITS[:, 0] > BITS[:, 3]))
    assert gd.schema_frequency(model, p, "00011") == p[3]
    np.testing.assert_allclose(gd.linkage_disequilibrium(model, rows)[1], d)
    np.testing.assert_allclose(gd.linkage_disequilibrium(model, p, "r2"), d**2 / np.outer(d.diagonal(), d.diagonal()))
    pair, two = gd.FullModel(gd.GA(gd.OneMax(2)), "exact"), [0.1, 0.4, 0.3, 0.2]
    assert gd.linkage_disequilibrium(pair, two)[0, 1] == Fraction(-1, 10)
    assert gd.linkage_disequilibrium(pair, two, "D'").tolist() == [[1, Fraction(-1, 2)], [Fraction(-1, 2), 1]]
    assert np.isnan(gd.linkage_disequilibrium(pair, [0.5, 0.5, 0, 0], "r2")[0, 1])


@pytest.mark.parametrize("arithmetic", ["float64", "exact", gd.Digits(20)])
@pytest.mark.parametrize("length", [1, 3])
def test_statistics_of_classes_are_those_of_their_strings(length, arithmetic):
    """At these lengths the number of classes is a power of 2, as that of strings is."""
    ga = gd.GA(gd.Needle(length, 3), mutation=0.1)
    classes, strings = gd.UnitationModel(ga, arithmetic), gd.FullModel(ga, arithmetic)
    path = gd.iterate(classes, classes.uniform(), 2)
    lifted = [classes.lift(p) for p in path.populations]
    for statistic, *arguments in [
        (gd.allele_frequencies,),
        (gd.schema_frequency, "0*1"[:length]),
        *((gd.linkage_disequilibrium, measure) for measure in ("D", "D'", "r2")),
    ]:
        expected = statistic(strings, lifted, *arguments).astype(float)
        np.testing.assert_allclose(statistic(classes, path, *arguments).astype(float), expected, atol=1e-14)
        last = np.array(statistic(classes, path.final, *arguments), dtype=float)
        np.testing.assert_allclose(last, expected[-1], atol=1e-14)


def test_statistics_of_a_fixed_point_on_long_strings():
    model = gd.UnitationModel(gd.GA(gd.UnitationTable([1] * 101), mutation=gd.BitFlip(0.01, 0.03)))
    found = gd.locus_statistics(model, gd.fixed_points(model)[0])
    np.testing.assert_allclose(found.frequencies, [0.25] * 100)
    np.testing.assert_allclose(found.disequilibrium, np.eye(100) * 3 / 16, atol=1e-13)


NAMED = gd.FitnessTable([1, 3, 4, 2], loci=["$a$", "b"]) + 1


@pytest.mark.parametrize(
    "make",
    [
        lambda: gd.correlation_length(NAMED, gd.OnePointCrossover(), walks=200),
        lambda: gd.adaptive_walks(NAMED, 10),
        lambda: gd.walsh_coefficients(NAMED),
        lambda: gd.local_optima(NAMED),
        lambda: gd.locus_statistics(gd.FullModel(gd.GA(NAMED)), [0.1, 0.2, 0.3, 0.4]),
    ],
)
def test_measures_save_load_and_draw(make, tmp_path):
    result = make()
    result.save(tmp_path / "result.nc")
    loaded = gd.load(tmp_path / "result.nc")
    assert loaded.to_frame().equals(result.to_frame())
    assert gd.plot(loaded).has_data()
    pyplot.close()


def test_locus_names_reach_tables_and_figures():
    assert list(gd.walsh_coefficients(NAMED).to_frame()["loci"]) == ["", "b", "$a$", "$a$ × b"]
    assert [text.get_text() for text in gd.plot(NAMED).get_legend().get_texts()] == [r"\$a\$", "b"]
    pyplot.close()


@pytest.mark.parametrize(
    ("landscape", "top"),
    [
        (gd.SlopingPlateau(50, 5, 5, 10), 11),
        (gd.ConflictingPeaks(40), 0.25),
        (gd.RoyalRoad() + 1, 257),
        (gd.Concatenated(gd.Trap(4), 2), 8),
        (gd.FitnessFunction(lambda bits: bits[0] * 7, 3), 7),
    ],
)
def test_a_landscapes_figure_reaches_its_optimum(landscape, top):
    assert gd.plot(gd.GA(landscape)).dataLim.y1 == pytest.approx(top)
    pyplot.close()


def test_the_hierarchy_figure_has_an_arrow_for_each_edge():
    ax = gd.plot(gd.RoyalRoad())
    assert sum(hasattr(text, "arrow_patch") for text in ax.texts) == 14
    assert [label.get_text() for label in ax.get_yticklabels()] == ["8", "16", "32", "64"]
    pyplot.close()
