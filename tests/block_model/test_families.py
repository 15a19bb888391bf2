"""Attractors with less symmetry than a model's classes. The values are from the plain tensor product."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import gadyn as gd
from benchmarks.blocks import random_ga, stable_count_on_strings
from gadyn.dynamics import families
from unitation import may_break_symmetry

JUMP = gd.GA(gd.Jump(4, 2), mutation=0.005)
TRAPS = gd.GA(gd.Concatenated(gd.Trap(4), 3), mutation=0.005)


@pytest.mark.parametrize(
    ("ga", "own", "asymmetric"),
    [
        (JUMP, [5.880391749], [(3.918997201928, 6)]),
        (gd.GA(gd.Jump(30, 4), mutation=0.0002), [33.79657299], [(29.817963173507, 27_405)]),
        (gd.GA(gd.UnitationTable([1] * 6 + [3] + [1] * 6), mutation=0.005), [], [(2.818861595502, 924)]),
        (TRAPS, [8.504355235, 11.303169307], [(9.441215228, 3), (10.374367241, 3)]),
    ],
)
def test_families_are_found_by_default(ga, own, asymmetric):
    points = gd.fixed_points(gd.model_for(ga))
    assert [point.mean_fitness for point in points if point.stable] == pytest.approx(own, rel=1e-9)
    found = [(point.mean_fitness, point.multiplicity) for point in points.asymmetric]
    assert found == [(pytest.approx(mean, abs=1e-9), count) for mean, count in asymmetric]
    assert points.stable_count == len(own) + sum(count for _, count in asymmetric) and not points.uncounted
    assert len(points.to_frame()) == len(points) + len(asymmetric)


def test_an_asymmetric_point_is_one_of_the_full_model():
    (point,) = gd.fixed_points(gd.UnitationModel(JUMP)).asymmetric
    twin = gd.find_fixed_point(gd.FullModel(JUMP), point.model.lift(point.population))
    np.testing.assert_allclose(point.model.lift(point.population), twin.population, rtol=1e-9)
    spectrum = gd.full_spectrum(point)
    assert point.spectral_radius == pytest.approx(twin.spectral_radius, rel=1e-9)
    np.testing.assert_allclose(
        np.repeat(abs(spectrum.eigenvalues), spectrum.multiplicities), abs(twin.eigenvalues), atol=1e-7
    )


@pytest.mark.parametrize("seed", range(16))
def test_counts_are_the_full_models(seed):
    ga = random_ga(seed, longest=6)
    points = gd.fixed_points(gd.model_for(ga), stable_only=True)
    assert points.stable_count == stable_count_on_strings(ga) and not points.uncounted


def test_a_family_is_followed_to_its_fold(tmp_path):
    diagram = gd.bifurcation_diagram(gd.UnitationModel(JUMP))
    assert diagram.bistable_intervals[0][1] == pytest.approx(0.032300995506, abs=1e-11) == diagram.folds[0]
    assert diagram.stable_count([0.005, 0.0323, 0.0324]).tolist() == [7, 7, 1] and not diagram.uncounted_intervals
    assert [(str(branch.classes), branch.multiplicity) for branch in diagram.asymmetric] == [("2|2", 6)]
    diagram.save(file := tmp_path / "diagram.nc")
    assert str(gd.load(file)) == str(diagram) and gd.load(file).asymmetric[0].classes == diagram.asymmetric[0].classes
    for ax in (diagram.plot(Figure().subplots()), diagram.plot(Figure().subplots(), y=lambda p: p[4])):
        assert [line.get_label() for line in ax.lines].count("stable, asymmetric") == 1


@pytest.mark.parametrize(
    ("ga", "path", "span"),
    [
        (gd.GA(gd.UnitationTable([1, 2, 1])), "mutation.rate", (0.001, 0.3)),
        (gd.GA(gd.UnitationTable([1, 3, 3.2, 1, 1]), crossover=gd.GenePool(0.8)), "mutation.rate", (0, 0.3)),
        (gd.GA(gd.Jump(4, 2), mutation=0.01), "crossover.rate", (0.01, 1)),
        (gd.GA(gd.Concatenated([gd.Trap(2, 1.5), gd.Trap(2, 3)]), mutation=0.01), "mutation.rate", (0.001, 0.3)),
        (gd.GA(gd.Concatenated([gd.Trap(2, 2), gd.Trap(2, 2)]), mutation=0.01), "landscape.blocks.0.height", (0.5, 4)),
    ],
)
def test_a_diagram_counts_as_the_full_models_does(ga, path, span):
    classes, strings = (gd.bifurcation_diagram(model, path, span) for model in (gd.model_for(ga), gd.FullModel(ga)))
    assert classes.complete and not classes.uncounted_intervals
    np.testing.assert_allclose(classes.stable_counts, strings.stable_counts, rtol=1e-6)


def test_a_region_counts_the_families():
    region = gd.bistability_region(
        gd.model_for(gd.GA(gd.UnitationTable([1, 2, 1]))), ("mutation.rate", (0.01, 0.2)), ("crossover.rate", (0.5, 1))
    )
    assert region.asymmetric and not region.uncounted
    assert (region.stable_count(0.01, 1), region.stable_count(0.2, 1)) == (2, 1)


@pytest.mark.parametrize(("length", "k"), [(50, 10), (100, 28)])
def test_the_plateaus_have_none(length, k):
    model = gd.UnitationModel(gd.GA(gd.SlopingPlateau(length, 5, 5, k), mutation=0.01))
    assert not may_break_symmetry(model)
    assert not families.FamilySearch(model, families.Refinements()).run([])


@pytest.mark.parametrize("seed", range(30))
def test_monotone_fitness_keeps_every_fixed_point_stable_against_asymmetry(seed):
    rng = np.random.default_rng(seed)
    values = [*np.sort(rng.integers(1, 9, 5))[::-1], rng.integers(1, 20)][:: (-1) ** seed]
    selection = [gd.Proportional(), gd.Tournament(3), gd.Boltzmann(2)][seed % 3]
    mutation = gd.BitFlip(*10 ** rng.uniform(-3, -0.4, 2))
    model = gd.UnitationModel(
        gd.GA(gd.UnitationTable(values), selection, gd.UniformCrossover(1, rng.random()), mutation)
    )
    assert not may_break_symmetry(model)
    for point in gd.fixed_points(model):
        assert abs(np.linalg.eigvals(next(model.symmetry.blocks(point.population)).matrix())).max() < 1


def test_a_search_that_is_cut_short_says_so():
    model = gd.UnitationModel(
        gd.GA(gd.UnitationTable([1] * 200 + [9] + [1] * 200), crossover=gd.UniformCrossover(), mutation=1e-5)
    )
    search = families.FamilySearch(model, families.Refinements(work=1e9))
    assert not search.run([]) and search.is_cut_short


def test_huge_counts_stay_whole_numbers(tmp_path):
    points = gd.fixed_points(
        gd.UnitationModel(gd.GA(gd.UnitationTable([1] * 35 + [9] + [1] * 35), crossover=gd.GenePool(), mutation=1e-4))
    )
    points.save(file := tmp_path / "points.nc")
    assert points.stable_count == gd.load(file).stable_count == 112_186_277_816_662_845_432
    assert "1.12e+20 images" in points.plot(Figure().subplots()).lines[-1].get_label()


def test_families_are_proved_and_refined():
    points = gd.fixed_points(gd.UnitationModel(JUMP, gd.Digits(30)))
    assert points.asymmetric[0].residual < 1e-30
    assert gd.certify_all(points).stable_count == 7
    assert (
        gd.certify_all(
            gd.fixed_points(gd.BlockModel(gd.GA(gd.Concatenated(gd.Trap(3), 2), mutation=0.01)))
        ).stable_count
        == 4
    )


def test_a_result_says_what_was_checked():
    model = gd.BlockModel(gd.GA(gd.Concatenated(gd.Trap(4), 6), mutation=0.005))
    point = gd.find_fixed_point(model, "1" * 24)
    assert point.stable and "one block and one locus" in point.unchecked in str(point)
    assert gd.find_fixed_point(gd.BlockModel(TRAPS), "1" * 12).unchecked is None


def test_the_full_model_shows_a_family_once():
    points = gd.fixed_points(gd.FullModel(JUMP), stable_only=True)
    assert (len(points), points.stable_count) == (7, 7)
    assert list(points.shown_columns()["multiplicity"]) == [6, 1] and len(points.plot(Figure().subplots()).lines) == 2
    diagram = gd.bifurcation_diagram(gd.FullModel(JUMP), span=(0.02, 0.04), stable_only=True)
    assert list(diagram.shown_columns()["multiplicity"]) == [6] and len(diagram.bifurcations) == 6
    assert [line.get_label() for line in diagram.plot(Figure().subplots()).lines].count("stable") == 2


def test_runs_follow_the_block_model():
    result = gd.cross_validate(gd.GA(gd.FlatRoyalRoad(5, 4) + 1, mutation=0.01), 2000, 8, 30, seed=1)
    assert result.agrees and isinstance(result.model, gd.BlockModel)


@pytest.mark.parametrize("span", [(0.001, 0.1), (0.06, 0.08)])
def test_symmetry_breaking_just_before_a_fold_is_not_stepped_over(span):
    model = gd.BlockModel(TRAPS)
    diagram = gd.bifurcation_diagram(model, span=span)
    for rate, count in ((0.067, 7), (0.068, 4), (0.069, 1)):
        assert (
            diagram.stable_count(rate)
            == count
            == gd.fixed_points(model.with_parameter("mutation.rate", rate)).stable_count
        )


def test_a_continuum_of_asymmetric_points_is_uncounted():
    ga = gd.GA(
        gd.UnitationTable([2, 4, 4, 1]), crossover=gd.UniformCrossover(0.71, 0.2), mutation=gd.BitFlip(0.0282, 0.0394)
    )
    points = gd.fixed_points(gd.UnitationModel(ga))
    assert points.uncounted and not points.stable_count and "cut short" in str(points)
