"""Wright & Richter (2006), on the bistability that crossover causes."""

from papers.judging import Paper
from papers.wright_richter import (
    bistability,
    compatibility,
    cost,
    distributions,
    filling,
    formulas,
    hitting,
    needle,
    selection,
    stability,
    windows,
)

PAPER = Paper(
    "wright-richter-2006",
    "Wright & Richter (2006), run again",
    """\
Alden H. Wright and J. Neal Richter, *Strong Recombination, Weak Selection, and Mutation*, GECCO 2006. The paper shows
that crossover can hold a GA near a random population although the landscape has a single peak.

Unless stated, selection is proportional, crossover is uniform at rate χ = 1, and each of the ℓ bits mutates at rate μ.
The plateau has a = b = 5 and holds the strings with fewer than k ones. Finite runs have N = 10,000 and one child per
mating. We had the paper's text but not its figures' data, so a figure is held against what the text says of it.""",
    (
        needle,
        compatibility,
        formulas,
        bistability,
        distributions,
        hitting,
        filling,
        windows,
        stability,
        selection,
        cost,
    ),
)
