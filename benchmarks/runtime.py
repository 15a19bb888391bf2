"""Exact runtimes at length 1,000, against a dense solve of that size."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import gadyn as gd
from benchmarks.harness import Row, duration, race, report


def rows() -> Iterator[Row]:
    matrix = np.random.default_rng(0).random((1001, 1001))
    cases = {
        "(1+1) EA": (gd.Plus(1), "1/n"),
        "(1,16) EA": (gd.Comma(16), "1/n"),
        "fast GA": (gd.Plus(1), gd.HeavyTailed()),
    }
    for name, (replacement, mutation) in cases.items():
        ga = gd.GA(gd.OneMax(1000), mutation=mutation, replacement=replacement)
        ours, solve = race(partial(gd.expected_runtime, ga), partial(np.linalg.solve, matrix, matrix[0]))
        detail = f"{duration(ours)} against {duration(solve)}"
        yield Row(f"exact runtime of the {name}, OneMax ℓ=1,000", "a dense solve", ours / solve, 10, detail, True)


if __name__ == "__main__":
    report(rows())
