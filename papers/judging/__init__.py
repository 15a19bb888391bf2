"""Estimates, the rules that turn them into verdicts, and the reports that hold them."""

from papers.judging.drawing import BLUE, VERMILION, cost_curve, dotted_level, error_bars, legend
from papers.judging.estimates import Array, Cost, Estimate, mean, pooled, replicas, share
from papers.judging.page import Page
from papers.judging.report import Paper
from papers.judging.rules import above, below, every, holds, matches, not_checkable, same, typical, within

__all__ = [
    "BLUE",
    "VERMILION",
    "Array",
    "Cost",
    "Estimate",
    "Page",
    "Paper",
    "above",
    "below",
    "cost_curve",
    "dotted_level",
    "error_bars",
    "every",
    "holds",
    "legend",
    "matches",
    "mean",
    "not_checkable",
    "pooled",
    "replicas",
    "same",
    "share",
    "typical",
    "within",
]
