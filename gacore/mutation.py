"""Mutation operators, as data."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gacore.arithmetic import FLOAT64, Arithmetic
from gacore.description import Description, immutable, number
from gacore.errors import InputError
from gacore.masks import distribution, mask_distribution, require_mask_length
from gacore.rates import at_length, read_rate
from gacore.scalars import Array, Number, exact, is_symbolic
from gacore.stored import stored_as
from gacore.validation import PROBABILITY, Bounds, Scalar, Scalars

_RATE = Bounds(0, 1, logarithmic=True, hint="for 1% a bit, pass 0.01")
_FLIPS = Bounds(0, integer=True, hint="write FlipCount(1), or FlipCount({1: 0.5, 2: 0.5})")


@stored_as("Mutation")
class Mutation(Description):
    """How a child's bits change: the base class of the mutation operators.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.Mutation.from_dict({"rate": "1/100"})
    BitFlip(rate=Fraction(1, 100), back_rate=None)
    """

    default_kind = "bit-flip"

    def check_length(self, length: int) -> None:
        """Raise if the operator cannot act on strings of this length."""

    def for_length(self, length: int) -> Mutation:
        """The operator as it acts on strings of this length, which it must be able to."""
        self.check_length(length)
        return self


@immutable
class BitFlip(Mutation):
    """Each bit flips independently of the others.

    Parameters
    ----------
    rate : number or sequence of numbers
        The chance that a bit flips, or one chance for each locus. In a GA, "1/n" or "1.5/n" follows the length.
    back_rate : number or sequence of numbers, optional
        The chance of 1→0, where it differs. `rate` is then that of 0→1.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.UnitationModel(gd.GA(gd.Needle(2, 3), mutation=gd.BitFlip(0.1, back_rate=0)))
    >>> model.step([1, 0, 0])
    array([0.81, 0.18, 0.01])
    """

    kind = "bit-flip"
    rate: Scalar | Scalars = number(_RATE, many=None)
    back_rate: Scalar | Scalars | None = number(_RATE, default=None, many=None)

    def __post_init__(self) -> None:
        if type(self.rate) is not float or self.back_rate is not None:
            vars(self).update(rate=read_rate(self.rate), back_rate=read_rate(self.back_rate))
        super().__post_init__()

    def check_length(self, length: int) -> None:
        for name, rates in (("rate", self.rate), ("back_rate", self.back_rate)):
            if at_length(rates, length) is not rates:
                raise InputError(f"BitFlip {name} is {rates!r}, which only a GA works out; here, give a number")
            if isinstance(rates, tuple) and len(rates) != length:
                raise InputError(
                    f"BitFlip {name} has {len(rates)} entries, but the landscape has length {length}; "
                    "give one rate, or one for each locus"
                )

    def for_length(self, length: int) -> Mutation:
        if type(self.rate) is float and self.back_rate is None:
            return self
        rate, back_rate = at_length(self.rate, length), at_length(self.back_rate, length)
        is_same = rate is self.rate and back_rate is self.back_rate
        return Mutation.for_length(self if is_same else replace(self, rate=rate, back_rate=back_rate), length)

    def locus_rates(self, length: int) -> tuple[tuple[Number, ...], tuple[Number, ...]]:
        """The 0→1 rates and the 1→0 rates, locus by locus."""
        back = self.rate if self.back_rate is None else self.back_rate
        up, down = (rates if isinstance(rates, tuple) else (rates,) * length for rates in (self.rate, back))
        return up, down


@immutable
class MaskMutation(Mutation):
    """The bits of a random mask flip.

    Parameters
    ----------
    probabilities : mapping or sequence of numbers
        The chance of each mask, by its text or as a list of all 2^ℓ by index.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.FullModel(gd.GA(gd.Needle(2, 3), mutation=gd.MaskMutation({"00": 0.9, "11": 0.1})))
    >>> model.step([1, 0, 0, 0])
    array([0.9, 0. , 0. , 0.1])
    """

    kind = "mask-mutation"
    probabilities: Mapping[str, Scalar] = number(PROBABILITY, many=True)

    def __init__(self, probabilities: Mapping[str, Scalar] | Scalars) -> None:
        object.__setattr__(self, "probabilities", mask_distribution("MaskMutation", probabilities))

    def check_length(self, length: int) -> None:
        require_mask_length("MaskMutation", self.probabilities, length)


class CountMutation(Mutation):
    """A random number of distinct loci flip, and all sets of that many are equally likely."""

    def count_probabilities(self, length: int, arithmetic: Arithmetic = FLOAT64) -> Array:
        """The chance that exactly 0, 1, … `length` loci flip."""
        raise NotImplementedError


@immutable
class FlipCount(CountMutation):
    """So many distinct loci flip, chosen uniformly.

    Parameters
    ----------
    probabilities : mapping or int
        The chance of each number of flips. One number k is short for {k: 1}.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.FlipCount({1: 0.5, 2: 0.5}).count_probabilities(3)
    array([0. , 0.5, 0.5, 0. ])
    """

    kind = "flip-count"
    probabilities: Mapping[int, Scalar] = number(PROBABILITY, many=True)

    def __init__(self, probabilities: Mapping[int, Scalar] | int) -> None:
        given = probabilities if isinstance(probabilities, Mapping) else {_flips(probabilities): 1}
        chances = {_flips(k): PROBABILITY.check(f"FlipCount probability of {k}", p) for k, p in given.items()}
        if len(chances) < len(given):
            raise InputError(f"FlipCount has a number of flips twice among {list(given)}; give each once")
        object.__setattr__(self, "probabilities", distribution("FlipCount", chances))

    def check_length(self, length: int) -> None:
        if max(self.probabilities) > length:
            raise InputError(f"FlipCount flips {max(self.probabilities)} loci, but the landscape has length {length}")

    def count_probabilities(self, length: int, arithmetic: Arithmetic = FLOAT64) -> Array:
        # The chances need only sum to 1 within rounding.
        total = sum(map(exact, self.probabilities.values()))
        chances = arithmetic.zeros(length + 1)
        for count, chance in self.probabilities.items():
            chances[count] = arithmetic.number(exact(chance) / (1 if is_symbolic(total) else total))
        return chances


def _flips(count: object) -> int:
    return int(_FLIPS.check("a number of flips in FlipCount", count))


@immutable
class HeavyTailed(CountMutation):
    """The mutation of the fast GA: bits flip at the rate a/ℓ, where a is drawn anew for each child.

    The chance of a = 1 … ⌊ℓ/2⌋ is proportional to a^−β.

    Parameters
    ----------
    beta : number, default 1.5
        The exponent β. The smaller it is, the more often many bits flip.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.HeavyTailed(1.5).count_probabilities(10)[:4].round(3)
    array([0.223, 0.291, 0.207, 0.123])
    """

    kind = "heavy-tailed"
    beta: Scalar = number(Bounds(0, hint="1.5 is usual"), default=1.5)

    def check_length(self, length: int) -> None:
        if length < 2:
            raise InputError("HeavyTailed draws its rate from 1/ℓ … 1/2, so it needs a length of at least 2")

    def strength_probabilities(self, length: int, arithmetic: Arithmetic = FLOAT64) -> Array:
        """The chance of the rate a/ℓ, for a = 1 … ⌊ℓ/2⌋."""
        if arithmetic.is_float:
            weights = np.arange(1.0, length // 2 + 1) ** -FLOAT64.number(self.beta)
        else:
            from sympy import Integer

            weights = arithmetic.array([Integer(a) ** -exact(self.beta) for a in range(1, length // 2 + 1)])
        chances: Array = weights / weights.sum()
        return chances

    def count_probabilities(self, length: int, arithmetic: Arithmetic = FLOAT64) -> Array:
        chances = arithmetic.zeros(length + 1)
        for strength, weight in enumerate(self.strength_probabilities(length, arithmetic), start=1):
            first, binomial = _binomial(length, strength, arithmetic)
            chances[first : first + len(binomial)] += binomial * weight
        return chances


def _binomial(length: int, mean: int, arithmetic: Arithmetic) -> tuple[int, Array]:
    """The first count and the chances from it on, for a whole mean of at most half the length.

    They come from their ratios, outwards from the mean, where the largest is. Floats stop where they underflow.
    """
    reach = 200 + 40 * math.isqrt(mean) if arithmetic.is_float else length
    first, last = max(mean - reach, 0), min(mean + reach, length)
    counts = np.arange(first, last)
    ratios = arithmetic.array((length - counts) * mean) / arithmetic.array((counts + 1) * (length - mean))
    below, above = np.cumprod(1 / ratios[: mean - first][::-1])[::-1], np.cumprod(ratios[mean - first :])
    weights = np.concatenate([below, arithmetic.array([1]), above])
    return first, weights / weights.sum()
