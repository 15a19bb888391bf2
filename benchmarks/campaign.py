"""Random GAs, with searches held against iteration, and diagrams against searches and against other ranges.

`python -m benchmarks.campaign [COUNT [FIRST [STRIDE]]]` prints each case that is not "agrees", and a tally. The rules:

- Every fixed point that iteration reaches must be listed, and iteration must not leave a listed attractor.
- At the GA's own value a diagram must have as many points, and as many stable ones, as the search.
- Diagrams over two ranges must have the same number of stable points wherever both know it.
- A result that says it is incomplete, or a `SolverError`, is "incomplete". Any other exception is a "crash".

All of this is about the model's own states. The search for asymmetric attractors is left out, and has its own campaign.
"""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from unittest.mock import patch

import numpy as np

import gadyn as gd
from gadyn.dynamics import family_branches, finding

LONGEST = 400
_SCREEN = "may_break_symmetry"
_SAME = 1e-4


def _values(rng: np.random.Generator, size: int) -> np.ndarray:
    """Fitness values: rugged, tied, in steps or falling. Long strings get few distinct stretches, as real ones have."""
    stretches = size if size <= 32 else int(rng.integers(2, 9))
    levels = [
        rng.uniform(0.5, 5, stretches).round(3),
        rng.integers(1, 5, stretches).astype(float),
        np.sort(np.exp(rng.normal(size=stretches)).round(2) + 1)[::-1].copy(),
    ][rng.integers(3)]
    if rng.random() < 0.2:
        levels[rng.permutation(stretches)[: max(1, stretches // 5)]] = 0
    edges = np.sort(rng.permutation(np.arange(1, size))[: stretches - 1])
    return levels[np.searchsorted(edges, np.arange(size), side="right")]


def _named_landscape(rng: np.random.Generator, length: int) -> gd.Landscape:
    height, part = round(rng.uniform(1.3, 8), 2), int(rng.integers(1, max(2, length // 3)))
    return [
        gd.Needle(length, height),
        gd.TwoPeaks(length, height, round(rng.uniform(1.3, 8), 2)),
        gd.Trap(length),
        gd.Jump(length, min(part, 5)),
        gd.OneMax(length),
        gd.SlopingPlateau(length, height, 5, part),
    ][rng.integers(6)]


def random_model(seed: int, longest: int = LONGEST) -> gd.Engine:
    rng = np.random.default_rng(seed)
    on_strings = rng.random() < 0.2
    length = int(rng.integers(2, 5)) if on_strings else round(2 * (longest / 2) ** (rng.random() ** 1.5))
    if on_strings:
        landscape = gd.FitnessTable(_values(rng, 2**length))
    else:
        landscape = _named_landscape(rng, length) if rng.random() < 0.4 else gd.UnitationTable(_values(rng, length + 1))
    selection = [
        gd.Proportional(),
        gd.Tournament(int(rng.integers(2, 5))),
        gd.LinearRanking(round(rng.uniform(1.1, 2), 2)),
        gd.Truncation(round(rng.uniform(0.1, 0.9), 3)),
        gd.SigmaScaling([None, 1.5][rng.integers(2)]),
        gd.Boltzmann(round(rng.uniform(0.1, 2), 2)),
    ][rng.integers(6)]
    rate = [1, round(rng.uniform(0.05, 1), 2)][rng.integers(2)]
    crossovers = [None, gd.UniformCrossover(rate), gd.UniformCrossover(rate, 0.2), gd.GenePool(rate)]
    if on_strings:
        fractions = rng.uniform(0, 0.5, length - 1).round(2)
        crossovers += [gd.OnePointCrossover(rate), gd.GeneticMap(fractions, rate), gd.NPointCrossover(length - 1, rate)]
    flips = float(f"{min(0.2, 10 ** rng.uniform(-2, 0.3) / length):.3g}")
    back = [None, None, None, float(f"{flips * rng.uniform(0.2, 2):.3g}"), 0][rng.integers(5)]
    ga = gd.GA(landscape, selection, crossovers[rng.integers(len(crossovers))], gd.BitFlip(flips, back))
    return gd.FullModel(ga) if on_strings else gd.UnitationModel(ga)


def _ends_of_runs(model: gd.Engine, rng: np.random.Generator) -> Iterator[np.ndarray]:
    size = model.space.size
    vertices = [model.vertex(int(index)) for index in {0, size - 1, *rng.integers(size, size=6 if size < 100 else 2)}]
    others = [model.uniform(), *(rng.dirichlet(np.full(size, 0.2)) for _ in range(4 if size < 100 else 1))]
    for start in (*vertices, *others):
        if model.fitness @ start > 0 and (run := gd.iterate(model, start, 1500 if size < 100 else 400)).period == 1:
            yield run.final


def _counts(diagram: gd.Diagram, value: float) -> tuple[int, int]:
    """How many of the model's own fixed points a diagram has at a value, and how many are stable among its states."""
    own = diagram.branches
    crossings = sum(int((np.diff(branch.values > value) != 0).sum()) for branch in own)
    return crossings, sum(a < value < b for branch in own for a, b in branch.intervals(branch.stable_in_model))


def verdict(seed: int, longest: int = LONGEST) -> tuple[str, str]:
    """One of "agrees", "incomplete", "disagrees" and "crash", and the details."""
    try:
        with (
            patch.object(finding, _SCREEN, return_value=False),
            patch.object(family_branches, _SCREEN, return_value=False),
        ):
            return _verdict(random_model(seed, longest), np.random.default_rng(seed))
    except gd.SolverError as error:
        return "incomplete", f"{type(error).__name__}: {error}"
    except Exception as error:
        return "crash", f"{type(error).__name__}: {error}"


def _verdict(model: gd.Engine, rng: np.random.Generator) -> tuple[str, str]:
    points = gd.fixed_points(model)
    if points.known_incomplete:
        return "incomplete", "the search"
    for end in _ends_of_runs(model, rng):
        if not any(np.abs(point.population - end).sum() < _SAME for point in points):
            return "disagrees", f"iteration reaches mean fitness {model.mean_fitness(end):.8g}, which is not listed"
    attractors = [point for point in points if point.stable_in_model]
    for point in attractors:
        start = model.space.normalised(point.population * (1 + 1e-9 * rng.random(model.space.size)) + 1e-200)
        if np.abs(gd.iterate(model, start, 400).final - point.population).sum() > _SAME:
            return "disagrees", f"iteration leaves the attractor with mean fitness {point.mean_fitness:.8g}"
    path, value = "mutation.rate", model.ga.mutation.rate
    spans = (value / 20, min(0.45, 10 * value)), (value / 1.7, min(0.49, 2.3 * value))
    if model.ga.crossover is not None and model.ga.crossover.rate < 1 and rng.random() < 0.3:
        path, value = "crossover.rate", model.ga.crossover.rate
        spans = (0.01, 1), (value / 1.7, min(1, 1.3 * value))
    wide, narrow = diagrams = [gd.bifurcation_diagram(model, path, span) for span in spans]
    for diagram in diagrams:
        if diagram.counts_or_unknown(value) >= 0 and (counts := _counts(diagram, value)) != (
            len(points),
            len(attractors),
        ):
            return "disagrees", f"over {path} in {diagram.span}: {counts}, but {len(points), len(attractors)} by search"
    for value in np.geomspace(*narrow.span, 41)[1:-1]:
        known = min(wide.counts_or_unknown(value), narrow.counts_or_unknown(value)) >= 0
        if known and _counts(wide, value)[1] != _counts(narrow, value)[1]:
            return "disagrees", f"the two ranges differ at {path} = {value:.8g}"
    unfinished = wide.unfinished + narrow.unfinished
    return ("incomplete", unfinished[0]) if unfinished else ("agrees", "")


def main(count: int = 2000, first: int = 0, stride: int = 1) -> None:
    tally = Counter[str]()
    for seed in range(first, count, stride):
        start = time.process_time()
        outcome, details = verdict(seed)
        tally[outcome] += 1
        if outcome != "agrees" or time.process_time() - start > 60:
            print(f"seed {seed} {outcome}, {time.process_time() - start:.0f} s: {details}", flush=True)
    print(", ".join(f"{number} {outcome}" for outcome, number in tally.most_common()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
