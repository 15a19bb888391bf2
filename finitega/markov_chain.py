"""The Markov chain of a finite GA (Nix & Vose 1992), in any arithmetic.

A state is a population, as counts. From state i the next is Multinomial(N, `steps[i]`). Matrices act on columns.
"""

from itertools import chain, combinations
from math import comb, factorial, lgamma, prod
from typing import Any

import numpy as np

from gacore.arithmetic import Arithmetic
from gacore.elimination import FundamentalMatrix, require_resolved
from gacore.scalars import Array


def populations(kinds: int, size: int) -> Array:
    """Every way to make `size` strings from some kinds, as rows of counts, from all of the first kind on."""
    count = comb(size + kinds - 1, size)
    bars = np.fromiter(chain.from_iterable(combinations(range(size + kinds - 1), kinds - 1)), np.int64)
    states: Array = np.diff(bars.reshape(count, kinds - 1)[::-1], prepend=-1, append=size + kinds - 1) - 1
    return states


def multinomial_matrix(states: Array, steps: Array) -> Array:
    """Column i is the probability of each state when strings are drawn by `steps[i]`."""
    size = int(states[0].sum())
    if steps.dtype == object:
        powers = [
            {n: column**n for n in set(counts.tolist())} for column, counts in zip(steps.T, states.T, strict=True)
        ]
        rows = (
            prod((powers[k][n] for k, n in enumerate(state) if n), start=factorial(size) // prod(map(factorial, state)))
            for state in states.tolist()
        )
        return np.array(list(rows))
    from scipy.special import gammaln

    # The same product by logarithms, since its factors leave float64's range long before it does.
    logs = states @ np.log(steps, out=np.full(steps.shape, -1e6), where=steps > 0).T
    logs += (gammaln(size + 1) - gammaln(states + 1).sum(axis=1))[:, None]
    matrix: Array = np.exp(logs, out=logs)
    matrix /= matrix.sum(axis=0)
    return matrix


def truncation(states: Array, parents: Array, level_of: Array, arithmetic: Arithmetic) -> tuple[Array, Array]:
    """[j, i] is the probability that `parents[j]` are the fittest of state i, ties at random; and whether they can be.

    `level_of` ranks the kinds of string. Ties are drawn without replacement, so the weights are hypergeometric.
    """
    chances, wanted = arithmetic.zeros((len(parents), len(states))), parents[0].sum()
    possible, log_factorials = (
        np.zeros(chances.shape, dtype=bool),
        np.array([lgamma(n + 1) for n in range(states.max() + 1)]),
    )
    for i, state in enumerate(states):
        kinds = np.flatnonzero(state)
        counts, levels, taken = state[kinds], level_of[kinds], parents[:, kinds]
        cut = np.sort(np.repeat(levels, counts))[-wanted]
        fits = (taken >= counts * (levels > cut)) & (taken <= counts * (levels >= cut))
        possible[:, i] = fits.all(axis=1) & (taken.sum(axis=1) == wanted)
        taken = taken[possible[:, i]]
        if arithmetic.is_float:
            logs = -(log_factorials[taken] + log_factorials[counts - taken]).sum(axis=1)
            ways = np.exp(logs - logs.max())
        else:
            ways = arithmetic.array([prod(map(comb, counts.tolist(), row, strict=True)) for row in taken.tolist()])
        chances[possible[:, i], i] = ways / ways.sum()
    return chances, possible


def transition_graph(states: Array, possible: Array, parents_of: Array | None = None) -> Any:
    """A NetworkX graph whose paths between states are the chain's, given which kinds each set of parents can produce.

    Each state is its own set of parents, unless `parents_of[j, i]` says whether state i can have set j.
    It is right where probabilities underflow. States that produce the same kinds share a node between them and
    their successors, which keeps a dense chain's graph small. Those nodes are negative.
    """
    import networkx

    graph, present = networkx.DiGraph(), (states > 0).astype(np.float32)
    supports, support_of = np.unique(possible, axis=0, return_inverse=True)
    chosen, state = np.nonzero(parents_of) if parents_of is not None else [np.arange(len(states))] * 2
    edges = np.unique(state * len(supports) + support_of.ravel()[chosen])
    graph.add_edges_from(zip((edges // len(supports)).tolist(), (~(edges % len(supports))).tolist(), strict=True))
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


def visits(matrix: Array, inside: Array, entries: Array, arithmetic: Arithmetic) -> Array:
    """The expected time in each of the states `inside` before the chain leaves them, if it enters by `entries`."""
    return _solve(matrix, inside, entries, arithmetic)


def waits(matrix: Array, inside: Array, arithmetic: Arithmetic) -> Array:
    """The expected time from each of the states `inside` until the chain leaves them."""
    return _solve(matrix, inside, None, arithmetic)


def _solve(matrix: Array, inside: Array, entries: Array | None, arithmetic: Arithmetic) -> Array:
    """(I − Q)⁻¹ times `entries`, or without them its column sums, where Q is the matrix on the states `inside`."""
    exits, ones = np.delete(matrix[:, inside], inside, axis=0).sum(axis=0), arithmetic.zeros(len(inside)) + 1
    with np.errstate(all="ignore"):
        fundamental = FundamentalMatrix(matrix[np.ix_(inside, inside)], exits, arithmetic)
        if arithmetic.is_float:
            require_resolved(fundamental.totals(ones))
        return fundamental.totals(ones) if entries is None else fundamental.visits(entries)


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
        times[rest] = visits(matrix, rest, matrix[rest, root], arithmetic)
    times /= times.sum()
    return times
