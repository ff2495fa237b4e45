"""Narrows marginals in rounds: one tree a variable, or one circuit for all where that is cheaper."""

import math
from itertools import pairwise

import numpy as np

from mcnf._core.cliques import gather_cliques
from mcnf._core.connectivity import components
from mcnf._core.crown import Column
from mcnf._core.forest import Forest
from mcnf._core.meter import Stopped
from mcnf._core.priors import as_floats
from mcnf._core.simplify import simplify
from mcnf.arrays import AnyArray, Chances, Floats, Ints, ints
from mcnf.canopy import Canopy, best_crown, stems_in_reach
from mcnf.enclosure import STEP_ERROR, Span
from mcnf.exact import CHEAP, gamble_on_posteriors
from mcnf.monotone import Monotone
from mcnf.progress import reporter
from mcnf.reduction import Reduction
from mcnf.run import JUST_SHORT, Run
from mcnf.workshop import Grower

_TINY = 2.0**-960
_Q = [Column.Q_LO, Column.Q_HI]
_SMALL_FORMULA = 4000  # literals
_ORDERING = 100  # ticks a literal
_CIRCUIT_SHARE = 0.5  # of the effort of the next round
_FIRST_THRESHOLD = 1e-4
_LEAST_THRESHOLD = 1e-40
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
_OPENING = 300.0  # how far above the thresholds crowns end, while memory lasts
_CROWN_BYTES = 100  # of the limit, for each tick of a crown that may still grow
_HUB_DEGREE = 3  # times the mean
_HUB_EFFORT = 1000.0  # ticks a link
_HUB_SHARE = 1 / 32  # of the tolerance
_NEARLY_SURE = 0.05  # a chance of 0, at most, for a hub that gets a second try
_WORTH_A_FOREST = 0.98  # of the literals are left, at most


class Rounds:
    """`lower` and `upper` bound the chance that the variable at each position is true."""

    def __init__(self, monotone: Monotone, positions: Ints, tolerance: float, run: Run) -> None:
        self._monotone, self._positions, self._tolerance, self._run = monotone, positions, tolerance, run
        self._chances, self._flipped = monotone.priors().chances, monotone.flipped[positions]
        self.lower, self.upper = np.zeros(len(positions)), np.ones(len(positions))
        self._opening = _OPENING
        self._settle(np.flatnonzero(monotone.clauses.degrees()[positions] == 0), self._chances, STEP_ERROR)
        fixed = monotone.is_fixed[positions]
        self.lower[fixed] = self.upper[fixed] = ~self._flipped[fixed]

    @property
    def wide(self) -> AnyArray:
        return np.flatnonzero(self.upper - self.lower > self._tolerance)

    def _meet(self, rows: AnyArray | slice, lower: Floats, upper: Floats) -> None:
        self.lower[rows] = np.maximum(self.lower[rows], lower)
        self.upper[rows] = np.minimum(self.upper[rows], upper)

    def _settle(self, rows: AnyArray, chances: Chances, error: float) -> None:
        yes, no = as_floats(chances[self._positions[rows]]).T
        self._meet(rows, *_widened(np.where(self._flipped[rows], no, yes), error))

    def _absorb(self, formula: Reduction, variables: Ints, least: Floats, most: Floats) -> None:
        """Take in bounds on the chance that some of its variables are 0."""
        formula.meet(variables, least, most)
        flipped, (q_lo, q_hi) = self._flipped, formula.original_bounds(self._positions)
        lower = np.where(flipped, q_lo, np.nextafter(1 - q_hi, -math.inf))
        self._meet(slice(None), lower, np.where(flipped, q_hi, np.nextafter(1 - q_lo, math.inf)))

    def _blame(self, formula: Reduction) -> Floats:
        return formula.blame(self._positions, self.upper - self.lower)

    def narrow(self, may_compile: bool) -> None:
        """Raises `Stopped` unless it meets the tolerance."""
        formula = Reduction(self._run.call(simplify, self._monotone.clauses), self._chances)
        if may_compile and formula.clauses.num_literals < _SMALL_FORMULA:
            self._try_circuit(formula, CHEAP)
        if len(self.wide):
            formula.fold(self._tolerance, self._run)
            self._take_rounds(formula, self._without_sure_hubs(formula), may_compile)
        if len(self.wide):
            raise Stopped("precision")
        if self._run.is_paced:
            self._stop_short()

    def _stop_short(self) -> None:
        """A paced run leaves its widest marginal just short of the tolerance."""
        row = (self.upper - self.lower).argmax()
        proved = Span(self.lower[row], self.upper[row])
        self.lower[row], self.upper[row] = proved.stretched(JUST_SHORT * self._tolerance, Span(0, 1))
        self._run.stop_short()

    def _grower(self, formula: Reduction) -> Grower:
        run = self._run
        return Grower(run.call(Forest, *run.call(gather_cliques, formula.clauses), formula.chances, ints([])), run)

    def _without_sure_hubs(self, formula: Reduction) -> Grower:
        """A hub that is all but sure to be 1 is set so, or every tree near it would have to prove that again."""
        grower, clauses, degrees = self._grower(formula), formula.clauses, formula.clauses.degrees()
        mean, allowed = clauses.num_literals / max(len(clauses.used()), 1), _HUB_SHARE * self._tolerance
        hubs = ints(np.flatnonzero(degrees > _HUB_DEGREE * (1 + mean)))
        least, most = self._bound_hubs(formula, grower, hubs, _FIRST_THRESHOLD)
        nearly = (least < allowed / 8) & (allowed < most) & (most < _NEARLY_SURE)
        most[nearly] = np.minimum(most[nearly], self._bound_hubs(formula, grower, hubs[nearly], allowed / 100)[1])
        surest = np.argsort(most, kind="stable")
        doubts = 1.001 * np.cumsum(most[surest]) + STEP_ERROR
        count = int(np.searchsorted(doubts, allowed))
        sure = hubs[surest[:count]]
        if clauses.without(sure).num_literals >= _WORTH_A_FOREST * clauses.num_literals:
            return grower
        del grower  # first, so that its memory is free
        formula.set_true(sure, float(doubts[count - 1]))
        return self._grower(formula)

    def _bound_hubs(
        self, formula: Reduction, grower: Grower, hubs: Ints, threshold: float
    ) -> tuple[Floats, Floats]:
        """Bounds on the chance that each is 0."""
        if not len(hubs):
            return np.zeros(0), np.zeros(0)
        links = grower.forest.clauses.degrees()[hubs]
        budgets = links * min(_HUB_EFFORT, self._run.work_left / 8 / max(float(links.sum()), 1))
        thresholds = np.full(len(hubs), max(threshold, _LEAST_THRESHOLD))
        least, most = grower.grow(hubs, thresholds, budgets, budgets / 16).results.T[_Q]
        self._absorb(formula, hubs, least, most)
        return least, most

    def _take_rounds(self, formula: Reduction, grower: Grower, may_compile: bool) -> None:
        run, count, widths = self._run, formula.clauses.num_vars, self._blame(formula)
        thresholds, efforts = np.full(count, _FIRST_THRESHOLD), np.full(count, _FIRST_EFFORT)
        price = _ORDERING * formula.clauses.num_literals if may_compile else math.inf
        with reporter(run) as show:
            while len(roots := ints(np.flatnonzero((widths > self._tolerance) & (thresholds > _LEAST_THRESHOLD)))):
                run.check()
                expected = _GROWTH * efforts[roots]
                if (budget := _CIRCUIT_SHARE * expected.sum()) > price:
                    price = _GROWTH * budget
                    self._try_circuit(formula, budget)
                    widths = self._blame(formula)
                    continue
                budgets = 8 * np.maximum(expected, _LEAST_EFFORT)
                results, efforts[roots] = self._grow(grower, roots, thresholds[roots], budgets, expected)
                self._absorb(formula, roots, *results.T[_Q])
                widths = self._blame(formula)
                lowerings = _lowerings(widths[roots], self._tolerance)
                thresholds[roots] /= np.where(efforts[roots] > budgets, 1, lowerings)
                show(f"{len(self.wide)} left, widest {widths.max():.3g}")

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
        if _CROWN_BYTES * planted > run.memory_limit:
            self._opening *= _STEP
        return canopy.results(), canopy.efforts * (1 + opened / planted)

    def _try_circuit(self, formula: Reduction, budget: float) -> None:
        run, component = self._run, components(formula.clauses)
        variables = ints(np.flatnonzero(self._blame(formula) > self._tolerance))
        clauses = formula.clauses.without(ints(np.flatnonzero(~np.isin(component, component[variables]))))
        with run.attempt():
            chances, terms = gamble_on_posteriors(clauses, formula.chances, run, min(budget, run.work_left / 4))
            # Each level of the circuit divides by a value that has the error of all the levels below it.
            error = (1 + terms + float(len(clauses.used())) ** 2) * STEP_ERROR
            if formula.is_original:  # then a tiny chance of 1 keeps its digits too
                self._settle(self.wide, chances, error)
            else:
                self._absorb(formula, variables, *_widened(as_floats(chances[variables])[:, 1], error))


def _widened(values: Floats, error: float) -> tuple[Floats, Floats]:
    return values * (1 - error) - _TINY, values * (1 + error) + _TINY


def _open_within_limits(canopy: Canopy, budget: float, expected: float, run: Run) -> float:
    """A wave of bundles tells if the others would be cut short, and they then stop higher. Returns their effort."""
    bundles = np.arange(len(canopy.bundles))
    shares = canopy.bundles.widths(ints(bundles)) ** 0.7 + _TINY
    shares = (shares / shares.sum() + 1 / max(len(shares), 1)) / 2
    stratum, scale, effort = bundles // _RUN % 16, 1.0, 0.0
    for begin, end in pairwise((0, 1, 4, 10, 16) if expected > _WORTH_WAVES else (0, 16)):
        wave, before = bundles[(begin <= stratum) & (stratum < end)], run.work
        share = max(float(shares[wave].sum()), _TINY)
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
    needed = np.minimum(np.maximum(widths, _TINY) / max(_MARGIN * tolerance, _TINY), 1e9) ** _POWER
    lowerings: Floats = np.where(needed <= _LEAP, np.maximum(needed, 2), np.minimum(needed / (_LEAP / 3), _STEP))
    return lowerings
