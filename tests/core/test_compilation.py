import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from gacore.compilation import compiled
from unitation import formulas

KERNEL = """
from gacore.compilation import compiled, formula
from helper import constant

@formula
def kernel():
    return constant()

print(compiled(kernel)())
"""
HELPER = "from gacore.compilation import formula\n\n@formula\ndef constant():\n    return {}\n"


def run(folder, constant, cache):
    if not (folder / "kernel.py").exists():  # Numba watches its date
        (folder / "kernel.py").write_text(KERNEL)
    (folder / "helper.py").write_text(HELPER.format(constant))
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(cache), "PYTHONPATH": str(Path(__file__).parents[2])}
    return int(subprocess.check_output([sys.executable, "-B", folder / "kernel.py"], env=environment))


def test_the_cache_notices_a_change_in_another_file(tmp_path):
    assert run(tmp_path, 1, tmp_path / "cache") == 1
    assert list((tmp_path / "cache").rglob("*.nbc"))
    assert run(tmp_path, 2, tmp_path / "cache") == 2


def test_kernels_compile_where_no_cache_can_be_written(tmp_path):
    assert run(tmp_path, 3, tmp_path / "helper.py" / "under a file") == 3


@pytest.mark.parametrize("length", [1, 3, 4, 7, 8, 9, 12, 15, 16, 17])
def test_vector_kernels_agree_with_fractions_around_every_edge_of_a_run(length):
    def results(run, number, dtype):
        parents = np.array([number(u * u + 1, 1000) for u in range(length + 1)], dtype)
        table = formulas.marginal_table(length, parents[0])
        run(formulas.fill_marginals)(parents, table)
        weights = run(formulas.mask_weights)(length, 0, number(1, 4))
        yield from (table, run(formulas.uniform_child)(table, weights))
        yield run(formulas.uniform_derivative)(table, weights)
        yield run(formulas.mutation_rows)(length, number(1, 8), number(1, 16))

    floats, fractions = results(compiled, lambda a, b: a / b, float), results(lambda f: f, Fraction, object)
    for found, expected in zip(floats, fractions, strict=True):
        np.testing.assert_allclose(found, expected.astype(float), rtol=1e-13)
