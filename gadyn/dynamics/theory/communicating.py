"""The communicating classes of a non-negative matrix, and how their roots compare."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gacore.scalars import Array
from gadyn.numerics.tolerances import EPSILON, SAFETY


class Classes(NamedTuple):
    """The communicating classes of the viable states, each before those that it leads to."""

    members: list[Array]
    leads_to: Array
    """[b, c] is whether b leads to another class c."""
    periodic: list[bool]
    first: Array
    """The first member of each."""


def communicating_classes(possible: Array) -> Classes:
    """`possible[i, j]` is whether j can become i in one step."""
    size, steps = len(possible), possible.astype(np.float32)
    reach = np.maximum(steps, np.eye(size, dtype=np.float32))
    while not np.array_equal(reach, further := np.sign(reach @ reach)):
        reach = further
    labels = (reach * reach.T).argmax(axis=0)
    heads = np.unique(labels)
    heads = heads[np.argsort(-reach.sum(axis=0)[heads], kind="stable")]
    members = [np.flatnonzero(labels == head) for head in heads]
    periodic = [len(own) > 1 and not walks(steps[np.ix_(own, own)].__matmul__, len(own)).all() for own in members]
    return Classes(members, (reach.T > 0)[np.ix_(heads, heads)] & ~np.eye(len(heads), dtype=bool), periodic, heads)


def walks(step: Callable[[Array], Array], size: int) -> Array:
    """The states that the first leads to in an even number of steps, and in an odd number."""
    reached = np.zeros((2, size), dtype=np.float32)
    reached[0, 0] = 1
    while not np.array_equal(reached, more := np.sign(reached + [step(reached[1]), step(reached[0])])):  # noqa: RUF005
        reached = more
    return reached > 0


class Roots(NamedTuple):
    """The logarithm of each class's root, in two parts so that equal weights cancel exactly."""

    weights: Array
    """That of the class's largest weight."""
    rests: Array
    errors: Array

    def leads(self, indices: Array) -> Array:
        """[b, c] is the logarithm of the root of class `indices[b]` over that of c."""
        leads = (self.weights[indices, None] - self.weights) + (self.rests[indices, None] - self.rests)
        return np.where(np.isnan(leads), -np.inf, leads)

    def clear_leads(self) -> Array:
        """All the `leads`, with 0 where rounding hides the sign."""
        leads, weights = self.leads(np.arange(len(self.weights))), self.weights
        noise = self.errors + EPSILON * (1 + np.abs(weights)) * (weights != weights[:, None])
        return np.where(np.abs(leads) > SAFETY * (noise + noise.T), leads, 0)
