import copy
import json
import pickle
from fractions import Fraction
from math import comb

import numpy as np
import pytest
import sympy

import gadyn as gd
from gacore.arithmetic import EXACT

NEEDLE = gd.Needle(4, 6)


def classes(*parts, **named):
    return gd.UnitationModel(gd.GA(*parts, **named))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: gd.GA(NEEDLE, mutation=1.5), r"is 1\.5.*\[0, 1\].*pass 0\.01"),
        (lambda: gd.GA(NEEDLE, mutation=float("nan")), "is nan"),
        (lambda: gd.GA(NEEDLE, mutation="often"), "is 'often'"),
        (lambda: gd.GA(NEEDLE, mutation=True), "is True"),
        (lambda: gd.GA(NEEDLE, mutation=[0.1, 0.1]), "2 entries.*length 4"),
        (lambda: gd.UniformCrossover(70), r"is 70.*pass 0\.7"),
        (lambda: gd.Truncation(0), r"is 0.*\(0, 1\]"),
        (lambda: gd.Tournament(2.5), r"is 2\.5.*whole number"),
        (lambda: gd.LinearRanking(3), r"is 3.*\[1, 2\]"),
        (lambda: gd.UnitationTable([1, np.nan, 2]), r"\[1\] is nan"),
        (lambda: gd.GA(NEEDLE, gd.UniformCrossover()), "must be a selection"),
        (lambda: gd.GA(gd.OneMax(2), crossover=gd.TwoPointCrossover()), "length 2 has 1"),
        (lambda: classes(gd.UnitationTable([1, -2, 1])), r"negative fitness -2.*landscape \+ 2"),
        (lambda: classes(gd.UnitationTable([0, 0, 0])), "0 for every string"),
        (lambda: classes(gd.OneMax(2)).step([1, 0, 0]), "no parents"),
        (lambda: gd.iterate(classes(gd.OneMax(2)), [1, 0, 0], 3), "no parents"),
        (lambda: classes(gd.NK(5, 2)), "more than the number of ones.*FullModel"),
        (lambda: classes(NEEDLE, crossover=gd.OnePointCrossover()), "OnePointCrossover tells loci apart.*FullModel"),
        (lambda: classes(NEEDLE, mutation=[0.1, 0.1, 0.1, 0.2]), "differs between loci"),
        (lambda: classes(gd.OneMax(1001)), "length is 1001.*Digits"),
        (lambda: classes(NEEDLE, mutation=sympy.Symbol("mu")), 'arithmetic="exact"'),
        (lambda: classes(NEEDLE).step([0.5, 0.5]), r"shape \(2,\).*5 numbers"),
        (lambda: classes(NEEDLE).step([1, 1, 0, 0, 0]), "sums to 2"),
        (lambda: classes(NEEDLE).step([1.5, -0.5, 0, 0, 0]), "entry 1.*negative"),
        (lambda: classes(NEEDLE).step([np.nan, 1, 0, 0, 0]), "entry 0.*nan"),
        (lambda: gd.UnitationModel(NEEDLE), "takes a GA"),
        (lambda: gd.fixed_points(gd.GA(NEEDLE)), "takes a model, not a GA"),
        (lambda: gd.GA(NEEDLE).with_parameter("mutation.rat", 0.1), "did you mean 'mutation.rate'"),
        (lambda: gd.GA(NEEDLE, crossover=None).with_parameter("crossover.rate", 0.1), "has no crossover"),
        (lambda: gd.GA(NEEDLE, None), "selection is None"),
        (lambda: gd.GA(NEEDLE, replacement=1), "must be a replacement"),
        (lambda: gd.Comma(0), "offspring is 0"),
        (lambda: gd.GA(NEEDLE, mutation="5/n"), r"flips per string is 5.*\[0, 4\]"),
        (lambda: gd.correlation_length(NEEDLE, gd.BitFlip("1/n")), "only a GA works out"),
        (lambda: gd.GA(NEEDLE, mutation=gd.FlipCount(5)), "flips 5 loci.*length 4"),
        (lambda: gd.FlipCount({1: 0.5, 2: 0.4}), "sum to 0.9"),
        (lambda: gd.FlipCount({1: 0.5, "1": 0.5}), "twice"),
        (lambda: gd.FlipCount([0.5, 0.5]), r"write FlipCount\(1\)"),
        (lambda: gd.FlipCount(0.01), "is 0.01.*whole number"),
        (lambda: gd.GA(gd.OneMax(1), mutation=gd.HeavyTailed()), "at least 2"),
        (lambda: gd.GA(NEEDLE, mutation=gd.FlipCount(1)).with_parameter("mutation.flips", 1), "one rate of bit"),
    ],
)
def test_bad_input_names_the_value_and_the_way_out(build, message):
    with pytest.raises(gd.InputError, match=message):
        build()


@pytest.mark.parametrize(
    "ga",
    [
        gd.GA(NEEDLE),
        gd.GA(NEEDLE, mutation="1.5/n"),
        gd.GA(NEEDLE, mutation=gd.FlipCount({0: 0.5, 3: "1/2"})),
        gd.GA(NEEDLE, mutation=gd.HeavyTailed(2)),
        gd.GA(NEEDLE, gd.Truncation("1/3"), None, gd.BitFlip(0.1, [0, 0.1, 0.2, 0.3])),
        gd.GA(
            2 * NEEDLE + gd.OneMax(4), gd.SigmaScaling(), gd.GeneticMap([0.1, 0.2, 0.5]), sympy.Symbol("mu", real=True)
        ),
        gd.GA(NEEDLE, gd.Boltzmann(2), gd.MaskCrossover({"0011": 1}, 0.5), gd.MaskMutation({"0000": 0.9, "0110": 0.1})),
    ],
)
def test_a_ga_survives_plain_data(ga):
    again = gd.GA.from_dict(json.loads(json.dumps(ga.to_dict())))
    assert again == ga and hash(again) == hash(ga)
    assert again != ga.with_parameter("landscape", gd.Needle(4, 5))


def test_numbers_are_kept_as_meant():
    assert gd.BitFlip("1/3").rate == Fraction(1, 3)
    assert gd.BitFlip(np.float32(0.01)).rate == 0.01
    assert type(gd.Tournament(3.0).size) is int


@pytest.mark.parametrize(("text", "flips"), [("1/n", 1), ("1.5 / n", Fraction(3, 2)), ("1/3/n", Fraction(1, 3))])
def test_a_rate_per_string_follows_the_length(text, flips):
    ga = gd.GA(gd.OneMax(10), mutation=text)
    stored = gd.GA.from_dict(json.loads(json.dumps(ga.to_dict())))
    changed = gd.GA(gd.OneMax(10)).with_parameter("mutation.rate", text)
    for same in (
        ga,
        stored,
        changed,
        gd.GA(ga.landscape, mutation=gd.BitFlip(text)),
        pickle.loads(pickle.dumps(ga)),
        copy.deepcopy(ga),
    ):
        assert same.mutation.rate == Fraction(flips, 10)
        assert same.with_parameter("landscape.length", 70).mutation.rate == Fraction(flips, 70)
        assert same.parameter("mutation.flips").value == flips
    assert ga.with_parameter("mutation.rate", 0.1).with_parameter("landscape.length", 70).mutation.rate == 0.1
    assert ga.with_parameter("mutation.flips", 2).mutation.rate == Fraction(1, 5)


def test_files_and_settings_take_a_rate_per_string(tmp_path):
    path = tmp_path / "ga.toml"
    path.write_text('mutation = "1/n"\n[landscape]\nkind = "concatenated"\nblocks = {kind = "trap", length = 4}\n')
    assert gd.read_ga(path).mutation.rate == Fraction(1, 4)
    settings = {"landscape.blocks.length": 5, "landscape.copies": 2, "mutation.rate": "1.5/n"}
    assert gd.read_ga(path, settings).mutation.rate == Fraction(3, 20)
    assert gd.read_ga(path, {"mutation.flips": 2}).mutation.rate == Fraction(1, 2)


@pytest.mark.parametrize("length", [2, 7, 120])
def test_heavy_tailed_counts_are_a_mixture_of_binomials(length):
    weights = {a: Fraction(1, a**2) for a in range(1, length // 2 + 1)}
    expected = [
        sum(w * comb(length, k) * a**k * (length - a) ** (length - k) for a, w in weights.items())
        / (sum(weights.values()) * length**length)
        for k in range(length + 1)
    ]
    assert list(gd.HeavyTailed(2).count_probabilities(length, EXACT)) == expected
    np.testing.assert_allclose(gd.HeavyTailed(2).count_probabilities(length), np.array(expected, float), rtol=1e-13)
