"""The infinite-population model on unitation classes: of the whole string, or of several blocks of loci."""

from unitation.blocks.asymmetry import FEW_CLASSES, Screen, blocks_of, may_break_symmetry
from unitation.blocks.model import BlockModel
from unitation.blocks.patterns import Pattern
from unitation.matrices import crossover_tensor, mutation_matrix
from unitation.model import UnitationModel

__all__ = [
    "FEW_CLASSES",
    "BlockModel",
    "Pattern",
    "Screen",
    "UnitationModel",
    "blocks_of",
    "crossover_tensor",
    "may_break_symmetry",
    "mutation_matrix",
]
