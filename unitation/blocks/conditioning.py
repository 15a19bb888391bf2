"""Forms of the equations on blocks that keep their digits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gacore.hints import Conditioning
from gacore.partitions import BlockClasses
from gacore.scalars import Array
from gacore.selection.selector import Selector
from unitation.blocks.variation import Variation


@dataclass
class BlockConditioning(Conditioning):
    space: BlockClasses
    selector: Selector
    variation: Variation

    def scalings(self, state: Array) -> Sequence[Array]:
        return scalings(self.space, state)

    def undeflated(self, state: Array) -> Array | None:
        """Without crossover, roulette on fixed weights is a linear map followed by a change of scale."""
        if self.variation.crosses or not self.selector.selection.is_linear:
            return None
        matrix: Array = self.variation.mutation(self.space).matrix * self.selector.select(state)[1]
        return matrix


@lru_cache(maxsize=16)
def _root_sizes(space: BlockClasses) -> Array:
    return np.sqrt(space.uniform())


def scalings(space: BlockClasses, p: Array) -> Sequence[Array]:
    """The roots of the classes' sizes make mutation symmetric. Close to a vertex √p does better, or a blend."""
    sizes, roots = _root_sizes(space), np.sqrt(np.maximum(p, 1e-300))
    return np.sqrt(sizes * roots), sizes, roots
