"""Derivation checks, closed forms and proofs."""

from gadyn.dynamics.refinement import refine_fixed_point, refine_fold
from gadyn.exact.algebraic import ExactFixedPoint, ExactFixedPoints, exact_fixed_points
from gadyn.exact.certificates import Certificate, Certificates, certify, certify_all
from gadyn.exact.closed_forms import (
    characteristic_polynomial,
    latex,
    population_symbols,
    symbolic_jacobian,
    symbolic_map,
)
from gadyn.exact.formula_checks import check_crossover, check_mutation, check_stochastic, check_symmetric
from gadyn.exact.gene_pool import GenePoolEquation, gene_pool_equation
from gadyn.exact.map_checks import check_commutes, check_jacobian
from gadyn.exact.verdicts import Check

__all__ = [
    "Certificate",
    "Certificates",
    "Check",
    "ExactFixedPoint",
    "ExactFixedPoints",
    "GenePoolEquation",
    "certify",
    "certify_all",
    "characteristic_polynomial",
    "check_commutes",
    "check_crossover",
    "check_jacobian",
    "check_mutation",
    "check_stochastic",
    "check_symmetric",
    "exact_fixed_points",
    "gene_pool_equation",
    "latex",
    "population_symbols",
    "refine_fixed_point",
    "refine_fold",
    "symbolic_jacobian",
    "symbolic_map",
]
