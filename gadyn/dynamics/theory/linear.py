"""Linear selection without crossover.

A generation multiplies by A = M diag(w) and rescales, so the fixed points are the non-negative eigenvectors of A. A
communicating class has one if it grows faster than every class that it leads to (Frobenius–Victory). The eigenvalues
of the derivative there are the other eigenvalues of A, divided by that class's root.
"""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from itertools import groupby
from math import log, ulp

import numpy as np

from gacore.arithmetic import Digits
from gacore.compilation import compiled, formula
from gacore.engine import Engine
from gacore.partitions import Strings, UnitationClasses
from gacore.scalars import Array
from gadyn.dynamics.judging import not_isolated
from gadyn.dynamics.points import FixedPoint
from gadyn.dynamics.stability import outer_margin
from gadyn.dynamics.theory.asymmetry import asymmetric_margin
from gadyn.dynamics.theory.communicating import Classes, Roots, communicating_classes, walks
from gadyn.dynamics.theory.mutation import MutationOperator, log_class_sizes
from gadyn.dynamics.theory.points import listed_point
from gadyn.numerics.eigenvalues import by_modulus
from gadyn.numerics.nonnegative import Dense, Implicit, Nonnegative, UnresolvedError, log_sum
from gadyn.numerics.perron import Perron, Structure, gap_below, perron
from gadyn.numerics.tolerances import ACCURACY, EPSILON, RESOLVED, ROUGH, SAFETY, TINY

LARGEST_DENSE, _LARGEST_CHEAP = 1024, 128
_NEGLIGIBLE = log(EPSILON / SAFETY)


def is_linear(model: Engine) -> bool:
    ga = model.ga
    idle = ga.crossover is None or ga.crossover.rate == 0 or ga.length == 1
    return ga.selection.is_linear and (idle or getattr(ga.crossover, "bias", None) in (0, 1))


class LinearTheory:
    """The fixed points of one model, by class. It raises `UnresolvedError` where they are out of reach."""

    def __init__(
        self, model: Engine, accuracy: float, *, all_eigenvalues: bool, previous: LinearTheory | None = None
    ) -> None:
        self.model, self.accuracy, self.mutation = model, accuracy, MutationOperator(model)
        if previous is not None and previous.model.ga.mutation is model.ga.mutation:
            self.mutation = previous.mutation
        self.viable = np.flatnonzero(model.selector.log_weights > -np.inf)
        self.log_weights = model.selector.log_weights[self.viable]
        self.dense = model.space.size <= LARGEST_DENSE
        if isinstance(model.space, Strings) and self.mutation.mixes and not all_eigenvalues:
            self.dense = model.space.size <= _LARGEST_CHEAP
        same = (
            previous and np.array_equal(previous.viable, self.viable) and self.mutation.has_zeros_of(previous.mutation)
        )
        self.classes: Classes = previous.classes if previous and same else self._classes()
        self._solved: dict[int, tuple[Nonnegative, Perron]] = {}

    def is_like(self, other: LinearTheory) -> bool:
        """Whether the two have the same classes, linked in the same way."""
        if self.classes is other.classes:
            return True
        ours, theirs = (
            [np.asarray(part).tobytes() for part in (each.viable, *each.classes.members, *each.classes[1:])]
            for each in (self, other)
        )
        return ours == theirs

    def mutated(self, selected: Array) -> Array:
        """The children of parents that are given on the viable states, in rows."""
        if self.dense:
            children: Array = selected @ np.exp(self.mutation.logs.T[self.viable])
            return children
        parents = np.zeros((len(selected), self.model.space.size))
        parents[:, self.viable] = selected
        return np.array(list(map(self.mutation.apply, parents)))

    @property
    def describes_the_step(self) -> bool:
        """Whether the engine, which may be a user's, steps a random population as the theory assumes."""
        state = np.random.default_rng(0).random(self.model.space.size)
        selected = state[self.viable] * np.exp(self.log_weights - self.log_weights.max())
        expected = self.mutated(selected[None] / selected.sum())[0]
        return bool(np.abs(self.model.advance(state / state.sum()) - expected).sum() < RESOLVED)

    def _among_viable(self, vector: Array) -> Array:
        if len(vector) == self.model.space.size:
            return self.mutation.apply(vector)
        image: Array = self.mutated(vector[None])[0, self.viable]
        return image

    @cached_property
    def _logs(self) -> Array:
        logs = self.mutation.logs
        return logs if len(self.viable) == len(logs) else logs[self.viable][:, self.viable]

    def _classes(self) -> Classes:
        size = len(self.viable)
        if self.dense and not self.mutation.mixes:
            return communicating_classes(self._logs > -np.inf)
        reached = np.ones((2, size), dtype=bool)
        if not self.mutation.mixes:
            one_way = self.mutation.rates is not None and not self.mutation.rates.all()
            if one_way or not (reached := walks(self._among_viable, size)).any(axis=0).all():
                raise UnresolvedError("the model is too large to take apart into communicating classes")
        return Classes([np.arange(size)], np.zeros((1, 1), dtype=bool), [not reached.all()], np.zeros(1, int))

    def _halves(self, members: Array) -> tuple[Array, Array]:
        """log √w and log √π in a class, each at most 0. With y = x √(w/π), the class's matrix is symmetric."""
        weights, balance = self.log_weights[members], self.mutation.log_balance[self.viable[members]]
        return (weights - weights.max()) / 2, (balance - balance.max()) / 2

    def _symmetrised(self, members: Array) -> Nonnegative:
        weights, balance = self._halves(members)
        if self.dense:
            logs = self._logs if len(members) == len(self.viable) else self._logs[np.ix_(members, members)]
            return Dense((logs + logs.T) / 2 + (weights + weights[:, None]))
        before, after = np.exp(weights + balance), np.exp(weights - balance)
        diagonal = np.exp(self.mutation.log_unchanged[self.viable] + 2 * weights)
        if balance.min() < log(TINY) / 4 or (weights.min() < log(TINY) / 4 and diagonal.max() < EPSILON):
            raise UnresolvedError("the model is too large for numbers beyond float64's range")
        return Implicit(lambda v: after * self._among_viable(before * v), diagonal, 0.0)

    def _orbits(self, members: Array) -> Array:
        labels = np.arange(self.model.space.size)
        while True:
            before = labels
            for permutation in self.model.symmetry.permutations():
                labels = np.minimum(labels, labels[permutation])
            if np.array_equal(before, labels):
                return labels[self.viable[members]]

    def _precisely(self, members: Array, log_unit: float, numbers: Digits) -> Callable[[Array], Array]:
        model, mutation = self.model.with_arithmetic(numbers), self.mutation.engine(numbers)
        exp, states = np.frompyfunc(numbers.context.exp, 1, 1), self.viable[members]
        factors = model.selector.select(model.uniform())[1][states]
        weights, balance = self._halves(members)
        scale, factors = exp(balance - weights), factors / factors.max() * exp(-log_unit)

        def apply(vector: Array) -> Array:
            parents = numbers.zeros(model.space.size)
            parents[states] = vector * scale * factors
            image: Array = mutation.advance(parents)[states] * parents.sum() / scale
            return image

        return apply

    def _solve(self, index: int) -> tuple[Nonnegative, Perron]:
        if index not in self._solved:
            members = self.classes.members[index]
            matrix = self._symmetrised(members)
            structure = Structure(partial(self._orbits, members), partial(self._precisely, members, matrix.log_unit))
            # An entry can be dropped once it would not show in the population, unless something descends from it.
            floor = log(TINY) + self._halves(members)[1].min() + matrix.log_unit / 2
            shallow = len(self.classes.members) == 1 and self.mutation.is_semidefinite
            try:
                self._solved[index] = matrix, perron(matrix, structure, self.accuracy, floor if shallow else -np.inf)
            except UnresolvedError:
                if self.dense or self.model.space.size > LARGEST_DENSE:
                    raise
                self.dense = True  # which takes any number of symmetric ties
                return self._solve(index)
        return self._solved[index]

    @cached_property
    def roots(self) -> Roots:
        first = self.classes.first
        if self.dense and not self.mutation.is_one_way:
            rests = self._logs.diagonal()[first]
        else:
            rests = self.mutation.log_unchanged[self.viable[first]]
        roots = Roots(self.log_weights[first], rests, -EPSILON * np.nan_to_num(rests, neginf=0))
        for index, members in enumerate(self.classes.members if len(first) < len(self.viable) else ()):
            if len(members) > 1:
                matrix, found = self._solve(index)
                rest = np.log1p(found.excess) if matrix.top == 1 else np.log(matrix.top + found.excess)
                roots.weights[index], roots.errors[index] = self.log_weights[members].max(), found.error
                rests[index] = matrix.log_unit + rest
        return roots

    @cached_property
    def clear_leads(self) -> Array:
        return self.roots.clear_leads()

    @cached_property
    def _least_leads(self) -> Array:
        least: Array = self.clear_leads.min(axis=1, where=~np.eye(len(self.clear_leads), dtype=bool), initial=np.inf)
        return least

    @cached_property
    def founders(self) -> Array:
        """The classes that have a fixed point."""
        outgrown = (self.classes.leads_to & (self.clear_leads <= 0)).any(axis=1)
        return np.flatnonzero(~outgrown & (self.roots.rests > -np.inf))

    @property
    def leaders(self) -> Array:
        """The `founders` that no class outgrows."""
        leaders: Array = self.founders[self._least_leads[self.founders] >= 0]
        return leaders

    @property
    def is_isolated(self) -> bool:
        ties = np.count_nonzero(self.clear_leads[np.ix_(self.founders, self.founders)] == 0)
        return int(ties) == len(self.founders)

    def populations(self, founders: Array) -> Array:
        """The fixed point of each of these classes, in rows."""
        classes = self.classes.members
        selected = np.full((len(founders), len(self.viable)), -np.inf)
        for row, index in zip(selected, founders.tolist(), strict=True):
            members = classes[index]
            row[members] = 0 if len(members) == 1 else self._solve(index)[1].log_vector + sum(self._halves(members))
        if self.classes.leads_to[founders].any():
            self._descend(selected, founders)
        return self.mutated(np.exp(selected - log_sum(selected)[:, None]))

    def _descend(self, selected: Array, founders: Array) -> None:
        """Fill in the logarithms of the selected population in the classes that each founder leads to."""
        classes, (weights, rests, _) = self.classes.members, self.roots
        leads = np.where(self.classes.leads_to[founders], self.roots.leads(founders), np.nan)
        # The logarithm of a class's largest weight over (the founder's root less its own).
        gains = (weights - weights[founders, None]) - rests[founders, None] - np.log(-np.expm1(-leads))
        for single, run in groupby(range(len(classes)), lambda index: len(classes[index]) == 1):
            indices = list(run)
            if single:
                states = np.concatenate([classes[index] for index in indices])
                compiled(_substitute)(self._logs[states], states, np.ascontiguousarray(gains[:, indices]), selected)
                continue
            for index in indices:
                members, (matrix, found) = classes[index], self._solve(index)
                own, balance = self._halves(members)
                for row, lead in zip(selected, leads[:, index], strict=True):
                    if lead > 0:
                        near = min(lead, -log(TINY) / 2)  # beyond this the class's own growth adds nothing
                        inflow = log_sum(self._logs[members] + row) + own - balance - matrix.log_unit - (lead - near)
                        excess = found.excess + (matrix.top + found.excess) * np.expm1(near)
                        everywhere = np.arange(len(members))
                        row[members] = matrix.completed(inflow, everywhere, excess, -np.inf, inflow) + own + balance

    def _gaps(self, index: int) -> list[float]:
        """1 − |λ|/root for the second eigenvalue of a class, and for its lowest if that may be negative."""
        if len(self.classes.members[index]) == 1:
            return []
        matrix, found = self._solve(index)
        root = matrix.top + found.excess
        if self.mutation.is_semidefinite:
            return [found.gap / root]
        lowest = 0.0 if self.classes.periodic[index] else root + self._eigenvalues(index)[0]
        if lowest * self.accuracy < EPSILON and not self.classes.periodic[index]:
            doubled = matrix.doubled()
            lowest = gap_below(doubled, np.tile(found.log_vector, 2), doubled.modes(self.accuracy))
        return [found.gap / root, lowest / root]

    @cached_property
    def _eigenvalues(self) -> Callable[[int], Array]:
        return lru_cache(lambda index: self._solve(index)[0].eigenvalues())

    def inner_margin(self, index: int) -> float:
        """log(spectral radius) on the model's own states. A gap that underflows is rounded away from 0."""
        others = -self._least_leads[index]
        if others > 0 or self.classes.periodic[index]:
            return max(float(others), 0.0)
        return float(max(others, min(np.log1p(-min([*self._gaps(index), 1])), -ulp(0)))) + 0.0

    def margins(self, index: int, state: Array) -> tuple[float, float]:
        """log(spectral radius) on the model's own states, and among all populations of strings.

        The matrix on strings has the same largest root. It repeats only if the class stands for several classes of
        strings, or for a periodic one. So symmetry never breaks, though it may be neutral.
        """
        inner, space, rates = self.inner_margin(index), self.model.space, self.mutation.rates
        if inner >= 0 or space.size == 2**space.length:
            return inner, inner
        is_single = self.mutation.mixes or not log_class_sizes(space)[self.viable[self.classes.members[index]]].all()
        if self.mutation.is_one_way:  # the matrix on strings is triangular, and has no other eigenvalues
            return inner, inner if is_single else 0.0
        if rates is not None and self.mutation.mixes and isinstance(space, UnitationClasses):
            log_factors = self.model.selector.log_weights - self.roots.weights[index] - self.roots.rests[index]
            outer = asymmetric_margin(log_factors, state, *rates[:, 0])
        else:
            outer = outer_margin(self.model, state, np.exp(inner - ROUGH), ROUGH * ACCURACY).clear
        return inner, max(inner, min(outer, -ulp(0)) if is_single or outer < -ACCURACY else 0.0)

    def eigenvalues(self, index: int) -> Array:
        """Those of the derivative at a class's fixed point: all of them if the matrix is dense."""
        ratios = np.exp(-self.roots.leads(np.array([index]))[0])
        parts = [np.delete(ratios, index), np.zeros((self.model.space.size - len(self.viable)) * self.dense)]
        for other, members in enumerate(self.classes.members):
            if len(members) > 1:
                matrix, found = self._solve(other)
                root = matrix.top + found.excess
                if self.dense:
                    parts.append(self._eigenvalues(other)[:-1] / root * ratios[other])
                else:
                    parts.append((1 - np.array(gaps := self._gaps(other))) * [1, -1][: len(gaps)])
        values = np.concatenate(parts)
        return by_modulus(values if len(values) else np.zeros(1))

    def fixed_points(self, stable_only: bool) -> list[FixedPoint]:
        if not self.is_isolated:
            raise not_isolated()
        founders = self.leaders if stable_only else self.founders
        points = []
        for index, state in zip(founders.tolist(), self.populations(founders), strict=True):
            inner, margin = self.margins(index, state)
            points.append(listed_point(self.model, state, self.eigenvalues(index), inner, margin, self.accuracy))
        return points


@formula
def _substitute(log_rows: Array, states: Array, gains: Array, selected: Array) -> None:
    """Each state in turn gets its inflow times its gain, in each population for which that is a number."""
    for point in range(len(selected)):
        shares, present, count = selected[point], np.empty(selected.shape[1], np.int64), 0
        for j in range(len(shares)):
            if shares[j] > -np.inf:
                present[count], count = j, count + 1
        for k in range(len(states)):
            if gains[point, k] == gains[point, k]:
                row, largest, total = log_rows[k], -np.inf, 0.0
                for j in present[:count]:
                    largest = max(largest, row[j] + shares[j])
                for j in present[:count]:
                    if row[j] + shares[j] > largest + _NEGLIGIBLE:
                        total += np.exp(row[j] + shares[j] - largest)
                present[count], count = states[k], count + 1
                shares[states[k]] = largest + np.log(total) + gains[point, k]
