"""The pruning schedule: passes over the factors of Z, on whole trees at first and later under crowns."""

from __future__ import annotations

import math

import numpy as np

from mcnf._core.forest import Forest
from mcnf._core.meter import Stopped
from mcnf.canopy import effort_with_crowns
from mcnf.curve import LEAST_THRESHOLD, USUAL, Curve, Sample, Slopes
from mcnf.enclosure import Span
from mcnf.growth import Grower
from mcnf.limits import Run
from mcnf.passes import LEAP, WORTH_REGROWING, Pass
from mcnf.planting import Planting
from mcnf.stairs import LEAST_FANOUT, Descent, find_stairs
from mcnf.stands import Trees

_NEAR = 2.0  # growth that the waves can make up without the scout
_IDLE_THRESHOLD = 1e-22  # of the width
_WORTH_STAIRS = 3e6  # ticks
_QUICK_PASS = 2e7  # ticks; nobody waits for it
_LONG_PASS = 5e8  # ticks; the next pass may well be cut short by the clock
_STEEP = 1.3  # a swelling; forecasts from the middle of a step are far too high


class Factors:
    """Bounds on the loss, -ln of each factor of S, for the variables in a forest's order.

    The first pass is made at once. At the default threshold it reads each root's own clauses and no more.
    """

    def __init__(
        self,
        forest: Forest,
        run: Run,
        threshold: float = math.inf,
        budget: float = math.inf,
        slopes: Slopes = USUAL,
    ) -> None:
        self._run, self.num_roots = run, len(forest.order)
        self._trees = trees = Trees(Grower(forest, run))
        budgets = np.full(self.num_roots, min(budget, run.work_left) / max(self.num_roots, 1))
        trees.grow(trees.all, threshold, 1, budgets)
        first = trees.conclude(threshold)
        if threshold == math.inf:
            first = first._replace(threshold=max(0.1 * first.width / first.effort, LEAST_THRESHOLD))
        self.plain = Curve(first, slopes)  # that of whole trees
        self._planting = Planting(trees, self.plain)
        self._may_have_stairs = threshold == math.inf and forest.fanout >= LEAST_FANOUT
        self._pass: Pass | Descent = Pass(trees, self.plain, first)

    @property
    def loss(self) -> Span:
        return self._trees.loss

    @property
    def width(self) -> float:
        return self._pass.start.width

    @property
    def horizon(self) -> float:
        """The effort up to which forecasts rest on measurement."""
        return max(self._pass.curve.last.effort, self._pass.start.effort) + self._planting.size

    @property
    def is_exhausted(self) -> bool:
        """Only rounding is left."""
        return _is_idle(self._pass.start)

    def forecast(self, target: float) -> float:
        """The effort that it would still take to reach a width."""
        current, planting = self._pass, self._planting
        if planting.size and isinstance(current, Pass) and current.is_first:
            return effort_with_crowns(self.plain.at_width(target).effort, planting.stems(current))
        needed = current.needed(target)
        # A few rows can make up a little.
        left = min(needed, WORTH_REGROWING * max(needed - current.start.effort, 0))
        return left if planting.size else effort_with_crowns(left, planting.stems(current))

    def refine(self, target: float) -> None:
        """Take one step: plant crowns, or go on with the pass."""
        room, needed = 0.7 * self._run.work_left, self._pass.needed(target)
        if room < 1.2 * self._pass.start.effort:
            raise Stopped("work_limit")
        may_have_stairs, self._may_have_stairs = self._may_have_stairs, False
        if may_have_stairs and isinstance(self._pass, Pass) and self._is_worth_stairs(min(needed, room)):
            self._pass = find_stairs(self._pass, target)
        elif crown := self._due_crown(target, needed, room):
            self._plant(crown, needed, target)
        elif isinstance(self._pass, Descent):
            self._pass = self._pass.advance(target, room)
        else:
            self._pass = self._continue(self._pass, target, needed, room)

    def _is_worth_stairs(self, effort: float) -> bool:
        return effort > max(_WORTH_STAIRS, self._trees.fanout * self._pass.start.effort)

    def _continue(self, current: Pass, target: float, needed: float, room: float) -> Pass:
        """Scout further, bring all rows up to the scout, or close in on the target."""
        scouted, is_near, slopes = current.scouted, _is_near(current, target, needed), self.plain.slopes
        # Unopened buds make the scout's measure poor, just where a little width costs much effort.
        is_flat = current.start.width < 3 * target or slopes.narrowing < slopes.swelling / 4
        is_unsure = bool(self._planting.size) and current.is_first and is_flat and scouted.width > 0.75 * target
        if is_near and not is_unsure:
            return current.finish(target)
        is_due = is_near or 1.2 * scouted.effort >= room or self._is_due(current, needed, is_unsure)
        if is_due and scouted is not current.start:
            return current.follow()
        is_far = needed > 4 * LEAP * scouted.effort
        current.scout(target, min(room, max(3 * scouted.effort, _LONG_PASS)) if is_far else room)
        return current if current.is_scouted else current.follow()

    def _is_due(self, current: Pass, needed: float, is_unsure: bool) -> bool:
        """Whether the scout is so far ahead, and the target so far off, that the others should follow."""
        scouted, crown = current.scouted, self._planting.size
        lead, is_quick = scouted.effort / (current.start.effort + crown), scouted.effort < _QUICK_PASS
        if _is_idle(scouted) or (is_unsure and scouted.effort >= crown):
            return True
        if needed > (1e4 if scouted.effort < _LONG_PASS else 4 * LEAP) * scouted.effort:
            return lead >= (LEAP if is_quick else 2)
        is_misled = not crown and scouted.effort > _QUICK_PASS / 10 and current.is_heavy_tailed
        return needed > (6 if is_misled else 24) * scouted.effort and lead >= LEAP

    def _due_crown(self, target: float, needed: float, room: float) -> float:
        """The size of a crown that would pay, if the forecast that says so can be trusted, or else 0."""
        current = self._pass
        if needed <= _NEAR * current.start.effort:
            return 0
        crown = self._planting.wanted(current, min(needed, room), target)
        if isinstance(current, Descent):
            return crown if current.is_measured and crown < self._trees.fanout * self.horizon else 0
        caution = (6 if current.curve.slopes.swelling > _STEEP else 2) if current.is_scouted else 1 / 4
        return crown if _is_near(current, target, needed) or current.scouted.effort >= crown * caution else 0

    def _plant(self, crown: float, needed: float, target: float) -> None:
        trees, planting, effort = self._trees, self._planting, self._pass.start.effort
        if planting.is_hopeless(self._pass, crown):
            planting.abandon(math.inf)
            self._leave_crowns()
            return
        if isinstance(self._pass, Pass) and not planting.size and effort < crown / 32:  # to learn which are large
            trees.regrow(trees.all, self.plain.at_effort(crown / 16).threshold, crown / 16 / effort)
            self._leave_crowns()
        if design := planting.design(self._pass, crown, needed, target):
            if planting.size:
                self._leave_crowns()  # first, so that their memory is free
            self._pass = planting.plant(design, needed) or self._pass

    def _leave_crowns(self) -> None:
        self._pass = Pass(self._trees, self.plain, self._trees.conclude(self.plain.last.threshold))


def _is_near(current: Pass, target: float, needed: float) -> bool:
    scouted = current.scouted
    is_within_waves = needed <= _NEAR * scouted.effort and not current.stalled
    return scouted is not current.start and (scouted.width <= target or is_within_waves)


def _is_idle(sample: Sample) -> bool:
    return not sample.width or sample.threshold <= max(sample.width * _IDLE_THRESHOLD, 1e-300)
