"""Users' files: descriptions, fitness tables and stored results."""

from gadyn.files.descriptions import read_ga
from gadyn.files.saving import load, save
from gadyn.files.tables import read_fitness_table, read_unitation_table
from gadyn.results.base import Result

__all__ = ["Result", "load", "read_fitness_table", "read_ga", "read_unitation_table", "save"]
