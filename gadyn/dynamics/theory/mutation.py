"""Mutation alone, as a matrix M on an engine's classes, with M[i, j] the chance that j becomes i."""

from functools import cached_property, lru_cache
from math import log

import numpy as np

from fullmodel import per_locus
from gacore.arithmetic import FLOAT64, Arithmetic, Digits
from gacore.compilation import compiled, formula
from gacore.engine import Engine
from gacore.ga import GA
from gacore.mutation import BitFlip
from gacore.partitions import Partition, Strings, UnitationClasses
from gacore.scalars import Array
from gacore.selection.rules import RandomSelection
from gadyn.numerics.tolerances import EPSILON, TINY


class MutationOperator:
    """Every built-in mutation is reversible among classes that lead to each other: M[i, j] π[j] = M[j, i] π[i]."""

    def __init__(self, model: Engine) -> None:
        self.model, self.space = model, model.space
        mutation = model.ga.mutation
        self.rates = FLOAT64.array(mutation.locus_rates(model.length)) if isinstance(mutation, BitFlip) else None
        """For bit flips, the rates of 0→1 and of 1→0 at each locus."""

    @property
    def mixes(self) -> bool:
        """Whether every string is known to become every other."""
        return self.rates is not None and bool(((self.rates > 0) & (self.rates < 1)).all())

    @property
    def is_one_way(self) -> bool:
        """Whether no string is known to come back once it has changed."""
        return self.rates is not None and not self.rates.all(axis=0).any()

    def has_zeros_of(self, other: MutationOperator) -> bool:
        """Whether the same entries of the two matrices are known to be 0."""
        if self.rates is None or other.rates is None:
            return self is other
        return all(np.array_equal(self.rates == rate, other.rates == rate) for rate in (0, 1))

    @property
    def is_semidefinite(self) -> bool:
        return self.rates is not None and bool((self.rates.sum(axis=0) <= 1).all())

    def engine(self, arithmetic: Arithmetic) -> Engine:
        ga = GA(self.model.ga.landscape, RandomSelection(), None, self.model.ga.mutation)
        return self.model.on(self.space, ga, arithmetic, self.model if arithmetic.is_float else None)

    @cached_property
    def _alone(self) -> Engine:
        return self.engine(FLOAT64)

    @cached_property
    def _locus_matrices(self) -> Array | None:
        if self.rates is None or not isinstance(self.space, Strings):
            return None
        return np.array([[[1 - up, down], [up, 1 - down]] for up, down in self.rates.T])

    def apply(self, vector: Array) -> Array:
        """M v. An engine takes only populations, so there the gains and the losses mutate apart."""
        if self._locus_matrices is not None:
            return per_locus(self._locus_matrices, vector)
        gains = np.maximum(vector, 0)
        image = np.zeros(len(vector))
        for sign, part in ((1, gains), (-1, gains - vector)):
            if total := part.sum():
                image += sign * total * self._alone.advance(part / total)
        return image

    @cached_property
    def log_balance(self) -> Array:
        """log π."""
        if self.rates is None or np.array_equal(*self.rates):
            return log_class_sizes(self.space)
        up, down = np.log(np.where(self.rates.all(axis=0), self.rates, 1))
        balance: Array = log_class_sizes(self.space) + representatives(self.space) @ (up - down)
        return balance

    @cached_property
    def log_unchanged(self) -> Array:
        """The logarithm of the chance that no bit flips, which is at most M[j, j]."""
        space = self.space
        if self.rates is None:
            zeros = space.index("0" * space.length)
            return np.full(space.size, np.log(self.apply(space.vertex(zeros))[zeros]))
        of_zero, of_one = np.log1p(-self.rates)
        if np.array_equal(of_zero, of_one):
            return np.full(space.size, of_zero.sum())
        if isinstance(space, UnitationClasses):
            total: Array = np.cumsum([0, *of_one]) + np.cumsum([0, *of_zero])[::-1]
            return total
        return np.where(representatives(space), of_one, of_zero).sum(axis=1)  # type: ignore[no-any-return]

    @cached_property
    def logs(self) -> Array:
        """log M. No entry underflows, and one beside 1 keeps its distance from 1."""
        if self.rates is not None and isinstance(self.space, Strings):
            logs = np.zeros((1, 1))
            for up, down in self.rates.T:
                locus = np.array([[np.log1p(-up), np.log(down)], [np.log(up), np.log1p(-down)]])
                logs = (logs[:, None, :, None] + locus[None, :, None, :]).reshape(2 * len(logs), -1)
            return logs
        if self.rates is not None and isinstance(self.space, UnitationClasses):
            return log_bit_flips(self.space.length, *self.rates[:, 0])
        if self.rates is None or self._least_chance() > TINY / EPSILON:
            logs = np.log([self._alone.advance(vertex) for vertex in np.eye(self.space.size)]).T
        else:
            engine = self.engine(numbers := Digits(1))
            columns = [engine.advance(engine.vertex(index)) for index in range(self.space.size)]
            logs = np.frompyfunc(numbers.context.log, 1, 1)(columns).astype(float).T
        return _with_exact_diagonal(logs)

    def _least_chance(self) -> float:
        assert self.rates is not None
        chances = np.vstack([self.rates, 1 - self.rates])
        return float(chances.min(axis=0, where=chances > 0, initial=1).prod())


@lru_cache(maxsize=4)
def log_class_sizes(space: Partition) -> Array:
    return np.zeros(space.size) if isinstance(space, Strings) else np.array(list(map(log, space.class_sizes())))


@lru_cache(maxsize=2)
def representatives(space: Partition) -> Array:
    return space.representatives()


def log_bit_flips(length: int, up: float, down: float) -> Array:
    """log M on unitation classes."""
    return _with_exact_diagonal(compiled(_log_rows)(length, up, down).T)


def _with_exact_diagonal(logs: Array) -> Array:
    """A chance of staying that is beside 1 is taken from the chances of leaving."""
    staying = logs.diagonal().copy()
    if staying.max() > -log(2):
        np.fill_diagonal(logs, -np.inf)
        np.fill_diagonal(logs, np.where(staying > -log(2), np.log1p(-np.exp(logs).sum(axis=0)), staying))
    return logs


@formula
def _log_rows(length: int, up: float, down: float) -> Array:
    """Row i has the logarithms of the coefficients of (down + (1 − down) t)^i (1 − up + up t)^(ℓ − i), in O(ℓ²).

    They obey a recurrence of three terms, which is run inwards from both ends for as long as it only adds.
    """
    logs = np.full((length + 1, length + 1), -np.inf)
    loses, keeps, stays, gains = np.log(down), np.log1p(-down), np.log1p(-up), np.log(up)
    same, swapped = (1 - up) * (1 - down), up * down
    for i in range(length + 1):
        row, rest = logs[i], length - i
        if min(loses, keeps, stays, gains) == -np.inf:  # one factor is a power of t, and the other a binomial
            certain = up == 0 or up == 1
            count, first = (i, rest * int(up)) if certain else (rest, i * int(1 - down))
            one, zero, log_ways = keeps if certain else gains, loses if certain else stays, 0.0
            for k in range(count + 1):
                row[first + k] = log_ways + (k * one if k else 0.0) + ((count - k) * zero if k < count else 0.0)
                log_ways += np.log((count - k) / (k + 1))
            continue
        middle = int((i * same + rest * swapped) / (same + swapped))
        for ones, end, low, high, way in ((i, middle, loses, stays, 1), (rest, length - middle - 1, gains, keeps, -1)):
            # Without the powers of `low` and `high` the coefficients are `value` × 2^`power`.
            value, ratio, power = 1.0, np.inf, 0
            for j in range(end + 1):
                scale = (ones - j) * low + (length - ones - j) * high
                row[j if way == 1 else length - j] = np.log(value) + power * np.log(2) + scale
                middle_term = (ones - j) * same + (length - ones - j) * swapped
                ratio = (middle_term + (length - j + 1) * same * swapped / ratio) / (j + 1)
                value *= ratio
                while 0 < value < 1 / 2**32 or value > 2**32:
                    shift = 32 if value > 1 else -32
                    value, power = value * 2.0**-shift, power + shift
    return logs
