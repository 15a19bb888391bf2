"""Vose's infinite-population model on all 2^ℓ strings, and the operators and transforms that it is built from."""

from fullmodel.enumeration import enumerate_crossover, enumerate_mutation
from fullmodel.mask_distributions import (
    MASK_CROSSOVERS,
    crossover_distribution,
    flip_rates,
    mutation_distribution,
    require_masks,
)
from fullmodel.mixing import mixing_matrix, walsh_mixing_matrix
from fullmodel.model import FullModel
from fullmodel.transforms import per_locus, walsh_sums

__all__ = [
    "MASK_CROSSOVERS",
    "FullModel",
    "crossover_distribution",
    "enumerate_crossover",
    "enumerate_mutation",
    "flip_rates",
    "mixing_matrix",
    "mutation_distribution",
    "per_locus",
    "require_masks",
    "walsh_mixing_matrix",
    "walsh_sums",
]
