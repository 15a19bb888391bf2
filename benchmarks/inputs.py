"""Inputs that nothing was tuned to, under short names for the calls that `isolation` times."""

from fractions import Fraction
from math import comb
from pathlib import Path

import numpy as np

import gadyn as gd
from gadyn.cli import main
from gadyn.cli.examples import toml_text


def slope(length: int, **parts) -> gd.GA:
    """A peak on a noisy slope, by the number of ones."""
    noise = np.random.default_rng(length).uniform(0, 0.02, length + 1) / length
    values = 2 - np.arange(length + 1) / length + noise + 3 * (np.arange(length + 1) <= length // 7)
    return gd.GA(gd.UnitationTable(values.round(7)), **{"mutation": 0.7 / length, **parts})


def measured(length: int) -> gd.FitnessTable:
    """Like a measured table: multiplicative effects, with noise for epistasis."""
    rng = np.random.default_rng(length)
    logs = rng.normal(0, 0.05, 1 << length)
    for locus in range(length):
        logs.reshape(1 << locus, 2, -1)[:, 1] += rng.normal(-0.02, 0.05)
    return gd.FitnessTable(np.exp(logs).round(5), [f"gene{locus}" for locus in range(length)])


def genes(length: int, **parts) -> gd.GA:
    """A measured table on linked loci."""
    linkage = gd.GeneticMap(np.random.default_rng(0).uniform(0.01, 0.4, length - 1).round(3))
    return gd.GA(measured(length), **{"crossover": linkage, "mutation": 0.001, **parts})


def classes(length: int, arithmetic="float64", **parts) -> gd.UnitationModel:
    return gd.UnitationModel(slope(length, **parts), arithmetic)


def strings(length: int, arithmetic="float64", **parts) -> gd.FullModel:
    return gd.FullModel(genes(length, **parts), arithmetic)


def symbolic(length: int, crossover=gd.UniformCrossover) -> gd.UnitationModel:
    import sympy

    height, chi, mu = sympy.symbols("h chi mu")
    crossover = gd.GenePool() if crossover is gd.GenePool else crossover(chi)
    return gd.UnitationModel(gd.GA(gd.Trap(length, height), crossover=crossover, mutation=mu), "exact")


def table_file(length: int, by_locus: bool = False) -> str:
    table = measured(length)
    between = "," * by_locus
    rows = (f"{between.join(format(index, f'0{length}b'))},{value}" for index, value in enumerate(table.values))
    Path("table.csv").write_text("\n".join([f"{','.join(table.loci) if by_locus else 'genotype'},fitness", *rows]))
    return "table.csv"


def ga_file(ga: gd.GA) -> str:
    Path("ga.toml").write_text(toml_text(ga))
    return "ga.toml"


def command(line: str) -> None:
    if status := main(line.split()):
        raise gd.SolverError(f"exit status {status}")


def drawn(subject, **options) -> None:
    axes = subject if hasattr(subject, "figure") else gd.plot(subject, **options)
    axes.figure.savefig("figure.png")


def flips(length, u, w, rate):
    """A theorist's formula for mutation."""
    lost = range(max(u - w, 0), min(u, length - w) + 1)
    changes = ((comb(u, k) * comb(length - u, w - u + k), w - u + 2 * k) for k in lost)
    return sum(ways * rate**count * (1 - rate) ** (length - count) for ways, count in changes)


def matings(length, u, v, w, rate):
    """And one for uniform crossover."""
    shared = range(max(0, u + v - length), min(u, v, w) + 1)
    ways = (
        Fraction(comb(u, k) * comb(length - u, v - k) * comb(u + v - 2 * k, w - k), 2 ** (u + v - 2 * k))
        for k in shared
    )
    return rate * sum(ways) / comb(length, v) + (1 - rate) * ((u == w) + (v == w)) / 2


def henon(state, a):
    return [1 - a * state[0] ** 2 + state[1], 0.3 * state[0]]
