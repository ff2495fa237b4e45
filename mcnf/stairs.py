"""On a regular formula of long clauses a whole level opens at about one threshold, and effort leaps.

Between two such *steps* lies a *landing*, where a lower threshold changes nothing. No threshold gives the widths
between two landings as cheaply as taking some rows down the whole step.
"""

import math
from collections.abc import Sequence

import numpy as np

from mcnf._core.forest import Forest
from mcnf._core.meter import Stopped
from mcnf.arrays import AnyArray
from mcnf.curve import LEAST_THRESHOLD, Curve, Sample
from mcnf.passes import Pass
from mcnf.stands import Stand

_LEAST_FANOUT = 13  # with less, steps are too low to matter, and too close to aim between
_LEAST_SLACK_FANOUT = 8.5  # where slacks pay, widths fall fast, which sets the steps further apart
STEEP_FANOUT = 26  # with more, steps are to be expected
_TALL = 24  # a step's growth of effort times its fall in width
_STRIDE = 2.5  # a lowering of the threshold that stays on a landing
_MOST_STRIDES = 5
_SHORT_LANDING = 12  # a lowering of the threshold from a step that surely clears it
_WAVE = 4  # times the effort so far
_LEAST_WAVE = 2e6  # ticks
_WAVE_OF_WORK = 0.25  # of what is left; its rows need slack in their budgets
_WAVE_OF_TIME = 0.7
_LEAST_LEFT = 0.03  # of the work so far
_FEWEST_ROWS = 4  # of a wave; fewer would overshoot, and leave threads idle
_MOST_KEPT = 0.9  # of the width, by a step
_MOST_STEEP = 0.8  # the same, by one that counts as tall where steps are expected
_NEAR = 3  # times the effort so far; for less, a pass over all rows is dearer than any step
_ROUNDING = 0.03  # of the width of a landing; to make up for more would cost more than doubles do
_SPARE_ROUNDING = 0.3  # of what the target leaves above that
_MARGIN = 0.05  # of the width that is to go


def may_have_stairs(forest: Forest) -> bool:
    return forest.fanout >= (_LEAST_SLACK_FANOUT if forest.has_slacks else _LEAST_FANOUT)


def stride_below(sample: Sample) -> Sample:
    return sample._replace(threshold=max(sample.threshold / _STRIDE, LEAST_THRESHOLD))


def _kept(landings: Sequence[Sample]) -> float:
    return min(max(landings[-1].width / max(landings[-2].width, 1e-300), 1e-6), 0.5)


def next_landing(landings: Sequence[Sample], stand: Stand, target: float = 0) -> Sample:
    """A forecast from the last two. The step itself lies where its gain, the width over its effort, is enough.

    A step that will reach the target need not end in the middle of a landing, which is dear if there is none.
    """
    (above, landing), fanout = landings[-2:], stand.fanout
    growth = max(landing.effort / above.effort, fanout / 2)
    kept = _kept(landings)
    depth = 0.8 * math.sqrt(growth / kept)  # the middle of the landing
    if stand.has_short_landings or kept * landing.width < target:
        depth = min(depth, _SHORT_LANDING)
    threshold = landing.width / landing.effort / fanout / depth
    threshold = min(max(threshold, LEAST_THRESHOLD), stride_below(landing).threshold)
    return Sample(threshold, kept * landing.width, growth * landing.effort)


def find_stairs(first: Pass, target: float) -> Pass | Descent:
    """Scout in short strides from the first pass, for as long as they may be on its first step."""
    start, fanout = first.start, first.stand.fanout
    aim = Sample(min(start.width / start.effort / fanout, start.threshold), 0, fanout * start.effort)
    height = fanout * max(fanout / STEEP_FANOUT, 1)  # at most, since a large fanout is understated
    for _ in range(_MOST_STRIDES):
        first.scout_at(aim := stride_below(aim))
        if first.scouted.width <= target or first.scouted.effort > height * start.effort:
            break
        if first.stalled and first.scouted.width < start.width / 2:
            landed = first.follow()
            return Descent(first.stand, first.curve, [start, landed.start], target)
    return first if first.is_scouted else first.follow()


class Descent:
    """The rows of a stand go down one step, the most rewarding first, and only as many as the target needs."""

    def __init__(self, stand: Stand, curve: Curve, landings: list[Sample], target: float = 0) -> None:
        self.stand, self.curve, self.landings = stand, curve, landings
        self.start = self.scouted = landings[-1]
        below = next_landing(landings, stand, target)
        self._threshold, self._width_below = below.threshold, below.width
        # The fewer ticks a row took, the fewer branches it has. Its step is then lower, and keeps less width.
        widths, efforts = stand.widths + 1e-300, stand.efforts
        bushiness = (efforts / np.average(efforts, weights=widths)) ** stand.branching
        self._kept = bushiness * (_kept(landings) / np.average(bushiness, weights=widths))  # of each row's width
        self._growth = bushiness * (below.effort / max(float(np.sum(bushiness * efforts)), 1))  # of its effort
        self.is_measured = len(landings) > 2
        self._rank()

    def _rank(self) -> None:
        """List the rows that are left, best first, with what each would gain and cost."""
        stand = self.stand
        rows = stand.above(self._threshold)
        scale = self.start.width / max(float(stand.widths.sum()), 1e-300)
        gains = scale * stand.widths[rows] * (1 - np.minimum(self._kept[rows], _MOST_KEPT))
        costs = stand.efforts[rows] * np.maximum(self._growth[rows], 1)
        order = np.argsort(-gains / costs, kind="stable")
        self._rows, self._gains, self._costs = rows[order], gains[order], costs[order]

    @property
    def _share_kept(self) -> float:
        """Of the width, over the whole step."""
        left = self.start.width - float(self._gains.sum())
        return min(max(left / max(self.landings[-1].width, 1e-300), 1e-6), _MOST_KEPT)

    @property
    def _is_tall(self) -> bool:
        if self.stand.fanout >= STEEP_FANOUT:
            return self._share_kept < _MOST_STEEP
        return self._share_kept < 0.5 and self._height > _TALL * self._share_kept

    @property
    def _height(self) -> float:
        """The growth of effort over the whole step."""
        return float(self.start.effort + self._costs.sum()) / self.landings[-1].effort

    def needed(self, target: float) -> float:
        """The effort of all rows once they reach a width."""
        gains, costs = (np.cumsum(np.append(0, each)) for each in (self._gains, self._costs))
        this_step = self.start.effort + float(np.interp(self.start.width - target, gains, costs))
        shortfall = max((self.start.width - float(gains[-1])) / max(target, 1e-300), 1)
        height, kept = max(self._height, 2), self._share_kept
        steps, part = divmod(min(math.log(shortfall, 1 / kept), 10), 1)
        # The slower decay is, the more the best rows are ahead of the others.
        last_step = 1 + (height - 1) * math.pow((1 - kept**part) / (1 - kept), 1 + 2 * kept**2)
        return this_step * math.pow(height, steps) * last_step

    def room(self) -> float:
        """The most effort for the next wave. Raises `Stopped` once too little work is left to matter."""
        run = self.stand.run
        if run.work_left < max(2 * self._costs[:1].sum(), _LEAST_LEFT * run.work):
            raise Stopped("work_limit")
        return max(min(_WAVE_OF_WORK * run.work_left, _WAVE_OF_TIME * run.reach), 1)  # time may have run out

    def _wave(self, wanted: float, allowed: float) -> AnyArray:
        """The best rows for a gain, within an effort. If small ones can give it, none that gives a large part."""
        gains, costs = self._gains, self._costs
        fits = gains < wanted / _FEWEST_ROWS
        usable = np.flatnonzero(fits) if gains[fits].sum() > 2 * wanted else np.arange(len(gains))
        enough = np.searchsorted(np.cumsum(gains[usable]), wanted)
        chosen = usable[: enough + 1]
        if self.is_measured:
            chosen = chosen[: np.searchsorted(np.cumsum(costs[chosen]), allowed) + 1]
        else:  # the best would be a poor sample
            stride = max(math.ceil(costs[chosen].sum() / allowed), 1)
            chosen = chosen[min(stride, len(chosen)) // 2 :: stride]
        wave: AnyArray = np.sort(self._rows[chosen])
        return wave

    def _take(self, wave: AnyArray) -> None:
        """What its rows do corrects the forecasts of all."""
        stand, before = self.stand, self.stand.sample(wave, self._threshold)
        width = max(float(np.sum(stand.widths[wave] * self._kept[wave])), 1e-300)
        effort = max(float(np.sum(stand.efforts[wave] * self._growth[wave])), 1)
        stand.regrow(wave, self._threshold, _WAVE * effort / before.effort)
        found = stand.sample(wave, self._threshold)
        self._kept *= min(max(found.width / width, 1e-6), 1e6)
        self._growth *= found.effort / effort
        self.is_measured = True

    def advance(self, target: float, most_effort: float) -> Pass | Descent:
        """Take one wave down. A `Pass` takes over where the formula turns out to have no tall steps."""
        stand, below = self.stand, self._width_below
        stand.allowed_rounding = _ROUNDING * below + _SPARE_ROUNDING * max(target - below, 0)
        allowed = min(max((_WAVE if self.is_measured else 1) * self.start.effort, _LEAST_WAVE), most_effort)
        self._take(self._wave((1 + _MARGIN) * (self.start.width - target), allowed))
        is_done = not len(stand.above(self._threshold))
        self.start = self.scouted = stand.conclude(self._threshold if is_done else self.start.threshold)
        self._rank()
        if not is_done and (self._is_tall or self.needed(target) < _NEAR * self.start.effort):
            return self
        self.curve.add(self.start)
        landed = Pass(stand, self.curve, self.start, is_first=False)
        if not self._is_tall or self.start.width <= target:
            return landed
        landed.scout_at(stride_below(self.start))  # a lattice has a large fanout too, but no landings
        if landed.stalled:
            return Descent(stand, self.curve, [*self.landings, self.start], target)
        return landed if landed.is_scouted else landed.follow()
