"""Certified model counting for monotone CNF formulas."""

from mcnf.bounds import Bounds
from mcnf.counting import count, refine
from mcnf.errors import ConvergenceWarning, FormulaError, ParseError, SamplingError
from mcnf.formula import Formula
lazy from mcnf import theory
lazy from mcnf.annealing import Estimate, estimate
lazy from mcnf.dnf import probability
lazy from mcnf.formats import read, write
lazy from mcnf.marginal import Marginals, marginals
lazy from mcnf.problems import (
    dominating_sets,
    edge_covers,
    hitting_sets,
    independent_sets,
    matchings,
    vertex_covers,
)
lazy from mcnf.sampling import sample
lazy from mcnf.tree import ComputationTree

__version__ = "0.7.0"

__all__ = [
    "Bounds",
    "ComputationTree",
    "ConvergenceWarning",
    "Estimate",
    "Formula",
    "FormulaError",
    "Marginals",
    "ParseError",
    "SamplingError",
    "count",
    "dominating_sets",
    "edge_covers",
    "estimate",
    "hitting_sets",
    "independent_sets",
    "marginals",
    "matchings",
    "probability",
    "read",
    "refine",
    "sample",
    "theory",
    "vertex_covers",
    "write",
]
