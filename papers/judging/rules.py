"""The rules by which a claim is judged."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from papers.judging.estimates import Array, Estimate

STANDARD_ERRORS, TAIL = 3, 0.005
CLOSE, DECIDED, POWER = 2, 3, 4

EXPLANATION = f"""\
Each verdict is computed by the rule in its row. Seeds come from the scripts' names. "±" is one standard error.

| rule | reproduced if |
|---|---|
| exact | the statement is true of the model, which involves no sampling |
| printed error | our value is within {STANDARD_ERRORS} of the paper's standard errors of the paper's value |
| resampled | the paper's value is in the middle {1 - 2 * TAIL:.0%} of experiments of its size, drawn from our runs. \
"Ours" gives their median and that range. This is for values with no printed error, or one of 0 |
| a bound | our value meets it. Where the paper has words such as "much" or "about", the bound is our reading of them |

A claim is "not checkable" if the text lacks what a check needs. † marks a verdict whose value lies within {CLOSE} of \
our own standard errors of the rule's edge, so that another seed could change it. An open question is "undecided" \
within {DECIDED}."""


@dataclass(frozen=True)
class Judgement:
    """`clearance` is how far inside its rule our value lies, in our standard errors.

    It is negative outside, infinite where nothing is sampled, and NaN where nothing can be checked.
    """

    paper: str
    ours: str
    rule: str
    clearance: float

    @property
    def verdict(self) -> str:
        if math.isnan(self.clearance):
            return "not checkable"
        return "reproduced" if self.clearance >= 0 else "differs"

    @property
    def answer(self) -> str:
        if not abs(self.clearance) >= DECIDED:
            return "undecided"
        return "yes" if self.clearance > 0 else "no"

    @property
    def close(self) -> bool:
        return abs(self.clearance) < CLOSE


def has_power(clearance: float, effort: float) -> bool:
    """Whether a fraction `effort` of the runs suffices to judge a claim that had this clearance with all of them."""
    return not abs(clearance) * math.sqrt(effort) < POWER


def holds(condition: object, ours: object, paper: object = "yes") -> Judgement:
    return Judgement(
        str(paper), f"{ours:g}" if isinstance(ours, float) else str(ours), "exact", math.inf if condition else -math.inf
    )


def same(ours: object, paper: object) -> Judgement:
    return holds(ours == paper, ours, paper)


def not_checkable(why: str, ours: object = "", paper: object = "") -> Judgement:
    return Judgement(str(paper), str(ours), why, math.nan)


def within(ours: Estimate, low: float, high: float, paper: object = "yes") -> Judgement:
    return _bounded(ours, min(ours.value - low, high - ours.value), f"{low:g} to {high:g}", paper)


def above(ours: Estimate, bound: float, paper: object = "yes") -> Judgement:
    return _bounded(ours, ours.value - bound, f"≥ {bound:g}", paper)


def below(ours: Estimate, bound: float, paper: object = "yes") -> Judgement:
    return _bounded(ours, bound - ours.value, f"≤ {bound:g}", paper)


def matches(ours: Estimate, value: float, error: float) -> Judgement:
    """The paper gives `value` with the standard error `error`."""
    margin = STANDARD_ERRORS * error - abs(ours.value - value)
    return _bounded(ours, margin, "printed error", f"{value:g} ± {error:g}")


def typical(outcomes: Array, value: float, fraction: float) -> Judgement:
    """The paper's `value` against the `outcomes` of experiments like its own, each this `fraction` of our runs.

    The margin is in normal scores, on which a far tail is known about half as well as the centre.
    """
    tail = min(np.mean(outcomes <= value), np.mean(outcomes >= value), 0.5)
    score = ndtri(max(tail, 0.5 / len(outcomes)))
    if tail == 0:
        score = min(score, -abs(value - outcomes.mean()) / outcomes.std() if outcomes.std() else score)
    low, middle, high = np.quantile(outcomes, [TAIL, 0.5, 1 - TAIL], method="inverted_cdf")
    ours = f"{middle:.4g} ({low:.4g} to {high:.4g})".replace("-", "−")
    return Judgement(f"{value:g}", ours, "resampled", float(score - ndtri(TAIL)) / (2 * math.sqrt(fraction)))


def every(cases: Mapping[str, Judgement]) -> Judgement:
    """A claim about several cases is as good as the worst of them."""
    if len(cases) == 1:
        return next(iter(cases.values()))
    name, worst = min(cases.items(), key=lambda case: case[1].clearance)
    failed = [case for case, judgement in cases.items() if judgement.clearance < 0]
    if failed:
        tally = f"fails in {len(failed)} of {len(cases)} cases; worst"
    else:
        tally = f"holds in all {len(cases)} cases; {'closest' if math.isfinite(worst.clearance) else 'for example'}"
    return replace(worst, ours=f"{tally}, {name}: {worst.ours}")


def _bounded(ours: Estimate, margin: float, rule: str, paper: object) -> Judgement:
    clearance = margin / ours.error if ours.error else math.inf if margin >= 0 else -math.inf
    return Judgement(str(paper), str(ours), rule, float(clearance))
