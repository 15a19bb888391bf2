"""The crossover tensor and the mutation matrix of Wright & Richter (2006), sections 3.3 and 3.4."""

from collections.abc import Callable
from fractions import Fraction
from math import comb

import numpy as np

from gacore.arithmetic import EXACT, FLOAT64, Arithmetic, ArithmeticChoice, as_arithmetic
from gacore.errors import LimitError
from gacore.rational import expressions_of, in_field
from gacore.scalars import Array, Number, is_symbolic
from gacore.validation import COUNT, PROBABILITY
from unitation.formulas import PAD, mutation_table

LONGEST_FLOAT = 1000
"""Past length 1,022 the frequency 2^−ℓ of one string is outside float64's range."""
LONGEST = 3000
LONGEST_TENSOR, LONGEST_MATRIX = (400, 60, 25), (LONGEST_FLOAT, 200, 60)
"""In float64, in other numbers, and with a symbolic rate."""


def length_refusal(length: int, arithmetic: Arithmetic) -> LimitError | None:
    if length <= (LONGEST_FLOAT if arithmetic.is_float else LONGEST):
        return None
    if length > LONGEST:
        return LimitError(
            f"length is {length:,}, but the unitation model takes at most {LONGEST_FLOAT} in float64 and {LONGEST} "
            "with Digits, where a step takes minutes",
            "use a shorter string",
        )
    return LimitError(
        f"length is {length}, but float64 takes at most {LONGEST_FLOAT}, because the frequency 2^-{length} of "
        "one string is near or past the end of its range",
        "use a shorter string",
    )


def _arithmetic_for(choice: ArithmeticChoice | None, *rates: Number) -> Arithmetic:
    if choice is not None:
        return as_arithmetic(choice)
    return EXACT if any(isinstance(rate, Fraction) or is_symbolic(rate) for rate in rates) else FLOAT64


def mutation_matrix(
    length: int, rate: Number, back_rate: Number | None = None, arithmetic: ArithmeticChoice | None = None
) -> Array:
    """M[w, u], the chance that a string with u ones mutates into one with w.

    Parameters
    ----------
    length : int
        The number of loci.
    rate, back_rate : number
        The chance that a 0 flips, and that a 1 does. By default they are equal.
    arithmetic : {"float64", "exact"} or Digits, optional
        By default exact if a rate is a fraction or a symbol, and otherwise float64.

    Returns
    -------
    ndarray of shape (length + 1, length + 1)

    Examples
    --------
    >>> import unitation
    >>> unitation.mutation_matrix(1, 0.25, 0.5).tolist()
    [[0.75, 0.5], [0.25, 0.5]]
    """
    length, rate = COUNT.check("length", length), PROBABILITY.check("rate", rate)
    back_rate = rate if back_rate is None else PROBABILITY.check("back_rate", back_rate)
    numbers = _arithmetic_for(arithmetic, rate, back_rate)
    if (refusal := length_refusal(length, numbers)) is not None:
        raise refusal
    _require_length("mutation matrix", length, LONGEST_MATRIX, numbers, rate, back_rate)

    def build(field: Arithmetic) -> Array:
        return field.run(mutation_table)(length, field.number(rate), field.number(back_rate))[:, PAD:-PAD].copy().T

    return _in_lowest_terms(build, numbers, rate, back_rate)


def crossover_tensor(length: int, rate: Number = 1, arithmetic: ArithmeticChoice | None = None) -> Array:
    """r[u, v, w], the chance that uniform crossover of parents with u and v ones gives a child with w.

    The parents share k ones with hypergeometric probability, and the child has those and a binomial number
    of the u + v − 2k where they differ. The tensor takes ℓ³ memory, and the model never builds it.

    Parameters
    ----------
    length : int
        The number of loci.
    rate : number
        The chance that a mating crosses over.
    arithmetic : {"float64", "exact"} or Digits, optional
        By default exact if the rate is a fraction or a symbol, and otherwise float64.

    Returns
    -------
    ndarray of shape (length + 1, length + 1, length + 1)

    Examples
    --------
    >>> import unitation
    >>> unitation.crossover_tensor(2)[0, 2].tolist()
    [0.25, 0.5, 0.25]
    """
    length, rate = COUNT.check("length", length), PROBABILITY.check("rate", rate)
    numbers = _arithmetic_for(arithmetic, rate)
    _require_length("crossover tensor", length, LONGEST_TENSOR, numbers, rate)
    return _in_lowest_terms(lambda field: _tensor(length, rate, field), numbers, rate)


def _require_length(what: str, length: int, limits: tuple[int, int, int], numbers: Arithmetic, *rates: Number) -> None:
    limit = limits[0 if numbers.is_float else 2 if any(map(is_symbolic, rates)) else 1]
    if length > limit:
        raise LimitError(
            f"the {what} at length {length} is too large to build, and the limit with these numbers is "
            f"length {limit}; UnitationModel steps without it"
        )


def _in_lowest_terms(build: Callable[[Arithmetic], Array], numbers: Arithmetic, *rates: Number) -> Array:
    symbols = list(filter(is_symbolic, rates))
    if symbols and numbers == EXACT:
        return in_field(lambda field: expressions_of(build(field)), symbols)
    return build(numbers)


def _tensor(length: int, rate: Number, numbers: Arithmetic) -> Array:
    size, rate = length + 1, numbers.number(rate)
    choose = numbers.array([[comb(n, k) for k in range(size)] for n in range(size)])
    halves = choose / numbers.array([2**n for n in range(size)])[:, None]
    tensor = numbers.zeros((size, size, size))
    for u in range(size):
        for k in range(u + 1):
            v = np.arange(k, length - u + k + 1)
            shared = rate * choose[u, k] * choose[length - u, v - k] / choose[length, v]
            tensor[u, v[0] : v[-1] + 1, k:] += shared[:, None] * halves[u + v - 2 * k, : size - k]
    for parent in range(size):
        tensor[parent, :, parent] += (1 - rate) / 2
        tensor[:, parent, parent] += (1 - rate) / 2
    return tensor
