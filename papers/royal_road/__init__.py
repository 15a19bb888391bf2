"""Mitchell, Forrest & Holland (1991), on the Royal Road functions."""

from papers.judging import Paper
from papers.royal_road import (
    bottleneck,
    climbers,
    combining,
    discovery,
    hitchhiking,
    infinite,
    isolates,
    landscapes,
    planted,
    two_peaks,
)

PAPER = Paper(
    "mitchell-forrest-holland-1991",
    "Mitchell, Forrest & Holland (1991), run again",
    """\
Melanie Mitchell, Stephanie Forrest and John H. Holland, *The Royal Road for Genetic Algorithms: Fitness Landscapes and
GA Performance*, Proceedings of the First European Conference on Artificial Life, 1991. The paper builds a landscape
from a tree of building blocks, and finds that the tree's middle levels slow the GA down.

The GA has 128 strings of 64 bits, one-point crossover at rate 0.7, mutation at rate 0.005, and sigma scaling capped at
1.5. The paper names neither the scaling formula nor the sampler. We weigh a string by 1 + (f − mean)/2σ, draw parents
independently, keep both children, and use no elitism. That reading was chosen because it fits the paper's tables best,
so agreement with them is not an independent test, and a difference may lie in the reading. The *flat road* is the one
without the levels of order 16 and 32.""",
    (landscapes, discovery, climbers, combining, hitchhiking, planted, bottleneck, infinite, isolates, two_peaks),
)
