"""Vose's infinite-population model on all 2^ℓ strings."""

from fullmodel.model import FullModel

__all__ = ["FullModel"]
