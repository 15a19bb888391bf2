"""Landscapes and populations on strings, and their measures."""

from fullmodel import FullModel
from fullmodel.mixing import mixing_matrix, walsh_mixing_matrix
from gacore.landscapes.composite import Concatenated, WeightedSum
from gacore.landscapes.functions import ConflictingPeaks, FitnessFunction
from gacore.landscapes.schemas import Isolate, RoyalRoad, SchemaSum
from gacore.landscapes.tables import NK, FitnessTable
from gadyn.strings.correlation import CorrelationLength, correlation_length
from gadyn.strings.optima import LocalOptima, local_optima
from gadyn.strings.plotting import plot
from gadyn.strings.populations import (
    LocusStatistics,
    allele_frequencies,
    linkage_disequilibrium,
    locus_statistics,
    schema_frequency,
)
from gadyn.strings.walks import AdaptiveWalks, adaptive_walks
from gadyn.strings.walsh import WalshCoefficients, walsh_coefficients

__all__ = [
    "NK",
    "AdaptiveWalks",
    "Concatenated",
    "ConflictingPeaks",
    "CorrelationLength",
    "FitnessFunction",
    "FitnessTable",
    "FullModel",
    "Isolate",
    "LocalOptima",
    "LocusStatistics",
    "RoyalRoad",
    "SchemaSum",
    "WalshCoefficients",
    "WeightedSum",
    "adaptive_walks",
    "allele_frequencies",
    "correlation_length",
    "linkage_disequilibrium",
    "local_optima",
    "locus_statistics",
    "mixing_matrix",
    "plot",
    "schema_frequency",
    "walsh_coefficients",
    "walsh_mixing_matrix",
]
