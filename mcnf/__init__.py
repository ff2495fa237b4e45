"""Certified model counting for monotone CNF formulas."""

from mcnf.bounds import Bounds
from mcnf.counting import count, refine
from mcnf.errors import ConvergenceWarning, FormulaError, ParseError
from mcnf.formula import Formula

__version__ = "0.1.0"
