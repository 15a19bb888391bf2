"""Landscapes side by side."""

from collections.abc import Sequence
from itertools import accumulate

from gacore.description import immutable, number, part
from gacore.landscapes.base import Landscape, as_landscapes
from gacore.landscapes.terms import Terms
from gacore.validation import COUNT


@immutable
class Concatenated(Landscape):
    """The sum of landscapes on consecutive stretches of the string.

    Parameters
    ----------
    blocks : Landscape or sequence of Landscape
        The landscapes, from the left.
    copies : int, default 1
        How many times they are laid down.

    Examples
    --------
    >>> import gadyn as gd
    >>> traps = gd.Concatenated(gd.Trap(4), 3)
    >>> traps.length, traps("1111" "0000" "0111")
    (12, 7.0)
    """

    kind = "concatenated"
    blocks: Landscape | Sequence[Landscape] = part(Landscape)
    copies: int = number(COUNT, default=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.blocks, Landscape):
            object.__setattr__(self, "blocks", as_landscapes("Concatenated blocks", self.blocks))
        self._set_length(self.copies * sum(block.length for block in self._one_copy))

    @property
    def _one_copy(self) -> tuple[Landscape, ...]:
        return (self.blocks,) if isinstance(self.blocks, Landscape) else tuple(self.blocks)

    def exact_terms(self) -> Terms:
        blocks = [block.exact_terms().times(1) for block in self._one_copy] * self.copies
        starts = accumulate((block.length for block in blocks), initial=0)
        return Terms.joined(self.length, list(zip(starts, blocks, strict=False)))

    @property
    def locus_names(self) -> tuple[str, ...]:
        names = tuple(name for block in self._one_copy for name in block.locus_names)
        return names if len(set(names)) == self.length else super().locus_names
