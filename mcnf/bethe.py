"""Bounds around the Bethe estimate, for large formulas with few short cycles.

Their width falls as the square of that of trees, down to a floor that the cycles set.
"""

import math
from functools import cached_property, partial

import numpy as np

from mcnf._core.clauses import Clauses
from mcnf._core.connectivity import ball
from mcnf._core.copses import COPSE, Forester
from mcnf._core.fields import Fields
from mcnf._core.meter import Meter
from mcnf._core.sheet import Sheet
from mcnf.arrays import AnyArray, Floats, Ints, ints
from mcnf.crew import Crew, Job, Kernel
from mcnf.curve import FAST_DECAY, Curve, Sample, Slopes
from mcnf.decay import Factors
from mcnf.enclosure import Enclosure, Settled, Span
from mcnf.monotone import LOG_ERROR
from mcnf.pacing import carry_on, is_idle, room_after
from mcnf.passes import Pass
from mcnf.plans import Core
from mcnf.run import Run
from mcnf.stairs import STEEP_FANOUT
from mcnf.stands import Losses

_ROUNDING = 2.0**-42  # of the loss, for each literal and variable
_SLOPES = Slopes(0.5, 0.5)
_LEAST_LITERALS = 2**12
_LEAST_ASIDE = 2**15  # literals; on fewer, trees soon pass the floor
_MOST_DEGREE = 256  # every tree that meets a hub reads all of its links
_SEEDS = 8
_BALL = 16  # variables
_FEW_CYCLES = 0.015  # for each variable in and around a ball
_MANY_CYCLES = 0.06
_PRICE = 150  # ticks a literal; trees that need less are left alone
_STEEP_PRICE = 600  # the same, where the first level that gains anything is large
_FLOOR = 0.11  # times fanout**1.5
_FAST_FLOOR = 1 / 50  # of that, where decay is fast, so that long cycles add nothing
_LUCK = 8  # the floor is seldom this many times lower
_TOLERANCE = 0.05  # of the width that each member of a gate should reach
_LEAST_AIM = 0.11  # a width; beliefs are not made more exact than it needs
_SIDE_SHARE = 0.02  # of the effort of trees, if they must finish the job
_LAST_SHARE = 0.2  # the same, for a last pass once the scout has paid for the way
_MOST_LEAD = 50  # over the effort on which the forecasts of trees rest; beyond it they are measured further
_TRIAL = 6  # times the first pass; until then forecasts are guesses, and trees may be ahead
_FLAT = 0.04  # a share of the width that is too little for twice the effort
_LEAST_PROGRESS = 0.1  # of the way to the target, for a whole pass


class Copses(Losses):
    """The corrections, by runs of gates."""

    has_floor = True

    def __init__(self, fields: Fields, run: Run, fanout: float) -> None:
        count = math.ceil(fields.gates.num_clauses / COPSE)
        super().__init__(-math.inf, np.full(count, 16.0 * fields.gates.num_literals / count), run, fanout)
        self._fields, self._crew = fields, Crew(partial(Forester, fields), run)

    @property
    def loss(self) -> Span:
        fields, (lo, hi) = self._fields, self._totals()
        rounding = fields.error + _ROUNDING * (fields.gates.num_literals + fields.gates.num_vars)
        below, above = (
            rounding + LOG_ERROR * (abs(fields.loss) + float(np.abs(terms).sum())) for terms in (self._lo, self._hi)
        )
        return Span(max(fields.loss + lo - below, 0), fields.loss + hi + above)

    def _grow(self, rows: AnyArray, threshold: float, budgets: Floats, expected: Floats) -> Floats:
        def kernel_for(part: slice) -> Kernel[Forester]:
            return partial(_grow_copses, ints(rows[part]), budgets[part], threshold)

        (sheet,) = self._crew.fill(Job(kernel_for, expected, (-math.inf, math.inf)))
        self._meet(rows, *sheet.results.T)
        return sheet.efforts


def _grow_copses(
    copses: Ints, budgets: Floats, threshold: float, forester: Forester, sheet: Sheet, meter: Meter
) -> None:
    forester.bound(copses, budgets, threshold, sheet, meter)


class Bethe:
    """Takes the next step in place of the trees, for as long as it is the better buy."""

    def __init__(self, core: Core, run: Run) -> None:
        self._core, self._run = core, run
        self.enclosure = Enclosure()
        self._pass: Pass | None = None
        self._may_start = core.clauses.num_literals >= _LEAST_LITERALS
        self._trial = 0.0  # the effort at which it ends

    @cached_property
    def _settled(self) -> Settled:
        return self._core.settled()

    def advance(self, trees: Factors, target: float) -> bool:
        """Returns whether it took a step."""
        current = self._pass
        if self._may_start and self._is_worth_starting(trees, target):
            self._may_start = False
            with self._run.attempt():
                self._pass = self._start(trees, target)
        elif not current or not self._is_ahead(current.scouted, trees):
            return False
        elif _is_at_floor(current):
            latest, self._pass = current.scouted, None
            gains = latest.width < (1 - _FLAT) * current.start.width
            if latest.width <= target or (gains and latest.effort < _LAST_SHARE * trees.forecast(target)):
                self._record(current.follow())
        elif current.scouted.effort > _MOST_LEAD * trees.horizon and not trees.is_exhausted:
            trees.refine(target)
        else:
            self._pass = self._continue(current, target, target > _floor(trees) / _LUCK)
        return True

    def _is_worth_starting(self, trees: Factors, target: float) -> bool:
        if not trees.has_forecast or trees.width < _floor(trees):
            return False
        literals, price = self._core.clauses.num_literals, _STEEP_PRICE if trees.fanout >= STEEP_FANOUT else _PRICE
        share = 1 if target > _floor(trees) else _SIDE_SHARE * (literals > _LEAST_ASIDE)
        return min(share * trees.forecast(target), self._run.work_left) > price * literals

    def _is_ahead(self, latest: Sample, trees: Factors) -> bool:
        return latest.effort < max(self._trial, trees.forecast(latest.width))

    def _start(self, trees: Factors, target: float) -> Pass | None:
        run = self._run
        gates, num_cliques = run.call(self._core.whole.gates)
        if not _is_tree_like(gates, run):
            return None
        tolerance = _TOLERANCE * math.sqrt(max(target, _LEAST_AIM) / gates.num_clauses)
        stand = Copses(run.call(Fields, gates, num_cliques, self._core.chances, tolerance), run, trees.fanout)
        first = stand.begin()
        self._trial = _TRIAL * first.effort
        return self._record(Pass(stand, Curve(first, _SLOPES), first))

    def _continue(self, current: Pass, target: float, is_in_reach: bool) -> Pass | None:
        """None once it has no more to give."""
        start = current.start
        target, room = min(target, 0.999 * start.width), room_after(start, self._run)
        needed = current.needed(target) if is_in_reach else math.inf
        after = self._record(carry_on(current, target, needed, room, current.curve.slopes))
        is_spent = start.width - after.start.width < _LEAST_PROGRESS * (start.width - target)
        return None if is_spent and after is not current and start.effort > self._trial else after

    def _record(self, current: Pass) -> Pass:
        assert isinstance(current.stand, Copses)
        self.enclosure = self._settled.enclose(current.stand.loss)
        return current


def _floor(trees: Factors) -> float:
    """About the least width that it reaches on a random formula of any size."""
    is_fast = trees.plain.slopes.elasticity > FAST_DECAY and not trees.may_have_stairs  # stairs only seem so
    return _FLOOR * math.pow(trees.fanout, 1.5) * (_FAST_FLOOR if is_fast else 1)


def _is_tree_like(gates: Clauses, run: Run) -> bool:
    if gates.degrees().max() > _MOST_DEGREE:
        return False
    seeds = np.linspace(0, gates.num_vars - 1, _SEEDS + 2, dtype=int)[1:-1].tolist()
    found, cycles = np.sum([run.call(ball, gates, seed, _BALL) for seed in seeds], axis=0)
    by_chance = found / _SEEDS / gates.num_vars  # about twice what a random formula has
    return bool(cycles < min(max(by_chance, _FEW_CYCLES), _MANY_CYCLES) * found)


def _is_at_floor(current: Pass) -> bool:
    """The trees have run into each other, so that more effort gains next to nothing."""
    latest = current.scouted
    cheaper = [sample.width for sample in current.curve.samples if 2 * sample.effort < latest.effort]
    has_gained_little = latest.width > (1 - _FLAT) * min(cheaper, default=math.inf)
    return is_idle(latest) or has_gained_little or latest.threshold * latest.effort < _FLAT * latest.width
