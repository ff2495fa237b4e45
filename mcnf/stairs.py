"""On a regular formula of long clauses a whole level opens at about one threshold, and effort leaps.

Between two such *steps* lies a *landing*, where a lower threshold changes nothing. No threshold gives the widths
between two landings as cheaply as taking some rows down the whole step.
"""

import math
from collections.abc import Sequence

import numpy as np

from mcnf.arrays import AnyArray
from mcnf.curve import LEAST_THRESHOLD, Curve, Sample
from mcnf.passes import Pass
from mcnf.stands import Stand

LEAST_FANOUT = 13  # with less, steps are too low to matter, and too close to aim between
_TALL = 24  # a step's growth of effort times its fall in width
_STRIDE = 2.5  # a lowering of the threshold that stays on a landing
_MOST_STRIDES = 5
_WAVE = 4  # times the effort so far
_LEAST_WAVE = 2e6  # ticks
_FEWEST_ROWS = 4  # of a wave; fewer would overshoot, and leave threads idle
_MARGIN = 0.05  # of the width that is to go


def stride_below(sample: Sample) -> Sample:
    return sample._replace(threshold=max(sample.threshold / _STRIDE, LEAST_THRESHOLD))


def _kept(landings: Sequence[Sample]) -> float:
    return min(max(landings[-1].width / max(landings[-2].width, 1e-300), 1e-6), 0.5)


def next_landing(landings: Sequence[Sample], stand: Stand) -> Sample:
    """A forecast from the last two. The step itself lies where its gain, the width over its effort, is enough."""
    (above, landing), fanout = landings[-2:], stand.fanout
    growth = max(landing.effort / above.effort, fanout / 2)
    kept = _kept(landings)
    depth = min(0.8 * math.sqrt(growth / kept), stand.longest_landing)  # the middle of the landing
    threshold = landing.width / landing.effort / fanout / depth
    threshold = min(max(threshold, LEAST_THRESHOLD), stride_below(landing).threshold)
    return Sample(threshold, kept * landing.width, growth * landing.effort)


def find_stairs(first: Pass, target: float) -> Pass | Descent:
    """Scout in short strides from the first pass, for as long as they may be on its first step."""
    start, fanout = first.start, first.stand.fanout
    aim = Sample(min(start.width / start.effort / fanout, start.threshold), 0, fanout * start.effort)
    for _ in range(_MOST_STRIDES):
        first.scout_at(aim := stride_below(aim))
        if first.scouted.width <= target or first.scouted.effort > fanout * start.effort:
            break
        if first.stalled and first.scouted.width < start.width / 2:
            landed = first.follow()
            return Descent(first.stand, first.curve, [start, landed.start])
    return first if first.is_scouted else first.follow()


class Descent:
    """The rows of a stand go down one step, the most rewarding first, and only as many as the target needs."""

    def __init__(self, stand: Stand, curve: Curve, landings: list[Sample]) -> None:
        self.stand, self.curve, self.landings = stand, curve, landings
        self.start = self.scouted = landings[-1]
        below = next_landing(landings, stand)
        self._threshold = below.threshold
        self._kept = _kept(landings)  # the share of a row's width that is left
        self._growth = below.effort / max(float(stand.efforts.sum()), 1)  # and its effort
        self.is_measured = len(landings) > 2
        self._rank()

    def _rank(self) -> None:
        """List the rows that are left, best first, with what each would gain and cost."""
        stand = self.stand
        rows = stand.above(self._threshold)
        self._rows = rows = rows[np.argsort(-stand.widths[rows] / stand.efforts[rows], kind="stable")]
        scale = self.start.width / max(float(stand.widths.sum()), 1e-300)
        self._gains, self._costs = stand.widths[rows] * scale * (1 - self._kept), stand.efforts[rows] * self._growth

    @property
    def _height(self) -> float:
        """The growth of effort over the whole step."""
        return float(self.start.effort + self._costs.sum()) / self.landings[-1].effort

    def needed(self, target: float) -> float:
        """The effort of all rows once they reach a width."""
        gains, costs = (np.cumsum(np.append(0, each)) for each in (self._gains, self._costs))
        this_step = self.start.effort + float(np.interp(self.start.width - target, gains, costs))
        shortfall = max((self.start.width - float(gains[-1])) / max(target, 1e-300), 1)
        return this_step * math.pow(max(self._height, 2), min(math.log(shortfall, 1 / self._kept), 10))

    def _wave(self, wanted: float, allowed: float) -> AnyArray:
        """The best rows for a gain, within an effort. If small ones can give it, none that gives a large part."""
        gains, costs = self._gains, self._costs
        fits = gains < wanted / _FEWEST_ROWS
        usable = np.flatnonzero(fits) if gains[fits].sum() > 2 * wanted else np.arange(len(gains))
        enough = np.searchsorted(np.cumsum(gains[usable]), wanted)
        affordable = np.searchsorted(np.cumsum(costs[usable]), allowed)
        return np.sort(self._rows[usable[: min(enough, affordable) + 1]])

    def advance(self, target: float, most_effort: float) -> Pass | Descent:
        """Take one wave down. A `Pass` takes over where the formula turns out to have no tall steps."""
        stand = self.stand
        allowed = min(max((_WAVE if self.is_measured else 1) * self.start.effort, _LEAST_WAVE), most_effort)
        wave = self._wave((1 + _MARGIN) * (self.start.width - target), allowed)
        before = stand.sample(wave, self._threshold)
        stand.regrow(wave, self._threshold, _WAVE * self._growth)
        after = stand.sample(wave, self._threshold)
        self._kept = max(after.width / max(before.width, 1e-300), 1e-6)
        self._growth, self.is_measured = after.effort / before.effort, True
        is_done = not len(stand.above(self._threshold))
        self.start = self.scouted = stand.conclude(self._threshold if is_done else self.start.threshold)
        self._rank()
        is_tall = self._kept < 0.5 and self._height > _TALL * self._kept
        if is_tall and not is_done:
            return self
        self.curve.add(self.start)
        landed = Pass(stand, self.curve, self.start, is_first=False)
        if not is_tall or self.start.width <= target:
            return landed
        landed.scout_at(stride_below(self.start))
        if landed.stalled:
            return Descent(stand, self.curve, [*self.landings, self.start])
        return landed if landed.is_scouted else landed.follow()
