"""The former home of `fullmodel.enumeration`."""

from fullmodel import enumerate_crossover, enumerate_mutation

__all__ = ["enumerate_crossover", "enumerate_mutation"]
