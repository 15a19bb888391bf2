"""The former home of `gadyn.dynamics.refinement`."""

from gadyn.dynamics.refinement import refine_fixed_point, refine_fold

__all__ = ["refine_fixed_point", "refine_fold"]
