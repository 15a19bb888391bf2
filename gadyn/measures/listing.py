"""What the measures that list every string share."""

from gacore.errors import LimitError
from gacore.landscapes.base import Landscape
from gacore.scalars import Array

LONGEST_LISTED = 24
SHOWN = 12


def listed(landscape: Landscape, what: str, exact: bool = False) -> Array:
    if landscape.length > LONGEST_LISTED:
        raise LimitError(
            f"{what} need all 2^{landscape.length} strings, and the limit is length {LONGEST_LISTED}; "
            "correlation_length and adaptive_walks take any length"
        )
    return landscape.table(exact)


def texts(indices: Array, length: int) -> list[str]:
    return [format(index, f"0{length}b") for index in indices.tolist()]
