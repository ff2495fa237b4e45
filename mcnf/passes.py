"""One pass over a stand. A sixteenth of the rows scouts ahead for the threshold, and the others follow."""

import math
from operator import itemgetter

import numpy as np

from mcnf.arrays import AnyArray
from mcnf.curve import LEAST_THRESHOLD, LOW_SWELLING, Curve, Sample, is_landing
from mcnf.stands import Stand, alike

STEP = 4.0  # growth of the effort from one step to the next, while the target is far
LEAP = 12.0  # the growth that is allowed if it reaches the target
_STRIDE = 6.0  # the least lowering of the threshold after a step that changed nothing
_SHORT_STRIDE = 2.5  # a lowering that is always allowed, since a skewed stand overstates its width
WORTH_REGROWING = 2.5  # growth; for less, it is cheaper to take fewer rows further
_ENOUGH_ALIKE = 48  # rows, for a sixteenth to speak for the rest
_STEP_COST = 5e4  # ticks; planning a step takes about as long
_WAVE = 0.6  # of the rows that are left
_LEAST_WAVE = 12 * _STEP_COST  # for less, all rows that are left go at once
_SHORTFALL = 3 * _STEP_COST  # what one more pass costs, however little it has to gain
_MARGIN = 0.025  # of the effort; to fall short costs much more
_RESERVE = 0.08  # of what the limits leave; a row that they cut short stays as wide as it was
_SURE = 1.15  # times the effort of the scout; beyond it, effort may leap
FORETOLD = 1.4  # times the effort of the scout
_FAR = 2.0  # a lowering of the threshold that is first tried on a sixteenth
_TRIED = 1.3  # a ratio of thresholds that give about the same
_ENOUGH_MEASURED = 0.3  # of the rows; their estimated widths then have a known bias
LONG_PASS = 5e8  # ticks; it may well be cancelled
_WORTH_SCOUTING = 10_000  # ticks
_MENDING = (0.5, 0.75, 0.875)  # parts of the way that the other rows went
_STRATA = (8, 0, 15, 6, 9, 2, 13, 5, 10, 1, 14, 3, 12, 4, 11, 7)  # every run of these is balanced


class Pass:
    """`start` is the state of the whole stand. All that is measured goes on the curve, scaled to the whole."""

    def __init__(self, stand: Stand, curve: Curve, start: Sample, is_first: bool = True) -> None:
        self.stand, self.curve, self.start, self.is_first = stand, curve, start, is_first
        total = max(float(stand.widths.sum()), 1e-300)
        self._width_shares, self._scale = stand.widths / total, start.width / total
        self._effort_shares = stand.efforts / max(float(stand.efforts.sum()), 1)
        self.is_scouted = start.effort > _WORTH_SCOUTING and alike(stand.widths) >= _ENOUGH_ALIKE
        parts = itemgetter(*_STRATA)(stand.strata()) if self.is_scouted else (stand.all, stand.all[:0])
        self._scout: AnyArray = parts[0]
        self._rest: AnyArray = np.concatenate(parts[1:])
        self._stratum = math.ceil(len(stand.all) / 16)  # rows
        self.scouted = self._latest = start  # the latest is that of lowest threshold
        self.insured = start.effort  # what all rows have had
        self._is_guided = False  # the scout's trees kept within their budgets, and so have all since
        self.stalled = False  # a much lower threshold changed little, so a steep step may follow

    @property
    def is_heavy_tailed(self) -> bool:
        """So few rows of the scout hold its width that it is a poor guide to the others."""
        return alike(self.stand.widths[self._scout]) < _ENOUGH_ALIKE

    def _share(self, rows: AnyArray) -> float:
        return max(float(self._width_shares[rows].sum()), 1e-300)

    def _effort_share(self, rows: AnyArray) -> float:
        return max(float(self._effort_shares[rows].sum()), 1e-300)

    def needed(self, target: float) -> float:
        """The effort of all rows once they reach a width."""
        return self.curve.at_width(target).effort

    def _regrow(self, rows: AnyArray, aim: Sample) -> Sample:
        """What some rows at an aim's threshold say of the whole."""
        stand, threshold, before = self.stand, aim.threshold, self._effort_share(rows)
        growth = aim.effort * before / max(float(stand.efforts[rows].sum()), 1)
        is_foretold = self._is_guided and aim.effort < FORETOLD * self.scouted.effort
        fits = stand.regrow(rows, threshold, growth * (STEP if self.stalled else 1), is_foretold)
        self._is_guided = fits and self.is_scouted and (self._is_guided or rows is self._scout)
        if not fits:
            threshold *= max(growth, 1) ** (0.6 / self.curve.slopes.swelling)  # the step was too long
        width = self._scale * float(stand.widths[rows].sum()) / self._share(rows)
        found = Sample(threshold, width, max(float(stand.efforts[rows].sum()), 1) / before)
        if threshold < self._latest.threshold / _FAR:
            self.stalled, self._latest = is_landing(self._latest, found), found
        return found

    def scout(self, target: float, most_effort: float) -> None:
        """Aim at the target if it is within a leap, or else leave a whole leap for later."""
        last = self.scouted
        step, margin = (2 * STEP, 0.8) if self.is_scouted else (STEP, 1.3)  # waves can make up a shortfall
        needed = self.needed(target) / last.effort * margin
        growth = max(needed, 1.6) if needed <= LEAP else min(2 * needed / LEAP, step)
        growth = max(growth, min(needed, _STEP_COST * (len(_STRATA) if self.is_scouted else 1) / last.effort))
        aim = self.curve.at_effort(min(growth * last.effort, most_effort))
        # No tree can gain more than its width, so a threshold above the mean gain so far is idle.
        highest = min(last.threshold / (_STRIDE if self.stalled else 1.2), last.width / last.effort)
        level = max(5 * self.stand.fanout, 80, min(growth, STEP) ** (1 / self.curve.slopes.swelling))
        lowest = min(last.width / last.effort / level, last.threshold / _SHORT_STRIDE)  # about one level further
        threshold = highest if self.stalled else min(max(aim.threshold, lowest), highest)
        self.scout_at(aim._replace(threshold=max(threshold, LEAST_THRESHOLD)))

    def scout_at(self, aim: Sample) -> None:
        self.scouted = self._regrow(self._scout, aim)
        self.curve.add(self.scouted)

    def follow(self) -> Pass:
        """Bring all rows up to the scout, and return the next pass."""
        if self.is_scouted:
            self._regrow(self.stand.all, self.scouted)
        return self._conclude(self.scouted.threshold)

    def insure(self, effort: float) -> None:
        """Take the other rows part of the way to the scout, in case the run is stopped before they can follow."""
        aim = self.curve.at_effort(effort)
        self._regrow(self._rest, aim)
        self.stand.conclude(aim.threshold)
        self.insured = effort

    def dash(self) -> Pass:
        """Follow the scout as far as the limits allow, in waves that each correct the pace of the next."""
        stand, run, aim = self.stand, self.stand.run, self.scouted
        reserve, least = _RESERVE * run.reach, WORTH_REGROWING * self.insured
        while len(self._rest) and not run.watch.reason and run.work_left > 0:
            left = run.reach - stand.overhead * len(self._rest)
            effort = max(left - reserve, left / 2) / self._effort_share(self._rest)
            aim = self.curve.at_effort(max(min(effort, _SURE * self.scouted.effort), least))
            strata = math.ceil(len(self._rest) / self._stratum / 3)
            rows, self._rest = np.split(self._rest, [strata * self._stratum])
            self.curve.add(self._regrow(np.sort(rows), aim))
            if len(self._rest) and aim.effort > LONG_PASS:  # somebody may be waiting for news
                stand.conclude(aim.threshold)
                return self
        self._mend(aim.threshold)
        return self._conclude(aim.threshold)

    def _mend(self, threshold: float) -> None:
        """Rows that their budgets cut short are as wide as before. They go as far as the reserve takes them."""
        rows, run = np.flatnonzero(self.stand.is_cut_short), self.stand.run
        for part in _MENDING:
            if len(rows) and not run.watch.reason and run.work_left > 0:
                self.stand.regrow(rows, threshold**part * self.start.threshold ** (1 - part), 1)

    def finish(self, target: float) -> Pass:
        """Close in on a target that the scout is near, in waves that each correct the aim of the next."""
        curve, pending, rows, grown = self.curve, self._rest, self._scout, self.scouted
        reached = untouchable = self.stand.width_without(self.stand.all)
        measured = bias = 0.0
        log_lowering = self._share(rows) * math.log(self.start.threshold / grown.threshold)
        while len(pending) and not self.stand.run.watch.reason:
            before, estimate = reached, grown.width * self._share(rows)
            if measured < _ENOUGH_MEASURED:
                reached = self._reached(pending, untouchable, target)
                measured, bias = self._share(rows), max(reached - before, 0) / max(estimate, 1e-300)
            else:
                reached += bias * estimate
            curve.add(grown._replace(width=untouchable + bias * grown.width))
            margin = _MARGIN + _SHORTFALL / (grown.effort + 10 * _SHORTFALL)
            goal = target - margin * min(target * curve.slopes.elasticity, self.start.width - target)
            allowed = untouchable + max(goal - reached, 0) / self._share(pending)
            if allowed >= self.start.width:
                break
            highest = curve.at_effort(WORTH_REGROWING * self.start.effort)  # samples compare by threshold
            lowest = curve.at_effort(min(STEP * self.scouted.effort, STEP * self.needed(target)))
            if self.stand.has_floor and self.scouted.width <= target:
                lowest = self.scouted  # to go lower costs much, and may gain nothing
            aim = min(max(curve.at_width(allowed), lowest), highest)
            rows, later = self._wave(aim, allowed, pending)
            if not self.stand.run.has_room_for(aim.effort * self._effort_share(rows)):
                self._rest = pending
                return self.dash()
            grown, pending = self._regrow(rows, aim), later
            log_lowering += self._share(rows) * math.log(self.start.threshold / grown.threshold)
        return self._conclude(self.start.threshold / max(math.exp(log_lowering), 1.2))

    def _wave(self, aim: Sample, allowed: float, pending: AnyArray) -> tuple[AnyArray, AnyArray]:
        """The rows to take to an aim, and those that are left."""
        stratum = self._stratum
        enough = min((self.start.width - allowed) / max(self.start.width - aim.width, 1e-300), 1)
        far = _FAR ** max(LOW_SWELLING / self.curve.slopes.swelling, 1)
        is_untried = aim.threshold < self._latest.threshold / far
        if self.stand.has_floor:  # it also has a cliff, where its trees begin to open
            is_untried |= not any(1 / _TRIED < s.threshold / aim.threshold < _TRIED for s in self.curve.samples)
        most = stratum if is_untried else _WAVE * len(pending)
        if aim.effort * self._effort_share(pending) < _LEAST_WAVE:
            most = len(pending)
        count = min(max(math.ceil(len(pending) * enough), stratum // 4), math.ceil(most / stratum) * stratum)
        whole = count // stratum * stratum
        some, others = _take(pending[whole : whole + stratum], max(count - whole, not whole))
        return np.sort(np.concatenate([pending[:whole], some])), np.concatenate(
            [others, pending[whole + stratum :]]
        )

    def _reached(self, pending: AnyArray, untouchable: float, target: float) -> float:
        """The width without the pending rows: as a difference, unless they would swamp it."""
        if 3 * target < self.start.width:
            return self.stand.width_without(pending)
        return self.stand.width_without(pending[:0]) - self._share(pending) * (self.start.width - untouchable)

    def _conclude(self, threshold: float) -> Pass:
        whole = self.stand.conclude(threshold)
        self.curve.add(whole)
        return Pass(self.stand, self.curve, whole, is_first=False)


def _take(rows: AnyArray, count: int) -> tuple[AnyArray, AnyArray]:
    """Some rows, evenly spaced, and the others."""
    taken = np.diff(np.arange(len(rows) + 1) * min(count, len(rows)) // max(len(rows), 1)) > 0
    return rows[taken], rows[~taken]
