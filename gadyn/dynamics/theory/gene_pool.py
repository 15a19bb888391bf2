"""The gene pool at rate 1 on unitation classes.

Every child is in linkage equilibrium, so a population is binomial with one allele frequency q, here given by its
log-odds z. Selection multiplies class k by φ[k], and so adds to q

    Δ = q (1 − q) Σ b[k] (φ[k + 1] − φ[k]),

where b is binomial on ℓ − 1 loci. Classes that tie add exactly nothing. With mutation rates u and d, a fixed point has
(1 − u − d) Δ + u (1 − q) − d q = 0. The derivative on strings has only two eigenvalues that are not 0: one along q,
and one along the differences between the loci's frequencies.
"""

from functools import cached_property
from itertools import pairwise
from math import ceil, log, pi, sqrt
from typing import NamedTuple

import numpy as np

from gacore.crossover import GenePool
from gacore.engine import Engine
from gacore.mutation import BitFlip
from gacore.partitions import UnitationClasses
from gacore.scalars import Array
from gacore.selection import rules
from gadyn.dynamics.points import FixedPoint
from gadyn.dynamics.theory.mutation import log_class_sizes
from gadyn.dynamics.theory.points import listed_point
from gadyn.numerics.nonnegative import UnresolvedError, log_sum
from gadyn.numerics.roots import all_roots
from gadyn.numerics.tolerances import EPSILON, RESOLVED, SAFETY, TINY

type Rate = float | Array


def is_gene_pool(model: Engine) -> bool:
    """A user's rule is left out, since nothing says how narrow its features are."""
    ga = model.ga
    pooled = (type(ga.crossover) is GenePool and ga.crossover.rate == 1) or ga.length == 1
    built_in = type(ga.selection).__module__ == rules.__name__
    return pooled and built_in and isinstance(model.space, UnitationClasses) and isinstance(ga.mutation, BitFlip)


def mutation_rates(model: Engine) -> tuple[float, float]:
    assert isinstance(model.ga.mutation, BitFlip)
    (up,), (down,) = model.ga.mutation.locus_rates(1)
    return float(up), float(down)


class Selected(NamedTuple):
    """What selection does at some log-odds. Each pair of rows is a sum, and the size of the terms in it."""

    logits: Array
    log_unit: Array
    shift: Array
    """Δ, in units of exp(`log_unit`)."""
    excesses: Array
    """The two eigenvalues of selection and crossover, less 1."""

    def change(self, up: Rate, down: Rate) -> Array:
        """The change in q over a generation, relative to the size of its terms."""
        log_ones, log_zeros = -np.logaddexp(0, -self.logits), -np.logaddexp(0, self.logits)
        gained, lost = np.log(up) + log_zeros, np.log(down) + log_ones
        level = np.maximum(np.maximum(gained, lost), self.log_unit)
        selection, flow = np.exp(self.log_unit - level), np.exp(gained - level) + np.exp(lost - level)
        # u (1 − q) − d q, which keeps its digits beside q = 1/2.
        balance = np.nan_to_num(np.tanh((np.log(np.divide(up, down)) - self.logits) / 2))
        total: Array = (1 - up - down) * selection * self.shift[0] + flow * balance
        total /= np.abs(1 - up - down) * selection * self.shift[1] + flow + TINY
        return total

    def growth(self, up: Rate, down: Rate) -> Array:
        """Each eigenvalue of a generation less 1, with the size of its terms."""
        kept = 1 - up - down
        return np.array([kept * self.excesses[:, 0] - (up + down), np.abs(kept) * self.excesses[:, 1] + (up + down)])

    def margins(self, up: Rate, down: Rate) -> Array:
        """log |λ| of each eigenvalue, or 0 where rounding hides its sign."""
        excesses, sizes = self.growth(up, down)
        margins = np.where(excesses > -1, np.log1p(excesses), np.log(np.abs(1 + excesses)))
        return np.where(np.abs(margins) > SAFETY * EPSILON * np.minimum(sizes, 1), margins, 0.0)


class GenePoolTheory:
    """The part of the map that does not depend on the mutation rates."""

    def __init__(self, model: Engine) -> None:
        self.model, self.length, self.selector = model, model.length, model.selector
        self.ones = np.arange(self.length + 1)
        self.noise = SAFETY * EPSILON * (SAFETY + self.length)
        """That of a sum relative to its terms, each of which comes from logarithms."""
        self.log_weights = self.selector.log_weights if self.selector.selection.is_linear else None
        self.reach = -4 * log(EPSILON)
        """Past these log-odds, selection acts as it does beside the vertex."""
        if self.log_weights is not None:
            self.log_weights = self.log_weights - self.log_weights.max()
            self.reach -= self.log_weights[self.log_weights > -np.inf].min()

    def _log_populations(self, logits: Array) -> Array:
        log_ones, log_zeros = -np.logaddexp(0, -logits[:, None]), -np.logaddexp(0, logits[:, None])
        logs: Array = log_class_sizes(self.model.space) + self.ones * log_ones + self.ones[::-1] * log_zeros
        return logs

    def population(self, logit: float) -> Array:
        if np.isinf(logit):
            return self.model.vertex(0 if logit < 0 else self.length)
        state: Array = np.exp(self._log_populations(np.array([logit]))[0])
        state /= state.sum()
        return state

    @property
    def describes_the_step(self) -> bool:
        """Whether the engine, which may be a user's, steps as the theory assumes."""
        state, (up, down) = self.population(1 / pi), mutation_rates(self.model)
        share = float(self.selector.select(state)[0] @ self.ones) / self.length
        logit = np.log((share * (1 - down) + (1 - share) * up) / (share * down + (1 - share) * (1 - up)))
        return bool(np.abs(self.model.advance(state) - self.population(logit)).sum() < RESOLVED)

    def selected(self, logits: Array, *, slopes: bool = True) -> Selected:
        length, below = self.length, self.ones[:-1]
        log_p = self._log_populations(logits)
        log_ones, log_zeros = -np.logaddexp(0, -logits[:, None]), -np.logaddexp(0, logits[:, None])
        q, rest = np.exp(log_ones), np.exp(log_zeros)
        # Each difference between factors is exp(log_steps) times `steps`, and its derivative by z that times `bends`.
        if (weights := self.log_weights) is not None:
            log_factors = weights - log_sum(log_p + weights)[:, None]
            steps = np.nan_to_num(np.tanh(np.diff(weights) / 2))
            log_steps = np.where(steps, np.logaddexp(log_factors[:, 1:], log_factors[:, :-1]), -np.inf)
        else:
            populations = np.exp(log_p)
            factors = np.array([self.selector.select(p)[1] for p in populations])
            differ = np.diff(self.selector.fitness if self.selector.selection.is_smooth else factors) != 0
            sums = np.where(differ, factors[:, 1:] + factors[:, :-1] + TINY, np.inf)
            steps, log_steps = np.diff(factors) / sums, np.where(differ, np.log(sums), -np.inf)
        log_terms = log_p[:, :-1] + np.log(1 - below / length) + log_ones + log_steps
        log_unit = log_terms.max(axis=1, initial=-1 / TINY)
        terms = np.exp(log_terms - log_unit[:, None])
        shift = np.array([(terms * steps).sum(axis=1), terms.sum(axis=1)])
        if not slopes:
            return Selected(logits, log_unit, shift, np.empty(0))
        if weights is None:
            moves, level_of = populations * (self.ones * rest - self.ones[::-1] * q), self.selector.level_of
            pairs = zip(populations, moves, strict=True)
            changes = np.array([self.selector.slopes(p).along(np.bincount(level_of, v)) for p, v in pairs])[:, level_of]
            bends, bend_sizes = np.diff(changes) / sums, np.hypot(changes[:, 1:], changes[:, :-1]) / sums
        else:
            bends, bend_sizes = (length * (np.exp(log_unit) * row)[:, None] for row in shift)
            bends = -bends * steps
        rising, falling = (below + 1) * rest, (length - below) * q
        gaining, losing = (count / max(length - 1, 1) for count in (below[::-1] * rest, below * q))
        parts = [
            [(rising - falling) * steps + bends, rising + falling + np.hypot(1, bend_sizes)],
            [(gaining - losing) * steps, gaining + losing],
        ]
        unit = np.exp(np.minimum(log_unit - (log_ones + log_zeros)[:, 0], -log(TINY) - SAFETY))
        excesses = (np.array(parts) * terms).sum(axis=-1) * unit
        if weights is not None:
            excesses[0] = _better(
                excesses[0], _variance(log_p + log_factors) - log(length) - (log_ones + log_zeros)[:, 0]
            )
        if length == 1:
            excesses[1] = [[-1], [1]]
        return Selected(logits, log_unit, shift, excesses)

    def at(self, logit: float) -> Selected:
        """At a vertex this is the limit towards it, since sigma scaling has no derivative there."""
        found = self.selected(np.array([np.copysign(self.reach, logit) if np.isinf(logit) else logit]))
        if np.isinf(logit):
            found.excesses[found.excesses[:, 1, 0] < EPSILON**1.5] = 0
        return found

    def has_vertex(self, side: int, rate: float) -> bool:
        """Whether all zeros (−1) or all ones (1) is a fixed point, given the rate at which its bits flip."""
        return rate == 0 and (self.log_weights is None or self.log_weights[0 if side < 0 else -1] > -np.inf)

    def bounds(self, *rates: tuple[float, float]) -> tuple[float, float]:
        """Log-odds outside which no fixed point lies but a vertex: after mutation, q is between u and 1 − d."""
        up, down = np.array(rates).T
        limits = np.concatenate([np.log(up) - np.log1p(-up), np.log1p(-down) - np.log(down)])
        reach = max(self.reach, np.abs(limits[np.isfinite(limits)]).max(initial=0) + self.reach / 4)
        low, high = np.clip([limits.min() - 1, limits.max() + 1], -reach, reach)
        return min(float(low), -1), max(float(high), 1)

    @cached_property
    def _scale(self) -> Array:
        """Log-odds that are three standard deviations of the population apart, and that double towards the vertices."""
        angles = np.linspace(0, pi / 2, 2 * ceil(pi * sqrt(self.length) / 6) + 2)[1:-1]
        middle = 2 * np.log(np.tan(angles))
        tail = middle[-1] + 2.0 ** np.arange(1, 40)
        return np.concatenate([-tail[::-1], middle, tail])

    def breaks(self, low: float, high: float, kinks: list[float]) -> list[float]:
        return [low, *sorted(z for z in {*self._scale.tolist(), *kinks} if low < z < high), high]

    def kinks(self, low: float, high: float) -> list[float]:
        """The log-odds at which selection is not smooth. Those of classes that tie come once."""
        if not (size := np.abs(self.selector.kinks(self.population(1 / pi))).max(initial=0)):
            return []

        def gaps(logits: Array) -> Array:
            return np.array([self.selector.kinks(p) / size for p in np.exp(self._log_populations(logits))])

        found = [z for z, _ in all_roots(gaps, self.breaks(low, high, []), self.noise, may_vanish=True)]
        return found[:1] + [z for before, z in pairwise(found) if z - before > self.noise]

    def roots(self, up: float, down: float, breaks: list[float]) -> list[float]:
        """The log-odds of the fixed points that are not vertices."""
        found = all_roots(lambda z: self.selected(z, slopes=False).change(up, down)[:, None], breaks, self.noise)
        return [z for z, _ in found]

    def fixed_points(self) -> list[FixedPoint]:
        up, down = mutation_rates(self.model)
        low, high = self.bounds((up, down))
        logits = self.roots(up, down, self.breaks(low, high, self.kinks(low, high)))
        for side, rate, end in ((-1, up, low), (1, down, high)):
            # At the bounds q moves inwards, unless a vertex attracts. Otherwise a root lies further out.
            repulsion = 1.0
            if self.has_vertex(side, rate):
                logits.append(side * np.inf)
                repulsion = self.at(side * np.inf).growth(up, down)[0, 0, 0]
            if side * repulsion * self.selected(np.array([end])).change(up, down)[0] > 0:
                raise UnresolvedError("a fixed point is too close to a vertex")
        return [self._point(logit, up, down) for logit in logits]

    def _point(self, logit: float, up: float, down: float) -> FixedPoint:
        there, eigenvalues = self.at(logit), np.zeros(self.length, complex)
        (excess, size), margins = there.growth(up, down)[:, 0, 0], there.margins(up, down)[:, 0]
        eigenvalues[0], error = 1 + excess, 0.0 if np.isinf(logit) else float(self.noise * (1 + size / abs(excess)))
        inner, margin = float(margins[0]), float(margins.max())
        return listed_point(self.model, self.population(logit), eigenvalues, inner, margin, error)


def _variance(log_shares: Array) -> Array:
    """The logarithm of the variance of each row's index."""
    offsets = np.arange(log_shares.shape[1]) - log_shares.argmax(axis=1, keepdims=True)
    offsets = offsets - (np.exp(log_shares) * offsets).sum(axis=1, keepdims=True)
    return log_sum(log_shares + 2 * np.log(np.abs(offsets)))


def _better(excess: Array, log_slope: Array) -> Array:
    """Under strong selection the differences cancel, and the slope is better had from the parents' variance."""
    slope = np.exp(np.minimum(log_slope, -log(TINY) - SAFETY))
    return np.array([np.where(excess[1] < slope + 1, excess[0], slope - 1), 1 / (1 / excess[1] + 1 / (slope + 1))])
