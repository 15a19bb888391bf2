"""Timing two sides in one run. Each benchmark module has `rows()`, which yields `Row`s."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple


class Row(NamedTuple):
    """A measured figure beside its target: a speed-up to reach or, with `at_most`, a cost to stay under."""

    work: str
    against: str
    measured: float
    target: float
    detail: str = ""
    at_most: bool = False
    unit: str = "×"

    @property
    def met(self) -> bool:
        return self.measured <= self.target if self.at_most else self.measured >= self.target


def race(*sides: Callable[[], object], rounds: int = 5) -> list[float]:
    """The best time of each side in seconds. The sides take turns, after one round that warms them."""
    best = [float("inf")] * len(sides)
    for turn in range(rounds + 1):
        for index, side in enumerate(sides):
            start = time.perf_counter()
            side()
            if turn:
                best[index] = min(best[index], time.perf_counter() - start)
    return best


def speed_up(work: str, against: str, ours: float, peer: float, target: float) -> Row:
    return Row(work, against, peer / ours, target, f"{duration(ours)} against {duration(peer)}")


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def report(rows: Iterable[Row]) -> None:
    """Print a Markdown table, a line as soon as it is measured."""
    print("| work | against | measured | target | met | detail |\n|---|---|---|---|---|---|")
    for row in rows:
        target = f"{'≤' if row.at_most else '≥'} {row.target:g}{row.unit}"
        measured = f"{float(f'{row.measured:.3g}'):g}{row.unit}"
        cells = (row.work, row.against, measured, target, "yes" if row.met else "NO", row.detail)
        print("| " + " | ".join(cells) + " |", flush=True)
