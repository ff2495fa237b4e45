"""The pruning schedule: passes over the factors of Z, on whole trees at first and later under crowns."""

from __future__ import annotations

import math

import numpy as np

from mcnf._core.forest import Forest
from mcnf._core.meter import Stopped
from mcnf.canopy import best_crown, effort_with_crowns, largest_crown, stems_in_reach
from mcnf.curve import LEAST_THRESHOLD, USUAL, Curve, Sample, Slopes
from mcnf.enclosure import Span
from mcnf.growth import Grower
from mcnf.limits import Run
from mcnf.passes import LEAP, WORTH_REGROWING, Pass
from mcnf.stands import Trees, Undergrowth, alike

_NEAR = 2.0  # growth that the waves can make up without the scout
_IDLE_THRESHOLD = 1e-22  # of the width
_QUICK_PASS = 2e7  # ticks; nobody waits for it
_LONG_PASS = 5e8  # ticks; the next pass may well be cut short by the clock
_BUNDLES_A_CROWN = 4  # the best ratio of their effort to its overhead
_PROBES = 4
_WELL_FILLED = 24  # buds a bundle
_LEAST_FILL = 2.5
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
        self._forest, self._run, self.num_roots = forest, run, len(forest.order)
        self._trees = trees = Trees(Grower(forest, run))
        budgets = np.full(self.num_roots, min(budget, run.work_left) / max(self.num_roots, 1))
        trees.grow(trees.all, threshold, 1, budgets)
        first = trees.conclude(threshold)
        if threshold == math.inf:
            first = first._replace(threshold=max(0.1 * first.width / first.effort, LEAST_THRESHOLD))
        self.plain = Curve(first, slopes)  # that of whole trees
        self._crown = 0.0
        self._least_planted = 0.0  # the effort below which crowns are known not to pay
        self._pass = Pass(trees, self.plain, first)

    @property
    def loss(self) -> Span:
        return self._trees.loss

    @property
    def width(self) -> float:
        return self._pass.start.width

    @property
    def horizon(self) -> float:
        """The effort up to which forecasts rest on measurement."""
        return self._pass.curve.last.effort + self._crown

    @property
    def is_exhausted(self) -> bool:
        """Only rounding is left."""
        return _is_idle(self._pass.start)

    @property
    def _stems(self) -> float:
        stand = self._pass.stand
        if isinstance(stand, Undergrowth):
            return stand.canopy.bundles.num_stems
        return stems_in_reach(self._forest, alike(self._trees.widths))

    def forecast(self, target: float) -> float:
        """The effort that it would still take to reach a width."""
        if self._crown and self._pass.is_first:
            return effort_with_crowns(self.plain.at_width(target).effort, self._stems)
        needed = self._pass.curve.at_width(target).effort
        # A few rows can make up a little.
        left = min(needed, WORTH_REGROWING * max(needed - self._pass.start.effort, 0))
        return left if self._crown else effort_with_crowns(left, self._stems)

    def refine(self, target: float) -> None:
        """Take one step: scout further, plant crowns, or bring all rows up to the scout."""
        current, room = self._pass, 0.7 * self._run.work_left
        if room < 1.2 * current.start.effort:
            raise Stopped("work_limit")
        scouted, needed = current.scouted, current.curve.at_width(target).effort
        is_ahead = scouted is not current.start
        is_near = is_ahead and (
            scouted.width <= target or (needed <= _NEAR * scouted.effort and not current.stalled)
        )
        # Unopened buds make the scout's measure poor, just where a little width costs much effort.
        is_flat = current.start.width < 3 * target or self.plain.slopes.narrowing < self.plain.slopes.swelling / 4
        is_unsure = bool(self._crown) and current.is_first and is_flat and scouted.width > 0.75 * target
        crown = self._wanted_crown(min(needed, room), target) if needed > _NEAR * current.start.effort else 0
        caution = (6 if current.curve.slopes.swelling > _STEEP else 2) if current.is_scouted else 1 / 4
        if crown and (is_near or scouted.effort >= crown * caution):
            del current  # so that the old crowns can go
            self._plant(crown, needed)
        elif is_near and not is_unsure:
            self._pass = current.finish(target)
        elif is_ahead and (is_near or 1.2 * scouted.effort >= room or self._is_due(needed, is_unsure)):
            self._pass = current.follow()
        else:
            is_far = needed > 4 * LEAP * scouted.effort
            current.scout(target, min(room, max(3 * scouted.effort, _LONG_PASS)) if is_far else room)
            if not current.is_scouted:
                self._pass = current.follow()

    def _is_due(self, needed: float, is_unsure: bool) -> bool:
        """Whether the scout is so far ahead, and the target so far off, that the others should follow."""
        scouted = self._pass.scouted
        lead, is_quick = scouted.effort / (self._pass.start.effort + self._crown), scouted.effort < _QUICK_PASS
        if _is_idle(scouted) or (is_unsure and scouted.effort >= self._crown):
            return True
        if needed > (1e4 if scouted.effort < _LONG_PASS else 4 * LEAP) * scouted.effort:
            return lead >= (LEAP if is_quick else 2)
        is_misled = not self._crown and scouted.effort > _QUICK_PASS / 10 and self._pass.is_heavy_tailed
        gap = 6 if is_misled else 24
        return needed > gap * scouted.effort and lead >= LEAP

    def _wanted_crown(self, needed: float, target: float) -> float:
        """The size of crown that would pay for a pass of some effort, or 0 to go on as before."""
        stand, scouted = self._pass.stand, self._pass.scouted
        if not isinstance(stand, Undergrowth):
            return best_crown(needed, self._stems, self._run) if needed > self._least_planted else 0
        if 4 * scouted.threshold < stand.bottom or stand.bare_width > self.width / 2:
            return min(4 * self._crown, scouted.effort / 4)
        largest = largest_crown(4 * self._stems, self._run)
        is_beyond_floats = 2 * stand.rounding > max(target, self.width / 1e4) and scouted.width > 2 * target
        if is_beyond_floats and scouted.width < 10 * stand.rounding and 2 * self._crown < largest:
            return 3 * self._crown
        growth = min(needed, LEAP * scouted.effort) / _BUNDLES_A_CROWN / stand.canopy.overhead
        crown = min(growth * self._crown, largest)
        return crown if crown > (2.2 if stand.canopy.fill < _WELL_FILLED else 5) * self._crown else 0

    def _plant(self, crown: float, needed: float) -> None:
        trees, plain, old = self._trees, self.plain, self._pass
        if isinstance(old.stand, Undergrowth):
            crown = max(crown, 2 * self._crown)
            bottom = min(old.curve.at_effort(4 * LEAP * old.scouted.effort).threshold, old.stand.bottom / 100)
            if crown > 2 * largest_crown(math.inf, self._run):
                self._least_planted = math.inf
        else:
            bottom = plain.at_effort(min(16 * needed, 2000 * crown)).threshold
            if old.start.effort < crown / 32:  # to learn which trees are large
                trees.regrow(trees.all, plain.at_effort(crown / 16).threshold, crown / 16 / old.start.effort)
        del old
        self._crown, self._pass = 0, Pass(trees, plain, trees.conclude(plain.last.threshold))
        if self._least_planted == math.inf:
            return
        top = self._threshold_of(crown)
        stand = Undergrowth(trees, top, min(bottom, top / 10), min(200 * crown, self._run.work_left / 2))
        if stand.canopy.fill >= _LEAST_FILL:
            start = stand.conclude(8 * top)
            self._crown, self._pass = crown, Pass(stand, Curve(start, plain.slopes, is_guess=True), start)
        elif 4 * crown < min(needed / 6, 2 * largest_crown(self._stems, self._run)):
            del stand
            self._plant(4 * crown, needed)
        else:
            self._least_planted = 8 * needed

    def _threshold_of(self, crown: float) -> float:
        """Effort can jump tenfold between near thresholds, so the curve's answer is checked."""
        safe = math.inf
        for _ in range(_PROBES):
            aim = self.plain.at_effort(min(crown, LEAP * self.plain.last.effort))
            found = self._trees.probe(aim)
            if found.effort <= 2 * crown:
                safe = min(safe, found.threshold)
                if found.effort >= crown / 3:
                    break
            self.plain.add(found)
        return min(safe, self.plain.at_effort(crown / 30).threshold)


def _is_idle(sample: Sample) -> bool:
    return not sample.width or sample.threshold <= max(sample.width * _IDLE_THRESHOLD, 1e-300)
