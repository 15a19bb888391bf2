import os
import signal
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import gadyn as gd
from gadyn.results import progress

PLATEAU = gd.GA(gd.SlopingPlateau(50, 5, 5, 10), mutation=0.01)
ASEXUAL = replace(PLATEAU, crossover=None)
SMALL = gd.GA(gd.NK(4, 2, seed=1), mutation=0.02)
ROAD = gd.GA(gd.RoyalRoad(), gd.SigmaScaling(1.5), gd.OnePointCrossover(0.7), 0.005)


@pytest.mark.parametrize("size", [1, 2, 3, 127, 1025])
@pytest.mark.parametrize("children", [1, 2])
@pytest.mark.parametrize("sampling", ["roulette", "universal"])
def test_every_string_is_replaced_and_the_size_is_kept(size, children, sampling):
    ga = gd.GA(gd.OneMax(65) + 1, crossover=gd.OnePointCrossover(0.5), mutation=1)
    runs = gd.simulate(ga, size, 5, 3, start="0" * 65, children=children, sampling=sampling, record="unitation")
    assert (runs.unitation_history[:, ::2, 0] == size).all()
    assert (runs.unitation_history[:, 1::2, 65] == size).all()


@pytest.mark.parametrize(
    ("ga", "size", "method"), [(PLATEAU, 300, "individuals"), (ASEXUAL, 10**9, "classes"), (SMALL, 10**9, "strings")]
)
def test_a_run_depends_on_the_seed_and_its_number_alone(ga, size, method):
    one = gd.simulate(ga, size, 30, 9, seed=2**70, workers=1)
    assert one.method == method
    assert (one.unitation.sum(axis=1) == size).all()
    assert len(set(one.final_mean_fitness)) == 9
    with ThreadPoolExecutor(3) as pool:
        assert np.array_equal(gd.simulate(ga, size, 30, 9, seed=2**70, executor=pool).mean_fitness, one.mean_fitness)
    assert np.array_equal(gd.simulate(ga, size, 10, 4, seed=2**70).mean_fitness, one.mean_fitness[:4, :11])
    assert np.array_equal(
        gd.simulate(ga, size, 30, 9, seed=2**70, record_every=7).best_fitness, one.best_fitness[:, ::7]
    )
    fresh = gd.simulate(ga, size, 30)
    assert fresh.final_mean_fitness != one.final_mean_fitness[0]
    assert fresh.final_mean_fitness == gd.simulate(ga, size, 30, seed=fresh.seed).final_mean_fitness


def test_counts_are_not_used_where_they_would_be_wrong():
    assert gd.simulate(SMALL, 10**5, 1, children=2).method == "individuals"
    assert gd.simulate(ASEXUAL, 10**5, 1, sampling="universal").method == "individuals"
    assert gd.simulate(ASEXUAL, 10**5, 1, schemas="1" + "*" * 49).method == "individuals"
    with pytest.raises(gd.InputError, match="with crossover"):
        gd.simulate(PLATEAU, 100, 1, method="classes")


def test_a_mean_of_huge_values_does_not_overflow():
    runs = gd.simulate(gd.GA(gd.Needle(1, 1e300)), 10**12, 0, start=["0", "1"])
    assert runs.mean_fitness[0, 0] == pytest.approx(5e299)


def test_python_fitness_gives_the_same_runs_as_compiled():
    plain = gd.FitnessFunction(lambda bits: ROAD.landscape(bits), 64)
    vectorized = gd.FitnessFunction(ROAD.landscape.terms().evaluate, 64, vectorized=True)
    runs = [gd.simulate(replace(ROAD, landscape=one), 100, 8, 2, seed=3) for one in (ROAD.landscape, plain, vectorized)]
    assert runs[0].best_fitness.any()
    assert all(np.array_equal(other.mean_fitness, runs[0].mean_fitness) for other in runs[1:])


@pytest.mark.parametrize(
    ("mutation", "crossover", "mean", "present", "filled", "hit", "error"),
    [
        (0.01, 0, 9.12, 0.99, 0.98, 58.4, 3.6),
        (0.01, 1, 5.544, 0.37, 0, 19.2, 1.0),
        (0.005, 0, 9.84, 0.97, 0.96, 88.9, 4.8),
        (0.005, 1, 5.580, 0.93, 0, 17.5, 0.9),
    ],
)
def test_the_plateau_agrees_with_an_independent_simulation(mutation, crossover, mean, present, filled, hit, error):
    """The reference values come from 100 runs, or 150 for the hitting time. The threshold is four standard errors."""
    ga, count = (
        gd.GA(PLATEAU.landscape, crossover=gd.UniformCrossover(crossover), mutation=mutation),
        40 if crossover else 400,
    )
    runs, both = gd.simulate(ga, 10_000, 200, count, seed=1), np.sqrt(1 / count + 1 / 100)
    assert abs(runs.final_mean_fitness.mean() - mean) < 4 * runs.final_mean_fitness.std() * both + 0.0005
    on_plateau = runs.unitation[:, :10].sum(axis=1)
    for ours, theirs in (((on_plateau > 0).mean(), present), ((on_plateau > 1000).mean(), filled)):
        pooled = (ours * count + theirs * 100) / (count + 100)
        assert abs(ours - theirs) <= 4 * np.sqrt(pooled * (1 - pooled)) * both
    wait = gd.waiting_time(ga, 10_000, 5000, 150, seed=1)
    assert abs(wait.mean - hit) < 4 * np.hypot(wait.standard_error, error)


def test_the_royal_road_agrees_with_an_independent_simulation():
    wait = gd.waiting_time(ROAD, 128, 10**5, 300, seed=1, children=2)
    assert abs(wait.mean - 564) < 4 * np.hypot(wait.standard_error, 4)


def test_deviation_from_the_model_falls_as_one_over_root_n():
    ga, sizes = gd.GA(gd.OneMax(12), mutation=0.03), np.array([100, 1000, 10_000])
    model = gd.UnitationModel(ga)
    limit = gd.iterate(model, model.uniform(), 8).mean_fitness[-1]
    errors = [gd.simulate(ga, size, 8, 300, seed=size).final_mean_fitness - limit for size in sizes]
    assert np.polyfit(np.log(sizes), np.log(np.mean(np.square(errors), axis=1)) / 2, 1)[0] == pytest.approx(
        -0.5, abs=0.05
    )


@pytest.mark.parametrize("method", ["individuals", "classes", "strings"])
def test_roulette_refuses_fitness_that_makes_no_wheel(method):
    with pytest.raises(gd.InputError, match="negative fitness"):
        gd.simulate(gd.GA(gd.OneMax(4) - 1, crossover=None), 50, 3, method=method)
    with pytest.raises(gd.InputError, match="fitness of 0"):
        gd.simulate(gd.GA(gd.OneMax(4) * 0, crossover=None), 50, 3, method=method)
    dying = gd.simulate(gd.GA(gd.OneMax(4), crossover=None), 5000, 1, start=["0000", "0001"], method=method)
    assert dying.unitation[0, 0] == 0


def test_roulette_refuses_a_negative_value_when_it_meets_one():
    with pytest.raises(gd.InputError, match="negative fitness"):
        gd.simulate(gd.GA(gd.FitnessFunction(lambda bits: bits[0] - 0.5, 40)), 50, 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"population_size": 0}, "population_size is 0"),
        ({"generations": 1.5}, "generations is 1.5"),
        ({"seed": -1}, "seed is -1"),
        ({"children": 3}, "children is 3"),
        ({"sampling": "universel"}, "did you mean 'universal'"),
        ({"record": "population"}, "did you mean 'populations'"),
        ({"record": "densities"}, "no schemas"),
        ({"start": "010"}, "not a string of 4 bits"),
        ({"start": ["0000", "0001", "0010"]}, "evenly"),
        ({"start": {"0000": 3}}, "add up to 3"),
        ({"start": [0, 1, 1, 0]}, "as text"),
        ({"start": [0.5] * 5}, "sums to"),
        ({"start": 3}, "start is 3"),
        ({"stop_at": "best"}, "not a condition"),
        ({"stop_at": gd.Share(7)}, r"Fitness\(7\)"),
        ({"schemas": ["1*"]}, "not a schema of length 4"),
        ({"executor": 4}, "workers="),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(gd.InputError, match=message):
        gd.simulate(SMALL, **{"population_size": 10, "generations": 2, **options})


def test_a_million_strings_take_a_few_words_each():
    gd.simulate(PLATEAU, 10_000, 1)
    tracemalloc.start()
    runs = gd.simulate(PLATEAU, 10**6, 3, seed=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert runs.unitation.sum() == 10**6
    assert peak < 26e6


def test_ctrl_c_stops_long_runs():
    script = """if True:
        import gadyn as gd
        ga = gd.GA(gd.SlopingPlateau(50, 5, 5, 10), mutation=0.01)
        gd.simulate(ga, 10_000, 2)
        for runs in (1, 4):
            try:
                print("running", flush=True)
                gd.waiting_time(ga, 10_000, 10**9, runs, until=100)
            except KeyboardInterrupt:
                pass
    """
    default = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, preexec_fn=default) as process:
        try:
            assert process.stdout.readline()
            for _ in range(2):
                time.sleep(0.3)
                process.send_signal(signal.SIGINT)
                if _ == 0:
                    assert process.stdout.readline()
            assert process.wait(10) == 0
        finally:
            process.kill()


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_shows_only_on_a_terminal(terminal, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE_IN_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    gd.simulate(PLATEAU, 100, 5)
    out, err = capsys.readouterr()
    assert not out
    assert ("simulating" in err) == terminal


def test_a_seed_gives_the_same_runs_on_a_plainer_processor():
    """A last bit in the wheel's odds can rearrange it, so no sum may be left to the compiler's choice of order."""
    code = (
        "import gadyn as gd\n"
        "for crossover in (gd.UniformCrossover(), gd.GenePool()):\n"
        "    ga = gd.GA(gd.SlopingPlateau(50, 5, 5, 10), crossover=crossover, mutation=0.01)\n"
        "    print(gd.simulate(ga, 500, 500, 100, seed=1, method='individuals').mean_fitness.sum())"
    )
    here, plain = (
        subprocess.run([sys.executable, "-c", code], env=os.environ | cpu, capture_output=True, check=True).stdout
        for cpu in ({}, {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""})
    )
    assert here == plain and len(here.split()) == 2
