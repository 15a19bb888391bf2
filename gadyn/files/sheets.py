"""A user's table as named columns of text."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from gacore.errors import InputError, Remedy
from gacore.validation import unknown
from gadyn.files.options import setting

WHOLE = re.compile(r"(\d{1,18})([.,]0{1,2})?")
is_numeral = re.compile(r"[-+−]?[.,]?\d[\d.,/ ]*([eE][-+−]?\d+)?%?").fullmatch


def words(name: str) -> tuple[str, ...]:
    """A name without its case and punctuation: "Mean_Fitness" and "meanFitness" are ("mean", "fitness")."""
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).lower()))


@dataclass(frozen=True)
class Sheet:
    """Columns of stripped text. `rows` holds each row's line number, or its label, for messages."""

    origin: str
    names: list[str]
    columns: list[Sequence[str]]
    rows: Sequence[Any]
    row_word: str = "row"
    delimiter: str = ""
    counted: Sequence[int] = ()
    """The columns above which a line gives a number of alleles."""
    declared: Mapping[str, Any] = field(default_factory=dict)
    """The options that the file itself sets."""
    sites: Sequence[str] | None = None
    """Its names for the positions in a genotype."""

    def error(self, cause: str, *remedies: str | Remedy, row: int | None = None) -> InputError:
        return InputError(f"{self.origin}{'' if row is None else ', ' + self.place(row)}: {cause}", *remedies)

    def place(self, row: int) -> str:
        return f"{self.row_word} {self.rows[row]}"

    def listed(self, columns: Iterable[int]) -> str:
        return ", ".join(repr(self.names[column]) for column in columns)

    def find(self, matches: Callable[[str], object], option: str) -> int | None:
        """The one column whose name matches, if any."""
        found = [column for column, name in enumerate(self.names) if matches(name)]
        if len(found) > 1:
            advice = [setting("its name", **{option: self.names[found[0]]})] if option != "loci" else []
            raise self.error(f"the columns {self.listed(found)} could each be meant", "rename one", *advice)
        return found[0] if found else None

    def named(self, name: object, option: str) -> int:
        """The column with this very name, or else with this name in another case or spacing."""
        for matches in (str(name).__eq__, lambda other: words(other) == words(str(name))):
            if (column := self.find(matches, option)) is not None:
                return column
        raise self.error(str(unknown("column", name, self.names)))

    def only(self, rows: Sequence[int]) -> Sheet:
        columns: list[Sequence[str]] = [[column[row] for row in rows] for column in self.columns]
        return replace(self, columns=columns, rows=[self.rows[row] for row in rows])
