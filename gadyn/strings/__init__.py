"""Landscapes and populations on strings, and their measures."""

__all__: list[str] = []
