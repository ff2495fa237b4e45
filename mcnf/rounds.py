"""Narrows marginals in rounds: one tree a variable, or one circuit for all where that is cheaper."""

import math
from itertools import pairwise

import numpy as np

from mcnf._core.connectivity import components
from mcnf._core.crown import Column
from mcnf._core.meter import Stopped
from mcnf.arrays import Floats, Ints, ints
from mcnf.canopy import Canopy, best_crown, stems_in_reach
from mcnf.enclosure import STEP_ERROR
from mcnf.exact import CHEAP, gamble_on_posteriors
from mcnf.hubs import FIRST_THRESHOLD, LEAST_THRESHOLD, without_sure_hubs
from mcnf.intervals import TINY, Intervals
from mcnf.progress import reporter
from mcnf.run import Run
from mcnf.workshop import Grower

_SMALL_FORMULA = 4000  # literals
_ORDERING = 100  # ticks a literal
_CIRCUIT_SHARE = 0.5  # of the effort of the next round
_FIRST_EFFORT = 64.0  # ticks a tree
_LEAST_EFFORT = 4000  # that a budget allows for
_GROWTH = 4  # of the effort, from round to round
_STEP = 20  # the lowering of a threshold while the tolerance is far
_LEAP = 30  # the lowering that is allowed if it reaches the tolerance
_WORTH_WAVES = 2e7  # ticks
_RUN = 8  # bundles that stay together, for the cache
_ROOM = 0.8  # of the work that the limits leave
_SWELLING = 0.55  # effort goes at least as this power of the lowering
_POWER = 2.5  # the threshold goes about as this power of the width
_MARGIN = 0.85  # of the tolerance; to fall short costs a whole round
_OPENING = 300.0  # how far above the thresholds crowns end, while they are small
_AMPLE_CROWN = 2e4  # ticks a stem; a larger one fills no more lanes, and each root is planted on one thread
_CROWN_BYTES = 100  # of the limit, for each tick of a crown that may still grow


class Rounds:
    def __init__(self, intervals: Intervals, run: Run) -> None:
        self._intervals, self._formula, self._run = intervals, intervals.formula, run
        self._opening = _OPENING

    def narrow(self, may_compile: bool) -> None:
        """Raises `Stopped` unless it meets the tolerance. A paced run stays just short of it."""
        intervals, formula, run = self._intervals, self._formula, self._run
        formula.simplify(run)
        if may_compile and formula.clauses.num_literals < _SMALL_FORMULA:
            self._try_circuit(CHEAP)
        if len(intervals.wide):
            formula.fold(intervals.tolerance, run)
            self._take_rounds(without_sure_hubs(intervals, run), may_compile)
        if len(intervals.wide):
            raise Stopped("precision")
        if run.is_paced:
            intervals.leave_one_wide()
            run.stop_short()

    def _take_rounds(self, grower: Grower, may_compile: bool) -> None:
        intervals, clauses, run = self._intervals, self._formula.clauses, self._run
        thresholds, efforts = np.full(clauses.num_vars, FIRST_THRESHOLD), np.full(clauses.num_vars, _FIRST_EFFORT)
        price = _ORDERING * clauses.num_literals if may_compile else math.inf
        widths, tolerance = intervals.blame(), intervals.tolerance
        with reporter(run) as show:
            while len(roots := ints(np.flatnonzero((widths > tolerance) & (thresholds > LEAST_THRESHOLD)))):
                run.check()
                expected = _GROWTH * efforts[roots]
                if (budget := _CIRCUIT_SHARE * expected.sum()) > price:
                    price = _GROWTH * budget
                    self._try_circuit(budget)
                    widths = intervals.blame()
                    continue
                budgets = 8 * np.maximum(expected, _LEAST_EFFORT)
                results, efforts[roots] = self._grow(grower, roots, thresholds[roots], budgets, expected)
                intervals.absorb(roots, results[:, Column.Q_LO], results[:, Column.Q_HI])
                widths = intervals.blame()
                thresholds[roots] /= np.where(efforts[roots] > budgets, 1, _lowerings(widths[roots], tolerance))
                show(f"{len(intervals.wide)} left, widest {widths.max():.3g}")

    def _grow(
        self, grower: Grower, roots: Ints, thresholds: Floats, budgets: Floats, expected: Floats
    ) -> tuple[Floats, Floats]:
        """The results and the efforts."""
        run, stems = self._run, stems_in_reach(grower.forest, len(roots))
        affordable = budgets * min(run.work_left / budgets.sum(), 1)
        if not best_crown(_GROWTH * float(expected.sum()), stems, grower.forest.fanout, run):
            sheet = grower.grow(roots, thresholds, affordable, expected)
            return sheet.results, sheet.efforts
        canopy = Canopy(grower, roots, thresholds, affordable, expected, self._opening)
        opened = _open_within_limits(canopy, budgets.sum(), expected.sum(), run)
        planted = max(canopy.efforts.sum(), 1)
        if _CROWN_BYTES * planted > run.memory_limit or planted > _AMPLE_CROWN * stems:
            self._opening *= _STEP
        return canopy.results(), canopy.efforts * (1 + opened / planted)

    def _try_circuit(self, budget: float) -> None:
        formula, run = self._formula, self._run
        culprits, component = self._intervals.culprits(), components(formula.clauses)
        clauses = formula.clauses.without(ints(np.flatnonzero(~np.isin(component, component[culprits]))))
        with run.attempt():
            posteriors, terms = gamble_on_posteriors(clauses, formula.chances, run, min(budget, run.work_left / 4))
            # Each level of the circuit divides by a value that has the error of all the levels below it.
            error = (1 + terms + float(len(clauses.used())) ** 2) * STEP_ERROR
            self._intervals.absorb_posteriors(culprits, posteriors, error)


def _open_within_limits(canopy: Canopy, budget: float, expected: float, run: Run) -> float:
    """A wave of bundles tells if the others would be cut short, and they then stop higher. Returns their effort."""
    bundles = np.arange(len(canopy.bundles))
    shares = canopy.bundles.widths(ints(bundles)) ** 0.7 + TINY
    shares = (shares / shares.sum() + 1 / max(len(shares), 1)) / 2
    stratum, scale, effort = bundles // _RUN % 16, 1.0, 0.0
    for begin, end in pairwise((0, 1, 4, 10, 16) if expected > _WORTH_WAVES else (0, 16)):
        wave, before = bundles[(begin <= stratum) & (stratum < end)], run.work
        share = max(float(shares[wave].sum()), TINY)
        budgets = min(budget, run.work_left / share) * shares[wave]
        effort += float(canopy.open(wave, scale, budgets, expected * shares[wave]).sum())
        rest = (run.work - before) * shares[stratum >= end].sum() / share
        if run.work_left <= 0:
            break
        if rest and not run.has_room_for(rest):
            scale *= max(_ROOM * run.reach / rest, 0.01) ** (1 / _SWELLING)
    return effort


def _lowerings(widths: Floats, tolerance: float) -> Floats:
    """Straight to the tolerance if it is within a leap, or else so as to leave a long step for last."""
    needed = np.minimum(np.maximum(widths, TINY) / max(_MARGIN * tolerance, TINY), 1e9) ** _POWER
    lowerings: Floats = np.where(needed <= _LEAP, np.maximum(needed, 2), np.minimum(needed / (_LEAP / 3), _STEP))
    return lowerings
