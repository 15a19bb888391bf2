"""Finite populations: simulation, hill climbers and the exact Markov chain.

`experiment`, `states`, `packing` and `chain` are plain records and NumPy code. The other modules load Numba, so
they are imported late: `running` and `climbers` are the ways in.
"""
