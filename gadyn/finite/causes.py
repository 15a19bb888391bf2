"""Why finite runs left the model's trajectory."""

import math

import numpy as np

from gacore.engine import Engine
from gacore.partitions import UnitationClasses
from gacore.scalars import Array
from gadyn.dynamics.running import orbit_of
from gadyn.dynamics.stability import outer_margin
from gadyn.finite.methods import crosses
from gadyn.finite.runs import Runs
from gadyn.finite.spread import predicted_spread

RARE_STRINGS, SYMMETRY_BREAKING, BASINS, DRIFT = "rare strings", "symmetry breaking", "drift between basins", "drift"
EXPLANATIONS = {
    RARE_STRINGS: "the model leans on fit strings that are rarer than 1/N, which a finite population mostly lacks",
    SYMMETRY_BREAKING: "the model keeps a symmetry that is unstable, and sampling noise breaks it",
    BASINS: "drift has carried runs into the basin of another attractor",
    DRIFT: "genetic drift is too strong at this population size for the model's average to hold",
}

_SETTLING_GENERATIONS = 2000
_MOST_PRODUCTS = 10**9


def likely_cause(model: Engine, path: Array, spread: Array, parting: int, runs: Runs) -> str:
    sampled_start = runs.start.copies is None
    rare = predicted_spread(model, path[: parting + 1], runs.population_size, sampled_start, rare_only=True)
    if rare[-1] > spread[parting] / 2 or rare[-1] == math.inf:
        return RARE_STRINGS
    if _breaks_symmetry(model, path, parting):
        return SYMMETRY_BREAKING
    return BASINS if _ends_in_another_basin(model, path[-1], runs) else DRIFT


def _breaks_symmetry(model: Engine, path: Array, parting: int) -> bool:
    """Whether a perturbation that the trajectory's symmetry hides grows, both at the parting and at the end."""
    if crosses(model.ga) and all(outer_margin(model, path[t], 1.0).clear > 0 for t in (parting, -1)):
        return True
    for permutation in model.symmetry.permutations():
        if np.allclose(path[parting][permutation], path[parting], rtol=1e-6, atol=0):
            apply = model.linearise(path[parting]).apply
            mode, growth = np.random.default_rng(0).standard_normal(len(permutation)) * path[parting], []
            for _ in range(100):
                mode = apply(mode)
                mode -= _symmetric_part(mode, permutation)
                growth.append(norm := float(np.abs(mode).sum()))
                mode /= norm or 1
            if math.prod(growth[-20:]) > 1.001:
                return True
    return False


def _symmetric_part(vector: Array, permutation: Array) -> Array:
    total, count, power = vector.copy(), 1, permutation
    while (power != np.arange(len(power))).any():
        total, count, power = total + vector[power], count + 1, power[permutation]
    return total / count


def _ends_in_another_basin(model: Engine, end: Array, runs: Runs) -> bool:
    """Whether the model, carried on from the runs that strayed furthest, settles away from where it does itself."""
    on_classes = isinstance(model.space, UnitationClasses)
    generations = min(
        _SETTLING_GENERATIONS, _MOST_PRODUCTS // (model.length**3 // 12 + 1 if on_classes else 3**model.length)
    )
    if generations < 100 or runs.extinct.any():
        return False

    def settled(p: Array) -> Array:
        tail = orbit_of(model, p).run(generations)[-generations // 4 :]
        return np.array(model.observe(tail), dtype=float)

    ends = runs.final_frequencies(model.space)
    own, fitness = settled(end), model.fitness
    for run in {runs.final_mean_fitness.argmin(), runs.final_mean_fitness.argmax()}:
        other = settled(ends[run])
        # Both must have come to rest, or a slow approach to one attractor would pass for two.
        if abs(other.mean() - own.mean()) > 1e-6 * np.ptp(fitness) + 20 * (np.ptp(own) + np.ptp(other)):
            return True
    return False
