"""Splitting of real runs, as a weighted ensemble (Huber & Kim 1996).

A walker is a population with a weight. Each generation every walker takes one step of the GA. Then the walkers in
each bin of a score are resampled, which keeps the bin's weight, and each walker's in expectation. So the weight that
reaches the goal is unbiased whatever the score and the bins are, however many bins a step crosses, and however
scores tie. They decide only its variance.
"""
