"""Figures of landscapes."""

from collections import defaultdict
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch, Rectangle

from gacore.arithmetic import FLOAT64
from gacore.errors import InputError, LimitError
from gacore.landscapes.base import Landscape
from gacore.landscapes.functions import ConflictingPeaks
from gacore.landscapes.neighbours import local_optimum_flags
from gacore.landscapes.schemas import SchemaSum
from gacore.scalars import Array
from gacore.strings import unitations
from gacore.validation import unknown
from gadyn.figures import style
from gadyn.figures.measures import counting_axes

_MOST_SCHEMAS, _LONGEST_WRITTEN = 64, 8
_LONGEST_GRAPH = 6
_LONGEST_LISTED, _SAMPLES = 16, 200
_ALLELE_COLOURS = {"1": style.BLUE, "0": style.ORANGE, "*": "white"}


def plot_landscape(landscape: Landscape, ax: Axes | None, kind: str | None = None) -> Axes:
    figures = {"ones": _by_ones, "hierarchy": _hierarchy, "graph": _graph, "numeral": _by_numeral}
    kind = _usual_kind(landscape) if kind is None else kind
    if kind not in figures:
        raise unknown("kind of figure", kind, figures)
    return figures[kind](landscape, ax)


def _usual_kind(landscape: Landscape) -> str:
    if isinstance(landscape, SchemaSum) and len(landscape.schemas) <= _MOST_SCHEMAS:
        return "hierarchy"
    if isinstance(landscape, ConflictingPeaks):
        return "numeral"
    return "graph" if landscape.length <= _LONGEST_GRAPH and landscape.unitation_values() is None else "ones"


def _by_ones(landscape: Landscape, ax: Axes | None) -> Axes:
    """Fitness by number of ones, with its range where that does not settle it."""
    length, terms = landscape.length, landscape.terms()
    ones, marker = np.arange(length + 1), "o" if length <= 60 else ""
    if (values := landscape.unitation_values()) is not None:
        fitness = FLOAT64.array(values)
        ax = counting_axes(ax, "number of ones", "fitness")
        ax.plot(ones, fitness, marker=marker, markersize=3.5, linewidth=1.2)
        return ax
    if length <= _LONGEST_LISTED:
        table, label = landscape.table(), "range over all strings"
        classes = [table[unitations(length) == u] for u in ones]
    else:
        rng, label = np.random.default_rng(0), f"range over {_SAMPLES} random strings each"
        ones = np.unique(np.linspace(0, length, 101).round().astype(int))
        rows = (np.tile(np.arange(length) < u, (_SAMPLES, 1)).astype(np.uint8) for u in ones)
        classes = [terms.evaluate(rng.permuted(strings, axis=1)) for strings in rows]
    ax = counting_axes(ax, "number of ones", "fitness")
    low, mean, high = np.array([(values.min(), values.mean(), values.max()) for values in classes]).T
    (line,) = ax.plot(ones, mean, marker=marker, markersize=3.5, linewidth=1.2, label="mean")
    ax.fill_between(ones, low, high, color=line.get_color(), alpha=0.2, linewidth=0, label=label)
    style.legend(ax, ncols=2, loc="lower right", bbox_to_anchor=(1, 0.98))
    return ax


def _by_numeral(landscape: Landscape, ax: Axes | None) -> Axes:
    """Fitness against the string as a binary numeral, at up to 1,024 evenly spaced strings."""
    leading = min(landscape.length, 10)
    places = leading - 1 - np.arange(landscape.length) % leading  # repeating the digits reaches both ends
    strings = (np.arange(1 << leading)[:, None] >> places & 1).astype(np.uint8)
    weights = 0.5 ** np.arange(landscape.length)
    fitness = landscape.terms().evaluate(strings)
    ax = style.axes(ax, "the string as a binary numeral, scaled to [0, 1]", "fitness")
    ax.plot(strings @ weights / weights.sum(), fitness, marker="o" if leading <= 6 else "", markersize=3.5)
    return ax


def _graph(landscape: Landscape, ax: Axes | None) -> Axes:
    """Every string, joined to its neighbours, with the peaks named."""
    length = landscape.length
    if length > 10:
        raise LimitError(f'a graph of 2^{length} strings cannot be read (the limit is length 10); use kind="ones"')
    fitness, strings = landscape.table(), np.arange(1 << length)
    ax = counting_axes(ax, "number of ones", "fitness", figsize=(6.6, 3.8))
    points = np.column_stack([_spread(unitations(length)), fitness])
    edges = [points[[x, x | 1 << bit]] for x in strings for bit in range(length) if not x >> bit & 1]
    ax.add_collection(LineCollection(edges, colors="0.75", linewidths=0.6, zorder=1))
    ax.plot(*points.T, "o", markersize=3.5, color=style.GREY)
    peaks = sorted(strings[local_optimum_flags(fitness)[1]], key=lambda x: -fitness[x])
    for peak, colour in zip(peaks, style.PALETTE, strict=False):
        ax.plot(*points[peak], "^", markersize=8, color=colour, label=style.plain(_name(landscape, peak)))
    if others := peaks[len(style.PALETTE) :]:
        ax.plot(*points[others].T, "^", markersize=7, color="black", label="others")
    style.legend(ax, loc="upper left", bbox_to_anchor=(1, 1), title="local optima", title_fontsize="small")
    return ax


def _name(landscape: Landscape, index: int) -> str:
    """A string as text, or by the names of its ones where the loci have names."""
    text, names = format(index, f"0{landscape.length}b"), landscape.locus_names
    if index == 0 or names == tuple(map(str, range(landscape.length))):
        return text
    return " + ".join(name for name, bit in zip(names, text, strict=True) if bit == "1")


def _spread(ones: Array) -> Array:
    """The number of ones, with each class fanned out a little so that ties stay apart."""
    x = ones.astype(float)
    for u in range(1, int(ones.max())):
        x[ones == u] += np.linspace(-0.15, 0.15, np.count_nonzero(ones == u))
    return x


def _hierarchy(landscape: Landscape, ax: Axes | None) -> Axes:
    """Each schema as a strip of its loci, at the height of its order, with arrows to those that it supports."""
    if not isinstance(landscape, SchemaSum):
        raise InputError(f'{type(landscape).__name__} is not a SchemaSum, so it has no hierarchy; use kind="ones"')
    graph, rows = landscape.hierarchy(), defaultdict(list)
    for schema, order in sorted(graph.nodes(data="order"), key=lambda node: (node[1], _centre(node[0]))):
        rows[order].append(schema)
    widest = max(map(len, rows.values()))
    size = (min(max(5.6, 0.95 * widest + 1), 16), max(2.6, 0.8 * len(rows) + 0.8))
    ax = style.axes(ax, "", "order", figsize=size)
    places = {s: ((i + 0.5) / len(row), y) for y, row in enumerate(rows.values()) for i, s in enumerate(row)}
    width, height = min(0.86 / widest, 0.045 * landscape.length), 0.2
    for schema, (x, y) in places.items():
        _strip(ax, schema, x - width / 2, y - height / 2, width, height)
        value = graph.nodes[schema]["coefficient"]
        text = str(value) if landscape.terms().is_symbolic else f"{float(value):.4g}".replace("-", "−")
        ax.text(x, y - 0.14, style.plain(text), ha="center", va="top", fontsize="small")
    arrow = {"arrowstyle": "-|>", "color": style.GREY, "linewidth": 0.7, "mutation_scale": 8}
    for low, high in graph.edges:
        (x0, y0), (x1, y1) = places[low], places[high]
        ax.annotate("", (x1 + 0.06 * (x0 - x1), y1 - 0.34), (x0, y0 + height / 2), arrowprops=arrow, zorder=0)
    ax.set(xlim=(0, 1), ylim=(-0.5, len(rows) - 0.6), xticks=[])
    ax.set_yticks(range(len(rows)), list(map(str, rows)))
    ax.spines["bottom"].set_visible(False)
    ax.set_xlabel("schemas, each above its coefficient")
    if landscape.length > _LONGEST_WRITTEN:
        used = sorted(set("".join(places)), reverse=True)
        keys = [Patch(facecolor=_ALLELE_COLOURS[s], edgecolor=style.GREY, linewidth=0.5, label=s) for s in used]
        ax.legend(handles=keys, ncols=3, frameon=False, fontsize="small", loc="lower right", bbox_to_anchor=(1, 0.97))
    return ax


def _centre(schema: str) -> float:
    return float(np.mean([locus for locus, symbol in enumerate(schema) if symbol != "*"] or [0]))


def _strip(ax: Axes, schema: str, x: float, y: float, width: float, height: float) -> None:
    cell, start = width / len(schema), x
    for symbol, run in groupby(schema):
        span = cell * len(list(run))
        ax.add_patch(Rectangle((start, y), span, height, facecolor=_ALLELE_COLOURS[symbol], linewidth=0))
        start += span
    ax.add_patch(Rectangle((x, y), width, height, fill=False, edgecolor=style.GREY, linewidth=0.6))
    for locus, symbol in enumerate(schema if len(schema) <= _LONGEST_WRITTEN else ""):
        colour, shown = "white" if symbol == "1" else "black", symbol.replace("*", "∗")
        ax.text(x + (locus + 0.5) * cell, y + 0.45 * height, shown, ha="center", va="center", size=7, color=colour)
