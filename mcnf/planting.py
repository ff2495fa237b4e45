"""When crowns pay, and how large they should be."""

import math
from typing import NamedTuple

from mcnf.canopy import best_crown, largest_crown, stems_in_reach
from mcnf.curve import LEAST_THRESHOLD, Curve, Sample
from mcnf.landings import BARE_LANDINGS, landings_for
from mcnf.passes import LEAP, Pass
from mcnf.stairs import Descent
from mcnf.stands import Trees, Undergrowth, alike

_BUNDLES_A_CROWN = 4  # the best ratio of their effort to its overhead
_FLOAT_RANGE = 1e3  # about the most that bundles of floats divide the width by
_DOUBLES_PRICE = 3  # times the effort at which crowns begin to pay with floats
_FULL = 16  # times the least crown; its bundles are then full
_PROBES = 4
_LEAST_GROWTH = 2.2  # for new crowns; the fuller the bundles are already, the less they gain
_LEAST_SAVING = 12  # times their size, of effort on whole trees
_LEAST_USE = 8  # times their size, for crowns and the pass that they were planted for
_LEAST_FILL = 1.8
_LEAST_EFFORT = 30  # ticks a stem, besides 3 for each of the fanout; a smaller crown cannot reach the least fill
_BARE_SHARE = 0.02  # of the width; less is not worth new crowns
_EVERY_GATE = 1e-12  # of the top; on stairs the gates are alike, and all of them bud


class Design(NamedTuple):
    size: float
    top: Sample  # whole trees of the crown's shape
    bottom: float
    landings: list[Sample]  # on stairs, those of whole trees down to the top


class Planting:
    """The crowns of some trees. `size` is that of the present ones, or 0."""

    def __init__(self, trees: Trees, plain: Curve) -> None:
        self._trees, self._plain, self._run, self._forest = trees, plain, trees.run, trees.grower.forest
        self.size = 0.0
        self._design: Design | None = None
        self._least_needed = 0.0  # the effort below which crowns are known not to pay
        self._most_landings = math.inf  # on stairs, until there are more than these

    def stems(self, current: Pass | Descent) -> float:
        if isinstance(current.stand, Undergrowth):
            return current.stand.canopy.bundles.num_stems
        return stems_in_reach(self._forest, alike(self._trees.widths))

    @property
    def _largest(self) -> float:
        return 2 * largest_crown(math.inf, self._run)

    def wanted(self, current: Pass | Descent, needed: float, target: float) -> float:
        """The size of crown that would pay for a pass of some effort, or 0 to go on as before."""
        stand, scouted = current.stand, current.scouted
        if not isinstance(stand, Undergrowth):
            has_descended = isinstance(current, Descent) and len(current.landings) > self._most_landings
            return self._first_size(current, needed) if needed > self._least_needed or has_descended else 0
        if _is_outgrown(current, target):
            return max(2 * self.size, min(4 * self.size, scouted.effort / 4))
        growth = min(needed, LEAP * scouted.effort) / _BUNDLES_A_CROWN / stand.canopy.overhead
        size = min(growth * self.size, largest_crown(4 * self.stems(current), self._run))
        return size if size > max(_LEAST_GROWTH, stand.canopy.fill / 3) * self.size else 0

    def _first_size(self, current: Pass | Descent, needed: float) -> float:
        """Floats keep only a few digits. Where decay is fast they need a larger crown, or give way to doubles."""
        stems, fanout = self.stems(current), self._forest.fanout
        size = best_crown(needed, stems, fanout, self._run)
        for_floats = self._plain.at_width(self._plain.at_effort(needed).width * _FLOAT_RANGE).effort
        if not 0 < size < for_floats < self._largest:
            return size
        if needed > _LEAST_SAVING * for_floats:
            return for_floats
        doubles_pay = best_crown(needed / _DOUBLES_PRICE, stems, fanout, self._run)
        return max(size, needed / _LEAST_SAVING) if doubles_pay else 0

    def design(self, current: Pass | Descent, size: float, needed: float, target: float) -> Design | None:
        """None if the nearest shape to a size is no use, as happens where effort leaps."""
        plain, old = self._plain, self._design
        size = min(size, self._largest)
        least = (_LEAST_EFFORT + 3 * self._forest.fanout) * self.stems(current)
        known = (old or current).landings if isinstance(current, Descent) else []
        if landings := known and landings_for(self._trees, known, size, _FULL * least, needed, target):
            top, bottom = landings[-1], _EVERY_GATE * landings[-1].threshold
        else:
            self._run.expect(_LEAST_USE * size)
            top = self._top_for(size := min(size, self._largest))
            bottom = plain.at_effort(min(16 * needed, 2000 * size)).threshold
        if isinstance(current.stand, Undergrowth) and old:
            if top.effort < 1.5 * old.top.effort and not _is_outgrown(current, target):
                self.size = size
                return None
            further = current.curve.at_effort(4 * LEAP * current.scouted.effort).threshold
            bottom = min(bottom if landings else further, old.bottom / 100)
        elif top.effort < least or len(landings) == BARE_LANDINGS:
            self._least_needed, self._most_landings = 2 * needed, len(known)
            return None
        return Design(max(size, top.effort), top, max(min(bottom, top.threshold / 10), LEAST_THRESHOLD), landings)

    def is_hopeless(self, current: Pass | Descent, size: float) -> bool:
        """No crown that fits in memory leaves most of the width to its buds."""
        stand = current.stand
        return (
            size > self._largest and isinstance(stand, Undergrowth) and stand.bare_width > current.start.width / 2
        )

    def abandon(self, least_needed: float) -> None:
        self.size, self._design = 0, None
        self._least_needed, self._most_landings = least_needed, math.inf

    def plant(self, design: Design, needed: float) -> Pass | Descent | None:
        """None if too few buds share their stems."""
        size, top, bottom, landings = design
        stand = Undergrowth(self._trees, top.threshold, bottom, min(200 * size, self._run.work_left / 2))
        fill = stand.canopy.fill
        if fill < _LEAST_FILL:
            self.abandon(4 * needed)
            return None
        self.size, self._design = size, design
        start = stand.conclude(8 * top.threshold)
        curve = Curve(start, self._plain.slopes, is_guess=True)
        if not landings or start.width > 2 * top.width:  # budgets can keep some crowns short of the landing
            return Pass(stand, curve, start)
        shared = [Sample(start.threshold, each.width, each.effort / fill) for each in landings]
        shared[-1] = shared[-1]._replace(width=start.width)
        return Descent(stand, curve, shared)

    def _top_for(self, size: float) -> Sample:
        """Effort can jump tenfold between near thresholds, so the curve's answer is checked."""
        plain = self._plain
        safe = plain.at_effort(size / 30)
        for _ in range(_PROBES):
            found = self._trees.probe(plain.at_effort(min(size, LEAP * plain.last.effort)))
            if found.effort <= 2 * size:
                safe = min(safe, found)  # samples compare by threshold
                if found.effort >= size / 3:
                    break
            plain.add(found)
        return safe


def _is_outgrown(current: Pass | Descent, target: float) -> bool:
    """Too much of the width lies in gates that did not bud."""
    stand = current.stand
    if not isinstance(stand, Undergrowth):
        return False
    aim = max(current.scouted, current.curve.at_width(target))  # by threshold
    is_near_bottom = 4 * aim.threshold < stand.bottom and stand.bare_width > _BARE_SHARE * aim.width
    return is_near_bottom or stand.bare_width > current.start.width / 2
