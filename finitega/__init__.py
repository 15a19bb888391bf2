"""Finite populations: simulation, hill climbers and the exact Markov chain.

`experiment` and `chain` hold plain records and NumPy code. Every other module loads Numba, so import it late.
"""
