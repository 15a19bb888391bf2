"""Finite populations: simulation, hill climbers and the exact Markov chain.

`experiment`, `states`, `packing` and `chain` are plain records and NumPy code. The other modules load Numba, so
they are imported late: `running`, `climbers` and `scoring` are the ways in.
"""
