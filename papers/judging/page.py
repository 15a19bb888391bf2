"""What an experiment writes on: its claims, answers, tables and figures."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from papers.judging.drawing import PALETTE
from papers.judging.rules import Judgement


class Row(NamedTuple):
    """A claim made at the place `where` in the paper, or with no place, a question that the paper left open."""

    where: str
    statement: str
    judgement: Judgement

    @property
    def outcome(self) -> str:
        return self.judgement.verdict if self.where else self.judgement.answer


class Table(NamedTuple):
    caption: str
    header: Sequence[str]
    rows: list[Sequence[object]]


class Plate(NamedTuple):
    name: str
    caption: str
    figure: Figure


@dataclass
class Page:
    """One experiment's results. `effort` is the least fraction of the full runs that any of them rests on."""

    name: str
    quick: bool = False
    effort: float = 1
    rows: list[Row] = field(default_factory=list)
    exhibits: list[Table | Plate] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._seeds = count(zlib.crc32(self.name.encode()) << 16)

    def seed(self) -> int:
        """A new seed. They follow from the experiment's name, so that none is chosen."""
        return next(self._seeds)

    def runs(self, full: int, quick: int) -> int:
        """The number of runs to make."""
        if self.quick:
            self.effort = min(self.effort, quick / full)
        return quick if self.quick else full

    def claim(self, where: str, statement: str, judgement: Judgement) -> None:
        self.rows.append(Row(where, statement, judgement))

    def answer(self, question: str, judgement: Judgement) -> None:
        self.rows.append(Row("", question, judgement))

    def table(self, caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        self.exhibits.append(Table(caption, header, list(rows)))

    def figure(self, name: str, caption: str, size: tuple[float, float] = (5.6, 3.6)) -> Axes:
        return self.panels(name, caption, 1, size)[0]

    def panels(self, name: str, caption: str, number: int = 2, size: tuple[float, float] = (8.4, 3.4)) -> list[Axes]:
        """Axes side by side, in the library's style."""
        figure = Figure(figsize=size, layout="constrained")
        self.exhibits.append(Plate(name, caption, figure))
        panels = [figure.add_subplot(1, number, index + 1) for index in range(number)]
        for ax in panels:
            ax.set_prop_cycle(color=PALETTE)
            ax.spines[["top", "right"]].set_visible(False)
        return panels
