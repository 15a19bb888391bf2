"""The sizes that the full model refuses, before it allocates anything."""

from fullmodel.crossover import MomentKernel, PositiveKernel, kernel_type
from gacore.arithmetic import Arithmetic
from gacore.errors import LimitError
from gacore.ga import GA

LONGEST, LONGEST_EXACT = 26, 16
"""At most 9 GB in float64. Other numbers take some ten times the memory, and far longer."""
LONGEST_MASKS, LONGEST_EXACT_MASKS = 24, 12
LONGEST_DENSE, LONGEST_EXACT_DENSE = 13, 9
_ARRAYS, _BYTES_PER_OBJECT = 16, 100


def size_refusal(ga: GA, arithmetic: Arithmetic) -> LimitError | None:
    sums_masks = kernel_type(ga.crossover, ga.length, arithmetic) in (PositiveKernel, MomentKernel)
    if arithmetic.is_float:
        longest = LONGEST_MASKS if sums_masks else LONGEST
    else:
        longest = LONGEST_EXACT_MASKS if sums_masks else LONGEST_EXACT
    if ga.length <= longest:
        return None
    work = f" and {3 if arithmetic.is_float else 4}^{ga.length} products a generation" if sums_masks else ""
    return LimitError(
        f"the full model on 2^{ga.length} strings needs about {_memory(_ARRAYS << ga.length, arithmetic)} of memory"
        f"{work}, and its limit for this GA and arithmetic is length {longest}",
        "use a shorter string",
    )


def require_dense(what: str, length: int, arithmetic: Arithmetic, instead: str) -> None:
    """Refuse a 2^ℓ × 2^ℓ matrix that is too large. Building one takes about five times its size."""
    longest = LONGEST_DENSE if arithmetic.is_float else LONGEST_EXACT_DENSE
    if length > longest:
        raise LimitError(
            f"{what} on 2^{length} strings needs about {_memory(5 << 2 * length, arithmetic)} of memory, "
            f"and the limit is length {longest}; {instead}"
        )


def _memory(numbers: int, arithmetic: Arithmetic) -> str:
    size = numbers * (8 if arithmetic.is_float else _BYTES_PER_OBJECT)
    for power, unit in enumerate(("MB", "GB", "TB", "PB"), start=2):
        if size < 999 * 1000**power:
            return f"{size / 1000**power:.3g} {unit}"
    return f"2^{size.bit_length() - 1} bytes"
