"""Mutation operators, as data."""

from collections.abc import Mapping

from gacore.description import Description, immutable, number
from gacore.errors import InputError
from gacore.masks import mask_distribution, require_mask_length
from gacore.scalars import Number
from gacore.stored import stored_as
from gacore.validation import PROBABILITY, Bounds, Scalar, Scalars

_RATE = Bounds(0, 1, logarithmic=True, hint="for 1% a bit, pass 0.01")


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


@immutable
class BitFlip(Mutation):
    """Each bit flips independently of the others.

    Parameters
    ----------
    rate : number or sequence of numbers
        The chance that a bit flips, or one chance for each locus.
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

    def check_length(self, length: int) -> None:
        for name, rates in (("rate", self.rate), ("back_rate", self.back_rate)):
            if isinstance(rates, tuple) and len(rates) != length:
                raise InputError(
                    f"BitFlip {name} has {len(rates)} entries, but the landscape has length {length}; "
                    "give one rate, or one for each locus"
                )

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
