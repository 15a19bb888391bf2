"""Escape barriers, against reference values, plain minimisation and exact Markov chains."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.optimize import minimize
from scipy.special import rel_entr
from scipy.stats import binom

import gadyn as gd
from gadyn.dynamics.barriers import minimising
from gadyn.dynamics.barriers.action import Action, logarithms, normalised

PEAKS = gd.GA(gd.UnitationTable([2, 1, 1.8]), mutation=0.03)
NEEDLE = gd.GA(gd.Needle(10, 6), mutation=0.1)
JUMP = gd.GA(gd.Jump(4, 2), mutation=0.005)


@cache
def attractors(model):
    return gd.fixed_points(gd.model_for(model) if isinstance(model, gd.GA) else model, stable_only=True)


def action_of(model, path):
    return sum(rel_entr(child, model.step(parent)).sum() for parent, child in pairwise(path))


def plain_minimum(model, path):
    """L-BFGS on the square roots of the inner populations, which shares nothing with the product."""

    def cost(flat):
        roots = flat.reshape(len(path) - 2, -1)
        norms = (roots**2).sum(axis=1, keepdims=True)
        p = np.vstack([path[0], roots**2 / norms, path[-1]])
        linear = [model.linearise(row) for row in p[:-1]]
        ratios = p[1:] / [one.image for one in linear]
        slopes = np.log(ratios[:-1]) - [w @ one.dense() for w, one in zip(ratios[1:], linear[1:], strict=True)]
        slopes -= (slopes * p[1:-1]).sum(axis=1, keepdims=True)
        return (p[1:] * np.log(ratios)).sum(), (2 * roots * slopes / norms).ravel()

    return minimize(cost, np.sqrt(path[1:-1]).ravel(), jac=True, method="L-BFGS-B", tol=1e-11).fun


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (PEAKS, [0.04990475441, 0.2308625443]),
        (gd.FullModel(PEAKS), [0.04990475441, 0.2308625443]),
        (gd.BlockModel(PEAKS, [1, 1], lump=False), [0.04990475441, 0.2308625443]),
        (gd.UnitationModel(PEAKS, gd.Digits(30)), [0.04990475441, 0.2308625443]),
        (NEEDLE, [0.006410495429, 0.04926960701]),
    ],
    ids=["classes", "strings", "blocks", "digits", "needle"],
)
def test_reference_barriers_lie_within_the_stated_error(model, expected):
    for point, value in zip(attractors(model), expected, strict=True):
        barrier = gd.escape_barrier(point, most_classes=0)
        assert abs(barrier.value - value) < barrier.error < 1e-6 * value


def test_the_plateau_has_the_digits_that_shorter_paths_gave():
    low, high = attractors(gd.GA(gd.SlopingPlateau(50, 5, 5, 10), mutation=0.01))
    assert round(gd.escape_barrier(low, precision=1e-5).value, 6) == 0.035739
    barrier = gd.escape_barrier(high, precision=1e-5)
    assert round(barrier.value, 4) == 0.5056
    assert barrier.among == "populations that treat all loci alike"


@pytest.mark.parametrize("precision", [1e-2, 1e-4, 1e-10])
def test_the_error_holds_at_any_precision(precision):
    barrier = gd.escape_barrier(attractors(PEAKS)[0], precision=precision, most_classes=0)
    assert abs(barrier.value - 0.04990475441) < barrier.error + 1e-11
    assert barrier.error < 3 * precision * barrier.value


def test_the_path_runs_from_the_attractor_to_the_saddle_and_costs_the_barrier():
    point = attractors(PEAKS)[1]
    barrier = gd.escape_barrier(point)
    assert np.allclose(barrier.path[[0, -1]], [point.population, barrier.saddle.population], atol=1e-12)
    assert barrier.saddle.stability == "unstable"
    assert action_of(barrier.model, barrier.path) == pytest.approx(barrier.value, rel=1e-10)
    assert barrier.to_frame()["action"].iloc[-1] == pytest.approx(barrier.value)
    assert (barrier.among, barrier.breaks_symmetry, barrier.unfinished) == ("all populations of strings", False, ())


def test_the_gradient_is_that_of_the_action():
    model, rng = gd.UnitationModel(NEEDLE), np.random.default_rng(1)
    path, change = logarithms(rng.dirichlet(np.ones(11), 5)), np.pad(rng.normal(size=(3, 11)), ((1, 1), (0, 0)))
    above, below = (action_of(model, np.exp(normalised(path + h * change))) for h in (1e-6, -1e-6))
    assert np.vdot(Action(model, path).gradient, change[1:-1]) == pytest.approx((above - below) / 2e-6, rel=1e-6)


@pytest.mark.parametrize(
    "operators",
    [
        {"selection": gd.Tournament(2)},
        {"selection": gd.SigmaScaling()},
        {"crossover": gd.GenePool()},
        {"crossover": gd.OnePointCrossover()},
    ],
    ids=lambda operators: next(iter(operators.values())).kind,
)
def test_other_operators_agree_with_plain_minimisation_from_a_straight_line(operators):
    barrier = gd.escape_barrier(attractors(gd.GA(gd.UnitationTable([2, 1, 1, 1.8]), mutation=0.03, **operators))[0])
    line = np.linspace(barrier.path[0], barrier.path[-1], 45)
    assert plain_minimum(barrier.model, line) == pytest.approx(barrier.value, rel=2e-4)


def test_a_path_that_is_over_in_a_few_generations_is_timed_to_a_fraction_of_one():
    """Without that, Newton's steps stop at 0.6322801. The value is from paths of four lengths, solved to 1e-11."""
    barrier = gd.escape_barrier(attractors(gd.GA(gd.Trap(12), mutation=0.01))[-1], most_classes=0)
    assert abs(barrier.value - 0.63227932844) < barrier.error < 2e-7


def test_losing_the_best_type_takes_as_long_as_the_exact_chain_says():
    ga = gd.GA(gd.UnitationTable([1, 0.7]), crossover=None, mutation=gd.BitFlip(0.2, back_rate=0))
    sizes, times = np.array([200, 300, 400, 500]), []
    for size in sizes:
        counts = np.arange(1, size + 1)
        chain = binom.pmf(counts, size, (0.8 * counts / (counts + 0.7 * (size - counts)))[:, None])
        times.append(np.linalg.solve(np.eye(size) - chain, np.ones(size))[-1])
    slope = np.linalg.solve(np.column_stack([sizes, np.log(sizes), np.ones(4), 1 / sizes]), np.log(times))[0]
    assert gd.escape_barrier(attractors(ga)[0]).value == pytest.approx(slope, rel=5e-3)


def test_the_cheapest_way_out_breaks_the_symmetry_and_agrees_with_all_strings():
    barrier = gd.escape_barrier(attractors(JUMP)[0])
    assert barrier.breaks_symmetry and str(barrier.model.space) == "2|2"
    assert "breaks the attractor's symmetry" in repr(barrier)
    on_strings = gd.escape_barrier(attractors(gd.FullModel(JUMP))[-1])
    assert barrier.value == pytest.approx(on_strings.value, abs=barrier.error + on_strings.error)
    lifted = np.array([barrier.model.lift(row) for row in barrier.path])
    assert action_of(gd.FullModel(JUMP), lifted) == pytest.approx(barrier.value, rel=1e-9)


def test_separate_blocks_change_one_at_a_time():
    """The blocks are independent in the infinite model. Chance links between them can only make escape cheaper."""
    block, operators = gd.UnitationTable([2, 1, 1.8]), (gd.Boltzmann(), gd.GenePool(), 0.03)
    alone = gd.escape_barrier(attractors(gd.GA(block, *operators))[-1])
    both = gd.escape_barrier(attractors(gd.GA(gd.Concatenated(block, 2), *operators))[-1], most_classes=9)
    assert both.breaks_symmetry
    assert both.saddle.mean_fitness == pytest.approx(alone.saddle.mean_fitness + alone.attractor.mean_fitness)
    assert action_of(both.model, both.path) == pytest.approx(both.value, rel=1e-9)
    assert both.value < alone.value


def test_a_large_full_model_is_solved_on_its_classes():
    ga = gd.GA(gd.TwoPeaks(7, 2, 3), mutation=0.03)
    point = attractors(ga)[0]
    full = gd.FullModel(ga)
    barrier = gd.escape_barrier(gd.find_fixed_point(full, full.lift(point.population)), most_classes=0)
    assert barrier.path.shape[1] == len(barrier.saddle.population) == 128
    assert action_of(full, barrier.path) == pytest.approx(barrier.value, rel=1e-9)
    assert barrier.value == pytest.approx(gd.escape_barrier(point, most_classes=0).value, rel=1e-6)


def test_a_path_that_is_cut_short_says_so_in_its_error(monkeypatch):
    monkeypatch.setattr(minimising, "MOST_GENERATIONS", 60)
    barrier = gd.escape_barrier(attractors(PEAKS)[0], most_classes=0)
    assert 1e-6 < barrier.value - 0.04990475441 < barrier.error
    monkeypatch.setattr(minimising, "MOST_GENERATIONS", 20)
    with pytest.raises(gd.LimitError, match="over 20 generations"):
        gd.escape_barrier(attractors(PEAKS)[0])


def test_too_many_classes_are_refused(monkeypatch):
    monkeypatch.setattr("gadyn.dynamics.barriers.barrier.MOST_CLASSES", 2)
    with pytest.raises(gd.LimitError, match="at most 2 classes or strings, not 3"):
        gd.escape_barrier(attractors(PEAKS)[0])


def settled(ga, start):
    return gd.find_fixed_point(gd.UnitationModel(ga), start)


@pytest.mark.parametrize(
    ("subject", "message"),
    [
        (lambda: settled(gd.GA(PEAKS.landscape, gd.Truncation(0.5), mutation=0.01), "00"), "exact number of strings"),
        (lambda: gd.GA(PEAKS.landscape, replacement=gd.Plus(1)), "multinomial draw.*Plus"),
        (lambda: PEAKS, "one stable fixed point, not GA"),
        (lambda: attractors(PEAKS), "one stable fixed point, not FixedPoints"),
        (lambda: gd.fixed_points(gd.model_for(PEAKS))[0], "this one is unstable"),
        (lambda: gd.fixed_points(gd.Map(lambda x: x / 2, {}, 1.0))[0], "Map says nothing"),
        (lambda: attractors(gd.GA(gd.OneMax(2), mutation=0.1))[0], "no saddle was found"),
        (lambda: settled(gd.GA(PEAKS.landscape, mutation=0), "00"), "never leaves"),
    ],
)
def test_what_has_no_barrier_is_refused_with_the_cause(subject, message):
    with pytest.raises(gd.InputError, match=message):
        gd.escape_barrier(subject())


@cache
def tilted():
    """The two peaks swap roles as the second passes a height of 2, so the barriers are equal exactly there."""

    def height(value):
        return gd.GA(gd.UnitationTable([2, 1, value]), mutation=0.03)

    diagram = gd.bifurcation_diagram(gd.model_for(PEAKS), height, (1.2, 3))
    return diagram, gd.barrier_diagram(diagram, samples=3, most_classes=0, parameter=height)


def test_the_barriers_of_mirrored_peaks_are_equal_where_the_peaks_are():
    diagram, result = tilted()
    (value,), (error,) = result.equal_at, result.equal_at_errors
    assert abs(value - 2) < error < 1e-4
    assert result.unfinished == ()
    assert (result.values[[0, -1]] == diagram.folds).all()
    assert sorted(np.nanmin(result.barriers[:, [0, -1]], axis=1)) == [0, 0]
    with pytest.raises(gd.InputError, match="parameter="):
        gd.barrier_diagram(diagram)


def test_a_diagram_has_one_row_for_each_family():
    """01 and 10 are the peaks, which are asymmetric attractors on classes and images of each other on strings."""
    ga = gd.GA(gd.UnitationTable([1, 2, 1]))
    on_classes, on_strings = (
        gd.barrier_diagram(gd.bifurcation_diagram(engine(ga), "mutation.rate", (0.01, 0.02)), samples=3).barriers
        for engine in (gd.UnitationModel, gd.FullModel)
    )
    assert on_classes.shape == on_strings.shape == (1, 3)
    assert on_classes == pytest.approx(on_strings, rel=2e-5)


def test_a_diagram_without_a_window_is_refused():
    with pytest.raises(gd.InputError, match=r"no value of mutation\.rate with two"):
        gd.barrier_diagram(gd.bifurcation_diagram(gd.UnitationModel(gd.GA(gd.OneMax(2)))))


def test_figures_show_the_path_and_the_crossing():
    barrier = gd.escape_barrier(attractors(JUMP)[0], precision=1e-3, most_classes=0)
    labels = barrier.plot(Figure().subplots()).get_legend_handles_labels()[1]
    assert {"loci 0, 1", "loci 2, 3", "attractor", "saddle"} <= set(labels)
    assert "equal at 2" in tilted()[1].plot(Figure().subplots()).get_legend_handles_labels()[1]
