"""The exact runtime of an algorithm with one parent."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

import numpy as np

from gacore.arithmetic import FLOAT64, Arithmetic, ArithmeticChoice, Digits, Exact, as_arithmetic
from gacore.engine import require_ga
from gacore.errors import InputError, LimitError, Remedy, more_digits
from gacore.ga import GA
from gacore.limits import symbols_in
from gacore.mutation import BitFlip, FlipCount, HeavyTailed, MaskMutation, Mutation
from gacore.partitions import Partition, UnitationClasses
from gacore.rational import RationalFunctions, expressions_of, in_field
from gacore.replacement import Comma, Plus
from gacore.scalars import Array, Number, exact, sqrt
from gacore.stored import stored_as
from gacore.validation import REAL, Scalar, Scalars, require_at_most
from gadyn.finite.runtime.chain import ParentChain
from gadyn.finite.runtime.transitions import mutation_rows, smallest_partition
from gadyn.results.base import Result
from gadyn.results.text import Columns, cell_text

type Start = str | Scalars | None
type Goal = Literal["optimum"] | Scalar

MOST_CLASSES, MOST_CLASSES_BEYOND_FLOAT64, MOST_OFFSPRING = 20_000, 400, 100_000
MOST_TRANSITIONS = 64_000_000
"""Among the classes that are solved for together, all of which are kept in memory."""
HIGHEST_DEGREES = (12_000, 200, 30, 12)
"""Exact answers grow with classes × λ × flips. These are its limits with no symbol, one, two and more."""
_SIMULATE = Remedy("estimate it with waiting_time", "estimate it with `gadyn simulate --stop-at optimum`")


@stored_as("Runtime")
@dataclass(frozen=True, eq=False, repr=False)
class Runtime(Result):
    """The exact time that an algorithm with one parent takes to reach its goal.

    Attributes
    ----------
    ga : GA
        The algorithm.
    goal : float
        The fitness that the parent must reach.
    generations : number
        The mean, which is `inf` if some runs never arrive.
    evaluations : number
        1 + λ × `generations`: the first parent counts, and so do all children of the last generation.
    standard_deviation : number
        That of the number of generations. Where `variance` is a fraction, this is its root to 30 digits.
    variance : number
        Its square, which overflows float64 to `inf` for times over 1e154.
    classes : int
        The size of the partition on which the chain was solved.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.expected_runtime(gd.GA(gd.OneMax(50), mutation="1/n", replacement=gd.Comma(8))).headline()
    'The (1,8) algorithm reaches fitness 50 after 70.53864061 generations on average (exact, on 51 classes).'
    """

    ga: GA
    goal: float
    generations: Number
    evaluations: Number
    standard_deviation: Number
    variance: Number
    classes: int

    def headline(self) -> str:
        subject, aside = f"The {algorithm_name(self.ga)} algorithm", f"(exact, on {self.classes:,} classes)"
        if self.generations == math.inf:
            return f"{subject} may never reach fitness {self.goal:.10g}, so its mean runtime is infinite {aside}."
        is_fraction = isinstance(self.generations, Fraction)
        mean = cell_text(Digits(10).number(self.generations) if is_fraction else self.generations)
        return f"{subject} reaches fitness {self.goal:.10g} after {mean} generations on average {aside}."

    def columns(self) -> Columns:
        return {name: [getattr(self, name)] for name in ("generations", "standard_deviation", "evaluations")}


def expected_runtime(
    ga: GA, arithmetic: ArithmeticChoice = "float64", *, start: Start = None, stop_at: Goal = "optimum"
) -> Runtime:
    """The exact mean and standard deviation of the runtime of a (1+λ) or (1,λ) algorithm.

    The parent's class is a Markov chain on the smallest partition that the landscape and the mutation respect.
    Its times are solved for without subtraction, so one of 1e100 keeps its digits. Selection and crossover play
    no part, since a lone parent always breeds, and with itself.

    Parameters
    ----------
    ga : GA
        Its replacement is `Plus` or `Comma`.
    arithmetic : {"float64", "exact"} or Digits
        "exact" gives fractions or, where the mutation holds SymPy symbols, a closed form.
    start : str or sequence of numbers, optional
        The first parent, as a string such as "0110", or as the chance of each number of ones. By default it is
        a random string.
    stop_at : "optimum" or number, default "optimum"
        The run ends when the parent is optimal, or at least this fit.

    Returns
    -------
    Runtime

    Examples
    --------
    >>> import gadyn as gd
    >>> one_plus_one = gd.GA(gd.OneMax(100), mutation="1/n", replacement=gd.Plus(1))
    >>> round(gd.expected_runtime(one_plus_one).generations, 6)
    1069.538497
    >>> import sympy
    >>> symbolic = gd.GA(gd.LeadingOnes(2), mutation=sympy.Symbol("mu"), replacement=gd.Plus(1))
    >>> gd.expected_runtime(symbolic, "exact").generations
    (mu - 2)/(2*mu*(mu - 1))
    """
    require_ga("expected_runtime", ga)
    if not isinstance(ga.replacement, Plus | Comma):
        raise InputError(
            f"expected_runtime is for one parent under Plus or Comma, but replacement is {ga.replacement!r}",
            Remedy("give the GA replacement=Plus(1)", "add --set replacement=plus"),
            _SIMULATE,
        )
    numbers, offspring = as_arithmetic(arithmetic), ga.replacement.offspring
    space = smallest_partition(ga, starts_at_random=start is None)
    symbols = _require_small(ga, space, offspring, numbers)
    values, levels = _fitness_levels(ga, space)
    lowest = _lowest_goal_level(values, stop_at)
    goal, first = levels >= lowest, _first_parent(space, start)
    chain = ParentChain(np.asarray, levels, offspring, isinstance(ga.replacement, Plus), FLOAT64)
    visited = _visited(chain, ga.mutation, space, first != 0, goal)

    def moments(numbers: Arithmetic) -> tuple[Number, Number, Number]:
        assert visited is not None
        if not visited.any():
            return numbers.number(0), 1, numbers.number(0)
        transitions = sum(len(group) ** 2 for group in chain.groups(visited))
        if transitions > MOST_TRANSITIONS:
            raise LimitError(
                f"there are {transitions:,} transitions to solve for together, and the limit is {MOST_TRANSITIONS:,}",
                _SIMULATE,
            )
        solved = replace(chain, mutated=mutation_rows(ga.mutation, space, numbers), arithmetic=numbers)
        return solved.moments(numbers.array(first), visited)

    def in_symbols(field: RationalFunctions) -> Array:
        return expressions_of(field.array(moments(field)))

    if visited is None:
        mean = deviation = variance = math.inf
    else:
        mean, scale, variance = in_field(in_symbols) if symbols else moments(numbers)
        if numbers.is_float:
            mean, scale, variance = float(mean), float(scale), max(float(variance), 0.0)
            deviation, variance = math.sqrt(scale) * math.sqrt(variance), scale * variance
        elif isinstance(variance, Fraction):  # SymPy would search it for square factors, which takes minutes
            deviation = sqrt(Digits(30).number(variance))
        else:
            deviation = sqrt(variance if symbols else abs(variance))
    return Runtime(ga, float(values[lowest]), mean, 1 + offspring * mean, deviation, variance, space.size)


def algorithm_name(ga: GA) -> str:
    assert isinstance(ga.replacement, Plus | Comma)
    return f"(1{'+' if isinstance(ga.replacement, Plus) else ','}{ga.replacement.offspring})"


def _require_small(ga: GA, space: Partition, offspring: int, numbers: Arithmetic) -> int:
    """Raise LimitError past a limit, and else return the number of symbols to solve in."""
    most = MOST_CLASSES if numbers.is_float else MOST_CLASSES_BEYOND_FLOAT64
    if space.size > most:
        count = f"{space.size:,}" if space.size < 10**12 else "over 10¹²"
        cause = f"this GA tells {count} classes of strings apart, and the limit in this arithmetic is {most:,}"
        raise LimitError(cause, _SIMULATE)
    require_at_most("the number of offspring", offspring, MOST_OFFSPRING, "use fewer")
    if not isinstance(numbers, Exact):
        return 0
    symbols = symbols_in(ga.mutation, ga.length)
    flips = max(ga.mutation.probabilities) if isinstance(ga.mutation, FlipCount) else ga.length
    degree, highest = space.size * offspring * flips, HIGHEST_DEGREES[min(symbols, len(HIGHEST_DEGREES) - 1)]
    if degree > highest:
        raise LimitError(
            f"classes × offspring × flips is {degree:,}, and the limit for an exact runtime with {symbols} symbols or "
            f"roots is {highest:,}",
            "use a shorter string",
            more_digits(50),
        )
    return symbols


def _fitness_levels(ga: GA, space: Partition) -> tuple[list[Number], Array]:
    """The distinct exact fitness values in rising order, and each class's place among them."""
    if ga.landscape.terms().is_symbolic:
        raise InputError("a runtime depends on the order of the fitness values, and symbols have none", "give numbers")
    fitness = ga.landscape.unitation_values() if isinstance(space, UnitationClasses) else None
    if fitness is None:
        fitness = ga.landscape.exact_terms().evaluate(space.representatives(), exactly=True).tolist()
    values = sorted(set(fitness))
    places = {value: place for place, value in enumerate(values)}
    return values, np.array([places[value] for value in fitness])


def _lowest_goal_level(values: list[Number], stop_at: Goal) -> int:
    if isinstance(stop_at, str) and stop_at == "optimum":
        return len(values) - 1
    wanted = REAL.check('stop_at, unless it is "optimum",', stop_at)
    # A float is compared as a simulation compares it, so that 16 / 3 means the level 16/3.
    reached = [float(value) >= wanted if isinstance(wanted, float) else value >= exact(wanted) for value in values]
    if not reached[-1]:
        raise InputError(f"stop_at is {stop_at}, but the highest fitness is {float(values[-1]):.10g}", "lower it")
    return reached.index(True)


def _first_parent(space: Partition, start: Start) -> Array:
    """The exact chance of each class."""
    numbers = as_arithmetic("exact")
    if start is None:
        return space.uniform(numbers)
    if isinstance(start, str):
        return space.vertex(start, numbers)
    classes = UnitationClasses(space.length)
    by_ones, ones = classes.validate(start, numbers), classes.class_of(space.representatives())
    shares = by_ones / by_ones.sum() / numbers.array(classes.class_sizes())
    first: Array = shares[ones] * numbers.array(space.class_sizes())
    return first


def _visited(chain: ParentChain, mutation: Mutation, space: Partition, starts: Array, goal: Array) -> Array | None:
    """The classes that a run can meet before the goal, or None if some runs never arrive.

    This asks what is possible, with chances so even that none underflows. The best of several children can be
    whatever one child can be.
    """
    if not (starts & ~goal).any():
        return starts & ~goal
    if isinstance(mutation, BitFlip):
        up, down = ([rate if rate in (0, 1) else 0.5 for rate in rates] for rates in mutation.locus_rates(space.length))
        mutation = BitFlip(up, None if mutation.back_rate is None else down)
    elif isinstance(mutation, FlipCount | MaskMutation):
        even = dict.fromkeys(mutation.probabilities, Fraction(1, len(mutation.probabilities)))
        mutation = type(mutation)(even)  # type: ignore[arg-type]
    if isinstance(mutation, HeavyTailed) or (isinstance(mutation, BitFlip) and {*up, *down} == {0.5}):
        everything: Array = ~goal & (chain.levels >= chain.levels[starts].min() * chain.is_elitist)
        return everything
    return replace(chain, mutated=mutation_rows(mutation, space, FLOAT64), offspring=1).visited(starts, goal)
