"""A generation by enumeration of strings and masks: slow, obvious, and independent of the product.

Only the descriptions' fields are read. Every function runs on floats, complex numbers and fractions.
"""

from itertools import combinations, product
from math import comb, prod

import numpy as np

import gadyn as gd


def strings(length):
    return list(product((0, 1), repeat=length))


def index(bits):
    return int("".join(map(str, bits)), 2)


def select(selection, fitness, p, number=float):
    p, fitness = list(p), [number(f) for f in fitness]
    total = sum(p)
    p = [x / total for x in p]
    below = [sum(x for x, g in zip(p, fitness, strict=True) if g < f) for f in fitness]
    level = [sum(x for x, g in zip(p, fitness, strict=True) if g == f) for f in fitness]
    above = [sum(x for x, g in zip(p, fitness, strict=True) if g > f) for f in fitness]
    match selection:
        case gd.Proportional():
            weights = fitness
        case gd.Boltzmann(beta):
            weights = [np.exp(beta * f) for f in fitness]
        case gd.Tournament(t):
            # One entrant is this string, k others tie with it, and the rest are worse.
            weights = [
                sum(comb(t, k + 1) * same**k * worse ** (t - 1 - k) for k in range(t))
                for same, worse in zip(level, below, strict=True)
            ]
        case gd.LinearRanking(pressure):
            s = number(pressure)
            weights = [2 - s + (s - 1) * (2 * b + same) for same, b in zip(level, below, strict=True)]
        case gd.Truncation(fraction):
            a = number(fraction)
            weights = [
                0 if up.real >= a else 1 if (up + same).real <= a else (a - up) / same
                for same, up in zip(level, above, strict=True)
            ]
        case gd.SigmaScaling(cap):
            mean = sum(x * f for x, f in zip(p, fitness, strict=True))
            sigma = sum(x * (f - mean) ** 2 for x, f in zip(p, fitness, strict=True)) ** 0.5
            flat = len({f for x, f in zip(p, fitness, strict=True) if x.real > 0}) == 1
            weights = [1 if flat else 1 + (f - mean) / (2 * sigma) for f in fitness]
            weights = [0 if w.real < 0 else cap if cap and w.real > cap else w for w in weights]
    selected = np.array([w * x for w, x in zip(weights, p, strict=True)])
    return selected / selected.sum()


def crossover_masks(crossover, length, number=float):
    """{mask: probability} when crossover happens, before a mask and its complement are evened out."""
    match crossover:
        case gd.UniformCrossover(_, bias):
            b = number(bias)
            return {m: prod(b if bit else 1 - b for bit in m) for m in strings(length)}
        case gd.GeneticMap(fractions, _):
            return {
                m: prod(number(r) if m[i] != m[i + 1] else 1 - number(r) for i, r in enumerate(fractions))
                for m in strings(length)
                if m[0] == 0
            }
        case gd.MaskCrossover(probabilities, _):
            return {tuple(map(int, m)): number(x) for m, x in probabilities.items()}
    cuts = list(combinations(range(1, length), crossover.points))
    return {tuple(sum(c <= i for c in cut) % 2 for i in range(length)): number(1) / len(cuts) for cut in cuts}


def cross(crossover, length, s, number=float):
    if crossover is None:
        return s
    every = strings(length)
    if isinstance(crossover, gd.GenePool):
        alleles = [[sum(s[index(x)] for x in every if x[i] == a) for a in (0, 1)] for i in range(length)]
        child = np.array([prod(alleles[i][a] for i, a in enumerate(x)) for x in every])
    else:
        child, x = s * 0, np.arange(2**length)
        for mask, chance in crossover_masks(crossover, length, number).items():
            m = index(mask)
            np.add.at(child, (x[:, None] & m) | (x & ~m), chance * np.outer(s, s))
    rate = number(crossover.rate)
    return rate * child + (1 - rate) * s


def mutation_matrix(mutation, length, number=float):
    every = strings(length)
    if isinstance(mutation, gd.MaskMutation):
        law = {int(m, 2): number(x) for m, x in mutation.probabilities.items()}
        return np.array([[law.get(i ^ j, 0) for j in range(2**length)] for i in range(2**length)])
    back = mutation.rate if mutation.back_rate is None else mutation.back_rate
    rates = [[number(r) for r in (x if isinstance(x, tuple) else [x] * length)] for x in (mutation.rate, back)]
    return np.array(
        [[prod(rates[a][i] if a != y[i] else 1 - rates[a][i] for i, a in enumerate(x)) for x in every] for y in every]
    )


def fitness_table(ga):
    return [ga.landscape("".join(map(str, x))) for x in strings(ga.length)]


def step(ga, p, number=float):
    """The next population of strings. Pass `number=lambda x: Fraction(str(x))` for exact arithmetic."""
    selected = select(ga.selection, fitness_table(ga), p, number)
    return mutation_matrix(ga.mutation, ga.length, number) @ cross(ga.crossover, ga.length, selected, number)


def jacobian(ga, p, directions=None):
    """The derivative on strings by a complex step, which has no truncation error. One column a direction."""
    directions = np.eye(len(p)) if directions is None else directions
    fitness, mutation = fitness_table(ga), mutation_matrix(ga.mutation, ga.length)
    selected = (select(ga.selection, fitness, p + 1e-30j * v) for v in directions.T)
    return mutation @ np.array([cross(ga.crossover, ga.length, s).imag * 1e30 for s in selected]).T


def projection(length):
    return np.array([[float(sum(x) == u) for x in strings(length)] for u in range(length + 1)])


def lifting(length):
    return projection(length).T / projection(length).sum(axis=1)


def random_selection(rng, which):
    return [
        gd.Proportional(),
        gd.Tournament(int(rng.integers(1, 5))),
        gd.LinearRanking(round(rng.uniform(1, 2), 2)),
        gd.Truncation(round(rng.uniform(0.1, 0.95), 3)),
        gd.SigmaScaling([None, 1.2, 1.5][rng.integers(3)]),
        gd.Boltzmann(round(rng.uniform(0, 2), 2)),
    ][which % 6]
