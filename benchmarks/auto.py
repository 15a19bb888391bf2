"""AUTO-07p on the sloping plateau. It is handed its starting point, and only its executable is timed."""

import shutil
import subprocess
from pathlib import Path

import numpy as np

import gadyn as gd

LIBRARY = Path("/usr/lib/auto-07p/lib")
FOLDER = Path(__file__).parent.parent / ".peers" / "auto"
SETTINGS = """IPS=-1, JAC=1, NPAR=13, NMX=2000, NPR=2000, IID=0, ISP=2, ITNW=10, NWTN=10
EPSL=1e-7, EPSU=1e-7, EPSS=1e-5, DSMIN=1e-9, DSMAX=0.05"""
"""The fastest that were found to place the folds to the digits printed. Tighter tolerances are far slower."""


def build() -> None:
    if not LIBRARY.exists() or shutil.which("gfortran") is None:
        subprocess.run("apt-get update -qq && apt-get install -y -qq auto-07p gfortran", shell=True, check=True)
    FOLDER.mkdir(parents=True, exist_ok=True)
    source = Path(__file__).with_name("plateau.f90")
    command = ["gfortran", "-O3", "-march=native", "-fopenmp", source, *sorted(LIBRARY.glob("*.o")), "-o", "plateau"]
    subprocess.run(command, cwd=FOLDER, check=True)


def prepare(length: int, k: int, rate: float) -> None:
    model = gd.UnitationModel(gd.GA(gd.SlopingPlateau(length, 5, 5, k), mutation=rate))
    np.savetxt(FOLDER / "start.txt", [rate, 1, k, *gd.find_fixed_point(model, model.uniform()).population])


def _run(*constants: str) -> list[list[str]]:
    (FOLDER / "fort.2").write_text("\n".join([SETTINGS, *constants, ""]))
    done = subprocess.run(["./plateau"], cwd=FOLDER, env={"OMP_NUM_THREADS": "1"}, capture_output=True, check=True)
    return [line.split() for line in done.stdout.decode().splitlines()]


def diagram(length: int) -> list[float]:
    """The folds over (0.001, 0.06), from the upper end."""
    lines = _run(f"NDIM={length + 1}, IRS=0, ILP=1, ICP=[1], ISW=1, RL0=0.001, RL1=0.0601, DS=-0.005")
    return sorted(float(line[4]) for line in lines if "LP" in line)


def fold_curve(length: int) -> float:
    """Follow the last diagram's upper fold toward the cusp, and return the least crossover rate reached.

    AUTO differences the Jacobian here, and gives up before the cusp. These tolerances take it furthest soonest.
    """
    shutil.copy(FOLDER / "fort.8", FOLDER / "fort.3")
    lines = _run(
        f"NDIM={length + 1}, IRS=3, ILP=0, ICP=[2,1], ISW=2, RL0=0, RL1=1.0001, DS=-0.005",
        "ISP=0, NMX=200, EPSL=1e-5, EPSU=1e-5, EPSS=1e-3",
    )
    return min(float(line[4]) for line in lines if {"EP", "MX"} & set(line))
