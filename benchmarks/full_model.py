"""A generation of the full model, against FFPopSim and against the plain Walsh method."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import gadyn as gd
from benchmarks.baselines import walsh_generation
from benchmarks.harness import Row, duration, race, report, speed_up
from gacore.strings import unitations

PEER = Path(__file__).parent.parent / ".peers" / "ffpopsim"
MUTATION = 0.01


def peer_python() -> Path:
    """FFPopSim needs NumPy 1, which has no build past Python 3.12, so it gets an environment on the system's Python."""
    python, ready = PEER / "bin" / "python", PEER / "installed"
    if not ready.exists():
        subprocess.run(["/usr/bin/python3", "-m", "venv", "--clear", "--without-pip", PEER], check=True)
        install = [sys.executable, "-m", "pip", "--python", python, "install", "-q"]
        subprocess.run([*install, "ffpopsim==3.1.2", "numpy<2"], check=True)
        ready.touch()
    return python


def case(length: int, crossover: gd.Crossover) -> tuple[gd.FullModel, np.ndarray]:
    rng = np.random.default_rng(length)
    ga = gd.GA(gd.FitnessTable(1 + rng.random(2**length)), crossover=crossover, mutation=MUTATION)
    return gd.FullModel(ga), rng.dirichlet(np.ones(2**length))


def against_ffpopsim(length: int, crossover: gd.Crossover, target: float, rounds: int) -> Row:
    model, p = case(length, crossover)
    unmutated = model.with_parameter("mutation.rate", 0).step(p)
    with tempfile.TemporaryDirectory() as folder:
        file, script = Path(folder) / "case.npz", Path(__file__).with_name("ffpopsim_peer.py")
        np.savez(file, fitness=model.fitness, population=p, mutation=MUTATION, unmutated=unmutated)
        command = [peer_python(), script, file, crossover.kind, str(rounds)]
        peer, error = map(float, subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split())
    assert error < 1e-9, f"the two sides differ by {error}"
    (ours,) = race(lambda: model.step(p), rounds=rounds + 3)
    return speed_up(f"a generation, {crossover.kind} crossover, ℓ = {length}", "FFPopSim", ours, peer, target)


def against_walsh(length: int, target: float, rounds: int) -> Row:
    model, p = case(length, gd.UniformCrossover())
    arguments = p, model.fitness, unitations(length).astype(np.int64), MUTATION
    ours, peer = race(lambda: model.step(p), lambda: walsh_generation(*arguments), rounds=rounds)
    np.testing.assert_allclose(model.step(p), walsh_generation(*arguments), rtol=1e-9)
    return speed_up(f"a generation, uniform crossover, ℓ = {length}", "the plain Walsh method", ours, peer, target)


def peak_memory(length: int) -> Row:
    """The resident memory of a fresh process that builds the model and takes a step."""
    code = (
        "import gadyn, benchmarks.isolation, benchmarks.full_model as b\n"
        f"model, p = b.case({length}, gadyn.UniformCrossover()); model.step(p)\n"
        "print(benchmarks.isolation.peak())"
    )
    used = int(subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.PIPE).stdout)
    gigabytes = used / 1e9
    return Row(f"memory for a generation, ℓ = {length}", "the whole process", gigabytes, 1, at_most=True, unit=" GB")


def fixed_point(landscape: gd.Landscape, generations: int = 0) -> Row:
    """The cost of a fixed point and its leading eigenvalues, from a random population or from the end of a run."""
    model = gd.FullModel(gd.GA(landscape, mutation=MUTATION))
    guess = gd.iterate(model, model.uniform(), generations).final
    (solving,) = race(lambda: gd.find_fixed_point(model, guess), rounds=1)
    step = race(lambda: gd.iterate(model, guess, 50), rounds=1)[0] / 50
    start = f"the end of {generations} generations" if generations else "a random population"
    work = f"a fixed point with leading eigenvalues, {type(landscape).__name__}, ℓ = {landscape.length}, from {start}"
    return Row(work, "a generation", solving / step, 500, f"{duration(solving)} against {duration(step)}", at_most=True)


def rows() -> Iterator[Row]:
    yield against_ffpopsim(12, gd.UniformCrossover(), 50, rounds=20)
    yield against_ffpopsim(16, gd.UniformCrossover(), 200, rounds=2)
    yield against_walsh(16, 3, rounds=10)
    yield against_walsh(20, 4, rounds=1)
    yield peak_memory(20)
    yield against_ffpopsim(20, gd.OnePointCrossover(), 8, rounds=5)
    yield fixed_point(gd.SlopingPlateau(16, 5, 5, 3))
    yield fixed_point(gd.NK(16, 3, seed=1))
    yield fixed_point(gd.NK(16, 3, seed=1), generations=300)


if __name__ == "__main__":
    report(rows())
