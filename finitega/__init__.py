"""Finite populations: simulation, hill climbers and the exact Markov chain."""
