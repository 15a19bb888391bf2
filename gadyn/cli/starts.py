"""What --start means to a model and to a finite GA."""

from dataclasses import dataclass
from typing import Any

from fullmodel import FullModel
from gacore.arithmetic import FLOAT64, Arithmetic
from gacore.engine import Engine
from gacore.errors import InputError
from gacore.ga import GA
from gacore.scalars import Array
from gacore.validation import PROBABILITY
from gadyn.cli.engines import smallest_engine
from gadyn.cli.options import ModelChoice


@dataclass(frozen=True)
class GivenStart:
    """One string, frequencies of classes or of strings, or neither for a random population."""

    string: str | None = None
    frequencies: tuple[Any, ...] | None = None

    @classmethod
    def read(cls, text: str | None, length: int) -> GivenStart:
        if text is None or text.lower() in ("random", "uniform"):
            return cls()
        if "," in text:
            frequencies = PROBABILITY.check_all("--start", text.strip("[]").split(","))
            if len(frequencies) not in (length + 1, 1 << length):
                raise InputError(
                    f"--start has {len(frequencies)} frequencies, not {length + 1} (classes) or 2^{length} (strings)"
                )
            return cls(frequencies=frequencies)
        if len(text) == length and not text.strip("01"):
            return cls(string=text)
        classes = list(map(str, range(length + 1)))
        if text not in classes:
            raise InputError(
                f"--start is {text!r}, but must be a string of {length} bits, a number of ones from 0 to {length}, "
                "or frequencies with commas between"
            )
        return cls(frequencies=tuple(int(ones == text) for ones in classes))

    def for_runs(self) -> str | Array | None:
        return self.string if self.frequencies is None else FLOAT64.array(self.frequencies)

    def engine(self, ga: GA, choice: ModelChoice, arithmetic: Arithmetic = FLOAT64) -> Engine:
        """The smallest engine that can hold this start. Classes cannot hold a string with both zeros and ones."""
        on_classes = self.frequencies is None or len(self.frequencies) == ga.length + 1
        if on_classes and len(set(self.string or "0")) == 1:
            return smallest_engine(ga, choice, arithmetic)
        if choice is ModelChoice.UNITATION or FullModel.refusal(ga, arithmetic) is not None:
            cause = (
                "--model is unitation" if choice is ModelChoice.UNITATION else f"length {ga.length} is too long for it"
            )
            raise InputError(
                f"this --start tells loci apart, which needs the full model, but {cause}; give a number of ones "
                "to start from all such strings alike"
            )
        return FullModel(ga, arithmetic)

    def population(self, model: Engine) -> Any:
        if self.frequencies is None:
            return model.uniform() if self.string is None else model.vertex(self.string)
        return self.frequencies if len(self.frequencies) == model.space.size else model.lift(self.frequencies)
