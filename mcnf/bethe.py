"""Bounds around the Bethe estimate, for large formulas with few short cycles.

Their width falls as the square of that of trees, down to a floor that the cycles set.
"""

from __future__ import annotations

import math

import numpy as np

from mcnf._core.clauses import Clauses
from mcnf._core.connectivity import ball
from mcnf._core.copses import COPSE, Forester
from mcnf._core.fields import Fields
from mcnf._core.meter import Meter
from mcnf._core.priors import accurate_sum
from mcnf.arrays import AnyArray, Floats, ints
from mcnf.canopy import WIDEST_LOSS
from mcnf.curve import Curve, Slopes
from mcnf.decay import Factors
from mcnf.enclosure import Enclosure, Span
from mcnf.growth import cut_for_threads
from mcnf.limits import Run
from mcnf.monotone import LOG_ERROR
from mcnf.pacing import carry_on, is_idle, room_after
from mcnf.passes import Pass
from mcnf.plans import Core
from mcnf.stands import Stand

_ROUNDING = 2.0**-42  # of the loss, for each literal and variable
_SLOPES = Slopes(0.5, 0.5)
_LEAST_LITERALS = 2**14
_MOST_DEGREE = 256  # every tree that meets a hub reads all of its links
_SEEDS = 8
_BALL = 16  # variables
_FEW_CYCLES = 0.015  # for each variable in and around a ball
_PRICE = 150  # ticks a literal; trees that need less are left alone
_MEASURED = 8  # ticks a literal; forecasts from less can be far too high
_FLOOR = 0.07  # times fanout**1.5; about the least width on a random formula of any size
_SIDE_SHARE = 0.003  # of the effort of trees, if they must finish the job
_MOST_LEAD = 50  # over the effort on which the forecasts of trees rest
_TRIAL = 6  # times the first pass; until then forecasts are guesses, and trees may be ahead
_FLAT = 1.15  # the least narrowing that a hundredth of the threshold must bring


class Copses(Stand):
    """Holds the best bounds so far on -ln of the corrections, by runs of gates."""

    def __init__(self, fields: Fields, run: Run, fanout: float) -> None:
        gates, count = fields.gates, math.ceil(fields.gates.num_clauses / COPSE)
        self._fields = fields
        self._foresters: dict[int, Forester] = {}  # by thread
        self._lo, self._hi = np.full(count, -math.inf), np.full(count, math.inf)
        efforts = np.full(count, 16.0 * gates.num_literals / count)
        super().__init__(np.full(count, math.inf), efforts, run, fanout)

    @property
    def loss(self) -> Span:
        fields = self._fields
        rounding = fields.error + _ROUNDING * (fields.gates.num_literals + fields.gates.num_vars)

        def total(terms: Floats, sign: int) -> float:
            size = abs(fields.loss) + float(np.abs(terms).sum())
            return fields.loss + accurate_sum(terms) + sign * (rounding + LOG_ERROR * size)

        lo = total(self._lo, -1) if np.isfinite(self._lo).all() else 0
        return Span(max(lo, 0), total(self._hi, 1) if np.isfinite(self._hi).all() else math.inf)

    def _grow(self, rows: AnyArray, threshold: float, budgets: Floats, expected: Floats) -> Floats:
        def work(thread: int, part: slice) -> Floats:
            if thread not in self._foresters:
                self._foresters[thread] = Forester(self._fields)
            return self._foresters[thread].bound(ints(rows[part]), budgets[part], threshold, Meter(self.run.watch))

        parts, results = cut_for_threads(expected, self.run), np.tile([-math.inf, math.inf, 0], (len(rows), 1))
        for part, output in zip(parts, self.run.map(work, parts), strict=True):
            results[part][: len(output)] = output
        lo = self._lo[rows] = np.maximum(self._lo[rows], results[:, 0])
        hi = self._hi[rows] = np.minimum(self._hi[rows], results[:, 1])
        self.widths[rows] = np.clip(hi - lo, 0, WIDEST_LOSS)
        self.run.work += int(results[:, 2].sum())
        return results[:, 2]


class Bethe:
    """Takes the next step in place of the trees, for as long as it is the better buy."""

    def __init__(self, core: Core, run: Run) -> None:
        self._core, self._run = core, run
        self.enclosure = Enclosure()
        self._pass: Pass | None = None
        self._may_start = core.clauses.num_literals >= _LEAST_LITERALS
        self._trial = 0.0  # the effort at which it ends

    def advance(self, trees: Factors, target: float) -> bool:
        """Returns whether it took a step."""
        goal = max(target, _FLOOR * trees.fanout**1.5)
        if self._may_start and self._is_worth_starting(trees, target, goal):
            self._may_start = False
            with self._run.attempt():
                self._pass = self._start(goal, trees.fanout)
        elif self._pass and self._is_due(self._pass, trees, target, goal):
            self._pass = self._continue(self._pass, target)
        else:
            return False
        return True

    def _is_worth_starting(self, trees: Factors, target: float, goal: float) -> bool:
        literals = self._core.clauses.num_literals
        foreseen = trees.forecast(target) * (1 if goal == target else _SIDE_SHARE)
        return min(foreseen, self._run.work_left) > _PRICE * literals and trees.horizon > _MEASURED * literals

    def _start(self, goal: float, fanout: float) -> Pass | None:
        run = self._run
        gates, num_cliques = run.call(self._core.whole.gates)
        if not _is_tree_like(gates, run):
            return None
        tolerance = math.sqrt(goal / gates.num_clauses) / 12
        stand = Copses(run.call(Fields, gates, num_cliques, self._core.chances, tolerance), run, fanout)
        first = stand.begin()
        self._trial = _TRIAL * first.effort
        return self._record(Pass(stand, Curve(first, _SLOPES), first))

    def _is_due(self, current: Pass, trees: Factors, target: float, goal: float) -> bool:
        latest, rival = current.scouted, trees.forecast(target)
        if latest.effort < self._trial:
            return True
        if trees.forecast(latest.width) < latest.effort:
            return False
        if goal == target and current.needed(target) < rival:
            return True
        return latest.effort < min(_SIDE_SHARE * rival, _MOST_LEAD * trees.horizon)

    def _continue(self, current: Pass, target: float) -> Pass | None:
        if _is_at_floor(current):
            self._record(current.follow())
            return None
        target, room = min(target, 0.999 * current.start.width), room_after(current.start, self._run)
        return self._record(carry_on(current, target, room, current.curve.slopes))

    def _record(self, current: Pass) -> Pass:
        assert isinstance(current.stand, Copses)
        self.enclosure = self._core.settled().enclose(current.stand.loss)
        return current


def _is_tree_like(gates: Clauses, run: Run) -> bool:
    if gates.degrees().max() > _MOST_DEGREE:
        return False
    seeds = np.linspace(0, gates.num_vars - 1, _SEEDS + 2, dtype=int)[1:-1].tolist()
    found, cycles = np.sum([run.call(ball, gates, seed, _BALL) for seed in seeds], axis=0)
    return bool(cycles < _FEW_CYCLES * found)


def _is_at_floor(current: Pass) -> bool:
    """The scout's trees have run into each other, or only rounding is left."""
    latest = current.scouted
    earlier = [sample.width for sample in current.curve.samples if sample.threshold > 100 * latest.threshold]
    return is_idle(latest) or min(earlier, default=math.inf) < _FLAT * latest.width
