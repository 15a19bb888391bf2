"""The GAs whose fixed points theory lists, so that they need no search.

They are linear selection without crossover (`linear`), and the gene pool at rate 1 on classes (`gene_pool`). Where
either cannot be sure of its answer it raises `UnresolvedError`, and the caller gets None as for any other model.
"""

from contextlib import suppress

import numpy as np

from gacore.engine import Engine
from gacore.model import Model
from gadyn.dynamics.axis import Axis
from gadyn.dynamics.diagram import Branch
from gadyn.dynamics.points import FixedPoint
from gadyn.dynamics.theory.gene_pool import GenePoolTheory, is_gene_pool
from gadyn.dynamics.theory.gene_pool_branches import RATES, GenePoolDiagram
from gadyn.dynamics.theory.linear import LinearTheory, is_linear
from gadyn.dynamics.theory.linear_branches import LinearDiagram
from gadyn.numerics.nonnegative import UnresolvedError
from gadyn.numerics.tolerances import ACCURACY


def listed_fixed_points(model: Model, stable_only: bool) -> list[FixedPoint] | None:
    """Every fixed point of a float64 model, or None where theory does not apply. `stable_only` may skip the rest."""
    if not isinstance(model, Engine):
        return None
    with np.errstate(all="ignore"), suppress(UnresolvedError):
        if is_linear(model) and (linear := LinearTheory(model, ACCURACY, all_eigenvalues=True)).describes_the_step:
            return linear.fixed_points(stable_only)
        if is_gene_pool(model) and (pool := GenePoolTheory(model)).describes_the_step:
            return pool.fixed_points()
    return None


def listed_branches(model: Model, axis: Axis, stable_only: bool) -> tuple[list[Branch], list[float]] | None:
    """Every branch over an axis, and the error thresholds, or None where theory does not apply throughout."""
    if not isinstance(model, Engine):
        return None
    ends = [model.with_parameter(axis.path, end) for end in (axis.low, axis.high)]
    with np.errstate(all="ignore"), suppress(UnresolvedError):
        if all(map(is_linear, ends)):
            return LinearDiagram(model, axis, stable_only).solve()
        if axis.path in RATES and is_gene_pool(model):
            return GenePoolDiagram(model, axis).solve()
    return None
