"""Trajectories, fixed points and bifurcations of any model."""

__all__: list[str] = []
