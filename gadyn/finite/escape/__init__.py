"""How long a finite GA stays trapped."""

from gadyn.finite.escape.curves import EscapeCurve, escape_curve
from gadyn.finite.escape.times import EscapeTime, escape_time

__all__ = ["EscapeCurve", "EscapeTime", "escape_curve", "escape_time"]
