"""What --start means to a model and to a finite GA."""

from dataclasses import dataclass

from gacore.arithmetic import FLOAT64
from gacore.engine import Engine
from gacore.errors import InputError
from gacore.partitions import Partition, Strings, UnitationClasses, partition_of_array
from gacore.scalars import Array, Number
from gacore.strings import as_bits
from gacore.validation import PROBABILITY


@dataclass(frozen=True)
class GivenStart:
    """One string, frequencies of classes or of strings, or neither for a random population."""

    space: Partition
    string: str | None = None
    frequencies: tuple[Number, ...] | None = None

    @classmethod
    def read(cls, text: str | None, length: int) -> GivenStart:
        classes = UnitationClasses(length)
        if text is None or text.lower() in ("random", "uniform"):
            return cls(classes)
        if "," in text:
            frequencies = PROBABILITY.check_all("--start", text.strip("[]").split(","))
            return cls(partition_of_array(frequencies, length, "--start"), frequencies=frequencies)
        if len(text) == length and not text.strip("01"):
            return cls(classes, string=text)
        if text not in classes.labels():
            raise InputError(
                f"--start is {text!r}, but must be a string of {length} bits, a number of ones from 0 to {length}, "
                "or frequencies with commas between"
            )
        return cls(classes, frequencies=tuple(int(ones == text) for ones in classes.labels()))

    def for_runs(self) -> str | Array | None:
        return self.string if self.frequencies is None else FLOAT64.array(self.frequencies)

    def strings(self) -> Array | None:
        """The strings that a model must tell from the rest of their classes to hold this start."""
        if self.string is not None:
            return as_bits(self.string, self.space.length)[None]
        return self.space.representatives() if isinstance(self.space, Strings) else None

    def population(self, model: Engine) -> Array:
        if self.frequencies is None:
            return model.uniform() if self.string is None else model.vertex(self.string)
        return model.space.convert(self.frequencies, self.space, model.arithmetic)
