"""Exact, many-digit and symbolic numbers as plain data. Reading builds objects, and never evaluates text."""

import copyreg
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any

from gacore.errors import InputError
from gacore.scalars import Number, is_symbolic
from gadyn.results.records import descendants
from gadyn.results.text import full_text


def is_number(value: object) -> bool:
    """Whether `number_data` takes `value`."""
    return (
        isinstance(value, int | Fraction)
        or is_symbolic(value)
        or any(hasattr(type(value), name) for name in ("_mpf_", "_mpc_", "as_immutable"))
    )


def number_data(value: Number) -> list[Any]:
    """A tag, and then what `restore_number` needs to make the very same number."""
    if isinstance(value, int | Fraction):
        return ["integer" if isinstance(value, int) else "fraction", full_text(value)]
    if hasattr(value, "as_immutable"):
        value = value.as_immutable()
    if is_symbolic(value):
        return ["sympy", _tree(value)]
    if hasattr(value, "_mpc_"):
        return ["mpc", value.context.prec, *map(_binary, value._mpc_)]
    return ["mpf", value.context.prec, _binary(value._mpf_)]


def restore_number(tag: str, *data: Any) -> Number:
    if tag == "sympy":
        return _expression(*data[0])
    if tag in ("mpf", "mpc"):
        context, parts = _context(data[0]), tuple(_unpacked(*part) for part in data[1:])
        return context.make_mpc(parts) if tag == "mpc" else context.make_mpf(parts[0])
    top, _, bottom = data[0].partition("/")
    numerator = int(Decimal(top))
    return numerator if tag == "integer" else Fraction(numerator, int(Decimal(bottom or 1)))


def _binary(parts: tuple[int, ...]) -> list[Any]:
    sign, mantissa, exponent, bits = map(int, parts)
    return [sign, hex(mantissa), exponent, bits]


def _unpacked(sign: int, mantissa: str, exponent: int, bits: int) -> tuple[int, ...]:
    from mpmath.libmp import MPZ

    return sign, MPZ(int(mantissa, 16)), exponent, bits


@cache
def _context(precision: int) -> Any:
    import mpmath

    context = mpmath.mp.clone()
    context.prec = precision
    for kind in (context.mpf, context.mpc):  # these classes have no name by which pickle could find them
        copyreg.pickle(kind, lambda number: (restore_number, tuple(number_data(number))))
    return context


def _tree(expression: Any) -> list[Any]:
    import sympy

    name = type(expression).__name__
    if isinstance(expression, sympy.Rational):
        return ["Rational", full_text(expression)]
    if isinstance(expression, sympy.Float):
        return [name, _binary(expression._mpf_), expression._prec]
    if isinstance(expression, sympy.Symbol):
        return [name, expression.name, expression.assumptions0, getattr(expression, "dummy_index", None)]
    return [name, *map(_tree, expression.args)]


def _expression(head: str, *parts: Any) -> Any:
    import sympy

    if head == "Rational":
        return sympy.S.One * restore_number("fraction", *parts)
    if head == "Float":
        return sympy.Float(_context(parts[1]).make_mpf(_unpacked(*parts[0])), precision=parts[1])
    if head == "Symbol":
        return sympy.Symbol(parts[0], **parts[1])
    if head == "Dummy":
        return sympy.Dummy(parts[0], dummy_index=parts[2], **parts[1])
    if head not in _heads():
        raise InputError(f"the file holds the function {head!r}, which SymPy does not define")
    return _heads()[head](*(_expression(*part) for part in parts))


@cache
def _heads() -> dict[str, Any]:
    """SymPy's classes by name. Where two share one, such as Poly or Add, the public one counts."""
    import sympy

    classes = list(descendants(sympy.Basic))
    classes.sort(key=lambda cls: getattr(sympy, cls.__name__, None) is cls)
    return {cls.__name__: cls for cls in classes}
