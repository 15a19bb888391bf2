import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import gadyn as gd
from gacore.compilation import compiled
from unitation import formulas

KERNEL = """
from gacore.compilation import compiled, formula
from helper import constant

@formula
def kernel(x):
    return x * constant()

{before}
print(compiled(kernel)(1))
{after}
"""
HELPER = "from gacore.compilation import formula\n\n@formula\ndef constant():\n    return {}\n"


def python(*arguments, **variables):
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2]), **variables}
    return subprocess.check_output([sys.executable, "-B", *arguments], env=environment, text=True)


def run(folder, constant=1, cache="cache", before="", after="", **variables):
    (folder / "kernel.py").write_text(KERNEL.format(before=before, after=after))
    (folder / "helper.py").write_text(HELPER.format(constant))
    return float(python(folder / "kernel.py", NUMBA_CACHE_DIR=str(folder / cache), **variables))


def test_the_cache_notices_a_change_in_another_file(tmp_path):
    assert run(tmp_path, 1) == 1
    assert list((tmp_path / "cache").rglob("*.nbc"))
    assert run(tmp_path, 2) == 2


def test_kernels_compile_where_no_cache_can_be_written(tmp_path):
    assert run(tmp_path, 3, "helper.py/under a file") == 3
    assert not list(tmp_path.rglob("*.nb?"))


def test_a_write_that_fails_midway_stops_nothing(tmp_path):
    assert run(tmp_path, 3, before="import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))") == 3
    assert not [file for file in (tmp_path / "cache").rglob("*") if file.is_file()]


def test_a_damaged_cache_is_a_miss_and_is_mended(tmp_path):
    run(tmp_path)
    for pattern, damage in [("*.nbc", lambda data: data[:-500]), ("*.nbi", lambda data: data[:20] + b"cno\nsuch\n")]:
        (file,) = tmp_path.rglob(pattern)
        file.write_bytes(damaged := damage(file.read_bytes()))
        assert run(tmp_path) == 1
        assert file.read_bytes() != damaged


def test_each_processor_has_its_own_folder(tmp_path):
    for processor in ({}, {"NUMBA_CPU_NAME": "generic"}, {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "-avx"}):
        assert run(tmp_path, **processor) == 1
    assert len(list((tmp_path / "cache").iterdir())) == 3


def test_nothing_is_saved_while_another_writer_has_the_folder(tmp_path):
    after = """
import fcntl, pathlib
(lock,) = pathlib.Path(__file__).parent.rglob("lock")
with lock.open() as held:
    fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert compiled(kernel)(2.5) == 2.5
assert len(list(lock.parent.glob("*.nbc"))) == 1
assert compiled(kernel)(2j) == 2j
assert len(list(lock.parent.glob("*.nbc"))) == 2
"""
    assert run(tmp_path, after=after) == 1


def test_without_the_compiler_models_run_and_finite_populations_say_why_not():
    script = """
import gadyn as gd
ga = gd.GA(gd.Needle(4, 6), mutation=0.05)
for model in gd.UnitationModel(ga), gd.FullModel(ga):
    print(gd.fixed_points(model, stable_only=True)[0].mean_fitness)
try:
    gd.simulate(ga, 10, 10)
except gd.InputError as error:
    print(error)
"""
    *found, message = python("-W", "error", "-c", script, NUMBA_DISABLE_JIT="1").splitlines()
    point = gd.fixed_points(gd.UnitationModel(gd.GA(gd.Needle(4, 6), mutation=0.05)), stable_only=True)[0]
    assert list(map(float, found)) == pytest.approx([point.mean_fitness] * 2, rel=1e-9)
    assert "NUMBA_DISABLE_JIT" in message


def test_an_interrupt_during_a_kernel_is_a_keyboard_interrupt():
    script = """
import signal
import numpy as np
from gacore.compilation import compiled
from gacore.selection.rules import Tournament
from gacore.selection.selector import Selector, select

operands, p = Selector(Tournament(9), np.arange(3000.0)).operands, np.ones(3000)
compiled(select)(operands, p)
signal.signal(signal.SIGALRM, signal.default_int_handler)
for _ in range(2000):
    try:
        signal.setitimer(signal.ITIMER_REAL, 2e-4)
        for _ in range(10**5):
            compiled(select)(operands, p)
        print("lost")
    except KeyboardInterrupt:
        pass
"""
    assert python("-c", script) == ""


@pytest.mark.parametrize("length", [1, 3, 4, 7, 8, 9, 12, 15, 16, 17])
def test_vector_kernels_agree_with_fractions_around_every_edge_of_a_run(length):
    def results(run, number, dtype):
        parents = np.array([number(u * u + 1, 1000) for u in range(length + 1)], dtype)
        table = formulas.marginal_table(length, parents[0])
        run(formulas.fill_marginals)(parents, table)
        weights = run(formulas.mask_weights)(length, 0, number(1, 4))
        yield from (table, run(formulas.uniform_child)(table, weights))
        yield run(formulas.uniform_derivative)(table, weights, number(1, 3))
        yield run(formulas.mutate)(parents, number(1, 8), number(1, 16))
        yield run(formulas.mutation_table)(length, number(1, 8), number(1, 16))

    floats, fractions = results(compiled, lambda a, b: a / b, float), results(lambda f: f, Fraction, object)
    for found, expected in zip(floats, fractions, strict=True):
        np.testing.assert_allclose(found, expected.astype(float), rtol=1e-13)
