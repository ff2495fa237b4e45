"""One pass over a stand. A sixteenth of the rows scouts ahead for the threshold, and the others follow."""

from __future__ import annotations

import math
from operator import itemgetter

import numpy as np

from mcnf.arrays import AnyArray
from mcnf.curve import Curve, Sample
from mcnf.stands import Stand

_STEP = 4.0  # growth of the effort from one step to the next, while the target is far
LEAP = 12.0  # the growth that is allowed if it reaches the target
_WORTH_REGROWING = 2.5  # growth; for less, it is cheaper to take fewer rows further
_ENOUGH_ALIKE = 48  # rows, for a sixteenth to speak for the rest
_WAVE = 0.6  # of the rows that are left
_MARGIN = 0.025  # of the effort; to fall short costs much more
_WORTH_SCOUTING = 10_000  # ticks
_STRATA = (8, 0, 15, 6, 9, 2, 13, 5, 10, 1, 14, 3, 12, 4, 11, 7)  # every run of these is balanced


class Pass:
    """`start` is the state of the whole stand. All that is measured goes on the curve, scaled to the whole."""

    def __init__(self, stand: Stand, curve: Curve, start: Sample, is_first: bool = True) -> None:
        self.stand, self.curve, self.start, self.is_first = stand, curve, start, is_first
        self._widths, self._efforts = stand.widths.copy(), stand.efforts.copy()
        self.is_scouted = start.effort > _WORTH_SCOUTING and stand.alike >= _ENOUGH_ALIKE
        parts = list(itemgetter(*_STRATA)(stand.strata())) if self.is_scouted else [stand.all]
        self._scout: AnyArray = parts[0]
        self._rest: list[AnyArray] = parts[1:]
        self.scouted, self.stalled = start, False

    def _share(self, rows: AnyArray) -> float:
        return max(float(self._widths[rows].sum()), 1e-300) / max(float(self._widths.sum()), 1e-300)

    def _regrow(self, rows: AnyArray, aim: Sample) -> Sample:
        before = max(float(self._efforts[rows].sum()), 1) / max(float(self._efforts.sum()), 1)
        growth = aim.effort * before / max(float(self.stand.efforts[rows].sum()), 1)
        threshold = aim.threshold
        if not self.stand.regrow(rows, threshold, growth):
            threshold *= max(growth, 1) ** (0.6 / self.curve.slopes.swelling)  # the step was too long
        width = float(self.stand.widths[rows].sum()) / self._share(rows) / max(float(self._widths.sum()), 1e-300)
        return Sample(threshold, width * self.start.width, max(float(self.stand.efforts[rows].sum()), 1) / before)

    def scout(self, target: float, most_effort: float) -> None:
        """Aim at the target if it is within a leap, or else leave a whole leap for later."""
        last = self.scouted
        step, margin = (2 * _STEP, 0.8) if self.is_scouted else (_STEP, 1.3)  # waves can make up a shortfall
        needed = self.curve.at_width(target).effort / last.effort * margin
        growth = max(needed, 1.6) if needed <= LEAP else min(2 * needed / LEAP, step)
        aim = self.curve.at_effort(min(growth * last.effort, most_effort))
        # No tree can gain more than its width, so a threshold above the mean gain so far is idle.
        threshold = max(min(aim.threshold, last.threshold / 1.2, last.width / last.effort), 1e-305)
        self.scouted = self._regrow(self._scout, aim._replace(threshold=threshold))
        self.stalled = self.scouted.effort < 1.15 * last.effort  # on a stair, with a steep step to come
        self.curve.add(self.scouted)

    def follow(self) -> Pass:
        """Bring all rows up to the scout, and return the next pass."""
        if self._rest:
            self._regrow(self.stand.all, self.scouted)
        return self._conclude(self.scouted.threshold)

    def finish(self, target: float) -> Pass:
        """Close in on a target that the scout is near, in waves that each correct the aim of the next."""
        curve, pending, rows, grown = self.curve, self._rest, self._scout, self.scouted
        highest = curve.at_effort(_WORTH_REGROWING * self.start.effort)  # samples compare by threshold
        lowest = min(curve.at_effort(_STEP * grown.effort), highest)
        reached = untouchable = self.stand.width_without(self.stand.all)
        log_lowering = self._share(rows) * math.log(self.start.threshold / grown.threshold)
        while pending and not self.stand.run.watch.reason:
            before, reached = reached, self._reached(np.concatenate(pending), untouchable, target)
            curve.add(grown._replace(width=untouchable + max(reached - before, 0) / self._share(rows)))
            goal = target * (1 - _MARGIN * curve.slopes.narrowing / curve.slopes.swelling)
            allowed = untouchable + max(goal - reached, 0) / self._share(np.concatenate(pending))
            if allowed >= self.start.width:
                break
            aim = min(max(curve.at_width(allowed), lowest), highest)
            enough = (self.start.width - allowed) / max(self.start.width - aim.width, 1e-300)
            count = math.ceil(len(pending) * min(enough, _WAVE))
            rows, pending = np.sort(np.concatenate(pending[:count])), pending[count:]
            grown = self._regrow(rows, aim)
            log_lowering += self._share(rows) * math.log(self.start.threshold / grown.threshold)
        return self._conclude(self.start.threshold / max(math.exp(log_lowering), 1.2))

    def _reached(self, pending: AnyArray, untouchable: float, target: float) -> float:
        """The width without the pending rows: as a difference, unless they would swamp it."""
        if 3 * target < self.start.width:
            return self.stand.width_without(pending)
        return self.stand.width_without(pending[:0]) - self._share(pending) * (self.start.width - untouchable)

    def _conclude(self, threshold: float) -> Pass:
        whole = self.stand.conclude(threshold)
        self.curve.add(whole)
        return Pass(self.stand, self.curve, whole, is_first=False)
