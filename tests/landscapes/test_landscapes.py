import json
import math
import pickle
from fractions import Fraction
from itertools import permutations, product

import numpy as np
import pytest
import sympy

import gadyn as gd
from gacore.landscapes import optimum
from gacore.strings import index_bits


def texts(length, symbols="01"):
    return ["".join(x) for x in product(symbols, repeat=length)]


def matches(string, schema):
    return all(s in ("*", x) for x, s in zip(string, schema, strict=True))


SCHEMAS = {"1*0***": 0.1, "**01**": 0.2, "0****1": 0.3, "******": -2, "110011": Fraction(1, 3)}
VALUES = np.random.default_rng(0).random(8).tolist()

# Each landscape of six loci, beside its definition.
CASES = {
    "schemas": (gd.SchemaSum(SCHEMAS), lambda x: sum(Fraction(str(c)) for s, c in SCHEMAS.items() if matches(x, s))),
    "road": (
        gd.RoyalRoad(3, 2),
        lambda x: sum(b - a for a, b in [(0, 2), (2, 4), (4, 6), (0, 4), (0, 6)] if "0" not in x[a:b]),
    ),
    "peaks": (gd.ConflictingPeaks(6), lambda x: (Fraction(int(x, 2), 63) - Fraction(1, 2)) ** 2),
    "table": (gd.FitnessTable(np.arange(64) / 4, loci=list("abcdef")), lambda x: Fraction(int(x, 2), 4)),
    "copies": (
        gd.Concatenated(gd.FitnessTable(VALUES), 2),
        lambda x: Fraction(str(VALUES[int(x[:3], 2)])) + Fraction(str(VALUES[int(x[3:], 2)])),
    ),
    "blocks": (
        gd.Concatenated([gd.Needle(4, 3), 2 * gd.OneMax(2) + 1]),
        lambda x: (3 if x[:4] == "0000" else 1) + 2 * x[4:].count("1") + 1,
    ),
    "mixed": (
        1 - (gd.SchemaSum({"1****0": 2}) - 0.1 * gd.OneMax(6)) / 3,
        lambda x: 1 - (2 * matches(x, "1****0") - Fraction(x.count("1"), 10)) / 3,
    ),
    "leading ones": (gd.LeadingOnes(6), lambda x: (x + "0").index("0")),
    "prefixes": (
        gd.Concatenated([gd.LeadingOnes(4) / 10, gd.OneMax(2) - gd.LeadingOnes(2)]),
        lambda x: Fraction((x[:4] + "0").index("0"), 10) + (x[4:] == "01"),
    ),
    "linear": (
        gd.Linear([0.1, -2, 0.1, 0, "1/3", 0.2]),
        lambda x: sum(Fraction(w) * int(bit) for w, bit in zip(["0.1", -2, "0.1", 0, "1/3", "0.2"], x, strict=True)),
    ),
    "flat road": (gd.FlatRoyalRoad(2, 3), lambda x: 3 * ((x[:3] == "111") + (x[3:] == "111"))),
    "function": (gd.FitnessFunction(lambda b: b[0] - b[5] + 0.5, 6), lambda x: int(x[0]) - int(x[5]) + Fraction(1, 2)),
    "vectorized": (
        gd.FitnessFunction(lambda b: b[:, 1] * 3, 6, vectorized=True) / 10 + gd.OneMax(6),
        lambda x: Fraction(3 * int(x[1]), 10) + x.count("1"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_every_view_of_a_landscape_matches_its_definition(name):
    landscape, definition = CASES[name]
    expected = [definition(x) for x in texts(6)]
    assert list(landscape.table(exact=True)) == expected
    assert list(landscape.table()) == [landscape(x) for x in texts(6)]
    np.testing.assert_allclose(landscape.table(), np.array(expected, dtype=float), rtol=1e-15, atol=1e-15)
    assert landscape.optimum == landscape.table().max()
    assert landscape.unitation_values() is None
    for schema in ("******", "1**0*1", "*01***", "110011"):
        instances = [definition(x) for x in texts(6) if matches(x, schema)]
        assert landscape.schema_average(schema) == Fraction(sum(instances)) / len(instances)


STORED = [case[0] for case in list(CASES.values())[:-2]]
STORED += [gd.Cliff(6, 2), gd.TwoMax(5)]
STORED += [gd.NK(7, 2, 5, "random"), gd.Isolate(8), gd.RoyalRoad(4, 2, missing=[4], deceptive=[1], steepness=1.5)]


@pytest.mark.parametrize("landscape", STORED, ids=lambda landscape: landscape.kind)
def test_landscapes_round_trip_and_every_parameter_moves_them(landscape):
    loaded = gd.Landscape.from_dict(json.loads(json.dumps(landscape.to_dict())))
    assert loaded == landscape == pickle.loads(pickle.dumps(landscape))
    assert hash(loaded) == hash(landscape)
    for path, (value, bounds) in landscape.parameters.items():
        if not bounds.integer:
            moved = landscape.with_parameter(path, value + 1)
            assert moved.parameter(path).value == value + 1
            assert not np.array_equal(moved.table(), landscape.table())


def test_the_isolate_has_the_papers_schema_averages():
    assert gd.Isolate().schema_averages() == {"**11": 2, "*111": -1, "11**": 2, "111*": -1, "1111": 9}
    assert gd.Isolate().optimum == gd.Isolate(40).optimum == 9
    assert set(gd.Isolate().hierarchy().edges) == {
        ("**11", "*111"),
        ("11**", "111*"),
        ("*111", "1111"),
        ("111*", "1111"),
    }


@pytest.mark.parametrize(
    ("options", "orders", "best"),
    [
        ({}, {8: 8, 16: 4, 32: 2, 64: 1}, 256),
        ({"missing": (16, 32)}, {8: 8, 64: 1}, 128),
        ({"levels": 3}, {16: 4, 32: 2, 64: 1}, 192),
        ({"steepness": 2}, {8: 8, 16: 4, 32: 2, 64: 1}, 64 * 15),
        ({"levels": 2, "coefficients": (1, 10)}, {32: 2, 64: 1}, 12),
        ({"deceptive": (0, 9)}, {8: 8, 16: 4, 32: 2, 64: 1}, 256 - 8 - 16),
    ],
)
def test_royal_road_variations(options, orders, best):
    road = gd.RoyalRoad(**options)
    found = [order for _, order in road.hierarchy().nodes(data="order")]
    assert {order: found.count(order) for order in found} == orders
    assert road.optimum == road("1" * 64) == best


def test_a_deceptive_schema_supports_nothing():
    road = gd.RoyalRoad(2, 3, deceptive=[1], flipped=2)
    assert road.schemas == {"111***": 3, "***001": 3, "111111": 6}
    assert list(road.hierarchy().edges) == [("111***", "111111")]


@pytest.mark.parametrize("seed", range(20))
def test_the_sweep_finds_the_highest_entry_of_the_table(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    schemas = {"".join(rng.choice(list("01***"), 10)): int(rng.integers(-5, 6)) for _ in range(6)}
    landscape = gd.SchemaSum(schemas)
    if seed % 2:
        halves = gd.Concatenated([gd.Trap(5), gd.FitnessFunction(lambda b: b[0] - b[3], 5)])
        landscape += 9 * gd.NK(10, 2, seed, "random") + 0.3 * halves
    if seed % 3:
        landscape += (seed - 10) / 4 * gd.LeadingOnes(10)
    monkeypatch.setattr(optimum, "_LONGEST_TABULATED", 0)
    assert landscape.optimum == landscape.table().max()


def test_the_optimum_of_long_strings_is_exact_or_unknown():
    assert gd.Concatenated(gd.Trap(5), 40).optimum == 200
    assert gd.SlopingPlateau(1000, 5, 5, 10).optimum == 11
    assert 0.7 < gd.NK(100, 3).optimum < 0.85
    assert (2 * gd.ConflictingPeaks(64) + 1).optimum == (2 * gd.ConflictingPeaks(64) + 1)("1" * 64) == 1.5
    assert gd.NK(100, 6, neighbours="random").optimum is None
    assert gd.FitnessFunction(sum, 30).optimum is None
    assert gd.FitnessFunction(sum, 30, maximum=30).optimum == 30


def test_ties_stay_ties():
    decimals = gd.SchemaSum({"1**": 0.1, "*1*": 0.2, "**1": 0.3})
    assert decimals("110") == decimals("001") == 0.3
    blocks = gd.Concatenated(gd.FitnessTable(VALUES), 4)
    assert len({blocks("".join(order)) for order in permutations(["001", "100", "110", "111"])}) == 1
    irrational = math.pi * gd.SchemaSum({"1**": 1, "*1*": 5, "**1": 6}) + math.e
    assert irrational("110") == irrational("001") == pytest.approx(6 * math.pi + math.e, rel=1e-15)


def test_sums_of_large_tables():
    values = np.random.default_rng(0).random(2**16)
    landscape = 1 + gd.FitnessTable(values) / 3 - 2 * gd.NK(16, 1)
    np.testing.assert_allclose(landscape.table(), 1 + values / 3 - 2 * gd.NK(16, 1).table(), atol=1e-14)


def test_tiny_fitness_keeps_its_digits():
    assert gd.Concatenated(gd.FitnessTable([1e-30, 1]), 2)("00") == 2e-30


def test_long_conflicting_peaks_match_the_formula():
    landscape = gd.ConflictingPeaks(70)
    for x in (0, 2**69, 2**69 - 5, 12345 << 50):
        expected = float((Fraction(x, 2**70 - 1) - Fraction(1, 2)) ** 2)
        assert landscape(f"{x:070b}") == landscape(f"{2**70 - 1 - x:070b}") == pytest.approx(expected, 1e-14, abs=0)


@pytest.mark.parametrize("neighbours", ["adjacent", "random"])
def test_nk_has_interactions_of_order_k_plus_one(neighbours):
    from scipy.linalg import hadamard

    table = gd.NK(8, 2, seed=3, neighbours=neighbours).table()
    orders = index_bits(np.arange(256), 8).sum(axis=1)
    assert orders[np.abs(hadamard(256) @ table) > 1e-9].max() == 3
    assert 0 < table.min() < table.max() < 1
    assert not np.array_equal(table, gd.NK(8, 2, seed=4, neighbours=neighbours).table())


@pytest.mark.parametrize(
    ("landscape", "values"),
    [
        (2 * gd.Needle(50, 6) + 1, [13] + [3] * 50),
        (gd.Concatenated(gd.OneMax(10), 3) + gd.SchemaSum({"1" * 30: 5}), [*range(30), 35]),
        (gd.FitnessTable([1, 2, 2, 1]), [1, 2, 1]),
        (gd.SchemaSum({"01": 0.1, "10": 0.1}), [0, Fraction(1, 10), 0]),
    ],
)
def test_unitation_is_recognised(landscape, values):
    assert list(landscape.unitation_values()) == values
    assert list(gd.UnitationModel(gd.GA(landscape)).fitness) == [float(value) for value in values]


def test_symbols_tabulate():
    s = sympy.Symbol("s")
    landscape = s * gd.SchemaSum({"1*": 1, "11": 0.5}) + 1
    assert list(landscape.table(exact=True)) == [1, 1, 1 + s, 1 + 3 * s / 2]
    assert landscape("10") == 1 + s
    assert landscape.optimum is None
    with pytest.raises(gd.InputError, match="exact"):
        landscape.table()


def test_a_function_is_stored_by_name():
    loaded = gd.Landscape.from_dict(json.loads(json.dumps(gd.FitnessFunction(np.sum, 4).to_dict())))
    assert (loaded.name, loaded.length) == ("sum", 4)
    with pytest.raises(gd.InputError, match="by name only"):
        loaded("0110")


@pytest.mark.parametrize("value", [math.nan, math.inf, None, "3", 1j, [1, 2]])
@pytest.mark.parametrize("exact", [False, True])
def test_a_function_must_return_a_number(value, exact):
    with pytest.raises(gd.InputError, match="for 01, but must return a finite number"):
        gd.FitnessFunction(lambda bits: value if bits[1] else 1, 2).table(exact)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gd.SchemaSum({"1*": 1, "1**": 1}), "schema of length 2"),
        (lambda: gd.SchemaSum({"1x": 1}), "schema of length 2"),
        (lambda: gd.SchemaSum({}), "takes schemas"),
        (lambda: gd.RoyalRoad(levels=5), "levels is 5"),
        (lambda: gd.RoyalRoad(missing=[1]), "orders among"),
        (lambda: gd.RoyalRoad(deceptive=[14]), "is 14"),
        (lambda: gd.RoyalRoad(coefficients=[1]), "one entry for each"),
        (lambda: gd.FitnessTable([1, 2, 3]), "3 values"),
        (lambda: gd.FitnessTable({"00": 1, "01": 1, "11": 1}), "no value for '10'"),
        (lambda: gd.FitnessTable([1, 2, 3, 4], loci=["a", "a"]), "different names"),
        (lambda: gd.NK(4, 4), "less than the length"),
        (lambda: gd.NK(64, 40), "smaller k"),
        (lambda: gd.OneMax(3) + gd.OneMax(4), "Concatenated"),
        (lambda: gd.OneMax(3) * gd.OneMax(3), "multiplied"),
        (lambda: gd.OneMax(3) / 0, "is 0"),
        (lambda: gd.OneMax(40).table(), "too large"),
        (lambda: gd.FitnessFunction(np.sum, 3, vectorized=True).table(), "one number for each row"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(gd.InputError, match=message):
        make()


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_function_above_its_maximum_is_an_error(vectorized):
    landscape = gd.FitnessFunction(lambda bits: bits.sum(axis=-1), 4, vectorized, maximum=3)
    assert landscape("0111") == 3
    with pytest.raises(gd.InputError, match="for 1111, which is above its maximum"):
        landscape("1111")


def test_a_maximum_that_is_missed_by_rounding_is_reached():
    landscape = gd.FitnessFunction(lambda bits: 0.7 * bits[0] + 0.1 * bits[1], 2, maximum=0.8)
    assert 0.7 + 0.1 < landscape("11") == landscape.optimum
    assert landscape("10") == 0.7


def test_a_noisy_function_is_not_frozen_into_a_table():
    rng = np.random.default_rng(0)
    noisy = gd.GA(gd.FitnessFunction(lambda bits: bits.sum() + rng.random(), 5))
    for use in (gd.FullModel, gd.local_optima, lambda ga: gd.simulate(ga, 10**6, 1)):
        with pytest.raises(gd.InputError, match="two different values"):
            use(noisy)


def test_leading_ones_is_compiled_across_words():
    landscape = gd.Concatenated([gd.OneMax(7), gd.LeadingOnes(150)])
    for ones in (0, 1, 56, 57, 58, 120, 121, 122, 149, 150):
        start = ("0" * 7 + "1" * ones + "0" + "1" * 150)[:157]
        runs = gd.simulate(gd.GA(landscape, gd.Tournament(2), None), 2, 0, start=start, seed=1)
        assert runs.mean_fitness[0, 0] == landscape(start) == ones
