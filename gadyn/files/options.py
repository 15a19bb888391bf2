"""What a user can say about a table, and how a message asks for it."""

import json
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import exp
from typing import Any, Literal

from gacore.errors import InputError, Remedy
from gacore.scalars import Number, exact
from gacore.validation import COUNT, REAL, is_sequence, unknown

type Scale = Literal["fitness", "log", "log2", "log10", "selection"]

SCALES: dict[str, Callable[[Number], Number]] = {
    "fitness": lambda w: w,
    "log": exp,
    "log2": lambda x: 2.0**x,
    "log10": lambda x: 10.0**x,
    "selection": lambda s: float(1 + exact(s)) if isinstance(s, float) else 1 + s,
}


def setting(meaning: str, **examples: object) -> Remedy:
    """Advice to set some options, spelled as arguments and as `--set`."""
    values = {name: json.dumps(value, ensure_ascii=False) for name, value in examples.items()}
    # A word needs no quotes after --set, but digits would be read as a number.
    bare = {name: value for name, value in examples.items() if isinstance(value, str) and value.isidentifier()}
    arguments = ", ".join(f"{name}={value}" for name, value in values.items())
    flags = " ".join("--set " + shlex.quote(f"landscape.{name}={value}") for name, value in (values | bare).items())
    advice = f"set {' and '.join(f'`{name}`' for name in examples)} to {meaning}, as in "
    return Remedy(advice + arguments, advice + flags)


AVERAGE = setting("average them", replicates="mean")


@dataclass
class Options:
    """The arguments of `read_fitness_table`, which explains them."""

    fitness: Any = None
    """Once checked, a list of no name, one, or one for each replicate."""
    genotype: str | None = None
    ones: str | None = None
    loci: Sequence[str] | None = None
    reference: str | None = None
    variant: str | None = None
    length: int | None = None
    scale: Scale | None = None
    replicates: Literal["mean"] | None = None
    missing: Number | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        for option, choices in (("scale", list(SCALES)), ("replicates", ["mean"]), ("decimal", [".", ","])):
            if getattr(self, option) not in (None, *choices):
                raise unknown(option, getattr(self, option), choices)
        names = self.fitness if is_sequence(self.fitness) else [self.fitness]
        self.fitness = [str(name) for name in names if name is not None]
        if len(self.fitness) > 1 and self.replicates is None:
            raise InputError(f"fitness names {len(self.fitness)} columns", "name one", AVERAGE)
        if self.loci is not None and not (is_sequence(self.loci) and len(self.loci)):
            raise InputError(f'loci is {self.loci!r}, but must be a list of names, such as ["A", "B"]')
        self.loci = None if self.loci is None else list(map(str, self.loci))
        self.length = None if self.length is None else COUNT.check("length", self.length)
        self.missing = None if self.missing is None else REAL.check("missing", self.missing)
