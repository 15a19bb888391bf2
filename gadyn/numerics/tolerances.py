"""Every tolerance of the solvers, but for the step controls in `ContinuationOptions`.

None of these says when two points are the same, or when a number is zero. Each solved point carries an error
estimate, and those questions are put to it.
"""

import sys

EPSILON = sys.float_info.epsilon
"""The relative rounding of one operation, from which every error estimate starts."""

TINY = sys.float_info.min
"""The smallest number that keeps all its digits. It stands in for 0 in a divisor or a logarithm."""

SAFETY = 16
"""Error estimates are right only in their order of magnitude, so a difference counts once it is this many of them."""

ACCURACY = 1e-10
"""The error that a solver may leave where rounding allows less. Results are printed to ten digits."""

LAST_STEP = ACCURACY**0.5
"""Newton's method squares its error, so a step this short is the last that is needed."""

LOOSEST = 1e-3
"""A point with a larger error is not pinned down at all: its equations are singular to within rounding."""

DIFFERENCE = 1e-6
"""The step of a one-sided difference. Its truncation slows Newton's method unnoticeably, and moves no solution."""

ROUGH = 1e-2
"""The relative error allowed in what only steers: a Newton step far from a solution, or an error estimate."""

NUDGE = 0.03
"""How far from a singular point its neighbours are sought: clear of the singularity, and still nearly linear."""

FARTHEST = EPSILON**-0.5
"""A state this many of its own units out has run off to infinity: soon any bounded change looks like rounding."""

NEAR_THE_CIRCLE = 0.8
"""Eigenvalues of smaller modulus decide nothing along a branch, and are not computed there."""

RESOLVED = 1e-7
"""Eigenvalues are told apart to this. Rounding splits a double one by about √EPSILON, which is a little less."""

SLOW = 1e-3
"""A mode is slow, and is solved without cancellation, once its terms are this small beside those of the step."""

IMMIGRATION = 1e-300
"""The share that solvers add each generation to every type that can arise.

A type too rare for float64 is then kept in sight. If it would grow, it does, and if not, it changes nothing.
"""

NEARLY_ZERO = 1e-200
"""Where a range that starts at 0 is followed down to, in decades. A single mutant then still outweighs immigration."""
