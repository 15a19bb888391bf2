"""Users' files: descriptions, fitness tables and stored results."""

__all__: list[str] = []
