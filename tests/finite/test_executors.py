"""Process pools and Dask give fresh, right results."""

import importlib
import sys
import threading
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import gadyn as gd

GA = gd.GA(gd.OneMax(12) + 1, mutation=0.01)
RATES = {"mutation.rate": [0.25, 0.5]}
NOTEBOOK = """
import dataclasses, functools, random
import numpy as np
from numpy.random import rand
import gadyn as gd

settings, rng = {"scale": 4}, np.random.default_rng(1)

@functools.cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

def scaled(ga):
    return settings["scale"] * ga.mutation.rate * fibonacci(3)

def noise(ga):
    return [rng.random(), rand(), random.random(), np.random.default_rng().random()]

def seeded(ga):
    np.random.seed(1)
    return rand()

@dataclasses.dataclass(frozen=True)
class Squared(gd.Selection):
    def factors(self, fitness, frequencies):
        return fitness**2

class Mishap(Exception):
    pass

def failing(ga):
    raise Mishap("no luck")
"""


@pytest.fixture(scope="module", params=["processes", "dask"])
def executor(request):
    if request.param == "processes":
        with ProcessPoolExecutor(2) as pool:
            yield pool
        return
    from distributed import Client, LocalCluster

    # Even without a dashboard the scheduler serves HTTP, so that is bound to loopback too.
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster, Client(cluster) as client:
        yield client.get_executor()


@pytest.fixture
def notebook():
    scope = {"__name__": "__main__"}
    exec(NOTEBOOK, scope)
    return scope


def test_workers_give_the_same_numbers(executor, notebook):
    ga = GA.with_parameter("selection", notebook["Squared"]())
    here, there = (gd.simulate(ga, 50, 20, 7, seed=1, executor=where) for where in (None, executor))
    assert np.array_equal(here.mean_fitness, there.mean_fitness)
    same = {"population_size": 10, "generations": 50, "runs": 4, "seed": 1}
    here, there = (gd.sweep(gd.waiting_time, GA, RATES, **same, executor=where) for where in (None, executor))
    assert here.identical(there)


def test_a_notebooks_function_and_a_lambda_see_todays_globals(executor, notebook):
    assert gd.sweep(notebook["scaled"], GA, RATES, executor=executor).value.values.tolist() == [2, 4]
    notebook["settings"]["scale"] = 8
    assert gd.sweep(lambda ga: notebook["scaled"](ga), GA, RATES, executor=executor).value.values.tolist() == [4, 8]


def test_an_importable_module_goes_as_it_is_now(executor, tmp_path, monkeypatch):
    (tmp_path / "lab_model.py").write_text("SCALE = 4\ndef scaled(ga): return SCALE * ga.mutation.rate")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lab_model", raising=False)
    module = importlib.import_module("lab_model")

    def importing(ga):
        from lab_model import scaled

        return scaled(ga)

    for module.SCALE in (4, 8):
        for function in (module.scaled, lambda ga: module.scaled(ga), importing):
            assert gd.sweep(function, GA, RATES, executor=executor).value[1] == module.SCALE / 2


LOCK = threading.Lock()


def locked(ga):
    with LOCK:
        return ga.length


def test_a_lock_is_the_workers_own_or_is_refused(executor):
    assert gd.sweep(locked, GA, RATES, executor=executor).value.values.tolist() == [12, 12]
    with pytest.raises(gd.InputError, match=r"cannot be sent to another process.*leave out `executor`"):
        gd.sweep(lambda ga, lock: 1, GA, RATES, executor=executor, lock=threading.Lock())


def test_unseeded_work_is_fresh_at_every_point_and_every_time(executor, notebook):
    draws = [gd.sweep(notebook["noise"], GA, RATES, executor=executor).value.values for _ in range(3)]
    assert len(np.unique(draws)) == 3 * 2 * 4
    assert (gd.sweep(notebook["seeded"], GA, RATES, executor=executor).value == np.random.RandomState(1).rand()).all()


def test_an_error_comes_back_as_itself(executor, notebook):
    with pytest.raises(notebook["Mishap"], match="no luck") as caught:
        gd.sweep(notebook["failing"], GA, {"mutation.rate": [0.5]}, executor=executor)
    assert caught.value.__notes__ == ["at the sweep's point mutation.rate=0.5"]
