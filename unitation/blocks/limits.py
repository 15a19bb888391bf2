"""The sizes that the block model refuses, before it allocates anything."""

from math import prod

from gacore.arithmetic import Arithmetic
from gacore.crossover import UniformCrossover
from gacore.errors import LimitError
from gacore.ga import GA
from gacore.mutation import FlipCount
from gacore.partitions import BlockClasses
from gacore.transitions import MOST_FLIPS
from unitation.blocks.crossover import long_first_half
from unitation.blocks.halves import axes_of, best_cut
from unitation.blocks.mutation import term_count
from unitation.matrices import length_refusal

MOST_CLASSES, MOST_EXACT_CLASSES = 1 << 20, 1 << 14
MOST_ENTRIES, MOST_EXACT_ENTRIES = 1 << 27, 1 << 22
"""In one table: about 1 GB in float64, and half that in other numbers."""
_PRODUCTS_OF_A_MUTATION = 8
"""Mutation's tables are smaller than crossover's, but are built again at every rate."""


def _most_entries(arithmetic: Arithmetic) -> int:
    return MOST_ENTRIES if arithmetic.is_float else MOST_EXACT_ENTRIES


def crosses_uniformly(ga: GA) -> bool:
    return isinstance(ga.crossover, UniformCrossover) and ga.crossover.rate != 0


def size_refusal(ga: GA, space: BlockClasses, arithmetic: Arithmetic) -> LimitError | None:
    if (refusal := length_refusal(ga.length, arithmetic)) is not None:
        return LimitError(refusal.cause.replace("the unitation model", "the block model"), *refusal.remedies)
    most, remedy = MOST_CLASSES if arithmetic.is_float else MOST_EXACT_CLASSES, "use fewer or shorter blocks"
    if space.size > most:
        count = f"{space.size:,}" if space.size < 10**12 else f"over 2^{space.size.bit_length() - 1}"
        return LimitError(f"the block model has {count} classes here, and its limit is {most:,}", remedy)
    if isinstance(ga.mutation, FlipCount) and term_count(ga) > MOST_FLIPS + 1:
        return LimitError(f"the block model flips at most {MOST_FLIPS} loci at once", "flip fewer")
    axes = axes_of(space)
    _, rows, columns = best_cut(axes)
    entries = max(_PRODUCTS_OF_A_MUTATION, term_count(ga)) * rows**2
    if crosses_uniformly(ga):
        entries = max(entries, rows**2 * (rows if long_first_half(axes) is None else columns))
    if entries > _most_entries(arithmetic):
        operator = "uniform crossover" if crosses_uniformly(ga) else "mutation"
        return LimitError(
            f"{operator} on the blocks {space} needs tables of {entries:.2g} numbers, and the block model's limit is "
            f"{_most_entries(arithmetic):.2g}",
            remedy,
        )
    return None


def products(ga: GA, space: BlockClasses) -> tuple[int, int]:
    """Roughly the multiplications in linearising a step at a new rate, and in applying the derivative."""
    _, rows, columns = best_cut(axes_of(space))
    mutation = 4 * term_count(ga) * rows**2 * columns
    if crosses_uniformly(ga):
        return rows**3 * columns, rows * columns**2 * (rows + columns) + mutation
    return rows**3, mutation


def has_room_for_a_matrix(space: BlockClasses, arithmetic: Arithmetic) -> bool:
    """A matrix is built with a column for each entry of the two halves' matrix."""
    return 2 * space.size * prod(best_cut(axes_of(space))[1:]) <= _most_entries(arithmetic)


def require_room_for_a_matrix(what: str, space: BlockClasses, arithmetic: Arithmetic) -> None:
    if not has_room_for_a_matrix(space, arithmetic):
        raise LimitError(f"{what} on {space.size:,} classes is too large to build", "use fewer or shorter blocks")
