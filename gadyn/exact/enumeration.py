"""The former home of `fullmodel.enumeration`."""

from fullmodel.enumeration import enumerate_crossover, enumerate_mutation

__all__ = ["enumerate_crossover", "enumerate_mutation"]
