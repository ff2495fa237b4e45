"""Certified model counting for monotone CNF formulas."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mcnf.bounds import Bounds
from mcnf.counting import count, refine
from mcnf.errors import ConvergenceWarning, FormulaError, ParseError, SamplingError
from mcnf.formula import Formula

if TYPE_CHECKING:
    from mcnf import theory
    from mcnf.annealing import Estimate, estimate
    from mcnf.dnf import probability
    from mcnf.formats import read, write
    from mcnf.marginal import Marginals, marginals
    from mcnf.problems import dominating_sets, edge_covers, hitting_sets, independent_sets, matchings, vertex_covers
    from mcnf.sampling import sample
    from mcnf.tree import ComputationTree

__version__ = "0.17.0"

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

# Imported at first use, so that `import mcnf` stays quick.
_LATE = {
    name: module
    for module, names in {
        "annealing": "Estimate estimate",
        "dnf": "probability",
        "formats": "read write",
        "marginal": "Marginals marginals",
        "problems": "dominating_sets edge_covers hitting_sets independent_sets matchings vertex_covers",
        "sampling": "sample",
        "theory": "theory",
        "tree": "ComputationTree",
    }.items()
    for name in names.split()
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LATE:
            raise AttributeError(f"module 'mcnf' has no attribute {name!r}")
        module = import_module(f"mcnf.{_LATE[name]}")
        globals()[name] = module if name == "theory" else getattr(module, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
