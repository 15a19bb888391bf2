"""Timing one call in a process of its own, so that neither an earlier call nor an endless one affects the others."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

_REPEATED_BELOW = 3.0


class Cost(NamedTuple):
    """CPU seconds of a call's first and best later run, and the bytes by which it raised the process's peak."""

    first: float
    again: float = math.nan
    memory: float = math.nan
    outcome: str = ""


def cost_of(code: str, patience: float = 60, repeats: int = 1, cold: bool = False) -> Cost:
    """Run statements among the names of `benchmarks.inputs`, and time the last, which is printed as a user would.

    The folder is empty, and with `cold` so is the cache of compiled kernels.
    """
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1]), "MPLBACKEND": "Agg"}
        environment |= {"OPENBLAS_NUM_THREADS": "1"} | ({"NUMBA_CACHE_DIR": folder} if cold else {})
        command = [sys.executable, "-m", __name__, code, str(repeats)]
        try:
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=patience)
        except subprocess.TimeoutExpired:
            return Cost(math.inf, outcome=f"stopped after {patience:g} s")
    if done.returncode:
        return Cost(math.inf, outcome=done.stderr.decode().strip().rpartition("\n")[2] or "killed")
    return Cost(*json.loads(done.stdout.splitlines()[-1]))


def peak() -> int:
    """This process's greatest resident memory in bytes, on Linux. `getrusage` would count its parent's too."""
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def _measure(code: str, repeats: int) -> Cost:
    from benchmarks import inputs

    *preparation, call = code.split("; ")
    names, outcome = {**vars(inputs.gd), **vars(inputs)}, ""
    exec("\n".join(preparation), names)
    before, times, peaks = peak(), list[float](), []
    while not times or (len(times) <= repeats and times[0] < _REPEATED_BELOW):
        start = time.process_time()
        try:
            repr(eval(call, names))
        except (inputs.gd.InputError, inputs.gd.SolverError) as error:
            outcome = f"{type(error).__name__}: {error}"
        times.append(time.process_time() - start)
        peaks.append(peak())
    return Cost(times[0], min(times[1:], default=math.nan), peaks[0] - before, outcome)


if __name__ == "__main__":
    print("\n" + json.dumps(_measure(sys.argv[1], int(sys.argv[2]))))
