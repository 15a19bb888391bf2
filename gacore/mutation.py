"""Mutation operators, as data."""

from dataclasses import dataclass
from typing import Any

from gacore.description import Description, number
from gacore.errors import InputError
from gacore.masks import mask_law, require_mask_length
from gacore.scalars import Number
from gacore.validation import PROBABILITY, Bounds

_RATE = Bounds(0, 1, logarithmic=True, hint="for 1% a bit, pass 0.01")


class Mutation(Description):
    """How a child's bits change."""

    default_kind = "bit-flip"

    def check_length(self, length: int) -> None:
        """Raise if the operator cannot act on strings of this length."""


@dataclass(frozen=True)
class BitFlip(Mutation):
    """Each bit flips independently: 0→1 at `rate`, and 1→0 at `back_rate` where that differs.

    Either is one number, or one for each locus.
    """

    rate: Number = number(_RATE, many=None)
    back_rate: Number | None = number(_RATE, default=None, many=None)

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


@dataclass(frozen=True)
class MaskMutation(Mutation):
    """Flip the bits of a random mask: {"0000": 0.9, "0110": 0.1}, or a list of all 2^ℓ probabilities."""

    probabilities: Any = number(PROBABILITY, many=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "probabilities", mask_law("MaskMutation", self.probabilities))

    def check_length(self, length: int) -> None:
        require_mask_length("MaskMutation", self.probabilities, length)
