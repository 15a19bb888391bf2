"""Measures of landscapes and of populations."""

from gadyn.measures.correlation import CorrelationLength, correlation_length
from gadyn.measures.optima import LocalOptima, local_optima
from gadyn.measures.populations import (
    LocusStatistics,
    allele_frequencies,
    linkage_disequilibrium,
    locus_statistics,
    schema_frequency,
)
from gadyn.measures.walks import AdaptiveWalks, adaptive_walks
from gadyn.measures.walsh import WalshCoefficients, walsh_coefficients

__all__ = [
    "AdaptiveWalks",
    "CorrelationLength",
    "LocalOptima",
    "LocusStatistics",
    "WalshCoefficients",
    "adaptive_walks",
    "allele_frequencies",
    "correlation_length",
    "linkage_disequilibrium",
    "local_optima",
    "locus_statistics",
    "schema_frequency",
    "walsh_coefficients",
]
