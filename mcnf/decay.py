"""The pruning schedule: passes over the factors of Z, on whole trees at first and later under crowns."""

from __future__ import annotations

import math

import numpy as np

from mcnf._core.forest import Forest
from mcnf._core.meter import Stopped
from mcnf.curve import Curve, Sample, Slopes
from mcnf.enclosure import Span
from mcnf.growth import Grower
from mcnf.limits import Run
from mcnf.passes import LEAP, Pass
from mcnf.stands import Stand, Trees, Undergrowth

_WORTH_SCOUTING = 10_000  # ticks
_LEAST_THRESHOLD = 1e-22  # of the width
_NEAR = 2.0  # growth that the waves can make up without the scout
_QUICK_PASS = 2e7  # ticks; nobody waits for it
_LONG_PASS = 5e8  # ticks; the next pass may well be cut short by the clock

# The size of a crown is the effort of a pass on whole trees that has its shape.
_LINKS_A_ROOT = 300
_WORTH_CROWNS = 2500  # ticks a link, on whole trees
_LEAST_CROWN = 600_000
_FULL_CROWN = 2500  # ticks a link; its bundles are then nearly full
_WELL_FILLED = 12  # lanes
_CROWN_BYTES = 60  # for each tick, at worst
_BUNDLES_A_CROWN = 16  # the best ratio of their efforts


class Factors:
    """Bounds on the loss, -ln of each factor of S, for the variables in a forest's order."""

    def __init__(
        self, forest: Forest, run: Run, threshold: float = math.inf, budget: float = math.inf,
        slopes: Slopes = Slopes(),
    ) -> None:
        """Makes the first pass. At the default threshold it reads each root's own clauses and no more."""
        self._run, self._size, self.num_roots = run, forest.clauses.num_literals, len(forest.order)
        self._trees = trees = Trees(Grower(forest, run))
        trees.grow(trees.all, threshold, 1, np.full(self.num_roots, min(budget, run.work_left) / max(self.num_roots, 1)))
        first = trees.conclude(threshold)
        if threshold == math.inf:
            first = first._replace(threshold=max(0.1 * first.width / first.effort, 1e-305))
        self.plain = self._curve = Curve(first, slopes)  # `plain` stays the curve of whole trees
        self._stand: Stand = trees
        self._crown, self._may_plant = 0.0, True
        self._begin(first)

    def _begin(self, start: Sample) -> None:
        worth_scouting = start.effort + self._crown > _WORTH_SCOUTING
        self._is_fresh = False
        self._pass = Pass(self._stand, self._curve, start, worth_scouting)

    @property
    def loss(self) -> Span:
        return self._trees.loss

    @property
    def width(self) -> float:
        return self._pass.start.width

    @property
    def horizon(self) -> float:
        """The effort up to which forecasts rest on measurement."""
        return self._curve.last.effort + self._crown

    @property
    def is_exhausted(self) -> bool:
        """Only rounding is left."""
        start = self._pass.start
        return not start.width or start.threshold <= max(start.width * _LEAST_THRESHOLD, 1e-300)

    @property
    def _links(self) -> float:
        """About how many links the work is spread over."""
        if isinstance(self._stand, Undergrowth):
            return self._stand.canopy.bundles.num_links
        return min(_LINKS_A_ROOT * self._trees.alike, self._size) + 1

    def forecast(self, target: float) -> float:
        """The effort that it would take to reach a width."""
        if self._crown and not self._is_fresh:
            return self._curve.at_width(target).effort
        effort = self.plain.at_width(target).effort
        return min(effort, effort / 8 + 30 * math.sqrt(effort * self._links))

    def refine(self, target: float) -> None:
        """Take one step: scout further, plant crowns, or bring all rows up to the scout."""
        current, room = self._pass, 0.7 * self._run.work_left
        if room < 1.2 * current.start.effort:
            raise Stopped("work_limit")
        scouted, needed = current.scouted, self._curve.at_width(target).effort
        is_ahead = scouted is not current.start
        is_near = is_ahead and (scouted.width <= target or (needed <= _NEAR * scouted.effort and not current.stalled))
        crown = self._wanted_crown(min(needed, room))
        # Wide buds make the scout's measure poor, just where a little width costs much effort.
        is_unsure = self._is_fresh and current.start.width < 3 * target < 4 * scouted.width
        if crown and (is_near or scouted.effort >= crown * (2 if current.is_scouted else 1 / 4)):
            self._plant(crown, needed)
        elif is_near and not is_unsure:
            self._begin(current.finish(target))
        elif is_ahead and (is_near or 1.2 * scouted.effort >= room or self._is_due(needed, is_unsure)):
            self._begin(current.follow(scouted))
        else:
            current.scout(target, room)
            if not current.is_scouted:
                self._begin(current.follow(current.scouted))

    def _is_due(self, needed: float, is_unsure: bool) -> bool:
        """Whether the scout is so far ahead, and the target so far off, that the others should follow."""
        scouted, before = self._pass.scouted, self._pass.start.effort + self._crown
        if scouted.threshold <= scouted.width * _LEAST_THRESHOLD or (is_unsure and scouted.effort >= self._crown):
            return True
        if needed > (1e4 if scouted.effort < _LONG_PASS else 4 * LEAP) * scouted.effort:
            return scouted.effort >= (LEAP if scouted.effort < _QUICK_PASS else 2) * before
        return needed > 8 * scouted.effort >= 8 * (200 if scouted.effort < _QUICK_PASS else LEAP) * before

    def _wanted_crown(self, needed: float) -> float:
        """The size of crown that would pay for a pass of some effort, or 0 to go on as before."""
        links, most = self._links, min(self._run.memory_limit / _CROWN_BYTES, self._run.work_left / 40)
        if not isinstance(self._stand, Undergrowth):
            crown = max(3.5 * math.sqrt(needed * links), needed / 150, _LEAST_CROWN)
            crown = min(crown, max(_FULL_CROWN * links, 1e7), most)
            pays = needed > max(_WORTH_CROWNS * links, 10 * crown) and crown >= min(100 * links, 3 * _LEAST_CROWN)
            return crown if pays and self._may_plant else 0
        if self._pass.scouted.threshold < self._stand.bottom or self._stand.bare_width > self.width / 2:
            return min(4 * self._crown, self._pass.scouted.effort / 2)
        crown = min(min(needed, LEAP * self._pass.scouted.effort) / _BUNDLES_A_CROWN, 4 * _FULL_CROWN * links, most)
        return crown if crown > (3 if self._stand.canopy.fill < _WELL_FILLED else 12) * self._crown else 0

    def _plant(self, crown: float, needed: float) -> None:
        trees, old = self._trees, self._stand
        if isinstance(old, Undergrowth):
            crown = max(crown, 2 * self._crown)
            bottom = min(self._curve.at_effort(4 * LEAP * self._pass.scouted.effort).threshold, old.bottom / 100)
            for _ in range(4):
                if self.plain.last.effort < crown / 2:
                    self.plain.add(trees.probe(self.plain.at_effort(min(crown, 8 * self.plain.last.effort))))
        else:
            bottom = self.plain.at_effort(min(4 * needed, 2000 * crown)).threshold
            crown = max(crown, min(self._pass.start.effort, needed / 5))
            if self._pass.start.effort < crown / 32:  # to learn which trees are large
                self._pass.follow(self.plain.at_effort(crown / 16))
        slopes, top = self.plain.slopes, self.plain.at_effort(crown).threshold
        del old, self._pass  # lets the old crowns go
        self._stand, self._curve = trees, self.plain
        if crown > 2 * self._run.memory_limit / _CROWN_BYTES:
            self._crown, self._may_plant = 0, False
            return self._begin(self.plain.last._replace(width=trees.conclude(top).width))
        shares = trees.efforts / trees.efforts.sum() + trees.widths / max(trees.widths.sum(), 1e-300)
        total = min(200 * crown, self._run.memory_limit / 8, self._run.work_left / 2)
        self._stand = Undergrowth(trees, top, min(bottom, top / 10), total * (0.45 * shares + 0.1 / len(shares)))
        start = self._stand.conclude(8 * top)
        self._crown, self._curve = crown, Curve(start, slopes, is_guess=True)
        self._begin(start)
        self._is_fresh = True
        return None
