"""A type checker catches a user's mistakes, and passes what the manual shows."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = """
from fractions import Fraction

import numpy as np

from gacore.crossover import GeneticMap, MaskCrossover, NPointCrossover, UniformCrossover
from gacore.ga import GA
from gacore.landscapes.composite import Concatenated
from gacore.landscapes.functions import FitnessFunction
from gacore.landscapes.schemas import RoyalRoad, SchemaSum
from gacore.landscapes.tables import NK, FitnessTable
from gacore.landscapes.unitation import Needle, Trap, UnitationTable
from gacore.mutation import BitFlip, MaskMutation

needle = Needle(10, 6)
GA(needle, crossover=None, mutation=0.01)
GA(needle, crossover=UniformCrossover(0.7), mutation=Fraction(1, 100))
GA(2 * needle - Trap(10) + 0.5, crossover=GeneticMap(np.full(9, 0.1)), mutation=[0.1] * 10)
GA(UnitationTable([2, 1, 1.8]), crossover=MaskCrossover([0, 1, 0, 0]), mutation=MaskMutation({"00": 1}))
GA(FitnessTable({"0": 1, "1": 2}, loci=["A"]), mutation=BitFlip(np.float64(0.1), back_rate=0))
Concatenated([RoyalRoad(2, 4, missing=(8,)), SchemaSum({"*1": 5}), NK(5, 2, neighbours="random")], 2)
FitnessFunction(lambda bits: bits.sum(), 30, maximum=30)
GA()  # wrong
Needle(10)  # wrong
Needle(10.5, 6)  # wrong
NPointCrossover()  # wrong
GA(needle, mutation="banana")  # wrong
GA(needle, UniformCrossover())  # wrong
NK(5, 2, neighbours="near")  # wrong
UniformCrossover([0.5])  # wrong
needle * needle  # wrong
needle.height = 3  # wrong
"""


def test_mypy_rejects_the_mistakes_and_nothing_else(tmp_path):
    pytest.importorskip("mypy")
    program = tmp_path / "program.py"
    program.write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", str(program)]
    report = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True).stdout
    rejected = {int(line) for line in re.findall(r"program\.py:(\d+): error", report)}
    assert rejected == {n for n, line in enumerate(PROGRAM.split("\n"), start=1) if line.endswith("# wrong")}, report
