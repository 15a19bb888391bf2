"""The Markov chain of a finite GA (Nix & Vose 1992), in any arithmetic.

A state is a population, as counts. From state i the next is Multinomial(N, `laws[i]`). Matrices act on columns.
"""

from itertools import chain, combinations
from math import comb, factorial, prod
from typing import Any

import numpy as np

from gacore.arithmetic import Arithmetic
from gacore.errors import SolverError
from gacore.scalars import Array

_MOST_VISITS = 1e280
"""Below this, transitions that underflow float64 cannot change an answer."""


def populations(kinds: int, size: int) -> Array:
    """Every way to make `size` strings from some kinds, as rows of counts, from all of the first kind on."""
    count = comb(size + kinds - 1, size)
    bars = np.fromiter(chain.from_iterable(combinations(range(size + kinds - 1), kinds - 1)), np.int64)
    states: Array = np.diff(bars.reshape(count, kinds - 1)[::-1], prepend=-1, append=size + kinds - 1) - 1
    return states


def multinomial_laws(states: Array, laws: Array) -> Array:
    """Column i is the probability of each state when strings are drawn by `laws[i]`."""
    size = int(states[0].sum())
    if laws.dtype == object:
        powers = [{n: column**n for n in set(counts.tolist())} for column, counts in zip(laws.T, states.T, strict=True)]
        rows = (
            prod((powers[k][n] for k, n in enumerate(state) if n), start=factorial(size) // prod(map(factorial, state)))
            for state in states.tolist()
        )
        return np.array(list(rows))
    from scipy.special import gammaln

    # The same product by logarithms, since its factors leave float64's range long before it does.
    logs = states @ np.log(laws, out=np.full(laws.shape, -1e6), where=laws > 0).T
    logs += (gammaln(size + 1) - gammaln(states + 1).sum(axis=1))[:, None]
    matrix: Array = np.exp(logs, out=logs)
    matrix /= matrix.sum(axis=0)
    return matrix


def transition_graph(states: Array, possible: Array) -> Any:
    """A NetworkX graph whose paths between states are the chain's, given which kinds each state can produce.

    It is right where probabilities underflow. States that produce the same kinds share a node between them and
    their successors, which keeps a dense chain's graph small. Those nodes are negative.
    """
    import networkx

    graph, present = networkx.DiGraph(), (states > 0).astype(np.float32)
    supports, support_of = np.unique(possible, axis=0, return_inverse=True)
    graph.add_edges_from(enumerate((~support_of.ravel()).tolist()))
    support, successor = np.nonzero((~supports).astype(np.float32) @ present.T == 0)
    graph.add_edges_from(zip((~support).tolist(), successor.tolist(), strict=True))
    return graph


def communicating_classes(graph: Any) -> list[tuple[Array, bool]]:
    """The states of each class, and whether it is closed, in order of their first states."""
    import networkx

    condensed = networkx.condensation(graph)
    classes = (
        (np.array(sorted(node for node in members if node >= 0)), condensed.out_degree(component) == 0)
        for component, members in condensed.nodes(data="members")
    )
    return sorted((found for found in classes if len(found[0])), key=lambda found: found[0][0])


def sure_to_reach(graph: Any, target: Array) -> Array:
    """Which states reach a set, given as a mask, with probability 1."""
    import networkx

    backward = graph.reverse()
    backward.remove_edges_from(list(backward.in_edges(np.flatnonzero(target).tolist())))

    def leading_to(mask: Array) -> Array:
        found = np.zeros(len(mask), dtype=bool)
        for layer in networkx.bfs_layers(backward, np.flatnonzero(mask).tolist()):
            found[[node for node in layer if node >= 0]] = True
        return found

    return ~leading_to(~leading_to(target))


def visits(matrix: Array, inside: Array, arithmetic: Arithmetic) -> Array:
    """Entry (i, j) is the expected time in state i from state j, before the chain leaves the states `inside`.

    That is (I − Q)⁻¹, found without a subtraction, so every entry is relatively accurate however slow the chain
    is. As in Grassmann, Taksar & Heyman (1985), 1 − Q[j, j] is always a sum of the ways out of j.
    """
    block: Array = matrix[np.ix_(inside, inside)]
    with np.errstate(all="ignore"):
        _invert(block, np.delete(matrix, inside, axis=0)[:, inside].sum(axis=0), arithmetic)
    if arithmetic.is_float and not block.max() < _MOST_VISITS:
        raise SolverError(
            "the chain stays in some states for over 1e280 generations, which float64 cannot resolve; "
            "build the model with arithmetic=Digits(20)"
        )
    return block


def _invert(block: Array, exits: Array, arithmetic: Arithmetic) -> None:
    """In place, by halves: the second half is a chain of its own if time in the first is skipped."""
    if len(block) == 1:
        block[0, 0] = 1 / exits[0]
        return
    half, times = len(block) // 2, arithmetic.matmul
    first, inward, outward, second = block[:half, :half], block[:half, half:], block[half:, :half], block[half:, half:]
    _invert(first, exits[:half] + outward.sum(axis=0), arithmetic)
    detours, returns = times(first, inward), times(outward, first)
    second += times(outward, detours)
    _invert(second, exits[half:] + times(exits[:half], detours), arithmetic)
    inward[:], outward[:] = times(detours, second), times(second, returns)
    first += times(inward, returns)


def stationary(matrix: Array, closed: Array, arithmetic: Arithmetic) -> Array:
    """The stationary distribution on one closed class: the time in each state between two visits to one of them."""
    root = closed[0]
    if arithmetic.is_float:  # a likely state, so that the times stay in range
        spread = np.isin(np.arange(len(matrix)), closed) / len(closed)
        for _ in range(40):
            spread = matrix @ spread
        root = spread.argmax()
    times, rest = arithmetic.zeros(len(matrix)), closed[closed != root]
    times[root] += 1
    if len(rest):
        times[rest] = arithmetic.matmul(visits(matrix, rest, arithmetic), matrix[rest, root])
    times /= times.sum()
    return times
