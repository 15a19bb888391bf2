"""Time FFPopSim's deterministic generation. This runs in the peer's own environment, which needs NumPy 1.

Arguments: an .npz file with a fitness table, a population and a mutation rate; the crossover; the number of rounds.
It prints the best time, and the error of a generation without mutation against the one in the file.
"""

import sys
import time

import FFPopSim
import numpy as np


def main(file, crossover, rounds):
    data = np.load(file)
    strings = np.arange(len(data["fitness"]))
    length = len(strings).bit_length() - 1
    population = FFPopSim.haploid_lowd(length)
    population.set_fitness_function(strings, np.log(data["fitness"]))
    population.outcrossing_rate = 1
    if crossover == "one-point":
        population.set_recombination_rates([1 / (length - 1)] * (length - 1), FFPopSim.SINGLE_CROSSOVER)
    population.set_genotypes(strings, data["population"] * 1e9)
    population.evolve_deterministic(1)
    error = np.abs(population.get_genotype_frequencies() - data["unmutated"]).sum()
    population.set_mutation_rates(float(data["mutation"]))
    best = float("inf")
    for _ in range(rounds):
        start = time.perf_counter()
        population.evolve_deterministic(1)
        best = min(best, time.perf_counter() - start)
    print(best, error)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
