"""Crossover in 3^ℓ terms, with a check on every entry.

Take each locus from frequencies (a0, a1) to moments (a0 + a1, q0 a1 − q1 a0), where q0 + q1 = 1. Whatever q is,
crossover becomes a convolution over disjoint sets of loci. Vose's Walsh basis is q = (1/2, 1/2). But the way back
subtracts, and its rounding noise on a rare, fit string would be amplified by selection.

So q is either the commonest alleles or the allele frequencies, and the same sums without their minus signs give
each entry's *magnitude*, to which its rounding error is proportional. A basis is accepted only if no entry is too
small for its magnitude. Where neither is, loci are taken one at a time by the sum that has no negative term.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from fullmodel.contraction import PLAIN, POSITIVE, WEIGHTED, contract, split, split_square, square, with_fixed
from fullmodel.formulas import allele_sums, independent_loci
from fullmodel.transforms import per_locus
from gacore.compilation import compiled
from gacore.scalars import Array

_UNDERFLOW = 1e-285
_LONGEST_UNSPLIT = 13
"""Up to here the positive sum costs less than trying the bases again on its parts."""


def cancellation_limits(length: int) -> tuple[float, float]:
    """The largest magnitude of an entry and of the whole population, each in units of its value.

    Independent loci reach 2.45^ℓ and 1.76^ℓ in the better basis. Times 2^−53, the limit for an entry is 5e-11 at
    ℓ = 12, 2e-9 at ℓ = 16 and 8e-8 at ℓ = 20, and for the whole it is 1e-13, 1e-12 and 1e-11.
    """
    return 8 * 2.5**length, 10 ** (length / 4)


class Basis:
    """The children of one parent with itself, or of two, through moments about q: a row (q0, q1) for each locus."""

    def __init__(self, q: Array, parents: Sequence[Array], distribution: Array, is_uniform: bool) -> None:
        self.q, self.parents, self.distribution, self.is_uniform = q, parents, distribution, is_uniform
        self.forward, self.back = np.ones((2, len(q), 2, 2))
        self.forward[:, 1] = q[:, ::-1] * (-1, 1)
        self.back[:, :, 0], self.back[:, :, 1] = q, (-1, 1)
        if is_uniform:  # such a distribution weighs a set of loci by its total times 2^−size, which the way back can do
            self.back[:, :, 1] /= 2
            self.back[0] *= distribution[0] * len(distribution)
        self.moments = [per_locus(self.forward, parent) for parent in parents]
        self.child_moments = self._convolve(self.moments)
        self.child = np.maximum(per_locus(self.back, self.child_moments), 0)

    def _convolve(self, factors: Sequence[Array]) -> Array:
        scheme, distribution = (PLAIN, None) if self.is_uniform else (WEIGHTED, self.distribution)
        if len(factors) == 1:
            return square(scheme, factors[0], distribution)
        return contract(scheme, factors if distribution is None else [*factors, distribution])

    def change(self, direction: Array) -> Array:
        """The derivative of the children of a parent with itself."""
        return per_locus(self.back, self._with_parent(per_locus(self.forward, direction)))

    @cached_property
    def _with_parent(self) -> Callable[[Array], Array]:
        twice = 2 * self.moments[0]
        return with_fixed(PLAIN, [twice]) if self.is_uniform else with_fixed(WEIGHTED, [twice, self.distribution])

    @cached_property
    def last_magnitude(self) -> Array:
        """That of the way back alone. If q is 0 or 1 it is the whole, because each moment's terms have one sign."""
        return per_locus(np.abs(self.back), np.abs(self.child_moments))

    def magnitudes(self) -> Iterator[Array]:
        """Upper bounds, the cheapest first."""
        spread = 2 * self.q.prod(axis=1, keepdims=True)
        if not spread.any():
            yield self.last_magnitude
            return
        # If the parents' moments are at most K Π spread and K' Π spread, then the child's are at most K K' Π spread.
        absolute = [per_locus(np.abs(self.forward), parent) for parent in self.parents]
        product = compiled(independent_loci)(np.hstack([np.ones_like(spread), spread]))
        if spread.prod() > 1e-100:
            excess = [(moments / product).max() for moments in absolute]
            yield excess[0] * excess[-1] * self.distribution.sum() * compiled(independent_loci)(self.q + spread)
        yield per_locus(np.abs(self.back), self._convolve(absolute))


class CheckedCrossover:
    """Crossover by the quickest method that resolves every entry."""

    def __init__(self, length: int, is_uniform: bool) -> None:
        self.entry_limit, self.total_limit = cancellation_limits(length)
        self.is_uniform = is_uniform

    def square(
        self, parent: Array, distribution: Array, swamped: Callable[[Array, Array], bool]
    ) -> tuple[Array, Callable[[Array], Array]]:
        """The children of a population, and their derivative along a direction.

        `swamped(child, noise)` may accept entries that are noisy, because the rest of the generation adds far more.
        """
        if (basis := self._resolving_basis([parent], distribution, swamped)) is not None:
            return basis.child, basis.change

        def change(direction: Array) -> Array:
            if len(parent) <= 1 << _LONGEST_UNSPLIT:
                return contract(POSITIVE, [2 * direction, parent, distribution])
            gain, loss = (self._children([np.maximum(sign * direction, 0), parent, distribution]) for sign in (2, -2))
            return gain - loss

        return split_square(parent, distribution, self._children), change

    def change(self, parent: Array, distribution: Array) -> Callable[[Array], Array] | None:
        """The derivative that `square` gives, if a basis resolves every child."""
        basis = self._resolving_basis([parent], distribution, lambda child, noise: False)
        return None if basis is None else basis.change

    def _children(self, operands: Sequence[Array]) -> Array:
        *parents, distribution = operands
        if len(distribution) <= 1 << _LONGEST_UNSPLIT or not parents[0].any():
            return contract(POSITIVE, operands)
        basis = self._resolving_basis(parents, distribution, lambda child, noise: False)
        return split(POSITIVE, operands, self._children) if basis is None else basis.child

    def _resolving_basis(
        self, parents: Sequence[Array], distribution: Array, swamped: Callable[[Array, Array], bool]
    ) -> Basis | None:
        for q in _centres(parents):
            basis = Basis(q, parents, distribution, self.is_uniform)
            if basis.last_magnitude.sum() > self.total_limit * basis.child.sum():
                continue
            for magnitude in basis.magnitudes():
                noise = magnitude / self.entry_limit - _UNDERFLOW
                if (noise <= basis.child).all() or swamped(basis.child, noise):
                    return basis
        return None


def _centres(parents: Sequence[Array]) -> list[Array]:
    """The commonest alleles and the allele frequencies. First is the one that cancels less for independent loci."""
    sums = [allele_sums(parent) for parent in parents]
    q = np.add.reduce([each / (each[:, :1] + each[:, 1:]) for each in sums]) / len(sums)
    rare, commonest = q.min(axis=1), np.eye(2)[q.argmax(axis=1)]
    return [commonest, q] if ((1 + rare) / ((1 - rare) * (3 - 2 * rare))).prod() <= 1 else [q, commonest]
