"""Figures of finite runs."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gacore.arithmetic import FLOAT64
from gacore.errors import InputError
from gacore.validation import Bounds, unknown
from gadyn.figures.style import BLUE, GREY, PALETTE, SKY, VERMILION, axes, legend, plain
from gadyn.finite.climbing import Climbs
from gadyn.finite.cross_validation import CrossValidation
from gadyn.finite.markov import MarkovChain
from gadyn.finite.runs import Runs
from gadyn.finite.waiting_summaries import WaitingTime

MOST_RUNS_DRAWN = 30
_DASHES = ("-", "--", ":", "-.")


def plot_runs(runs: Runs, ax: Axes | None, y: str, label: str | None) -> Axes:
    if y not in ("mean_fitness", "best_fitness"):
        raise unknown("quantity", y, ("mean_fitness", "best_fitness"))
    ax, values = generation_axes(ax, y.replace("_", " ")), getattr(runs, y)
    # Past the first stop, an average would be of the slow runs alone.
    default = f"average of {runs.runs:,} runs" if runs.runs > 1 else ""
    (line,) = ax.plot(runs.generation, values.mean(axis=0), linewidth=1.8, label=plain(label or default), zorder=3)
    if runs.runs > 1:
        ax.plot(runs.generation, values[:MOST_RUNS_DRAWN].T, color=line.get_color(), linewidth=0.5, alpha=0.3)
    legend(ax)
    return ax


def plot_densities(runs: Runs, ax: Axes | None, run: int, labels: Sequence[str] | None) -> Axes:
    if runs.densities is None:
        raise InputError('these runs have no densities; simulate with schemas=[...] and record="densities"')
    run = Bounds(0, runs.runs - 1, integer=True).check("run", run)
    labels = list(map(_schema_label, runs.schemas)) if labels is None else labels
    if len(labels) != len(runs.schemas):
        raise InputError(f"there are {len(labels)} labels for {len(runs.schemas)} schemas; give one for each")
    ax = generation_axes(ax, "share of the population")
    for index, label in enumerate(labels):
        style = {"color": PALETTE[index % len(PALETTE)], "linestyle": _DASHES[index // len(PALETTE) % len(_DASHES)]}
        ax.plot(runs.generation, runs.densities[run, :, index], linewidth=1.1, label=plain(label), **style)  # type: ignore[arg-type]
    ax.set_ylim(-0.02, 1.02)
    legend(ax, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def _schema_label(schema: object) -> str:
    """A long schema whose defined loci are one stretch of one allele is named by that stretch."""
    if not isinstance(schema, str) or len(schema) <= 16 or len(set(core := schema.strip("*"))) != 1:
        return str(schema)
    first = schema.index(core)
    return f"{'ones' if core[0] == '1' else 'zeros'} at {first}–{first + len(core) - 1}"


def plot_arrivals(waiting: WaitingTime, ax: Axes | None, label: str | None) -> Axes:
    ax, censored = axes(ax, waiting.unit, "share of runs that have arrived"), np.isnan(waiting.times)
    times = np.sort(waiting.times[np.isfinite(waiting.times)])
    end = max(times.max(initial=0), waiting.limits[censored].max(initial=0)) * (1.05 if waiting.never else 1)
    shares = np.arange(len(times) + 1) / waiting.runs
    text = " ".join(filter(None, (label, f"({waiting.censored} censored)" if label and waiting.censored else "")))
    (line,) = ax.step([0, *times, end], [*shares, shares[-1]], where="post", label=plain(text))
    limits = np.unique(waiting.limits[censored])
    ax.plot(limits, shares[np.searchsorted(times, limits, side="right")], ">", color=line.get_color(), markersize=5)
    ax.set_ylim(-0.02, 1.02)
    legend(ax, loc="lower right")
    return ax


def plot_climbs(climbs: Climbs, ax: Axes | None, label: str | None) -> Axes:
    ax = axes(ax, "evaluations", "best fitness so far")
    name = plain(label or climbs.method.replace("-", " "))
    (line,) = ax.plot(climbs.checkpoint, climbs.best_so_far.mean(axis=0), label=name)
    low, high = np.quantile(climbs.best_so_far, [0.1, 0.9], axis=0)
    ax.fill_between(climbs.checkpoint, low, high, color=line.get_color(), alpha=0.18, linewidth=0)
    ax.set_xscale("log")
    legend(ax, loc="upper left")
    return ax


def plot_validation(result: CrossValidation, ax: Axes | None) -> Axes:
    ax, expected, values = generation_axes(ax, "mean fitness"), result.model_mean_fitness, result.mean_fitness
    generation, drawn = np.arange(len(expected)), values[:MOST_RUNS_DRAWN]
    # The band may be far wider than the range of fitness, so the curves set the limits.
    low, high = min(np.nanmin(drawn), expected.min()), max(np.nanmax(drawn), expected.max())
    margin = 0.08 * (high - low) or 0.5
    reach = np.minimum(2 * result.predicted_spread, high - low + 2 * margin)
    band = {"color": SKY, "alpha": 0.3, "linewidth": 0, "label": "± 2 predicted spreads"}
    ax.plot(generation, expected, color=BLUE, linewidth=1.8, label="infinite model", zorder=3)
    ax.fill_between(generation, expected - reach, expected + reach, **band)  # type: ignore[arg-type]
    ax.plot(generation, drawn.T, color=GREY, linewidth=0.4, alpha=0.4, label=f"runs, N = {result.population_size:,}")
    average = f"average of {result.runs:,}"
    ax.plot(generation, result.observed_mean_fitness, "--", color=VERMILION, linewidth=1.5, label=average, zorder=4)
    if result.parts_at is not None:
        ax.axvline(result.parts_at, color="black", linestyle=":", linewidth=1, label=f"parting: {result.cause}")
    ax.set_ylim(low - margin, high + margin)
    legend(ax)
    return ax


def plot_chain(chain: MarkovChain, ax: Axes | None) -> Axes:
    fitness, limit = FLOAT64.array(chain.mean_fitness), FLOAT64.array(chain.limiting_distribution())
    _, first, level_of = np.unique(
        np.round(fitness / (np.ptp(fitness) or 1), 9), return_index=True, return_inverse=True
    )
    ax = axes(ax, "mean fitness", "probability in the long run")
    ax.vlines(fitness[first], 0, np.bincount(level_of, limit), color=BLUE, linewidth=2 if len(first) < 80 else 0.8)
    ax.set_ylim(bottom=0)
    return ax


def generation_axes(ax: Axes | None, ylabel: str) -> Axes:
    ax = axes(ax, "generation", ylabel)
    ax.xaxis.set_major_locator(MaxNLocator(nbins="auto", steps=[1, 2, 5, 10], integer=True))
    return ax
