"""The infinite-population model on the ℓ+1 unitation classes."""

from unitation.matrices import crossover_tensor, mutation_matrix
from unitation.model import UnitationModel

__all__ = ["UnitationModel", "crossover_tensor", "mutation_matrix"]
