"""Pseudo-arclength continuation: a curve from one of its nodes, with steps that choose their own size."""

from dataclasses import dataclass, replace

import numpy as np

from gacore.scalars import Array
from gadyn.dynamics.continuation.sheet import Node, Sheet

LONGEST_STEP, SHORTEST_STEP, MOST_NODES = 0.45, 1e-9, 5000
_TURN = 0.25
"""The angle that a step aims to turn by. Twice this is refused."""
_MISS = 0.03
"""The predictor's error that a step aims for, over its length. Four times this is refused."""
_AT_A_KINK = 1e-6
_MOST_KINKS = 300
"""With more kinks than this, each is slight, and only those that stop a step are solved for."""


@dataclass(eq=False)
class Curve:
    nodes: list[Node]
    stalls: list[Array]
    """The positions at which it could not be followed further."""
    closed: bool = False


def cubic(a: Node, b: Node) -> Array:
    """The coefficients of 1, s, s² and s³, by rows, of the cubic from `a` at s = 0 to `b` at s = 1."""
    chord = b.y - a.y
    if a.kind == "border-collision" or b.kind == "border-collision":
        return np.array([a.y, chord, 0 * chord, 0 * chord])
    start, end = a.tangent * a.length(chord), b.tangent * b.length(chord)
    return np.array([a.y, start, 3 * chord - 2 * start - end, start + end - 2 * chord])


def between(a: Node, b: Node, s: float) -> tuple[Array, Array]:
    """The position and direction on the cubic through two nodes. Past s = 1 it extrapolates."""
    position, direction = np.array([[1, s, s * s, s**3], [0, 1, 2 * s, 3 * s * s]]) @ cubic(a, b)
    return position, direction


def node_between(sheet: Sheet, a: Node, b: Node, fraction: float) -> Node | None:
    """A new node of the curve part of the way from `a` to `b`."""
    guess, direction = between(a, b, fraction)
    guess[sheet.size :] = np.clip(guess[sheet.size :], sheet.lows, sheet.highs)
    node = sheet.correct(guess, a.weights * direction / a.length(direction))
    near = node is not None and a.length(node.y - guess) < 0.1 * a.length(b.y - a.y) + 1e-9
    return node if near else None


def passes(a: Node, b: Node, y: Array, tolerance: float) -> float | None:
    """The fraction of the way from `a` to `b` at which the curve comes within `tolerance` steps of `y`."""
    chord = b.y - a.y
    squared = a.weights @ (chord * chord)
    fraction = float(a.weights @ (chord * (y - a.y)) / squared) if squared > 0 else -1.0
    if not 0 <= fraction <= 1:
        return None
    position, direction = between(a, b, fraction)
    miss = y - position
    miss = miss - direction * (a.weights @ (direction * miss)) / (a.weights @ (direction * direction))
    return fraction if a.length(miss) <= tolerance * np.sqrt(squared) + 1e-8 else None


def trace(sheet: Sheet, start: Node) -> Curve:
    """The whole curve through `start`, as far as the parameters' ranges and the state space reach."""
    ahead = walk(sheet, start)
    if ahead.closed:
        return ahead
    behind = walk(sheet, start.turned())
    return Curve([node.turned() for node in behind.nodes[:0:-1]] + ahead.nodes, behind.stalls + ahead.stalls)


def walk(sheet: Sheet, start: Node) -> Curve:
    """The part of a curve that lies ahead of `start`."""
    return _Walk(sheet, start).run()


class _Walk:
    def __init__(self, sheet: Sheet, start: Node) -> None:
        self.sheet, self.nodes = sheet, [start]
        self.smooth = 1
        """How many of the last nodes lie on one smooth piece."""

    def run(self) -> Curve:
        curve = self._until_it_ends()
        while curve.stalls and len(self.nodes) < MOST_NODES and self._leap_a_kink():
            curve = self._until_it_ends()
        return curve

    def _until_it_ends(self) -> Curve:
        step, refused = LONGEST_STEP / 4, False
        while len(self.nodes) < MOST_NODES and step > SHORTEST_STEP:
            here = self.nodes[-1]
            if self._edge_distance(here) < SHORTEST_STEP or self._runs_to_infinity(here):
                return Curve(self.nodes, [])
            to_face = self.sheet.chart.room(here.y[: self.sheet.size], here.tangent[: self.sheet.size])
            if to_face < _AT_A_KINK:
                # The face is invariant, so a curve that leaves through it crosses one that lies in it.
                y = here.y + to_face * here.tangent
                return Curve([*self.nodes, Node(y, here.tangent, here.weights, kind="branch-point", error=1.0)], [])
            if (end := self._hop_to_the_edge(here)) is not None:
                return Curve([*self.nodes, self.sheet.judge(end)], [])
            if len(self.nodes) > 300 and here.length(here.y - self.nodes[-300].y) < 1e-3:
                break
            spans = (self.sheet.highs - self.sheet.lows) / self.sheet.steps_across
            step = min(step, LONGEST_STEP, *(spans / np.maximum(np.abs(here.tangent[self.sheet.size :]), 1e-9)))
            for centre, radius in self.sheet.narrows:
                step = min(step, max(radius / 10, here.length(centre - here.y) - radius))
            kinks, to_kink = self._kink_distance(here, step)
            if to_kink < _AT_A_KINK:
                if not self._cross_kink(here, to_kink):
                    break
                continue
            wall = min(to_kink, to_face)
            taken = min(step, wall * (1 - min(0.1, 10 * wall)))
            node, strain = self._attempt(here, taken, kinks)
            if node is None:
                step, refused = taken / 2.5, True
                continue
            if self._closes(here, node):
                return Curve([*self.nodes, self.nodes[0]], [], closed=True)
            self.nodes.append(self.sheet.judge(node))
            self.smooth += 1
            if taken == step:
                step *= float(np.clip(1 / max(strain, 1e-9), 0.5, 1 if refused else 2))
            refused = False
        last = self.nodes[-1]
        if self._has_reached_its_limit(last):
            end = replace(last, y=np.append(last.y[:-1], self.sheet.lows[-1]), tangent=np.zeros(len(last.y)))
            end.tangent[-1] = -1
            return Curve([*self.nodes, end], [])
        return Curve(self.nodes, [] if self._edge_distance(last) < 1e-4 else [last.y])

    def _has_reached_its_limit(self, node: Node) -> bool:
        """Whether a curve on its way to a rate of 0 has come to rest, where float64 loses its slowest modes."""
        axis = self.sheet.axes[-1]
        if len(self.sheet.axes) > 1 or not axis.from_zero or axis.value(node.y[-1]) > 1e-8 * axis.high:
            return False
        earlier = [other for other in self.nodes if other.y[-1] > node.y[-1] + 1]
        return bool(earlier) and np.abs(self.sheet.state(earlier[-1].y) - self.sheet.state(node.y)).max() < 1e-3

    def _edge_distance(self, node: Node) -> float:
        """How far the range that the curve is heading out of still reaches."""
        ts, slopes = node.y[self.sheet.size :], node.tangent[self.sheet.size :]
        gaps = np.where(slopes > 0, self.sheet.highs - ts, ts - self.sheet.lows)
        return float(gaps[np.abs(slopes) > 1e-12].min(initial=np.inf))

    def _hop_to_the_edge(self, here: Node) -> Node | None:
        """The end of a curve that is about to reach a rate of 0 or 1, where rare entries drop by many decades."""
        sheet = self.sheet
        for index, axis in enumerate(sheet.axes, start=sheet.size):
            edge = axis.high if here.tangent[index] > 0 else axis.low
            gap = abs(axis.coordinate(edge) - here.y[index])
            if edge in (0, 1) and gap < 3e-3 and abs(here.tangent[index]) > 1e-12:
                guess, normal = here.y.copy(), np.zeros(len(here.y))
                guess[index], normal[index] = axis.coordinate(edge), np.sign(here.tangent[index])
                end = sheet.correct(guess, normal, iterations=15)
                if end is not None and np.abs(sheet.state(end.y) - sheet.state(here.y)).max() < 3 * gap:
                    end.tangent = (end.y - here.y) / end.length(end.y - here.y)
                    return end
        return None

    def _runs_to_infinity(self, node: Node) -> bool:
        chart, size = self.sheet.chart, self.sheet.size
        return chart.size(node.y[:size]) > 1e5 * max(1.0, chart.size(self.nodes[0].y[:size]))

    def _predict(self, here: Node, step: float) -> tuple[Array, Array]:
        if self.smooth > 1 and (last := here.length(here.y - self.nodes[-2].y)) > step / 3:
            return between(self.nodes[-2], here, 1 + step / last)
        return here.y + step * here.tangent, here.tangent

    def _attempt(self, here: Node, step: float, kinks: Array | None) -> tuple[Node | None, float]:
        """The next node, and how hard the step was against what is aimed for. None if it is refused."""
        sheet = self.sheet
        guess, direction = self._predict(here, step)
        normal = here.weights * direction / here.length(direction)
        if not sheet.inside(guess + 1e-3 * (guess - here.y)):  # a node a hair short of the edge would end the curve
            ts, moves = here.y[sheet.size :], (guess - here.y)[sheet.size :]
            edges = np.where(moves > 0, sheet.highs, sheet.lows)
            parts = np.divide(edges - ts, moves, out=np.full(len(ts), np.inf), where=moves != 0)
            index = int(parts.argmin())
            step *= parts[index]
            guess, normal = self._predict(here, step)[0], np.zeros(len(guess))
            guess[sheet.size :] = np.clip(guess[sheet.size :], sheet.lows, sheet.highs)
            guess[sheet.size + index], normal[sheet.size + index] = edges[index], np.sign(moves[index])
        node = sheet.correct(guess, normal)
        if node is None or (kinks is not None and not np.array_equal(kinks > 0, sheet.kinks(node.y) > 0)):
            return None, np.inf
        turn = here.length(node.tangent / here.length(node.tangent) - here.tangent)
        miss = max(here.length(node.y - guess) - 1e-9, 0) / max(step, 1e-300)
        if turn > 2 * _TURN or miss > 4 * _MISS:
            return None, np.inf
        return node, max(turn / _TURN, (miss / _MISS) ** 0.5)

    def _closes(self, here: Node, node: Node) -> bool:
        start = self.nodes[0]
        if len(self.nodes) < 4 or here.weights @ (here.tangent * start.tangent) < 0.5:
            return False
        fraction = passes(here, node, start.y, 0.02)
        if fraction is None:
            return False
        normal = start.weights * start.tangent
        guess = between(here, node, fraction)[0]
        again = self.sheet.correct(guess + start.tangent * (normal @ (start.y - guess)), normal)
        return again is not None and start.length(again.y - start.y) < 1e-6

    def _kink_distance(self, here: Node, step: float) -> tuple[Array | None, float]:
        """The kink functions here, and the distance along the tangent at which the first one vanishes."""
        if not self.sheet.has_kinks:
            return None, np.inf
        values = self.sheet.kinks(here.y)
        if len(values) > _MOST_KINKS and step > 1e-3:
            return None, np.inf
        slopes = (self.sheet.kinks(here.y + 1e-7 * here.tangent) - values) / 1e-7
        closing = np.where(values > 0, slopes < 0, slopes > 0) & (np.abs(slopes) > 1e-7 * np.abs(values).max())
        return values, float((-values[closing] / slopes[closing]).min(initial=np.inf))

    def _cross_kink(self, here: Node, distance: float) -> bool:
        """Step onto a kink and off it. The curve leaves on the far side, even if that turns it back."""
        sheet, before = self.sheet, self.sheet.kinks(here.y) > 0
        corner = here.y + distance * here.tangent
        beyond = corner + 0.1 * _AT_A_KINK * here.tangent
        values = sheet.kinks(beyond)
        crossed = np.flatnonzero(before != (values > 0))
        direction = sheet.direction_at(beyond, here.weights * here.tangent)
        if direction is None or not len(crossed):
            return False
        onward = sheet.kinks(beyond + 1e-7 * direction) - values
        if (onward[crossed[0]] > 0) == before[crossed[0]]:
            direction = -direction
        for reach in (2, 20, 200):
            node = sheet.correct(corner + reach * _AT_A_KINK * direction, here.weights * direction)
            if node is not None and (sheet.kinks(node.y)[crossed[0]] > 0) != before[crossed[0]]:
                self.nodes += [Node(corner, here.tangent, here.weights, kind="border-collision"), sheet.judge(node)]
                self.smooth = 1
                return True
        return False

    def _leap_a_kink(self) -> bool:
        """Get past a kink beside which rare entries change by many decades, by finding the curve afresh beyond it."""
        sheet, nodes = self.sheet, self.nodes
        if not sheet.has_kinks or len(sheet.axes) > 1:
            return False
        index = int(np.abs(sheet.kinks(nodes[-1].y)).argmin())
        gaps = np.array([sheet.kinks(node.y)[index] for node in nodes[-self.smooth :]])
        clear, apart = (np.flatnonzero(np.abs(gaps) > least) - self.smooth for least in (1e-11, 1e-6))
        if abs(gaps[-1]) > 1e-5 or not len(apart):
            return False
        here, gap = nodes[clear[-1]], gaps[apart[-1]]
        distance = self._kink_distance(here, 0)[1]
        corner = here.y + distance * here.tangent if distance < 10 * _AT_A_KINK else nodes[-1].y
        state = sheet.state(corner)
        onward = (state - sheet.state(nodes[apart[-1]].y)) / abs(gap)
        for shift in (1e-6, -1e-6, 1e-4, -1e-4):
            guess = np.append(sheet.chart.nudge(state, 10 * abs(shift) * onward), corner[-1] + shift)
            node = sheet.correct(guess, np.sign(shift) * np.eye(1, len(guess), len(guess) - 1)[0], iterations=60)
            if node is None or np.abs(sheet.state(node.y) - state).max() > 100 * abs(shift):
                continue
            if sheet.kinks(node.y)[index] * gap < 0:
                collision = Node(corner, here.tangent, here.weights, kind="border-collision")
                nodes[len(nodes) + clear[-1] + 1 :] = collision, sheet.judge(node)
                self.smooth = 1
                return True
        return False
