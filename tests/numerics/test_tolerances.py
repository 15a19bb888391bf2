"""Tolerances are few, and each has a name and a reason."""

import ast
from dataclasses import fields
from pathlib import Path

import gadyn as gd
from gadyn.numerics import tolerances

PACKAGE = Path(gd.__file__).parent


def test_there_are_at_most_25():
    named = [name for name in vars(tolerances) if name.isupper()]
    assert len(named) + sum(item.type is float for item in fields(gd.ContinuationOptions)) <= 25


def test_none_is_inline():
    inline = [
        f"{path.relative_to(PACKAGE)}:{node.lineno}: {node.value}"
        for folder in ("numerics", "continuation", "dynamics")
        for path in (PACKAGE / folder).rglob("*.py")
        if path.name not in ("tolerances.py", "options.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, float) and 0 < node.value < 0.25
    ]
    assert not inline
