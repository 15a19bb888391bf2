"""Diagrams of linear selection without crossover.

Each class has a branch for as long as it outgrows those that it leads to. Nothing folds: the only bifurcations are
where two roots cross. Between them an error threshold is a crossing that is avoided.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gacore.engine import Engine
from gacore.scalars import Array
from gadyn.continuation.curve import Ending
from gadyn.dynamics.axis import Axis
from gadyn.dynamics.diagram import Branch
from gadyn.dynamics.judging import not_isolated
from gadyn.dynamics.theory.branches import BRANCH_POINT, Node, as_branch, coarse_steps, dips, grid, midway, slowest
from gadyn.dynamics.theory.communicating import Roots
from gadyn.dynamics.theory.linear import LinearTheory, is_linear
from gadyn.dynamics.theory.mutation import representatives
from gadyn.numerics.nonnegative import UnresolvedError
from gadyn.numerics.roots import root_between
from gadyn.numerics.tolerances import ACCURACY, EPSILON, LAST_STEP, LOOSEST, RESOLVED, SAFETY, SLOW

_FEW_BRANCHES = 8
"""With more, the unstable ones are drawn from the first grid alone."""


class _Crossing(NamedTuple):
    """At `value`, class `own` starts or stops outgrowing all its rivals, of which `rival` is the last."""

    value: float
    own: int
    rival: int
    starts: bool


class LinearDiagram:
    def __init__(self, model: Engine, axis: Axis, stable_only: bool) -> None:
        self.model, self.axis, self.stable_only = model, axis, stable_only
        self.latest: LinearTheory | None = None
        self.middle = self._theory(grid(axis)[len(grid(axis)) // 2])
        if not self.middle.describes_the_step:
            raise UnresolvedError("the engine has a step of its own")
        self.roots: dict[float, Roots] = {}
        self.nodes: dict[int, dict[float, Node]] = defaultdict(dict)

    def _theory(self, value: float, accuracy: float = LAST_STEP) -> LinearTheory:
        model = self.model.with_parameter(self.axis.path, value)
        if not is_linear(model):
            raise UnresolvedError("the theory does not hold throughout")
        self.latest = LinearTheory(model, accuracy, all_eigenvalues=False, previous=self.latest)
        return self.latest

    def _regular(self, value: float, accuracy: float = LAST_STEP) -> LinearTheory:
        if not (theory := self._theory(value, accuracy)).is_like(self.middle):
            raise UnresolvedError("the communicating classes change inside the range")
        return theory

    def _inside(self, end: float, other: float) -> float:
        """An end of the range, or the limit towards it where a rate or a weight vanishes there or two roots tie."""
        # Beside the other rates this is as good as 0, and ties take far fewer digits to break than at a smaller one.
        rates = self.middle.mutation.rates
        slight = EPSILON**2 * other * (1 if rates is None else rates.min(where=rates > 0, initial=1))
        for value in (end, end or slight)[self.axis.from_zero and not end :]:
            theory = self._theory(value)
            if theory.is_like(self.middle) and np.array_equal(theory.clear_leads == 0, self.middle.clear_leads == 0):
                return value
        return end + ACCURACY * (other - end)

    def _sample(self, value: float, everything: bool = False) -> None:
        theory = self._regular(value)
        self.roots[value], founders = theory.roots, theory.founders
        if self.stable_only or (len(founders) > _FEW_BRANCHES and not everything):
            founders = theory.leaders
        for index, state in zip(founders.tolist(), theory.populations(founders), strict=True):
            self.nodes[index][value] = Node(value, state, theory.model.observe(state), *theory.margins(index, state))

    def _crossings(self, rivals: Array) -> Iterator[_Crossing]:
        """Each pair of roots is taken to cross at most once between two neighbouring values of the grid."""
        leads = ((value, self.roots[value].clear_leads()) for value in sorted(self.roots))
        for (low, before), (high, after) in pairwise(leads):
            changing, found = rivals & ((before > 0) != (after > 0)), list[_Crossing]()
            behind = rivals & (before <= 0) & (after <= 0)
            for index in np.flatnonzero(changing.any(axis=1) & ~behind.any(axis=1)).tolist():
                own = []
                for starts, ahead in ((True, after[index] > 0), (False, before[index] > 0)):
                    if len(others := np.flatnonzero(changing[index] & ahead)):
                        swings = np.abs(after[index, others] - before[index, others])
                        value, rival = self._meeting(index, others, swings, (low, high), found[-1:])
                        own.append(_Crossing(value, index, rival, starts))
                found += own * (len(own) == 1 or own[0].value < own[1].value)
            yield from found

    def _meeting(
        self, index: int, others: Array, swings: Array, span: tuple[float, float], known: list[_Crossing]
    ) -> tuple[float, int]:
        """Where a class's least lead over some others is 0, and the last of those that it ties with there."""

        @cache
        def leads(value: float) -> Array:
            return self._regular(value).roots.leads(np.array([index]))[0, others] / swings  # type: ignore[no-any-return]

        value = next((crossing.value for crossing in known if abs(leads(crossing.value).min()) < ACCURACY), None)
        if value is None:
            t = root_between(lambda t: leads(self.axis.value(t)).min(), *map(self.axis.coordinate, span))
            value = self.axis.value(t)
            if abs(leads(value).min()) > LOOSEST:
                raise UnresolvedError("rounding hides which of two classes grows faster")
        return value, int(others[leads(value) <= leads(value).min() + ACCURACY][-1])

    def _mark(self, crossing: _Crossing) -> None:
        """A branch that ends does so on its rival's. Classes that do not meet each keep their own population."""
        value, index, rival, _ = crossing
        leads_to = self.middle.classes.leads_to
        for marked, other in sorted(((index, rival), (rival, index)), reverse=True):
            if (known := self.nodes[marked].get(value)) is not None and known.kind:
                continue
            if leads_to[marked, other]:
                self.nodes[marked][value] = self.nodes[other][value]
            else:
                theory = self._regular(value)
                (state,) = theory.populations(np.array([marked]))
                self.nodes[marked][value] = Node(value, state, theory.model.observe(state), kind=BRANCH_POINT)

    def _stretches(self, limits: list[_Crossing]) -> Iterator[tuple[int, list[Node], tuple[Ending, Ending]]]:
        """Each class's nodes, cut where it has no branch."""
        leads_to, bounds = self.middle.classes.leads_to, {(limit.own, limit.value): limit for limit in limits}
        for index, by_value in self.nodes.items():
            nodes, start = [], Ending.RANGE
            for value in sorted(by_value):
                nodes.append(by_value[value])
                if (crossing := bounds.get((index, value))) is not None:
                    ending = Ending.JUNCTION if leads_to[index, crossing.rival] else Ending.UNSTABLE
                    if not crossing.starts:
                        yield index, nodes, (start, ending)
                    nodes, start = nodes[-1:] * crossing.starts, ending
            if len(nodes) > 1:
                yield index, nodes, (start, Ending.RANGE)

    def _refine(self, limits: list[_Crossing], shortest: float) -> None:
        bits = representatives(self.model.space)
        while True:
            stretches = [nodes for _, nodes, _ in self._stretches(limits)]
            values = {
                midway(self.axis, nodes[step].value, nodes[step + 1].value)
                for nodes in stretches
                if len(stretches) <= _FEW_BRANCHES or any(node.inner < 0 for node in nodes)
                for step in coarse_steps(self.axis, nodes, lambda states: states @ bits, shortest)
            }
            if not (values := values - self.roots.keys()):
                return
            for value in values:
                self._sample(value)

    def _threshold(self, index: int, nodes: list[Node]) -> float:
        # Beside a crossing rounding hides the gap but not its place, and more digits would only cost time.
        accuracy = np.inf if nodes[1].margin < -SAFETY * ACCURACY else LAST_STEP

        def margin_at(t: float) -> float:
            theory = self._regular(self.axis.value(t), accuracy)
            if nodes[1].inner == nodes[1].margin:
                return theory.inner_margin(index)
            return theory.margins(index, theory.populations(np.array([index]))[0])[1]

        t = slowest(margin_at, [self.axis.coordinate(node.value) for node in nodes], [node.margin for node in nodes])
        for shift in (0,) if margin_at(t) < -SAFETY * ACCURACY else (-RESOLVED, RESOLVED):
            self._sample(self.axis.value(t + shift))
        return self.axis.value(t)

    def solve(self) -> tuple[list[Branch], list[float]]:
        axis, inner = self.axis, grid(self.axis)
        if not any(theory.is_isolated for theory in (self.middle, self._regular(inner[1]))):
            raise not_isolated(f" along {axis.name}")
        ends = {self._inside(axis.low, axis.high): axis.low, self._inside(axis.high, axis.low): axis.high}
        for value in (*ends, *inner):
            self._sample(value, everything=True)
        leads_to = self.middle.classes.leads_to
        exchanges = list(self._crossings(~np.eye(len(leads_to), dtype=bool)))
        limits = exchanges if self.stable_only else list(self._crossings(leads_to))
        for crossing in (*limits, *exchanges):
            self._mark(crossing)
        for low, high in pairwise(sorted({crossing.value for crossing in exchanges})):
            if not any(low < value < high for value in self.roots):
                self._sample(midway(axis, low, high))
        thresholds: list[float] = []
        for shortest in (SLOW, RESOLVED):  # a jump that no threshold explains hides one behind another slow mode
            self._refine(limits, shortest)
            for index, nodes, _ in list(self._stretches(limits)):
                for dip in dips(nodes):
                    if not any(nodes[dip - 1].value <= known <= nodes[dip + 1].value for known in thresholds):
                        thresholds.append(self._threshold(index, nodes[dip - 1 : dip + 2]))
        branches = [
            as_branch(axis, [node._replace(value=ends.get(node.value, node.value)) for node in nodes], endings)
            for _, nodes, endings in self._stretches(limits)
        ]
        return branches, sorted(thresholds)
