"""Fitness landscapes on bit strings."""
