"""Exact runtimes, against published values, closed forms and a chain on strings that is written out in full."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import sympy

import gadyn as gd
from gacore.arithmetic import EXACT, FLOAT64
from gacore.elimination import FundamentalMatrix
from gadyn.cli import main
from tests.core.test_count_mutation import as_masks

PLUS = gd.Plus(1)
mu = sympy.Symbol("mu")


def runtime(landscape, mutation, replacement=PLUS, arithmetic="float64", **options):
    return gd.expected_runtime(gd.GA(landscape, mutation=mutation, replacement=replacement), arithmetic, **options)


@pytest.mark.parametrize(
    ("landscape", "mutation", "replacement", "generations"),
    [
        (gd.OneMax(100), "1/n", PLUS, 1069.53849726),
        (gd.OneMax(100), gd.FlipCount(1), PLUS, 449.423033708),
        (gd.OneMax(50), "1/n", gd.Plus(8), 65.2590774795),
        (gd.OneMax(50), "1/n", gd.Comma(8), 70.5386406110),
        (gd.Jump(30, 4), "1/n", PLUS, 1955712.84666),
        (gd.Jump(30, 4), 0.1333181, PLUS, 130723.681293),
        (gd.Jump(30, 4), gd.HeavyTailed(1.5), PLUS, 414438.040904),
        (gd.FlatRoyalRoad(8, 8), gd.FlipCount(1), PLUS, 6570.05820543),
        (gd.LeadingOnes(300), 0.005, PLUS, (0.995**-299 - 0.995) / (2 * 0.005**2)),
        (gd.LeadingOnes(300), gd.FlipCount(1), PLUS, 300**2 / 2),
    ],
)
def test_reference_values(landscape, mutation, replacement, generations):
    found = runtime(landscape, mutation, replacement)
    assert found.generations == pytest.approx(generations, rel=1e-10)
    assert found.evaluations == 1 + replacement.offspring * found.generations


def on_strings(landscape, mutation, replacement, start=None, goal=None):
    """The mean and the standard deviation from every tuple of children, by a plain solve."""
    length, fitness = landscape.length, landscape.table(exact=True)
    listed = as_masks(mutation, length) if isinstance(mutation, gd.FlipCount | gd.HeavyTailed) else mutation
    flat = gd.FullModel(gd.GA(gd.UnitationTable([1] * (length + 1)), crossover=None, mutation=listed))
    moves = np.zeros((len(fitness),) * 2)
    for parent in range(len(fitness)):
        chances = flat.step(flat.vertex(parent))
        for children in product(np.flatnonzero(chances), repeat=replacement.offspring):
            best = [child for child in children if fitness[child] == fitness[list(children)].max()]
            for child in best:
                survivor = parent if isinstance(replacement, gd.Plus) and fitness[child] < fitness[parent] else child
                moves[parent, survivor] += chances[list(children)].prod() / len(best)
    inside = np.flatnonzero(fitness < (fitness.max() if goal is None else goal))
    matrix = np.eye(len(inside)) - moves[np.ix_(inside, inside)]
    times = np.linalg.solve(matrix, np.ones(len(inside)))
    first = (flat.uniform() if start is None else flat.vertex(start))[inside]
    return first @ times, math.sqrt(first @ np.linalg.solve(matrix, 2 * times - 1) - (first @ times) ** 2)


LANDSCAPES = [
    gd.Cliff(4, 2),
    gd.TwoMax(4),
    gd.FlatRoyalRoad(2, 2),
    gd.Linear([1, 3, 1, 2]),
    gd.LeadingOnes(4),
    gd.Concatenated([gd.OneMax(1), gd.Trap(2), gd.Trap(2)]),
]
MUTATIONS = [0.2, gd.BitFlip(0.3, 0.1), gd.FlipCount({1: 0.6, 2: 0.3, 4: 0.1}), gd.HeavyTailed(2)]


@pytest.mark.parametrize("landscape", LANDSCAPES, ids=lambda landscape: landscape.kind)
@pytest.mark.parametrize("mutation", MUTATIONS, ids=repr)
@pytest.mark.parametrize("replacement", [PLUS, gd.Comma(2)], ids=repr)
def test_against_the_chain_on_strings(landscape, mutation, replacement):
    expected = on_strings(landscape, mutation, replacement)
    for arithmetic in ("float64", "exact"):
        found = runtime(landscape, mutation, replacement, arithmetic)
        assert (float(found.generations), float(found.standard_deviation)) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize(
    "mutation",
    [(0.1, 0.1, 0.3), gd.MaskMutation({"001": 0.5, "010": 0.2, "110": 0.1, "101": 0.1, "111": 0.1})],
    ids=repr,
)
@pytest.mark.parametrize("landscape", [gd.Jump(3, 2), gd.LeadingOnes(3)], ids=repr)
@pytest.mark.parametrize(("replacement", "start", "goal"), [(gd.Plus(3), "010", None), (PLUS, None, 3)])
def test_mutation_that_tells_loci_apart(landscape, mutation, replacement, start, goal):
    found = runtime(landscape, mutation, replacement, gd.Digits(20), start=start, stop_at=goal or "optimum")
    expected = on_strings(landscape, mutation, replacement, start, goal)
    assert (float(found.generations), float(found.standard_deviation)) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize(
    ("landscape", "mutation", "replacement"),
    [
        (gd.LeadingOnes(20), gd.HeavyTailed(), PLUS),
        (gd.FlatRoyalRoad(3, 3), "1/n", gd.Plus(3)),
        (gd.Cliff(9, 3), gd.FlipCount({1: 0.5, 2: 0.5}), gd.Comma(3)),
        (gd.Linear([5, 1, 1, 2, 2, 9]), "1.5/n", PLUS),
    ],
)
def test_simulation_agrees_and_would_show_an_error_of_a_twentieth(landscape, mutation, replacement):
    ga, count = gd.GA(landscape, mutation=mutation, replacement=replacement), 40_000
    times = gd.simulate(ga, 1, 10**5, count, seed=1, stop_at="optimum", record_every=10**5).hitting_time
    found = gd.expected_runtime(ga)
    allowed = 4 * found.standard_deviation / math.sqrt(count)
    assert abs(times.mean() - found.generations) < allowed < abs(times.mean() - 1.05 * found.generations)
    assert times.std() == pytest.approx(found.standard_deviation, rel=0.03)


def test_the_partition_is_the_smallest():
    sizes = [runtime(landscape, 0.1).classes for landscape in LANDSCAPES]
    assert sizes == [5, 5, 6, 12, 5, 12]


def test_closed_forms():
    found = runtime(gd.LeadingOnes(6), mu, arithmetic="exact")
    assert sympy.cancel(found.generations - ((1 - mu) ** -5 - (1 - mu)) / (2 * mu**2)) == 0
    found = runtime(gd.OneMax(1), mu, arithmetic="exact", start="0")
    assert sympy.cancel(found.standard_deviation**2 - (1 - mu) / mu**2) == 0
    coupons = runtime(gd.OneMax(100), gd.FlipCount(1), arithmetic="exact", start=[1] + [0] * 100)
    assert coupons.generations == sum(Fraction(100, k) for k in range(1, 101))
    roots = runtime(gd.Jump(4, 2), gd.HeavyTailed(1.5), arithmetic="exact").generations
    assert float(roots) == pytest.approx(runtime(gd.Jump(4, 2), gd.HeavyTailed(1.5)).generations, rel=1e-13)


@pytest.mark.parametrize("gap", [50, 120])
def test_a_long_wait_keeps_its_digits(gap):
    wait = float(1 / (Fraction(1, 200) ** gap * Fraction(199, 200) ** (200 - gap)))
    found = runtime(gd.Jump(200, gap), "1/n", start="0" * gap + "1" * (200 - gap))
    assert wait > 1e100 and (found.generations, found.standard_deviation) == pytest.approx((wait, wait), rel=1e-12)


def test_a_slow_chain_without_elitism_keeps_its_digits():
    floats, digits = (runtime(gd.Trap(30), "1/n", gd.Comma(40), each) for each in ("float64", gd.Digits(30)))
    assert floats.generations > 1e35
    assert floats.generations == pytest.approx(float(digits.generations), rel=1e-12)
    assert floats.standard_deviation == pytest.approx(float(digits.standard_deviation), rel=1e-12)


def test_a_time_that_hardly_varies_keeps_its_deviation():
    floats, digits = (
        runtime(gd.OneMax(10), gd.FlipCount(1), gd.Plus(400), each, start="0" * 10)
        for each in ("float64", gd.Digits(50))
    )
    assert floats.standard_deviation == pytest.approx(float(digits.standard_deviation), rel=1e-9)
    assert floats.standard_deviation < 1e-9


def test_never_arriving_is_told_from_arriving_late():
    assert runtime(gd.Jump(20, 2), gd.FlipCount(1)).generations == math.inf
    assert runtime(gd.Jump(3, 2), gd.MaskMutation({"001": 0.5, "010": 0.3, "110": 0.2})).generations == math.inf
    assert runtime(gd.OneMax(20), 0).generations == math.inf
    assert runtime(gd.OneMax(20), gd.FlipCount(2), gd.Comma(5)).generations == math.inf
    assert runtime(gd.Trap(5), gd.FlipCount(1), start="11111").generations == 0
    assert runtime(gd.Cliff(9, 4), gd.FlipCount(1), start="1" * 8 + "0").generations == pytest.approx(9)
    assert runtime(gd.Trap(400), gd.BitFlip(1e-3, 0), start="1" * 399 + "0").generations == pytest.approx(1000)
    with pytest.raises(gd.SolverError, match=r"1e280.*Digits"):
        runtime(gd.Jump(40, 30), 1e-12)
    assert runtime(gd.Jump(40, 30), 1e-12, arithmetic=gd.Digits(20)).generations > 10**350


def test_the_best_value():
    ga = gd.GA(gd.Jump(30, 4), replacement=PLUS)
    curve = gd.runtime_curve(ga)
    assert curve.best_value == pytest.approx(0.1333181, abs=1e-7)
    assert curve.best.generations == pytest.approx(130723.681293, rel=1e-10)
    assert curve.plot().get_yscale() == "log"
    ga = gd.GA(gd.Cliff(15, 5), mutation="1/n", replacement=gd.Comma(1))
    every = {n: gd.expected_runtime(ga.with_parameter("replacement.offspring", n)).evaluations for n in range(1, 41)}
    assert gd.runtime_curve(ga, "replacement.offspring", (1, 40), points=4).best_value == min(every, key=every.get)


def test_a_rate_per_string_follows_the_length():
    curve = gd.runtime_curve(gd.GA(gd.OneMax(10), mutation="1/n", replacement=PLUS), "landscape.length", (98, 100))
    assert curve.generations[-1] == pytest.approx(1069.53849726, rel=1e-10)
    assert "at an end of the range" in curve.headline()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: runtime(gd.OneMax(5), 0.1, None), r"replacement is None.*Plus\(1\)"),
        (lambda: runtime(gd.OneMax(5), 0.1, gd.Elitism(1)), "under Plus or Comma"),
        (lambda: runtime(gd.OneMax(5), 0.1, stop_at=6), "highest fitness is 5"),
        (lambda: runtime(gd.OneMax(5), mu), 'arithmetic="exact"'),
        (lambda: runtime(gd.Needle(5, mu), 0.1, arithmetic="exact"), "symbols have none"),
        (lambda: gd.runtime_curve(gd.GA(gd.Jump(5), replacement=PLUS), "landscape.gap"), "no natural range"),
        (lambda: gd.UnitationModel(gd.GA(gd.OneMax(5), replacement=gd.Comma(4))), r"no replacement.*Truncation\(μ/λ\)"),
        (lambda: gd.model_for(gd.GA(gd.NK(5, 1), replacement=PLUS)), r"no replacement such as Plus"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(gd.InputError, match=message):
        call()


@pytest.mark.parametrize(("size", "arithmetic"), [(1, FLOAT64), (7, EXACT), (256, FLOAT64), (600, FLOAT64)])
def test_the_fundamental_matrix_inverts(size, arithmetic):
    weights = np.random.default_rng(0).integers(1, 9, (size + 1, size))
    chances, vector = weights / weights.sum(axis=0), np.arange(1.0, size + 1)
    inverse = np.linalg.inv(np.eye(size) - chances[:-1])
    factors = FundamentalMatrix(arithmetic.array(chances[:-1]), arithmetic.array(chances[-1]), arithmetic)
    np.testing.assert_allclose(factors.totals(arithmetic.array(vector)).astype(float), vector @ inverse, 1e-10)
    np.testing.assert_allclose(factors.visits(arithmetic.array(vector)).astype(float), inverse @ vector, 1e-10)


def test_the_command(tmp_path, capsys):
    file, figure = tmp_path / "ga.toml", tmp_path / "curve.png"
    file.write_text('mutation = "1/n"\nreplacement = "plus"\n[landscape]\nkind = "jump"\nlength = 10\ngap = 4\n')
    assert main(["runtime", str(file), "--set", "landscape.length=30"]) == 0
    assert "1955712.847 generations" in capsys.readouterr().out
    assert (
        main(["runtime", str(file), "--set", "landscape.length=30", "--over", "mutation.flips", "--plot", str(figure)])
        == 0
    )
    assert "mutation.flips = 3.99954" in capsys.readouterr().out and figure.exists()
    assert main(["runtime", str(file), "--set", "mutation.rate=1.5/n", "--exact", "--start", "9"]) == 0
    assert main(["runtime", str(file), "--set", "replacement=none"]) == 2
    assert "--set replacement=plus" in capsys.readouterr().err
