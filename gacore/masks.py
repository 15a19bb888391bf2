"""Distributions of masks, shared by crossover and mutation."""

from collections.abc import Mapping
from typing import Any

from gacore.errors import InputError
from gacore.frozen import FrozenMapping
from gacore.scalars import Number, exact, is_symbolic
from gacore.strings import as_bits
from gacore.validation import PROBABILITY


def mask_distribution(owner: str, given: Any) -> FrozenMapping:
    """{mask: probability} without the zeros, from such a mapping or from a list of all 2^ℓ probabilities."""
    if isinstance(given, Mapping):
        chances = {mask: PROBABILITY.check(f"{owner} probability of {mask!r}", p) for mask, p in given.items()}
        for mask in chances:
            if not isinstance(mask, str):
                raise InputError(f'{owner} mask {mask!r} must be text, such as "0011"')
            as_bits(mask, len(next(iter(chances))))
    else:
        values = PROBABILITY.check_all(f"{owner} probabilities", given)
        length = len(values).bit_length() - 1
        if length < 1 or len(values) != 1 << length:
            raise InputError(f"{owner} has {len(values)} probabilities; give one for each of the 2^ℓ masks")
        chances = {format(index, f"0{length}b"): p for index, p in enumerate(values) if p != 0}
    return distribution(owner, chances)


def distribution(owner: str, probabilities: Mapping[Any, Number]) -> FrozenMapping:
    """The outcomes that can occur, in order, with probabilities that must sum to 1 within rounding."""
    # The sum of mpmath numbers or Decimals would be rounded to the caller's precision.
    total: Number = sum(p if type(p) is float else exact(p) for p in probabilities.values())
    if is_symbolic(total):
        total = total.expand()
    if not (is_symbolic(total) and total.free_symbols) and abs(total - 1) > 1e-9:
        raise InputError(f"{owner} probabilities sum to {total}, not 1; divide them by their sum")
    return FrozenMapping({outcome: p for outcome, p in sorted(probabilities.items()) if p != 0})


def require_mask_length(owner: str, chances: Mapping[str, Any], length: int) -> None:
    mask = next(iter(chances))
    if len(mask) != length:
        raise InputError(f"{owner} masks have {len(mask)} bits, but the landscape has length {length}")
