"""A genetic algorithm as a dynamical system. Every public name is here."""

from gacore.arithmetic import Digits as Digits
from gacore.crossover import Crossover as Crossover
from gacore.crossover import GenePool as GenePool
from gacore.crossover import GeneticMap as GeneticMap
from gacore.crossover import MaskCrossover as MaskCrossover
from gacore.crossover import NPointCrossover as NPointCrossover
from gacore.crossover import OnePointCrossover as OnePointCrossover
from gacore.crossover import TwoPointCrossover as TwoPointCrossover
from gacore.crossover import UniformCrossover as UniformCrossover
from gacore.errors import InputError as InputError
from gacore.errors import LimitError as LimitError
from gacore.errors import NotIsolatedError as NotIsolatedError
from gacore.errors import SolverError as SolverError
from gacore.errors import UndecidedError as UndecidedError
from gacore.ga import GA as GA
from gacore.landscapes.base import Landscape as Landscape
from gacore.landscapes.unitation import Jump as Jump
from gacore.landscapes.unitation import Needle as Needle
from gacore.landscapes.unitation import OneMax as OneMax
from gacore.landscapes.unitation import SlopingPlateau as SlopingPlateau
from gacore.landscapes.unitation import Trap as Trap
from gacore.landscapes.unitation import TwoPeaks as TwoPeaks
from gacore.landscapes.unitation import UnitationTable as UnitationTable
from gacore.model import Linearisation as Linearisation
from gacore.model import Model as Model
from gacore.mutation import BitFlip as BitFlip
from gacore.mutation import MaskMutation as MaskMutation
from gacore.mutation import Mutation as Mutation
from gacore.selection.rules import Boltzmann as Boltzmann
from gacore.selection.rules import LinearRanking as LinearRanking
from gacore.selection.rules import Proportional as Proportional
from gacore.selection.rules import Selection as Selection
from gacore.selection.rules import SigmaScaling as SigmaScaling
from gacore.selection.rules import Tournament as Tournament
from gacore.selection.rules import Truncation as Truncation
from gacore.spaces import Euclidean as Euclidean
from gacore.spaces import Simplex as Simplex
from gadyn.dynamics import *  # noqa: F403
from gadyn.exact import *  # noqa: F403
from gadyn.files import *  # noqa: F403
from gadyn.finite import *  # noqa: F403
from gadyn.strings import *  # noqa: F403
from unitation import UnitationModel as UnitationModel

__version__ = "0.2.0"
