"""How far a population of N strings strays from the model's trajectory, to first order in 1/√N.

Each generation adds sampling noise of covariance (diag(p) − p pᵀ)/N, and the Jacobian J carries on what is there:

    Σ' = J Σ Jᵀ + (diag(p') − p' p'ᵀ) / N

Truncation adds the noise of drawing the last parents, without replacement, from the strings that tie at the cut.
"""

import numpy as np

from gacore.engine import Engine
from gacore.scalars import Array
from gacore.selection.rules import RandomSelection
from gadyn.dynamics.equations import matrix_of

_LARGEST_DENSE = 256
_SAMPLES = 64


def predicted_spread(model: Engine, path: Array, size: int, sampled_start: bool, rare_only: bool = False) -> Array:
    """The standard deviation of mean fitness in each generation of `path`.

    With `rare_only`, noise enters only through `rare_states`. Where the Jacobian is too large to write down, Σ is
    carried by random draws from it, which makes the spread right to about a tenth.
    """
    fitness, states = model.fitness, model.space.size
    dense, rng = matrix_of(model.linearise(path[0]), _LARGEST_DENSE) is not None, np.random.default_rng(0)
    noise = np.zeros((states if dense else _SAMPLES, states))
    variances, parents = np.zeros(len(path)), model.ga.selection.parent_count(size)
    variation = None if parents is None or rare_only else model.with_parameter("selection", RandomSelection())
    with np.errstate(over="ignore", invalid="ignore"):
        for generation, p in enumerate(path):
            if generation:
                linear = model.linearise(path[generation - 1])
                jacobian = matrix_of(linear, _LARGEST_DENSE)
                noise = np.array(list(map(linear.apply, noise))) if jacobian is None else jacobian @ noise @ jacobian.T
                if variation is not None and parents is not None:
                    selected, ties = _ties(model, path[generation - 1], parents)
                    apply, total = variation.linearise(selected).apply, ties.sum() or 1
                    # Rows whose products sum, or on average come, to diag(t) − t tᵀ / Σt.
                    draws = (
                        np.diag(np.sqrt(ties))[ties > 0] if dense else rng.standard_normal(noise.shape) * np.sqrt(ties)
                    )
                    moves = np.array([apply(draw - draw.sum() * ties / total) for draw in draws]).reshape(-1, states)
                    noise += moves.T @ moves if dense else moves
            if generation or sampled_start:
                # diag(q) − q pᵀ − p qᵀ + (Σq) p pᵀ is the part of the noise that comes through the states in q.
                q = (p * rare_states(fitness, p, size) if rare_only else p) / size
                if dense:
                    noise += np.diag(q) - np.outer(q, p) - np.outer(p, q - q.sum() * p)
                else:
                    draws = rng.standard_normal(noise.shape) * np.sqrt(q)
                    noise += draws - draws.sum(axis=1)[:, None] * p
            centred = fitness - fitness @ p
            variances[generation] = centred @ noise @ centred if dense else np.mean((noise @ centred) ** 2)
            if not np.isfinite(variances[generation]):
                variances[generation:] = np.inf
                break
    return np.sqrt(np.abs(variances))


def _ties(model: Engine, p: Array, parents: int) -> tuple[Array, Array]:
    """The selected population, and t such that the draw among ties gives it the covariance diag(t) − t tᵀ / Σt."""
    selected, factors = model.selector.select(p)
    kept = factors * float(model.parameter("selection.fraction").value)
    return selected, selected * np.where(kept < 1 - 1e-12, 1 - kept, 0) / parents


def rare_states(fitness: Array, p: Array, size: int) -> Array:
    """Where fitness is so high that fewer than one string in the population is expected to reach it."""
    _, level_of = np.unique(-fitness, return_inverse=True)
    rare: Array = np.cumsum(np.bincount(level_of, p))[level_of] * size < 1
    return rare


def resolution(fitness: Array, path: Array, size: int) -> Array:
    """How much one string moves the mean fitness, among those that make its variance. Less cannot be resolved."""
    deviations = (np.abs(fitness - fitness @ p) for p in path)
    cubes, squares = np.array([(d**3 @ p, d**2 @ p) for d, p in zip(deviations, path, strict=True)]).T
    steps: Array = cubes / np.where(squares > 0, squares, 1) / size
    return steps
