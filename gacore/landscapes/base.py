"""What every landscape can do."""

from typing import Any

from gacore.description import Description
from gacore.landscapes.terms import Terms
from gacore.scalars import Number
from gacore.strings import as_bits


class Landscape(Description):
    """A fitness for each string of `length` bits. Fitness is maximised."""

    length: int

    def __call__(self, string: Any) -> Number:
        """The fitness of a string such as "0110"."""
        return float(self.terms().evaluate(as_bits(string, self.length)[None])[0])

    def terms(self) -> Terms:
        """The landscape as a sum of terms."""
        raise NotImplementedError

    def unitation_values(self) -> tuple[Number, ...] | None:
        """The exact fitness of 0 … length ones, or None if fitness depends on more than their number."""
        return None

    @property
    def optimum(self) -> float | None:
        """The highest fitness, or None where it is not known."""
        values = self.unitation_values()
        return None if values is None else float(max(values))
