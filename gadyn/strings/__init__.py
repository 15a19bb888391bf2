"""Landscapes and populations on strings, and their measures."""

from fullmodel import FullModel
from gacore.landscapes.composite import Concatenated, WeightedSum
from gacore.landscapes.functions import ConflictingPeaks, FitnessFunction
from gacore.landscapes.schemas import Isolate, RoyalRoad, SchemaSum
from gacore.landscapes.tables import NK, FitnessTable

__all__ = [
    "NK",
    "Concatenated",
    "ConflictingPeaks",
    "FitnessFunction",
    "FitnessTable",
    "FullModel",
    "Isolate",
    "RoyalRoad",
    "SchemaSum",
    "WeightedSum",
]
