"""Derivation checks, closed forms and proofs."""

__all__: list[str] = []
