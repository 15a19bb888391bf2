"""Branches that no probe meets, and maps that jump."""

import numpy as np
import pytest

import gadyn as gd
from tests.dynamics.cases import RATE, classes, crossings, plateau, table


def attractors_by_iteration(model):
    ends = (gd.iterate(model, model.vertex(ones), 3000).final for ones in range(model.length + 1))
    return {tuple(end.round(5)) for end in ends}


@pytest.mark.parametrize("span", [(0.1, 10), (1, 40), (2.9, 3.3)])
def test_a_closed_branch_is_found_whatever_the_range(span):
    model = classes(gd.TwoPeaks(6, 3, 2), gd.Boltzmann(), gd.GenePool(), 0.209)
    diagram = gd.bifurcation_diagram(model, "selection.beta", span)
    assert diagram.complete
    np.testing.assert_allclose(diagram.bistable_intervals, [(3.0638031976, 3.2253011081)], rtol=1e-9)
    assert sorted(branch.ends[0] for branch in diagram.branches) == ["closed", "end of the range"]


def test_truncation_without_crossover_has_one_fixed_point():
    model = classes(gd.Trap(12), gd.Truncation(0.5), None)
    diagram = gd.bifurcation_diagram(model)
    assert diagram.complete and crossings(diagram, 0.3) == diagram.stable_count(0.3) == 1
    assert len(attractors_by_iteration(model.with_parameter(RATE, 0.3))) == 1


def test_equal_peaks_from_no_crossover_to_full_crossover():
    model = classes(gd.TwoPeaks(6), mutation=0.005)
    diagram = gd.bifurcation_diagram(model, "crossover.rate", (0, 1))
    assert diagram.complete
    assert diagram.stable_count(0.5) == 2 and diagram.bistable_intervals[0][0] < 1e-6


@pytest.mark.parametrize("selection", [gd.Tournament(2), gd.LinearRanking(1.7), gd.Truncation(0.4)])
def test_rank_selection_jumps_where_two_fitness_values_swap(selection):
    model = table(3, 1, 1.5, 1.2, 2, selection=selection, mutation=0.02)
    diagram = gd.bifurcation_diagram(model, "landscape.values.4", (0.5, 4))
    jumps = sorted({point.value for point in diagram.bifurcations if point.kind == "jump"})
    assert diagram.complete and jumps == [1, 1.2, 1.5, 3]
    for value in (0.7, 1.1, 1.3, 2, 3.5):
        points = gd.fixed_points(model.with_parameter("landscape.values.4", value))
        assert diagram.stable_count(value) == points.stable_count
        assert crossings(diagram, value) == len(points)


def test_an_incomplete_diagram_states_no_count_where_it_lost_a_branch():
    """The map jumps at a = 0.3, and does not say so."""
    model = gd.Map(lambda x, a: x / 2 + a + (a > 0.3), {"a": 0.0}, 0.5)
    diagram = gd.bifurcation_diagram(model, "a", (0, 1))
    ((low, high),) = diagram.unknown_intervals
    assert not diagram.complete and 0.29 < low < 0.3 < high < 0.31
    assert [(a, b) for a, b, _ in diagram.stable_counts] == [(0, low), (high, 1)]
    assert sorted(branch.ends for branch in diagram.branches)[0] == ("end of the range", "stalled")
    with pytest.raises(gd.SolverError, match="incomplete at a"):
        diagram.stable_count(0.3)


def test_a_threshold_is_where_the_spectral_radius_peaks():
    model = classes(gd.Needle(20, 2), gd.Tournament(2), None)
    diagram = gd.bifurcation_diagram(model)
    (threshold,) = diagram.thresholds
    radii = [gd.fixed_points(model.with_parameter(RATE, threshold * f))[0].spectral_radius for f in (0.9999, 1, 1.0001)]
    assert radii[0] < radii[1] > radii[2] and f"{threshold:.7g}" in str(diagram)
    assert not gd.bifurcation_diagram(plateau()).thresholds


def test_attractors_alone_give_the_same_counts():
    model = classes(gd.TwoPeaks(12, 5, 4))
    whole, stable = (gd.bifurcation_diagram(model, RATE, (0.001, 0.3), stable_only=only) for only in (False, True))
    np.testing.assert_allclose(stable.stable_counts, whole.stable_counts, rtol=1e-9)
    assert all((branch.stable | (np.array(branch.kinds) != "")).all() for branch in stable.branches)
    assert "saddles were not sought" in str(stable)
    points = gd.fixed_points(model.with_parameter(RATE, 0.075), stable_only=True)
    assert "2 attractors; saddles were not sought" in str(points)


def test_a_class_too_rare_for_float64_still_takes_over():
    """At 1e-800 the higher peak outgrows the lower one, which crossover at this rate cannot shield."""
    model = classes(gd.TwoPeaks(200, 2, 4), crossover=gd.UniformCrossover(0.2), mutation=1e-4)
    assert all(abs(point.mean_fitness - 1.96) > 0.1 for point in gd.fixed_points(model, starts=[model.vertex(0)]))
    shielded = gd.fixed_points(model.with_parameter("crossover.rate", 0.8), stable_only=True)
    assert any(abs(point.mean_fitness - 1.96) < 0.01 for point in shielded)


def test_a_type_behind_a_lethal_one_arises_however_rarely():
    model = table(4, 0, 6, 12, crossover=gd.UniformCrossover(0.1), mutation=1e-170)
    assert all(point.mean_fitness > 5 for point in gd.fixed_points(model))


@pytest.mark.parametrize(("crossover", "stable"), [(gd.GenePool(), True), (gd.UniformCrossover(), False)])
def test_under_sigma_scaling_a_vertex_is_judged_by_what_invades_it(crossover, stable):
    model = table(1.442, 4.463, 3.566, 1.722, 3.968, selection=gd.SigmaScaling(), crossover=crossover)
    model = model.with_parameter("mutation", gd.BitFlip(0.2, 0))
    returns = gd.iterate(model, (1 - 1e-12) * model.vertex(4) + 1e-12 * model.uniform(), 50).final[:4].sum() < 1e-12
    assert gd.find_fixed_point(model, model.vertex(4)).stable_in_model == returns == stable
