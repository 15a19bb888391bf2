"""Diagrams of the gene pool over a mutation rate.

The change in the allele frequency is linear in the rate, so the rate is a function of the frequency, and each branch
is a stretch of its graph. The only others stand still: a vertex, or q = 1/2 where selection leaves that alone.
"""

from itertools import pairwise

import numpy as np

from gacore.engine import Engine
from gacore.scalars import Array
from gadyn.continuation.curve import KINK, Ending
from gadyn.dynamics.axis import Axis
from gadyn.dynamics.diagram import Branch
from gadyn.dynamics.theory.branches import BRANCH_POINT, Node, as_branch, coarse_steps, dips, grid, midway, slowest
from gadyn.dynamics.theory.gene_pool import GenePoolTheory, Selected, mutation_rates
from gadyn.numerics.nonnegative import UnresolvedError
from gadyn.numerics.roots import all_roots, root_between
from gadyn.numerics.tolerances import ACCURACY, LAST_STEP, NEARLY_ZERO, RESOLVED, SLOW, TINY

RATES = ("mutation.rate", "mutation.back_rate")
_BREAKING = "symmetry-breaking"
_FEW_KINKS = 300
"""With more, each is slight, and only those are marked at which it turns or its stability changes."""

type Place = tuple[float, float, str]
"""Log-odds, the parameter's value, and the kind of bifurcation."""


class GenePoolDiagram:
    def __init__(self, model: Engine, axis: Axis) -> None:
        self.axis, self.low, self.high = axis, axis.low or NEARLY_ZERO, axis.high
        self.theory = GenePoolTheory(model.with_parameter(axis.path, self.high))
        self.base = np.array(mutation_rates(model.with_parameter(axis.path, 0)))
        self.moving = np.array(mutation_rates(self.theory.model)) != self.base
        if not self.theory.describes_the_step:
            raise UnresolvedError("the engine has a step of its own")
        self.bounds = self.theory.bounds(self._rates(self.low), self._rates(self.high))
        self.kinks = self.theory.kinks(*self.bounds)

    def _rates[Value: (float, Array)](self, value: Value) -> tuple[Value, Value]:
        up, down = (value if moving else fixed for fixed, moving in zip(self.base, self.moving, strict=True))
        return up, down

    def _value(self, there: Selected) -> Array:
        """The rate at which these log-odds stand still, kept inside the range against rounding."""
        z, (up, down) = there.logits, self.base
        q, rest, shift = 1 / (1 + np.exp(-z)), 1 / (1 + np.exp(z)), np.exp(there.log_unit) * there.shift[0]
        pull = -np.tanh(z / 2) if self.moving.all() else rest if self.moving[0] else -q
        values = ((1 - up - down) * shift + up * rest - down * q) / (self.moving.sum() * shift - pull)
        return np.asarray(np.nan_to_num(values)).clip(self.low, self.high)

    def _on_graph(self, logit: float, kind: str = "") -> Place:
        return logit, float(self._value(self.theory.selected(np.array([logit]), slopes=False))[0]), kind

    def _at_value(self, value: float, first: float, second: float) -> Place:
        """The point between two log-odds. Where a branch is nearly level, only this way round is well conditioned."""

        def change(z: float) -> float:
            return float(self.theory.selected(np.array([z]), slopes=False).change(*self._rates(value))[0])

        return first if first == second else root_between(change, first, second), value, ""

    def _node(self, place: Place) -> Node:
        logit, value, kind = place
        state, margins = self.theory.population(logit), self.theory.at(logit).margins(*self._rates(value))[:, 0]
        return Node(value, state, self.theory.model.observe(state), margins[0], margins.max(), kind)

    def _signals(self, logits: Array) -> Array:
        """Columns that change sign at a fold, where symmetry breaks, and where either eigenvalue passes −1."""
        there = self.theory.selected(logits)
        excesses, sizes = there.growth(*self._rates(self._value(there)))
        signals: Array = np.vstack([excesses / (sizes + TINY), (excesses + 2) / (sizes + 2)]).T
        return signals

    def _standing(self, logit: float) -> list[Place]:
        """A branch that stands still. Its eigenvalues are linear in the rate, so its bifurcations are explicit."""
        places = [(logit, self.low, ""), (logit, self.high, "")]
        excesses = self.theory.at(logit).excesses[:, 0, 0].tolist()
        for excess, kinds in zip(excesses, ((BRANCH_POINT, "flip"), (_BREAKING,) * 2), strict=True):
            # Where the other eigenvalue is the larger, the point is unstable anyway.
            if excess > -1 and (kinds[0] == BRANCH_POINT or excess > excesses[0] + ACCURACY * abs(excess)):
                for total, kind in zip((excess, excess + 2), kinds, strict=True):
                    value = (total / (1 + excess) - self.base.sum()) / self.moving.sum()
                    places += [(logit, float(value), kind)] * bool(self.low < value < self.high)
        return sorted(places, key=lambda place: place[1])

    def _graphs(self, standing: dict[float, list[Place]]) -> list[tuple[Place, Place]]:
        """The ends of each stretch of the graph inside the range. It is inside where the two ends' changes differ."""
        breaks, ends = self.theory.breaks(*self.bounds, self.kinks), list[Place]()
        for value in (self.low, self.high):
            roots = self.theory.roots(*self._rates(value), breaks)
            if 0 in standing and roots and abs(nearest := min(roots, key=abs)) < RESOLVED:
                roots.remove(nearest)
            ends += [(root, value, "") for root in roots]
        junctions = {logit: place for logit, places in standing.items() for place in places if place[2] == BRANCH_POINT}
        ends = sorted([*ends, *(junctions[logit] for logit in junctions for _ in range(1 if logit else 2))])
        outermost = self.theory.selected(np.array(self.bounds), slopes=False)
        inside = outermost.change(*self._rates(self.low)) * outermost.change(*self._rates(self.high)) < 0
        if len(ends) % 2 or inside.tolist() != [side in junctions for side in (-np.inf, np.inf)]:
            raise UnresolvedError("a branch comes too close to a vertex")
        pairs = list(zip(ends[::2], ends[1::2], strict=True))
        if any(a == b for a, b in pairs) or any(
            a != b and b[0] - a[0] < self.theory.noise for (_, a), (b, _) in pairwise(pairs)
        ):
            raise UnresolvedError("two branches cross")
        return pairs

    def _clear_of(self, end: Place, other: Place) -> float:
        """Log-odds just inside a stretch. Beside a junction the graph is level, and rounding hides the signals."""
        if not end[2]:
            return end[0]
        ladder = np.geomspace(LAST_STEP, max(np.abs(self.bounds)), 200) * np.sign(end[0] or other[0])
        ladder = ladder[(ladder - end[0]) * (ladder - other[0]) < 0][:: -1 if end[0] else 1]
        apart = np.abs(self._value(self.theory.selected(ladder, slopes=False)) / end[1] - 1) > RESOLVED
        if not apart.any():
            raise UnresolvedError("a branch stands upright")
        return float(ladder[apart.argmax()])

    def _with_bifurcations(self, first: Place, last: Place) -> list[Place]:
        low, high = self._clear_of(first, last), self._clear_of(last, first)
        if high - low < ACCURACY * max(abs(low), abs(high), 1):
            return [first, last]
        kinks = [z for z in self.kinks if low < z < high]
        marks = dict.fromkeys(kinks * (len(self.kinks) <= _FEW_KINKS), KINK)
        marks |= {logit: "" for logit, end in ((low, first), (high, last)) if end[2]}
        for logit, signal in all_roots(self._signals, self.theory.breaks(low, high, kinks), self.theory.noise):
            kind = ("fold", _BREAKING, "flip", _BREAKING)[signal]
            corner = min(kinks, key=lambda z: abs(z - logit), default=np.inf)
            if abs(corner - logit) < ACCURACY:
                marks[corner] = KINK
            elif kind != _BREAKING or self._node(self._on_graph(logit)).inner < 0:
                marks[logit] = kind
        return [first, *(self._on_graph(logit, marks[logit]) for logit in sorted(marks)), last]

    def _filled(self, places: list[Place]) -> tuple[list[Place], list[Node]]:
        """Enough points to draw, and at least one between any two. The rate is monotone between those given."""
        if any(kind == "flip" for *_, kind in places):
            raise UnresolvedError("a cycle of period 2 has to be followed")
        filled = places[:1]
        for a, b in pairwise(places):
            if a[0] != b[0] and BRANCH_POINT in (a[2], b[2]):  # the graph is level here
                filled.append(b)
                continue
            values = [value for value in grid(self.axis) if min(a[1], b[1]) < value < max(a[1], b[1])]
            for value in values[:: 1 if a[1] < b[1] else -1]:
                filled.append(self._at_value(value, filled[-1][0], b[0]))
            filled += [self._between(a, b)] * (not values and bool(a[2] or b[2])) + [b]
        nodes, ones = list(map(self._node, filled)), self.theory.ones[:, None] / self.theory.length
        while steps := [
            step
            for step in coarse_steps(self.axis, nodes, lambda states: states @ ones, -1)
            if abs(filled[step + 1][0] - filled[step][0]) > SLOW
        ]:
            for step in reversed(steps):
                filled.insert(step + 1, self._between(filled[step], filled[step + 1]))
                nodes.insert(step + 1, self._node(filled[step + 1]))
        return filled, nodes

    def _between(self, a: Place, b: Place) -> Place:
        if not abs(b[0] - a[0]) > SLOW:
            return self._at_value(midway(self.axis, a[1], b[1]), a[0], b[0])
        if np.isinf([a[0], b[0]]).any():
            return self._on_graph(b[0] - 1 if a[0] == -np.inf else a[0] + 1)
        return self._on_graph((a[0] + b[0]) / 2)

    def _threshold(self, places: list[Place], nodes: list[Node]) -> float:
        def margin_at(t: float) -> float:
            return self._node(self._at_value(self.axis.value(t), places[0][0], places[2][0])).margin

        coordinates = [self.axis.coordinate(node.value) for node in nodes]
        return self.axis.value(slowest(margin_at, coordinates, [node.margin for node in nodes]))

    def solve(self) -> tuple[list[Branch], list[float]]:
        theory, (up, down) = self.theory, self._rates(self.high)
        still = [side * np.inf for side, rate in ((-1, up), (1, down)) if theory.has_vertex(side, rate)]
        shift, size = theory.at(0).shift[:, 0]
        still += [0.0] * bool(self.moving.all() and abs(shift) <= theory.noise * size)
        standing = {logit: self._standing(logit) for logit in still}
        branches, thresholds = [], set()
        for given in (*standing.values(), *(self._with_bifurcations(*ends) for ends in self._graphs(standing))):
            places, nodes = self._filled(given if given[0][1] <= given[-1][1] else given[::-1])
            for dip in dips(nodes):
                if all((places[dip - 1][0] - kink) * (places[dip + 1][0] - kink) > 0 for kink in self.kinks):
                    thresholds.add(self._threshold(places[dip - 1 : dip + 2], nodes[dip - 1 : dip + 2]))
            first, last = (Ending.JUNCTION if node.kind else Ending.RANGE for node in (nodes[0], nodes[-1]))
            branches.append(as_branch(self.axis, nodes, (first, last)))
        ordered = sorted(thresholds)  # mirror images have the same ones
        return branches, ordered[:1] + [
            value for before, value in pairwise(ordered) if value > before * (1 + LAST_STEP)
        ]
