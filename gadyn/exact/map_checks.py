"""Checks on whole maps: whether they respect unitation, and whether a Jacobian is their derivative."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import chain, combinations_with_replacement, count
from typing import Any

import numpy as np

from fullmodel import FullModel
from gacore.arithmetic import EXACT
from gacore.crossover import Crossover
from gacore.engine import Engine
from gacore.errors import InputError
from gacore.frozen import FrozenMapping
from gacore.ga import GA
from gacore.landscapes.unitation import UnitationTable
from gacore.limits import JACOBIAN
from gacore.mutation import Mutation
from gacore.partitions import Strings, UnitationClasses
from gacore.scalars import Array
from gacore.selection.rules import Selection
from gacore.symbolic import exact_jacobian, exact_step
from gacore.validation import COUNT, require_at_most
from gadyn.exact.closed_forms import exact_request, population_symbols
from gadyn.exact.formula_checks import fitting_lengths, lengths_up_to, span
from gadyn.exact.verdicts import Case, Check, are_equal, as_exact, verdict

type Step = Callable[[Array], Array]
type Function = Callable[[Array], object]

_LONGEST_COMMUTING = 4
_MOST_VARIABLES = 32
_MOST_TRIALS = 10_000


def check_commutes(
    operator: Crossover | Mutation | Selection | GA | Function, *, symmetric_only: bool = False, up_to: int = 3
) -> Check:
    """Check that an operator on strings commutes with the projection onto unitation classes.

    It does everywhere if the classes' next frequencies depend on the classes' frequencies alone. It does on
    symmetric populations, where strings with equally many ones are equally frequent, if they stay symmetric.

    Parameters
    ----------
    operator : Crossover, Mutation, Selection, GA or callable
        A function takes the 2^ℓ frequencies of the strings to the next.
    symmetric_only : bool, default False
        Whether to check symmetric populations alone.
    up_to : int, default 3
        The greatest length to check, at most 4.

    Returns
    -------
    Check
        A counterexample is the population of fewest individuals at the shortest length. What is "expected" of it is
        what the symmetric population with the same classes gives or, with `symmetric_only`, the next frequency of
        the first string in the same class.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.check_commutes(gd.UniformCrossover()).holds
    False
    >>> gd.check_commutes(gd.UniformCrossover(), symmetric_only=True).holds
    True
    """
    steps = _steps(operator, lengths_up_to(up_to, _LONGEST_COMMUTING, "a check on all populations"))
    cases = chain.from_iterable(_commutation_cases(step, length, symmetric_only) for length, step in steps.items())
    scope = "symmetric" if symmetric_only else "all"
    return verdict(f"the operator commutes with the projection, on {scope} populations {span(list(steps))}", cases)


def _steps(operator: Any, lengths: list[int]) -> dict[int, Step]:
    import sympy

    if isinstance(operator, GA):
        gas = [operator]
    elif isinstance(operator, Crossover | Mutation):
        part = {"crossover": None, "crossover" if isinstance(operator, Crossover) else "mutation": operator}
        gas = [GA(UnitationTable([1] * (n + 1)), **part) for n in fitting_lengths(operator, lengths)]  # type: ignore[arg-type]
    elif isinstance(operator, Selection):
        fitness = (range(1, n + 2) if operator.ranks else sympy.symbols(f"f_:{n + 1}") for n in lengths)
        gas = [GA(UnitationTable(tuple(values)), operator, crossover=None) for values in fitness]
    elif callable(operator):
        return {n: partial(_called, operator, "the operator", (1 << n,)) for n in lengths}
    else:
        raise InputError(f"{operator!r} is not an operator, a GA or a function of a population")
    lengths_up_to(gas[-1].length, _LONGEST_COMMUTING, "a check on all populations")
    return {ga.length: partial(exact_step, FullModel(ga, EXACT)) for ga in gas}


def _commutation_cases(step: Step, length: int, symmetric_only: bool) -> Iterator[Case]:
    """The claim for a population of symbols and, if it fails there, for ever larger populations of individuals."""
    import sympy

    space, names = UnitationClasses(length), Strings(length).labels()
    ones, sizes = space.classes().astype(int), EXACT.array(space.class_sizes())
    states, first_of_class = space.labels() if symmetric_only else names, (1 << ones) - 1

    def project(strings: Array) -> Array:
        return np.array([strings[ones == u].sum() for u in range(length + 1)])

    def cases(frequencies: list[Any]) -> list[Case]:
        p = EXACT.array(frequencies)
        present = {state: sympy.sympify(x) for state, x in zip(states, p, strict=True) if x != 0}
        where = {"length": length, "population": FrozenMapping(present)}
        if symmetric_only:
            image = step((p / sizes)[ones])
            triples = zip(names, image[first_of_class], image, strict=True)
            return [Case({**where, "string": name}, expected, found) for name, expected, found in triples]
        from_symmetric, classes = project(step((project(p) / sizes)[ones])), project(step(p))
        return [Case({**where, "ones": u}, from_symmetric[u], classes[u]) for u in range(length + 1)]

    free = [sympy.Symbol(f"p_{state}") for state in states[:-1]]
    general = cases([*free, 1 - sum(free)])
    if not all(are_equal(case.expected, case.found) for case in general):
        populations = (c for size in count(1) for c in combinations_with_replacement(range(len(states)), size))
        for _, members in zip(range(_MOST_TRIALS), populations, strict=False):
            try:
                yield from cases([Fraction(members.count(i), len(members)) for i in range(len(states))])
            except InputError, ZeroDivisionError:  # the step need not be defined on the boundary
                continue
    yield from general


def check_jacobian(system: Engine | Function, jacobian: Function | None = None, *, size: int | None = None) -> Check:
    """Compare a formula for a Jacobian with SymPy's derivative of the step.

    Only the simplex matters for a model, so columns are compared after the last is subtracted from them, at
    populations that sum to 1. For a function, the matrices must agree everywhere.

    Parameters
    ----------
    system : model or callable
        A model, or a function of `size` variables.
    jacobian : callable, optional
        `jacobian(p)` is the matrix ∂step[i]/∂p[j]. By default the model's own is checked.
    size : int, optional
        The number of variables of a function.

    Returns
    -------
    Check

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.check_jacobian(lambda x: 3 * x * (1 - x), lambda x: [[3 - 6 * x[0]]], size=1).holds
    True
    """
    import sympy

    if isinstance(system, Engine):
        variables = population_symbols(system)[:-1]
        model, state = exact_request(system, [*variables, 1 - sum(variables)], JACOBIAN)
        image, shape = exact_step(model, state), (len(state),) * 2
        matrix = exact_jacobian(model, state) if jacobian is None else _called(jacobian, "jacobian", shape, state)
        matrix, claim = (matrix - matrix[:, -1:])[:, :-1], "the Jacobian is the derivative along the simplex"
    elif callable(system) and jacobian is not None and size is not None:
        require_at_most("size", size := COUNT.check("size", size), _MOST_VARIABLES, "check a smaller case")
        variables = sympy.symbols(f"p_:{size}")
        state = np.array(variables, dtype=object)
        image, matrix = _called(system, "step", (size,), state), _called(jacobian, "jacobian", (size, size), state)
        claim = "the Jacobian is the derivative"
    else:
        raise InputError("call check_jacobian(model), check_jacobian(model, jacobian) or (step, jacobian, size=n)")
    cases = (
        Case({"row": i, "column": j}, sympy.diff(image[i], variables[j]), found)
        for (i, j), found in np.ndenumerate(matrix)
    )
    return verdict(claim, cases)


def _called(function: Function, name: str, shape: tuple[int, ...], state: Array) -> Array:
    """A user's function of a state, read exactly. It is handed SymPy numbers, which do not divide into floats."""
    import sympy

    values = np.array(function(np.array([sympy.sympify(x) for x in state], dtype=object)), dtype=object)
    if values.shape not in (shape, (*shape, 1)):
        raise InputError(f"{name} returned shape {values.shape} for {len(state)} frequencies, not {shape}")
    return np.array([as_exact(value, name) for value in values.flat], dtype=object).reshape(shape)
