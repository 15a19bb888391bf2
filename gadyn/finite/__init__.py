"""Finite populations, and how they compare with the models."""

__all__: list[str] = []
