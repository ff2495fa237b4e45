"""`marginals` and its result."""

import itertools
import warnings
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from mcnf._core.meter import Stopped
from mcnf.arrays import Floats, frozen, ints
from mcnf.errors import ConvergenceWarning, FormulaError
from mcnf.formula import Formula, as_formula
from mcnf.intervals import Intervals
from mcnf.limits import Limits, check_method, check_number
from mcnf.rounds import Rounds
from mcnf.run import Run


@dataclass(frozen=True, repr=False, eq=False)
class Marginals:
    """`lower[i] <= P(labels[i] is true) <= upper[i]` is true, whether or not the run converged."""

    labels: Sequence[Hashable]
    lower: Floats
    upper: Floats
    converged: bool
    status: str
    work: int
    seconds: float

    def __repr__(self) -> str:
        width = (self.upper - self.lower).max(initial=0)
        return f"Marginals({len(self.labels)} variables, widest {width:.2g}, {self.status})"


def marginals(
    formula: Formula | Iterable[Iterable[int]],
    variables: Iterable[Hashable] | None = None,
    *,
    tolerance: float = 1e-3,
    method: str = "auto",
    **limits: Unpack[Limits],
) -> Marginals:
    """Bound the chance that each variable is true in a random model, to a width of `tolerance`.

    `variables` lists labels; the default is all that are not hidden. The other options are those of `count`.

    >>> marginals([[1, 2]]).lower.round(6).tolist()
    [0.666667, 0.666667]
    """
    run, formula = Run(**limits), as_formula(formula)
    tolerance, method = check_number("tolerance", tolerance), check_method(method)
    labels: Sequence[Hashable]
    if variables is None and formula._shown is None:
        labels, positions = formula.labels, ints(np.arange(formula.num_vars))
    else:
        if variables is None:
            variables = itertools.compress(formula.labels, np.asarray(formula._shown))
        labels = tuple(variables)
        positions = formula._variables(labels)
    if not formula._monotone.satisfiable:
        raise FormulaError("the formula has no model, so it has no marginals")
    intervals = Intervals(formula._monotone, positions, tolerance)
    try:
        Rounds(intervals, run).narrow(method == "auto")
        status = "converged"
    except Stopped as stop:
        status = stop.args[0] if len(intervals.wide) else "converged"
    if status != "converged":
        warnings.warn(
            f"stopped by {status} with {len(intervals.wide)} marginals wider than {tolerance:g}. The bounds hold",
            ConvergenceWarning,
            stacklevel=2,
        )
    lower, upper = frozen(intervals.lower), frozen(intervals.upper)
    return Marginals(labels, lower, upper, status == "converged", status, run.work, run.seconds)
