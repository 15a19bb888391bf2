"""Crossover in 3^ℓ terms, with a check on every entry.

Take each locus from frequencies (a0, a1) to moments (a0 + a1, q0 a1 − q1 a0), where q0 + q1 = 1. Whatever q is,
crossover becomes a convolution over disjoint sets of loci. Vose's Walsh basis is q = (1/2, 1/2). But the way back
subtracts, and its rounding noise on a rare, fit string would be amplified by selection.

So q is either the allele frequencies or the commonest alleles, and the same sums without their minus signs give
each entry's *magnitude*, to which its rounding error is proportional. An entry that is too small for its
magnitude is computed again in the other basis, and failing that by the sum that has no negative term.
"""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from fullmodel.contraction import PLAIN, POSITIVE, WEIGHTED, contract, square
from fullmodel.formulas import allele_sums, independent_loci, per_locus
from gacore.arithmetic import FLOAT64
from gacore.compilation import compiled
from gacore.scalars import Array

_UNDERFLOW = 1e-285


def cancellation_limit(length: int) -> float:
    """The largest magnitude that an entry may have, in units of its value.

    Even independent loci reach 2.45^ℓ in the better basis. Times 2^−53, the limit is 5e-11 at ℓ = 12, 2e-9 at
    ℓ = 16 and 8e-8 at ℓ = 20, and actual errors are well below that.
    """
    return 8 * 2.5**length


class Basis:
    """The moments of a population about q, which has a row (q0, q1) for each locus."""

    def __init__(self, q: Array, parent: Array, law: Array | None) -> None:
        """A law of None is uniform. It weighs a set of loci by 2^−size, which the way back takes care of."""
        self.q, self.parent, self.law = q, parent, law
        self.scheme, step = (PLAIN, 0.5) if law is None else (WEIGHTED, 1.0)
        self.forward, self.back = np.ones((2, len(q), 2, 2))
        self.forward[:, 1] = q[:, ::-1] * (-1, 1)
        self.back[:, :, 0], self.back[:, :, 1] = q, (-step, step)
        self.moments = compiled(per_locus)(self.forward, parent)
        self.child_moments = square(self.scheme, self.moments, law, FLOAT64)
        self.child = compiled(per_locus)(self.back, self.child_moments)

    def child_change(self, direction: Array) -> Array:
        """Half the derivative of `child` along a direction."""
        operands = [compiled(per_locus)(self.forward, direction), self.moments]
        change = contract(self.scheme, operands if self.law is None else [*operands, self.law], FLOAT64)
        return compiled(per_locus)(self.back, change)

    def magnitude_about_a_string(self) -> Array:
        """The magnitude where q is 0 or 1. Only the way back cancels, since each moment's terms have one sign."""
        return compiled(per_locus)(np.abs(self.back), np.abs(self.child_moments))

    def magnitude_bound(self) -> Array:
        """A cheap bound on `magnitude`: if moments are at most K Π c_i, the child's are at most K² Π c_i."""
        spread = 2 * self.q.prod(axis=1, keepdims=True)
        product = compiled(independent_loci)(np.hstack([np.ones_like(spread), spread]))
        excess = (self._absolute_moments / np.maximum(product, 1e-300)).max()
        if excess > 1e100 or self._absolute_moments[product < 1e-300].max(initial=0) > _UNDERFLOW:
            return np.full(len(product), np.inf)
        bound: Array = excess**2 * compiled(independent_loci)(self.q + spread)
        return bound

    def magnitude(self) -> Array:
        return compiled(per_locus)(np.abs(self.back), square(self.scheme, self._absolute_moments, self.law, FLOAT64))

    @cached_property
    def _absolute_moments(self) -> Array:
        return compiled(per_locus)(np.abs(self.forward), self.parent)


class CheckedChildren:
    """The children of a population, each entry from a method that resolves it.

    `resolved(child, magnitude)` may accept entries that are noisy but will be swamped later in the generation.
    """

    def __init__(self, parent: Array, law: Array, is_uniform: bool, resolved: Callable[[Array, Array], bool]) -> None:
        self.parent, self.law = parent, law
        self.sources: dict[Basis, Array] = {}
        """The entries that each basis gave. Later ones override earlier ones."""
        self.recomputed: Array | None = None
        limit, least = cancellation_limit(len(parent).bit_length() - 1), None
        for basis, magnitude in _attempts(parent, None if is_uniform else law):
            if least is None:
                self.first, self.child, least = basis, np.maximum(basis.child, 0), magnitude
            else:
                better = magnitude < least
                np.maximum(basis.child, 0, out=self.child, where=better)
                least = np.minimum(least, magnitude)
                self.sources = {other: taken & ~better for other, taken in self.sources.items()} | {
                    basis: better | self.sources.get(basis, False)
                }
            noise = least / limit - _UNDERFLOW
            doubtful = noise > self.child
            if not doubtful.any() or resolved(self.child, noise):
                return
        self.recomputed = doubtful
        np.copyto(self.child, square(POSITIVE, parent, law, FLOAT64, doubtful), where=doubtful)

    def change(self, direction: Array) -> Array:
        """The derivative along a direction, each entry by the method that gave the child's."""
        change = self.first.child_change(direction)
        for basis, taken in self.sources.items():
            if basis is not self.first and taken.any():
                np.copyto(change, basis.child_change(direction), where=taken)
        if self.recomputed is not None:
            direct = contract(POSITIVE, [direction, self.parent, self.law], FLOAT64, self.recomputed)
            np.copyto(change, direct, where=self.recomputed)
        change *= 2
        return change


def _attempts(parent: Array, law: Array | None) -> Iterator[tuple[Basis, Array]]:
    """Bases with their magnitudes, starting with the one that would cancel less if loci were independent."""
    q = allele_sums(parent)
    q /= q.sum(axis=1, keepdims=True)
    rare = q.min(axis=1)
    string_first = np.prod((1 + rare) / (1 - rare)) <= np.prod(3 - 2 * rare)

    def about_the_commonest() -> tuple[Basis, Array]:
        basis = Basis(np.eye(2)[q.argmax(axis=1)], parent, law)
        return basis, basis.magnitude_about_a_string()

    if string_first:
        yield about_the_commonest()
    centred = Basis(q, parent, law)
    yield centred, centred.magnitude_bound()
    if not string_first:
        yield about_the_commonest()
    yield centred, centred.magnitude()
