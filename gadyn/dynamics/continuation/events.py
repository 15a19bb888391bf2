"""Finding and solving for the bifurcations along a curve of fixed points."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from gadyn.dynamics.continuation.follow import between, node_between, passes
from gadyn.dynamics.continuation.sheet import Node, Sheet

Signal = Callable[[Node], float]
"""A continuous function along the curve whose zeros are of interest. Exactly 0 means "cannot tell"."""

_BRACKET = 3e-6
"""Roots are interpolated between nodes this close. At a branch point itself the equations are singular."""


def heading(node: Node) -> float:
    """The rate at which the parameter changes, which vanishes at a fold."""
    slope = float(node.tangent[-1])
    return slope if abs(slope) > 1e-11 else 0.0


def is_tip(node: Node) -> bool:
    """Whether a branch point was met where the arms of a pitchfork join."""
    return bool(abs(node.tangent[-1]) < 1e-2)


def _margin(index: int) -> Signal:
    return lambda node: 0.0 if node.modes is None else node.modes.margin(index)


def _outer(node: Node) -> float:
    return node.outer or 0.0


def _unstable(node: Node) -> int:
    return 0 if node.modes is None else node.modes.unstable


def resolve_dips(sheet: Sheet, nodes: list[Node]) -> list[Node]:
    """Add nodes where a signal comes close to zero and turns away, since it may cross twice in one step."""
    for _ in range(14):
        split = set()
        for i, node in enumerate(nodes):
            around = [j for j in (i - 1, i + 1) if 0 <= j < len(nodes) and nodes[j].kind is None]
            if node.kind is None and around and _dips(node, [nodes[j] for j in around]):
                split |= {min(i, j) for j in around if node.length(nodes[j].y - node.y) > 1e-4}
        middles = {i: node_between(sheet, nodes[i], nodes[i + 1], 0.5) for i in split}
        added = {i: sheet.judge(node) for i, node in middles.items() if node is not None}
        if not added:
            break
        nodes = [new for i, node in enumerate(nodes) for new in (node, added.get(i)) if new is not None]
    return nodes


def _dips(node: Node, neighbours: list[Node]) -> bool:
    count = _unstable(node)
    for signal in (heading, _margin(count), _margin(max(count - 1, 0)), _outer):
        value = signal(node)
        # A parabola that reaches zero between the nodes would make the larger ratio at least 9.
        if value and min(ratios := [signal(other) / value for other in neighbours]) >= 1 and max(ratios) > 4:
            return True
    return False


def bracket(sheet: Sheet, a: Node, b: Node, signal: Signal) -> tuple[Node, Node, Node]:
    """Two close nodes between which `signal` changes sign, and between them its interpolated root."""
    rising, caution = signal(b) > 0, 1.0
    for _ in range(40):
        width = a.length(b.y - a.y)
        if width < 3 * _BRACKET:
            break
        root = signal(a) / (signal(a) - signal(b))
        reach = min(0.25, max(caution * width / 3, _BRACKET / width))
        trials = [node_between(sheet, a, b, f) for f in (root - reach, root + reach) if reach / 8 < f < 1 - reach / 8]
        found = [node if signal is heading else sheet.judge(node) for node in trials if node is not None]
        usable = [node for node in found if signal(node) != 0]
        if signal is heading and len(usable) < len(found):
            flat = next(node for node in found if signal(node) == 0)
            return sheet.judge(a), Node(flat.y, flat.tangent, flat.weights), sheet.judge(b)
        if not usable:
            if reach == 0.25:
                break
            caution = 8 * max(caution, 3 * reach / width)
            continue
        for node in usable:
            if (signal(node) > 0) == rising:
                b = node
                break
            a = node
        if a.length(b.y - a.y) > 2.5 * reach * width:
            caution *= 4
        elif caution * width > 1 and width < 1e-3:
            break
    root = signal(a) / (signal(a) - signal(b))
    tangent = a.tangent + root * (b.tangent - a.tangent)
    return sheet.judge(a), Node(between(a, b, root)[0], tangent, a.weights, error=a.length(b.y - a.y)), sheet.judge(b)


def with_bifurcations(sheet: Sheet, nodes: list[Node], junctions: Sequence[Node] = ()) -> list[Node]:
    """The nodes with a marked one at each bifurcation. `junctions` are the branch points known so far."""
    for node in chain.from_iterable(continua(sheet, nodes)):
        node.tangent[-1] = 0  # it is rounding noise there, as is the margin along the stretch
        if node.modes is not None:
            node.modes.margins[np.abs(node.modes.eigenvalues - 1) < 1e-7] = 0
    nodes = resolve_dips(sheet, nodes)
    _mark_flat_folds(nodes)
    marked = nodes[:1]
    for a, b in pairwise(nodes):
        if a.kind is None and b.kind is None:
            marked += _inside(sheet, a, b, junctions, depth=0)
        marked.append(b)
    _name_blurred_folds(marked)
    return marked


def _name_blurred_folds(nodes: list[Node]) -> None:
    """Where rounding hides the critical eigenvalue beside a turn, the nearest nodes that show it tell its kind."""
    clear = [i for i, node in enumerate(nodes) if node.modes is not None and not node.modes.marginal]
    for first, last in pairwise(clear):
        a, b, events = nodes[first], nodes[last], [node for node in nodes[first + 1 : last] if node.kind]
        if last > first + 2 and [node.kind for node in events] == ["branch-point"] and heading(a) * heading(b) < 0:
            events[0].kind = _kind(heading, (a, b), (a, b))


def continua(sheet: Sheet, nodes: list[Node]) -> list[list[Node]]:
    """The stretches along which the state moves visibly and the parameter not at all."""
    still = np.abs(np.diff([node.y[-1] for node in nodes])) < 1e-13
    edges = np.flatnonzero(np.diff(still, prepend=False, append=False))
    runs = [nodes[first : last + 1] for first, last in zip(edges[::2], edges[1::2], strict=True)]
    visible = 1e-2 * sheet.model.space.unit
    return [run for run in runs if np.abs(sheet.state(run[0].y) - sheet.state(run[-1].y)).max() > visible]


def _mark_flat_folds(nodes: list[Node]) -> None:
    """Where the parameter stands still to within rounding and then turns back, the fold is at that value."""
    telling = [i for i, node in enumerate(nodes) if heading(node) or node.kind]
    for first, last in pairwise(telling):
        a, b = nodes[first], nodes[last]
        if last > first + 1 and a.kind is None and b.kind is None and heading(a) * heading(b) < 0:
            middle = (first + last) // 2
            for i in range(first + 1, last):
                nodes[i].modes, nodes[i].outer = (a.modes, a.outer) if i < middle else (b.modes, b.outer)
            nodes[middle].kind, nodes[middle].modes, nodes[middle].outer = _kind(heading, (a, b), (a, b)), None, None


def _inside(sheet: Sheet, a: Node, b: Node, junctions: Sequence[Node], depth: int) -> list[Node]:
    """The nodes to put between two neighbours."""
    signal = next((signal for signal in _signals(a, b) if signal(a) * np.sign(signal(b)) < 0), None)
    if signal is None or depth > 12:
        return []
    # The stem of a pitchfork places it more precisely than the arms do.
    found = _at_junction(sheet, a, b, [j for j in junctions if signal is heading or not is_tip(j)])
    if found is None:
        before, root, after = found = bracket(sheet, a, b, signal)
        root.kind = _kind(signal, (a, b), (before, after))
    before, root, after = found
    return [
        *([] if before is a else [*_inside(sheet, a, before, junctions, depth + 1), before]),
        root,
        *([] if after is b else [after, *_inside(sheet, after, b, junctions, depth + 1)]),
    ]


def _signals(a: Node, b: Node) -> Iterator[Signal]:
    yield heading
    yield from map(_margin, range(max(_unstable(a), _unstable(b))))
    yield _outer


def _at_junction(sheet: Sheet, a: Node, b: Node, junctions: Sequence[Node]) -> tuple[Node, Node, Node] | None:
    """A known branch point on this stretch, with nodes on either side that stay clear of its singularity."""
    for junction in junctions:
        fraction = passes(a, b, junction.y, 2e-3)
        if fraction is not None:
            clear = 5e-3 / a.length(b.y - a.y)
            before = node_between(sheet, a, b, fraction - clear) if fraction > 2 * clear else None
            after = node_between(sheet, a, b, fraction + clear) if fraction < 1 - 2 * clear else None
            before, after = sheet.judge(before or a), sheet.judge(after or b)
            if passes(before, after, junction.y, 1e-3) is not None:
                tangent = between(a, b, fraction)[1]
                root = Node(junction.y, tangent / a.length(tangent), a.weights, kind="branch-point", error=np.inf)
                return before, root, after
    return None


def _kind(signal: Signal, outer: tuple[Node, Node], inner: tuple[Node, Node]) -> str:
    if signal is _outer:
        return "symmetry-breaking"
    a, b = outer if any(node.modes is None or node.modes.marginal for node in inner) else inner
    if signal is heading:
        # The arms of a pitchfork turn too, but no eigenvalue crosses there.
        return "fold" if a.modes is None or (_unstable(a) - _unstable(b)) % 2 else "branch-point"
    assert inner[0].modes is not None
    values, margins = inner[0].modes
    critical = values[np.argmin(np.abs(margins - signal(inner[0])))]
    if abs(critical.imag) > 1e-6:
        return "neimark-sacker"
    return "branch-point" if critical.real > 0 else "flip"
