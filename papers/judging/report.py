"""A paper's experiments, and the report that they make."""

import csv
import inspect
import io
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from matplotlib.figure import Figure
from PIL import Image

from papers.judging.page import Page, Plate, Row
from papers.judging.rules import EXPLANATION

_DOTS_PER_INCH, _COLOURS = 140, 256


@dataclass(frozen=True)
class Paper:
    """An experiment is a module with `run(page)`. Its docstring gives its section's title and method."""

    name: str
    title: str
    introduction: str
    modules: Sequence[ModuleType]

    @property
    def experiments(self) -> dict[str, ModuleType]:
        return {module.__name__.rpartition(".")[2].replace("_", "-"): module for module in self.modules}

    def run(self, name: str, quick: bool = False) -> Page:
        page = Page(name, quick)
        self.experiments[name].run(page)
        return page

    def write(self, pages: Sequence[Page], folder: Path) -> Path:
        """Write the report, its figures and its verdicts as a table. Returns the report's path."""
        (folder / "figures").mkdir(parents=True, exist_ok=True)
        parts = [f"# {self.title}", _reflow(self.introduction), _provenance(self, pages), *_summary(pages)]
        parts += ["## How claims are judged", EXPLANATION]
        for page in pages:
            parts += _section(self.experiments[page.name], page, folder)
        with (folder / f"{self.name}.csv").open("w", encoding="utf-8", newline="") as file:
            table = csv.writer(file, lineterminator="\n")
            table.writerow(["experiment", "where", "statement", "outcome", "clearance"])
            for page in pages:
                for row in page.rows:
                    table.writerow([page.name, row.where, row.statement, row.outcome, f"{row.judgement.clearance:.1f}"])
        path = folder / f"{self.name}.md"
        path.write_text("\n\n".join(parts) + "\n", encoding="utf-8")
        return path


def _provenance(paper: Paper, pages: Sequence[Page]) -> str:
    if any(page.quick for page in pages):
        return "**Quick mode: there are fewer runs and sizes than the text says, and close verdicts mean little.**"
    return _wrap(
        "`make papers` writes this page. `python -m papers [--quick] NAME` runs one script, and writes to "
        f"`build/papers`. The verdicts are also in [a table]({paper.name}.csv), which the tests hold the quick mode to."
    )


def _summary(pages: Sequence[Page]) -> list[str]:
    rows = [row for page in pages for row in page.rows]
    tally = Counter(row.outcome for row in rows if row.where)
    parts = [
        "## Summary",
        f"Of {tally.total()} claims, {tally['reproduced']} are reproduced, {tally['differs']} differ and "
        f"{tally['not checkable']} are not checkable.",
    ]
    if differing := [row for row in rows if row.outcome == "differs"]:
        lines = ((r.where, r.statement + _mark(r), r.judgement.paper, r.judgement.ours) for r in differing)
        parts.append(_table(["where", "claim that differs", "paper", "ours"], lines))
    if questions := [row for row in rows if not row.where]:
        parts.append(
            _table(["open question", "ours", "answer"], ((r.statement, r.judgement.ours, r.outcome) for r in questions))
        )
    return parts


def _section(module: ModuleType, page: Page, folder: Path) -> list[str]:
    title, _, method = (inspect.getdoc(module) or "").partition("\n\n")
    parts = [f"## {title.removesuffix('.')}", _reflow(method), f"Script: `{module.__name__.replace('.', '/')}.py`"]
    if claims := [row for row in page.rows if row.where]:
        lines = ((r.where, r.statement, r.judgement.paper, *_findings(r)) for r in claims)
        parts.append(_table(["where", "claim", "paper", "ours", "rule", "verdict"], lines))
    if questions := [row for row in page.rows if not row.where]:
        answers = ((row.statement, *_findings(row)) for row in questions)
        parts.append(_table(["open question", "ours", "rule", "answer"], answers))
    for exhibit in page.exhibits:
        if isinstance(exhibit, Plate):
            _save(exhibit.figure, folder / "figures" / f"{exhibit.name}.png")
            parts += [f"![{exhibit.name.replace('-', ' ')}](figures/{exhibit.name}.png)", _wrap(f"*{exhibit.caption}*")]
        else:
            parts += [_wrap(exhibit.caption), _table(exhibit.header, exhibit.rows)]
    return parts


def _findings(row: Row) -> tuple[str, str, str]:
    outcome = f"**{row.outcome}**" if row.outcome == "differs" else row.outcome
    return row.judgement.ours, row.judgement.rule, outcome + _mark(row)


def _mark(row: Row) -> str:
    return " †" if row.where and row.judgement.close else ""


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        texts = (f"{cell:.6g}" if isinstance(cell, float) else str(cell) for cell in cells)
        return "| " + " | ".join(text.replace("|", r"\|") for text in texts) + " |"

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)])


def _wrap(text: str) -> str:
    return textwrap.fill(text, 120, break_on_hyphens=False)


def _reflow(text: str) -> str:
    return "\n\n".join(map(_wrap, text.split("\n\n")))


def _save(figure: Figure, path: Path) -> None:
    """A PNG with a palette, which takes a third of the space."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=_DOTS_PER_INCH)
    Image.open(buffer).convert("RGB").quantize(_COLOURS, Image.Quantize.MEDIANCUT).save(path, optimize=True)
