"""Users' files: descriptions, fitness tables and stored results."""

from gadyn.results.base import Result
from gadyn.results.storage import load, save

__all__ = ["Result", "load", "save"]
