"""Vose's infinite-population model on all 2^ℓ strings."""
