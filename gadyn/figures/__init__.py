"""All drawing. Matplotlib loads with the first figure, so only `overlay` and `plotting` are imported here."""

from gadyn.figures.overlay import overlay
from gadyn.figures.plotting import plot

__all__ = ["overlay", "plot"]
