"""Every result prints, converts, saves and draws."""

import json
from functools import cache

import numpy as np
import pytest
from matplotlib import pyplot

import gadyn as gd

GA = gd.GA(gd.Needle(6, 6), mutation=0.05)


@cache
def runs():
    options = {"schemas": ["00****", range(3)], "record": ["densities", "populations"], "stop_at": gd.Share(0, 0.4)}
    return gd.simulate(GA, 20, 15, 5, seed=2**65, start=["010101", "000011"], **options)


RESULTS = {
    "runs": runs,
    "waiting": lambda: runs().waiting_time(gd.Share(gd.Fitness(2), 0.3, lasting=2)),
    "acceleration": lambda: gd.acceleration(GA, 10, 5, 20, seed=1),
    "climbs": lambda: gd.hill_climb(GA, "next-ascent", 50, 4, seed=1),
    "validation": lambda: gd.cross_validate(GA, 20, 10, 5, seed=1),
    "chain": lambda: gd.MarkovChain(gd.FullModel(gd.GA(gd.Needle(2, 3), mutation=0.1), "exact"), 2),
}


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_survives_a_file(name, tmp_path):
    result = RESULTS[name]()
    result.save(tmp_path / "result.nc")
    loaded = gd.load(tmp_path / "result.nc")
    assert repr(loaded) == repr(result)
    assert loaded.to_frame().equals(result.to_frame())
    assert json.loads(loaded.to_json()) == json.loads(result.to_json())
    assert loaded.plot().has_data()


def test_loaded_runs_answer_new_questions(tmp_path):
    runs().save(tmp_path / "runs.nc")
    loaded, question = gd.load(tmp_path / "runs.nc"), gd.MeanFitness(1.4)
    assert np.array_equal(loaded.times(question), runs().times(question), equal_nan=True)
    drawn = loaded.plot_densities(run=2, labels=["$a", "b"]).lines[0].get_ydata()
    assert np.array_equal(drawn, runs().densities[2, :, 0], equal_nan=True)


def test_runs_are_laid_over_a_diagram():
    diagram = gd.bifurcation_diagram(gd.UnitationModel(GA), "mutation.rate", (0.01, 0.2))
    data = gd.sweep(gd.simulate, GA, {"mutation.rate": [0.02, 0.1]}, population_size=30, generations=5, runs=2, seed=1)
    pairs = zip([0.02, 0.1], data.seed.values, strict=True)
    listed = [gd.simulate(GA.with_parameter("mutation.rate", rate), 30, 5, 2, seed=seed) for rate, seed in pairs]
    dots = np.column_stack([[0.02, 0.02, 0.1, 0.1], data.final_mean_fitness.values.ravel()])
    for given in (data, listed):
        assert np.array_equal(gd.overlay(diagram, given).collections[-1].get_offsets(), dots)


@pytest.mark.parametrize("engine", [gd.UnitationModel, gd.FullModel])
def test_an_overlay_shows_the_quantity_on_its_axes(engine):
    ga = gd.GA(gd.Needle(3, 6), mutation=0.05)
    diagram = gd.bifurcation_diagram(engine(ga), "mutation.rate", (0.01, 0.2))
    batch = gd.simulate(ga, 30, 5, 4, seed=1)
    ax = diagram.plot(y=lambda p: p[0], ylabel="needle")
    lines = len(ax.lines)
    gd.overlay(diagram, batch, ax)
    assert (len(ax.lines), ax.get_ylabel()) == (lines, "needle")
    assert np.array_equal(ax.collections[-1].get_offsets()[:, 1], batch.unitation[:, 0] / 30)
    data = gd.sweep(gd.simulate, ga, {"mutation.rate": [0.1]}, population_size=30, generations=5, runs=2, seed=1)
    if engine is gd.FullModel:
        with pytest.raises(gd.InputError, match="list of Runs"):
            gd.overlay(diagram, data, ax)
    else:
        dots = gd.overlay(diagram, data, ax).collections[-1].get_offsets()
        assert np.array_equal(dots[:, 1], data.unitation[0, :, 0] / 30)


def test_an_overlay_refuses_another_landscape():
    diagram = gd.bifurcation_diagram(gd.UnitationModel(GA), "mutation.rate", (0.01, 0.2))
    other, options = gd.GA(gd.Needle(6, 5), mutation=0.05), {"population_size": 5, "generations": 1}
    for given in gd.simulate(other, **options), gd.sweep(gd.simulate, other, {"mutation.rate": [0.1]}, **options):
        with pytest.raises(gd.InputError, match="use one landscape"):
            gd.overlay(diagram, given)
    heights = gd.bifurcation_diagram(gd.UnitationModel(GA), "landscape.height", (2, 8))
    assert gd.overlay(heights, gd.simulate(other, **options)).has_data()
