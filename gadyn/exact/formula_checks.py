"""Checks on a user's formula for crossover or mutation probabilities."""

import inspect
from collections.abc import Callable, Iterator
from itertools import pairwise, product
from typing import Any, Literal

import numpy as np

from fullmodel import MASK_CROSSOVERS, enumerate_crossover, enumerate_mutation
from gacore.crossover import Crossover, UniformCrossover
from gacore.errors import InputError, LimitError
from gacore.mutation import BitFlip, CountMutation, MaskMutation, Mutation
from gacore.partitions import Partition, Strings, UnitationClasses
from gacore.rational import expressions_of, in_field, reduced
from gacore.scalars import Array, Number, exact, is_symbolic
from gacore.validation import COUNT, Scalar, unknown
from gadyn.exact.verdicts import Case, Check, as_exact, verdict

type Formula = Callable[..., Scalar]
type States = Literal["classes", "strings"]

_SPACES: dict[str, tuple[Callable[[int], Partition], int, int]] = {
    "classes": (UnitationClasses, 5, 8),
    "strings": (Strings, 3, 4),
}
"""Each with the usual length to check, and the greatest."""
_STATES = {1: ("u", "w"), 2: ("u", "v", "w")}


class _Table:
    """A user's formula, read exactly, over the lengths to be checked."""

    def __init__(self, formula: Formula, parents: int, rate: Number, on: States, up_to: int | None) -> None:
        if on not in _SPACES:
            raise unknown("kind of state", on, _SPACES)
        if parents not in _STATES:
            raise InputError(f"parents is {parents!r}, but must be 2 for crossover or 1 for mutation")
        self.formula, self.names, self.rate, self.on = formula, _STATES[parents], rate, on
        self.space, usual, longest = _SPACES[on]
        self.lengths = lengths_up_to(usual if up_to is None else up_to, longest, f"a check on {on}")
        try:
            inspect.signature(formula).bind(*range(len(self.names) + 2))
        except TypeError:
            raise InputError(
                f"the formula must be a function of (length, {', '.join(self.names)}, rate); "
                "one for crossover has two parents, and one for mutation has parents=1"
            ) from None

    def __call__(self, length: int, *states: int) -> Number:
        try:
            value = self.formula(length, *states, self.rate)
        except Exception as error:
            error.add_note(f"The formula raised this at {self.where(length, states)}.")
            if isinstance(error, TypeError) and is_symbolic(self.rate):
                error.add_note(
                    f"Its rate is the SymPy symbol {self.rate}, so it may use arithmetic and SymPy's functions, but "
                    "no comparison, math or SciPy. To check one rate, pass the operator, such as BitFlip(0.5)."
                )
            raise
        return as_exact(value, "the formula")

    def entries(self, omitted: int = 0) -> Iterator[tuple[int, tuple[int, ...]]]:
        """Each length with each choice of states but the last `omitted`, smallest first."""
        for length in self.lengths:
            for states in product(range(self.space(length).size), repeat=len(self.names) - omitted):
                yield length, states

    def where(self, length: int, states: tuple[int, ...]) -> dict[str, Any]:
        shown = states if self.on == "classes" else [format(state, f"0{length}b") for state in states]
        return {"length": length, **dict(zip(self.names, shown, strict=False))}

    def claim(self, what: str) -> str:
        return f"the formula {what}, on {self.on} {span(self.lengths)}"


def lengths_up_to(up_to: int, longest: int, work: str) -> list[int]:
    if COUNT.check("up_to", up_to) > longest:
        raise LimitError(f"{work} up to length {up_to} would not finish in reasonable time; up_to={longest} would")
    return list(range(1, int(up_to) + 1))


def fitting_lengths(operator: Crossover | Mutation, lengths: list[int]) -> list[int]:
    """Those of `lengths` at which the operator can act."""
    fitting = []
    for length in lengths:
        try:
            operator.check_length(length)
            fitting.append(length)
        except InputError as error:
            if length == lengths[-1] and not fitting:
                raise InputError(f"the operator fits no length up to {length}, so raise up_to: {error}") from None
    return fitting


def span(lengths: list[int]) -> str:
    return f"of length {lengths[0]}" + f" to {lengths[-1]}" * (len(lengths) > 1)


def check_crossover(
    formula: Formula, crossover: Crossover | None = None, *, on: States = "classes", up_to: int | None = None
) -> Check:
    """Compare a formula for crossover with a count over all pairs of parents and all masks.

    On classes, each parent is drawn evenly from its class.

    Parameters
    ----------
    formula : callable
        `formula(length, u, v, w, rate)` is the chance of child w from parents u and v, at the operator's rate.
    crossover : Crossover, optional
        The operator that it should describe: by default uniform crossover at the symbolic rate chi.
    on : {"classes", "strings"}, default "classes"
        Whether the states u, v and w are numbers of ones or indices of strings.
    up_to : int, optional
        The greatest length to check: by default 5 on classes and 3 on strings.

    Returns
    -------
    Check

    Examples
    --------
    >>> import gadyn as gd
    >>> def formula(length, u, v, w, rate):
    ...     crossed = 0 if (u ^ w) & (v ^ w) else 1 / 2 ** (u ^ v).bit_count()
    ...     return rate * crossed + (1 - rate) * ((u == w) + (v == w)) / 2
    >>> gd.check_crossover(formula, on="strings", up_to=2).holds
    True
    """
    crossover = UniformCrossover(_symbol("chi")) if crossover is None else crossover
    if not isinstance(crossover, MASK_CROSSOVERS):
        raise InputError(f"crossover is {crossover!r}, but must cross two parents by a mask, as UniformCrossover does")
    return _against_enumeration(_Table(formula, 2, exact(crossover.rate), on, up_to), crossover, enumerate_crossover)


def check_mutation(
    formula: Formula, mutation: Mutation | None = None, *, on: States = "classes", up_to: int | None = None
) -> Check:
    """Compare a formula for mutation with a count over all strings.

    Parameters
    ----------
    formula : callable
        `formula(length, u, w, rate)` is the chance that u mutates into w. `rate` is the operator's, or None if it
        has none.
    mutation : Mutation, optional
        The operator that it should describe: by default bit flips at the symbolic rate mu.
    on : {"classes", "strings"}, default "classes"
        Whether the states u, v and w are numbers of ones or indices of strings.
    up_to : int, optional
        The greatest length to check: by default 5 on classes and 3 on strings.

    Returns
    -------
    Check

    Examples
    --------
    >>> import gadyn as gd
    >>> def flips(length, u, w, rate):
    ...     distance = (u ^ w).bit_count()
    ...     return rate**distance * (1 - rate) ** (length - distance)
    >>> gd.check_mutation(flips, on="strings").holds
    True
    """
    mutation = BitFlip(_symbol("mu")) if mutation is None else mutation
    if not isinstance(mutation, BitFlip | CountMutation | MaskMutation):
        raise InputError(f"mutation is {mutation!r}, but must be a BitFlip, FlipCount, HeavyTailed or MaskMutation")
    rate = getattr(mutation, "rate", None)
    if rate is not None:
        rate = tuple(map(exact, rate)) if isinstance(rate, tuple) else exact(rate)
    return _against_enumeration(_Table(formula, 1, rate, on, up_to), mutation, enumerate_mutation)


def _against_enumeration(table: _Table, operator: Crossover | Mutation, enumerate_: Callable[..., Array]) -> Check:
    table.lengths = fitting_lengths(operator, table.lengths)

    def truth(length: int) -> Array:
        labels = table.space(length).classes().astype(int)
        return in_field(lambda field: expressions_of(enumerate_(operator, labels, field)))

    cases = (
        Case(table.where(length, states), expected, table(length, *states))
        for length in table.lengths
        for states, expected in np.ndenumerate(truth(length))
    )
    return verdict(table.claim(f"agrees with enumeration for {type(operator).__name__}"), cases)


def check_stochastic(
    formula: Formula, parents: Literal[1, 2] = 2, *, on: States = "classes", up_to: int | None = None
) -> Check:
    """Check that a formula's chances sum to 1 over the children, and that none is negative at a rate in [0, 1].

    Parameters
    ----------
    formula : callable
        `formula(length, u, v, w, rate)` for crossover, or `formula(length, u, w, rate)` for mutation.
    parents : {2, 1}, default 2
        2 for crossover, and 1 for mutation.
    on : {"classes", "strings"}, default "classes"
        Whether the states u, v and w are numbers of ones or indices of strings.
    up_to : int, optional
        The greatest length to check: by default 5 on classes and 3 on strings.

    Returns
    -------
    Check

    Examples
    --------
    >>> import gadyn as gd
    >>> def flips(length, u, w, rate):
    ...     distance = (u ^ w).bit_count()
    ...     return rate**distance * (1 - rate) ** (length - distance)
    >>> gd.check_stochastic(flips, parents=1, on="strings", up_to=2).holds
    True
    """
    table = _Table(formula, parents, _usual_rate(parents), on, up_to)

    def cases() -> Iterator[Case]:
        for length, states in table.entries(omitted=1):
            chances = [table(length, *states, child) for child in range(table.space(length).size)]
            yield Case(table.where(length, states), 1, sum(chances))
            for child, chance in enumerate(chances):
                if (rate := _rate_where_negative(chance, table.rate)) is not None:
                    value = chance.subs(table.rate, rate)
                    yield Case({**table.where(length, (*states, child)), "rate": rate}, "not negative", value)

    return verdict(table.claim("gives probabilities that sum to 1"), cases())


def check_symmetric(
    formula: Formula,
    parents: Literal[1, 2] = 2,
    *,
    under: Literal["both", "swap", "complement"] = "both",
    on: States = "classes",
    up_to: int | None = None,
) -> Check:
    """Check that a formula is unchanged by swapping the parents, or by complementing every bit.

    Parameters
    ----------
    formula : callable
        `formula(length, u, v, w, rate)` for crossover, or `formula(length, u, w, rate)` for mutation.
    parents : {2, 1}, default 2
        2 for crossover, and 1 for mutation.
    under : {"both", "swap", "complement"}, default "both"
        The symmetries to check. Mutation has no parents to swap.
    on : {"classes", "strings"}, default "classes"
        Whether the states u, v and w are numbers of ones or indices of strings.
    up_to : int, optional
        The greatest length to check: by default 5 on classes and 3 on strings.

    Returns
    -------
    Check

    Examples
    --------
    >>> import gadyn as gd
    >>> def flips(length, u, w, rate):
    ...     distance = (u ^ w).bit_count()
    ...     return rate**distance * (1 - rate) ** (length - distance)
    >>> gd.check_symmetric(flips, parents=1, on="strings").holds
    True
    """
    table = _Table(formula, parents, _usual_rate(parents), on, up_to)
    known = ["swap", "complement"][2 - parents :]
    if under not in (*known, "both"):
        raise unknown("symmetry", under, (*known, "both"))
    symmetries = known if under == "both" else [under]

    def image(symmetry: str, length: int, states: tuple[int, ...]) -> list[int]:
        if symmetry == "swap":
            return [states[1], states[0], states[2]]
        return [table.space(length).size - 1 - state for state in states]

    cases = (
        Case(
            {**table.where(length, states), "symmetry": symmetry},
            table(length, *image(symmetry, length, states)),
            table(length, *states),
        )
        for length, states in table.entries()
        for symmetry in symmetries
    )
    return verdict(table.claim(f"is unchanged by {' and by '.join(symmetries)}"), cases)


def _rate_where_negative(chance: Any, rate: Any) -> Any:
    """A rational rate in [0, 1] at which `chance` is negative, or None. Its sign is constant between its roots."""
    import sympy

    [chance] = reduced(np.array([chance], dtype=object))
    if not is_symbolic(chance):
        return 0 if chance < 0 else None
    top, bottom = chance.as_numer_denom()
    try:
        sign = sympy.Poly(top * bottom, rate, domain="QQ")
    except sympy.polys.polyerrors.BasePolynomialError:
        raise InputError(f"cannot tell the sign of {chance}; the formula must be rational in the rate alone") from None
    roots = sorted({0, 1, *(root for root in sign.sqf_part().real_roots() if 0 < root < 1)})
    between = (sympy.Rational(sympy.N(sympy.S(low + high) / 2, 50)) for low, high in pairwise(roots))
    return next((x for x in (0, 1, *between) if sign.eval(x) < 0), None)


def _usual_rate(parents: int) -> Any:
    return _symbol("mu" if parents == 1 else "chi")


def _symbol(name: str) -> Any:
    import sympy

    return sympy.Symbol(name)
