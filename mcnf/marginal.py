"""Certified marginals: one tree a variable, or one circuit for all where that is cheaper."""

from __future__ import annotations

import itertools
import math
import warnings
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mcnf._core.clauses import Clauses
from mcnf._core.cliques import gather_cliques
from mcnf._core.connectivity import components
from mcnf._core.crown import Column
from mcnf._core.evaluate import posteriors
from mcnf._core.forest import Forest
from mcnf._core.meter import Stopped
from mcnf._core.priors import as_floats
from mcnf._core.simplify import simplify
from mcnf.arrays import AnyArray, Chances, Floats, Ints, frozen, ints
from mcnf.canopy import Canopy, best_crown, stems_in_reach
from mcnf.enclosure import STEP_ERROR
from mcnf.errors import ConvergenceWarning, FormulaError
from mcnf.exact import circuit_for
from mcnf.formula import Formula, as_formula
from mcnf.limits import Limits, Run, check_method, check_number
from mcnf.monotone import Monotone
from mcnf.progress import reporter
from mcnf.workshop import Grower

if TYPE_CHECKING:
    from typing_extensions import Unpack

_TINY = 2.0**-960
_BUNDLES_A_CROWN = 40  # in effort; one root's crown has one thread
_ORDERING = 100  # ticks a literal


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
    search = _Search(formula._monotone, positions, tolerance, run)
    try:
        search.narrow(method == "auto")
        status = "converged"
    except Stopped as stop:
        status = stop.args[0] if len(search.wide) else "converged"
    if status != "converged":
        warnings.warn(
            f"stopped by {status} with {len(search.wide)} marginals wider than {tolerance:g}. The bounds hold",
            ConvergenceWarning,
            stacklevel=2,
        )
    lower, upper = frozen(search.lower), frozen(search.upper)
    return Marginals(labels, lower, upper, status == "converged", status, run.work, run.seconds)


class _Search:
    def __init__(self, monotone: Monotone, positions: Ints, tolerance: float, run: Run) -> None:
        self._monotone, self._positions, self._tolerance, self._run = monotone, positions, tolerance, run
        self._chances, self._flipped = monotone.priors().chances, monotone.flipped[positions]
        self.lower, self.upper = np.zeros(len(positions)), np.ones(len(positions))
        self._opening = self._step = 1.0  # how far above the thresholds crowns end, and how those last fell
        self._settle(np.flatnonzero(monotone.clauses.degrees()[positions] == 0), self._chances, STEP_ERROR)
        fixed = monotone.is_fixed[positions]
        self.lower[fixed] = self.upper[fixed] = ~self._flipped[fixed]

    @property
    def wide(self) -> AnyArray:
        return np.flatnonzero(self.upper - self.lower > self._tolerance)

    def _meet(self, rows: AnyArray, lower: Floats, upper: Floats) -> None:
        self.lower[rows], self.upper[rows] = (
            np.maximum(self.lower[rows], lower),
            np.minimum(self.upper[rows], upper),
        )

    def _settle(self, rows: AnyArray, chances: Chances, error: float) -> None:
        yes, no = as_floats(chances[self._positions[rows]]).T
        value = np.where(self._flipped[rows], no, yes)
        self._meet(rows, value * (1 - error) - _TINY, value * (1 + error) + _TINY)

    def narrow(self, may_compile: bool) -> None:
        run, count = self._run, len(self._positions)
        clauses = run.call(simplify, self._monotone.clauses)
        price = 0.0 if clauses.num_literals < 4000 else _ORDERING * clauses.num_literals
        if may_compile and not price and self._try_circuit(clauses, 400_000):
            return self._finish()
        grower = Grower(run.call(Forest, *run.call(gather_cliques, clauses), self._chances, ints([])), run)
        thresholds, efforts = np.full(count, 1e-4), np.full(count, 1000.0)
        with reporter(run) as show:
            while len(rows := self.wide[thresholds[self.wide] > 1e-40]):
                run.check()
                expected = 4 * efforts[rows]
                if may_compile and (budget := expected.sum()) > price:
                    price = 4 * budget
                    if self._try_circuit(clauses, budget):
                        break
                budgets = np.minimum(8 * expected, run.work_left * expected / expected.sum())
                results = self._grow(grower, self._positions[rows], thresholds[rows], budgets, expected)
                self._absorb(rows, results[:, Column.Q_LO], results[:, Column.Q_HI])
                efforts[rows] = np.maximum(results[:, Column.EFFORT], 1000)
                widths = np.maximum((self.upper - self.lower)[rows], _TINY)
                steps = np.clip(0.7 * np.minimum(self._tolerance / widths, 1) ** 2.5, 1 / 20, 1 / 2)
                self._step = float(np.exp(np.log(steps).mean()))
                thresholds[rows] *= np.where(efforts[rows] > budgets, 1, steps)
                show(f"{len(self.wide)} left, widest {widths.max():.3g}")
        return self._finish()

    def _grow(self, grower: Grower, roots: Ints, thresholds: Floats, budgets: Floats, expected: Floats) -> Floats:
        """Once trees are large, their crowns stay as they are until their bundles have outgrown them."""
        run = self._run
        if not best_crown(
            4 * float(expected.sum()), stems_in_reach(grower.forest, len(roots)), grower.forest.fanout, run
        ):
            self._opening = 1
            return grower.grow(roots, thresholds, budgets, expected)
        self._opening /= self._step
        canopy = Canopy(grower, roots, thresholds, budgets, expected, self._opening)
        bundles = np.arange(len(canopy.bundles))
        shares = canopy.bundles.widths(ints(bundles)) ** 0.7 + _TINY
        shares = (shares / shares.sum() + 1 / max(len(shares), 1)) / 2
        opened = canopy.open(bundles, 1, min(budgets.sum(), run.work_left) * shares, expected.sum() * shares).sum()
        planted, results = max(canopy.efforts.sum(), 1), canopy.results()
        if opened > _BUNDLES_A_CROWN * planted and planted < run.memory_limit / 100:
            self._opening = max(self._opening / 8, 1)
        results[:, Column.EFFORT] *= 1 + opened / planted
        return results

    def _finish(self) -> None:
        if len(self.wide):
            raise Stopped("precision")

    def _absorb(self, rows: AnyArray, q_lo: Floats, q_hi: Floats) -> None:
        flipped = self._flipped[rows]
        lower = np.where(flipped, q_lo, np.nextafter(1 - q_hi, -math.inf))
        self._meet(rows, lower, np.where(flipped, q_hi, np.nextafter(1 - q_lo, math.inf)))

    def _try_circuit(self, clauses: Clauses, budget: float) -> bool:
        run, rows, component = self._run, self.wide, components(clauses)
        needed = np.isin(component, component[self._positions[rows]])
        clauses, budget = clauses.without(ints(np.flatnonzero(~needed))), min(budget, run.work_left / 4)
        with run.attempt():
            circuit = circuit_for(clauses, run, budget)
            chances = run.call(posteriors, circuit, self._chances, held=8 * circuit.size)
            # Each level of the circuit divides by a value that has the error of all the levels below it.
            self._settle(rows, chances, (1 + circuit.size + float(len(clauses.used())) ** 2) * STEP_ERROR)
        return not len(self.wide)
