"""Smooth lines through solved points."""

import numpy as np
from scipy.interpolate import PchipInterpolator

from gacore.scalars import Array


def smooth(arclength: Array, points: Array) -> Array:
    """A curve through the computed points that adds no extremes of its own."""
    distinct = np.diff(arclength, prepend=-np.inf) > 1e-9
    arclength, points = arclength[distinct], points[distinct]
    if len(arclength) < 3:
        return points.T
    fine = np.interp(np.linspace(0, len(arclength) - 1, 8 * len(arclength) - 7), range(len(arclength)), arclength)
    curve: Array = PchipInterpolator(arclength, points)(fine).T
    return curve
