"""The whole process of `gadyn bifurcate`, against importing the libraries that it cannot do without."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, duration, race, report

PLATEAU = Path(__file__).parents[1] / "examples" / "plateau.toml"
IMPORTS = "import numba, scipy.linalg"


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode

        def python(*arguments: str) -> None:
            subprocess.run([sys.executable, *arguments], env=environment, check=True, stdout=subprocess.DEVNULL)

        def bifurcate() -> None:
            python("-m", "gadyn", "bifurcate", str(PLATEAU))

        start = time.perf_counter()
        bifurcate()
        first = time.perf_counter() - start
        warm, imports = race(bifurcate, lambda: python("-c", IMPORTS))

    for work, seconds, target in (("whole process", warm, 3), ("the run that compiles", first, 30)):
        detail = f"{duration(seconds)} against {duration(imports)}"
        yield Row(f"`gadyn bifurcate`, {work}", f"`{IMPORTS}`", seconds / imports, target, detail, at_most=True)


if __name__ == "__main__":
    report(rows())
