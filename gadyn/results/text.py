"""Values and tables as text, for the terminal and for Jupyter."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from html import escape
from typing import Any

import numpy as np

from gacore.arithmetic import Digits
from gacore.scalars import Array, is_symbolic

type Columns = Mapping[str, Sequence[Any] | Array]

_MOST_ROWS, _END_ROWS = 24, 6
_MOST_COLUMNS, _END_COLUMNS = 12, 5
_WIDEST_CELL = 120
_GAP = "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def full_text(value: Any) -> str:
    """`str(value)`, also for whole numbers and fractions past Python's limit of 4,300 digits."""
    if isinstance(value, Fraction) or getattr(value, "is_Rational", False):
        top, bottom = full_text(int(value.numerator)), full_text(int(value.denominator))
        return top if bottom == "1" else f"{top}/{bottom}"
    return str(Decimal(value) if type(value) is int else value)


def cell_text(value: Any) -> str:
    """A value as a printed table shows it: floats to ten digits, and very long text without its middle."""
    if value is None:
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | complex | np.inexact):
        return format(value if value.imag else value.real, ".10g")
    text = full_text(value)
    if hasattr(value, "_mpf_") and not is_symbolic(value):  # without the guard digits, which may be wrong
        text = value.context.nstr(value, max(value.context.dps - (Digits(1).context.dps - 1), 1))
    return text if len(text) <= _WIDEST_CELL else f"{text[:20]}{_GAP}{text[-20:]} ({len(text):,} characters)"


def plain_table(headline: str, columns: Columns, every_row: bool = False) -> str:
    """The headline over aligned columns."""
    cells, note = _excerpt(columns, every_row)
    widths = [max(map(len, column)) for column in cells]
    rows = ["  ".join(map(str.rjust, row, widths, strict=True)).rstrip() for row in zip(*cells, strict=True)]
    return "\n\n".join(filter(None, (headline, "\n".join(rows), note)))


def html_table(headline: str, columns: Columns) -> str:
    """The same for Jupyter. The classes keep MathJax from reading a label as mathematics."""
    cells, note = _excerpt(columns)
    rows = [
        "<tr>" + "".join(f"<td>{escape(cell)}</td>" if index else f"<th>{escape(cell)}</th>" for cell in row) + "</tr>"
        for index, row in enumerate(zip(*cells, strict=True))
    ]
    table = f"<table><thead>{rows[0]}</thead><tbody>{''.join(rows[1:])}</tbody></table>" if rows else ""
    above, below = (f'<p style="white-space: pre-wrap">{escape(text)}</p>' if text else "" for text in (headline, note))
    return f'<div class="tex2jax_ignore mathjax_ignore">{above}{table}{below}</div>'


def _excerpt(columns: Columns, every_row: bool = False) -> tuple[list[list[str]], str]:
    """The text of each shown column, its name first, and a note on what was left out."""
    names = list(columns)
    count = len(columns[names[0]]) if names else 0
    if not count:
        return [], ""
    rows = _ends(count, count if every_row else _MOST_ROWS, _END_ROWS)
    shown = _ends(len(names), _MOST_COLUMNS, _END_COLUMNS)
    cells = [
        [_GAP] * (len(rows) + 1)
        if j is None
        else [str(names[j]), *(_GAP if i is None else cell_text(columns[names[j]][i]) for i in rows)]
        for j in shown
    ]
    return cells, f"[{count:,} rows × {len(names):,} columns]" if None in rows + shown else ""


def _ends(count: int, most: int, end: int) -> list[int | None]:
    return [*range(count)] if count <= most else [*range(end), None, *range(count - end, count)]
