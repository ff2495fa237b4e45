"""The pruning schedule: passes over the factors of Z, each sized from what the last ones measured."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from mcnf._core.builder import Column
from mcnf._core.forest import Forest
from mcnf._core.meter import Stopped
from mcnf._core.priors import accurate_sum
from mcnf.arrays import AnyArray, Floats
from mcnf.enclosure import Span
from mcnf.growth import Grower
from mcnf.limits import Run

_STEP = 4.0  # growth of the effort from one step to the next, while the target is far
_LEAP = 4.0  # further growth that is allowed if it reaches the target
_SCOUT_LEAD = 12.0  # growth by which a sample of the roots runs ahead of the others
_HOPELESS = 1e4  # a target this far off is unlikely to be met, and frequent results matter more
_LONG_PASS = 5e8  # ticks; the next pass may well be cut short by the clock
_WAVES = ((0, 15), (2, 6, 9, 13), (1, 5, 10, 14), (3, 12), (4, 11), (7,))  # sixteenths; 8 is the scout
_SCOUTED_EFFORT = 30  # per literal; a smaller pass is not worth splitting
_LEAST_THRESHOLD = 1e-40  # of the first


class Sample(NamedTuple):
    threshold: float
    width: float
    effort: float


class Trend:
    """Width goes as threshold**narrowing, and effort as threshold**-swelling."""

    def __init__(self) -> None:
        self.narrowing, self.swelling = 0.4, 0.7

    def learn(self, old: Sample, new: Sample) -> None:
        step = math.log(old.threshold / new.threshold)
        if step > 0.05 and new.width > 0:
            trust = min(step, 2) / 2.5
            self.narrowing += trust * (math.log(old.width / new.width) / step - self.narrowing)
            self.swelling += trust * (math.log(new.effort / old.effort) / step - self.swelling)
            self.narrowing, self.swelling = min(max(self.narrowing, 0.02), 1), min(max(self.swelling, 0.45), 1.5)

    def growth(self, width: float, target: float) -> float:
        """By what factor the effort must grow to take a width to the target."""
        ratio = max(width, 1e-300) / max(target, 1e-300)
        return math.exp(min(max(math.log(ratio) * self.swelling / self.narrowing, -100), 100))

    def lowered(self, threshold: float, growth: float) -> float:
        return float(threshold * growth ** (-1 / self.swelling))


def _waves(strata: list[AnyArray]) -> list[AnyArray]:
    return [np.sort(np.concatenate([strata[n] for n in wave])) for wave in _WAVES]


class Factors:
    """Bounds on the loss, -ln of each factor of S, for the variables in a forest's order."""

    def __init__(self, forest: Forest, run: Run) -> None:
        self._run, self._grower, self._roots = run, Grower(forest, run), forest.order
        self._size = forest.clauses.num_literals
        count = len(self._roots)
        self._lo, self._hi, self._effort = np.zeros(count), np.full(count, math.inf), np.full(count, 64.0)
        self._width, self._threshold = np.full(count, math.inf), np.full(count, math.inf)
        self._all = np.arange(count)
        self.trend = Trend()
        self.history: list[Sample] = []

    @property
    def loss(self) -> Span:
        hi = accurate_sum(self._hi) if np.all(np.isfinite(self._hi)) else math.inf
        return Span(accurate_sum(self._lo), hi).widened(0)

    @property
    def num_roots(self) -> int:
        return len(self._roots)

    @property
    def latest(self) -> Sample:
        return self.history[-1]

    @property
    def is_exhausted(self) -> bool:
        """Only rounding is left."""
        least = max(self.history[0].threshold * _LEAST_THRESHOLD, 1e-300)
        return not self.latest.width or self.latest.threshold <= least

    def forecast(self, target: float) -> float:
        """The effort of a pass that would reach a width."""
        return self.latest.effort * self.trend.growth(self.latest.width, target)

    def at_effort(self, effort: float) -> Sample:
        """What a pass of some effort gave or would have given, between the first pass and the latest."""
        logs = np.log(np.maximum(self.history, 1e-300))
        efforts = np.maximum.accumulate(logs[:, 2])
        return Sample(*(math.exp(np.interp(math.log(effort), efforts, column)) for column in logs.T))

    def start(self, threshold: float = math.inf, budget: float = math.inf) -> None:
        """The first pass. At the default threshold it reads each root's own clauses and no more."""
        share = min(budget, self._run.work_left) / max(len(self._roots), 1)
        first = self._grow(self._all, threshold, 1, np.full(len(self._roots), share))
        if threshold == math.inf:
            first = first._replace(threshold=0.1 * first.width / first.effort)
        self.history.append(first)

    def refine(self, target: float) -> None:
        """One more pass, which ends early if it reaches the target."""
        old = self.latest
        room = 0.7 * self._run.work_left / old.effort
        if room < 1.2:
            raise Stopped("work_limit")
        is_large = old.effort * _SCOUT_LEAD > _SCOUTED_EFFORT * self._size
        alike = old.width**2 / max(float(self._width @ self._width), 1e-300)  # how many roots matter
        needed = self.trend.growth(old.width, target)
        if is_large and alike >= 150:
            threshold = self._scouted_pass(target, room)
        elif is_large and alike >= 12 and needed <= min(_STEP * _LEAP, room):
            needed = max(needed, 1.5)
            strata = self._strata()
            threshold = self._finish(
                [strata[8], *_waves(strata)], self.trend.lowered(old.threshold, needed), needed, target
            )
        else:
            threshold = self._step(self._all, old, target, room, 1.25).threshold
        self.history.append(self._sample(self._all, threshold))
        if is_large and alike >= 12:
            self.trend.learn(old, self.latest)

    def _step(self, rows: AnyArray, old: Sample, target: float, room: float, margin: float) -> Sample:
        """Aim at the target if it is within a leap, or else leave a whole leap for later."""
        needed = self.trend.growth(old.width, target) * margin
        growth = max(needed, 1.5) if needed <= _STEP * _LEAP else min(max(needed / (_STEP * _LEAP) * 2, 2), _STEP)
        new = self._regrow(rows, self.trend.lowered(old.threshold, min(growth, room)), min(growth, room))
        self.trend.learn(old, new)
        return new

    def _scouted_pass(self, target: float, room: float) -> float:
        """A sample of the roots finds the threshold cheaply, and the others follow."""
        strata = self._strata()
        start = scout = self._sample(strata[8], self.latest.threshold)
        goal = target / self.latest.width * start.width
        lead, hopeless = 1.0, _HOPELESS if self.latest.effort < _LONG_PASS else _SCOUT_LEAD * _STEP
        for _ in range(8):
            scout = self._step(strata[8], scout, goal, max(room / lead, 1.2), 1)
            lead, needed = scout.effort / start.effort, self.trend.growth(scout.width, goal)
            if needed <= 2:
                needed = max(needed, 0.3)
                threshold = self.trend.lowered(scout.threshold, needed)
                return self._finish(_waves(strata), threshold, lead * needed, target)
            far = (lead >= _SCOUT_LEAD and needed > _STEP * _LEAP / 2) or (lead >= 2 and needed > hopeless)
            if far or lead * 1.2 >= room or self._run.watch.reason:
                break
        self._regrow(self._all, scout.threshold, lead)
        return scout.threshold

    def _finish(self, waves: list[AnyArray], threshold: float, lead: float, target: float) -> float:
        """Close in on the target in waves, each of which corrects its aim by those before."""
        before = after = log_sum = 0.0
        for index, rows in enumerate(waves, 1):
            share = float(self._width[rows].sum())
            before, after = before + share, after + self._regrow(rows, threshold, lead).width
            log_sum += share * math.log(threshold)
            excess, left = self._width.sum() - target, sum(self._width[later].sum() for later in waves[index:])
            if excess <= 0 or not left or not before or self._run.watch.reason:
                break
            growth = self.trend.growth(after / before, 1 - excess / left) * (1.02 + index**2 / 80)
            aimed = self.trend.lowered(math.exp(log_sum / before), min(max(growth, 0.4), 4))
            threshold, lead = aimed, lead * (threshold / aimed) ** self.trend.swelling
        return min(math.exp(log_sum / before) if before else threshold, self.latest.threshold / 1.2)

    def _strata(self) -> list[AnyArray]:
        """Sixteen like samples of the roots: by rank of width, or in runs that keep the cache warm."""
        if len(self._roots) > 2**14:
            stratum = self._all // 64 % 16
            return [np.flatnonzero(stratum == n) for n in range(16)]
        ranked = np.argsort(-self._width, kind="stable")
        return [np.sort(ranked[n::16]) for n in range(16)]

    def _regrow(self, rows: AnyArray, threshold: float, growth: float) -> Sample:
        """Grow again those trees that could repay their effort."""
        promising = self._width[rows] > threshold * self._effort[rows] / 2
        wide = rows[promising & (self._threshold[rows] > 1.15 * threshold)]
        effort = self._effort[wide]
        generous = 8 * max(growth, 1) * (effort + self._effort.mean()) + 4096
        budgets = np.minimum(generous, self._run.work_left * effort / max(effort.sum(), 1))
        self._grow(wide, threshold, growth, budgets)
        sample, effort = self._sample(rows, threshold), self._effort[wide]
        # Trees that their budgets cut short say that the step was too long.
        if effort[effort > budgets].sum() > sample.effort / 3:
            return sample._replace(threshold=threshold * max(growth, 1) ** (0.6 / self.trend.swelling))
        return sample

    def _grow(self, rows: AnyArray, threshold: float, growth: float, budgets: Floats) -> Sample:
        results = self._grower.grow(
            self._roots[rows], np.full(len(rows), threshold), budgets, self._effort[rows] * growth
        )
        lo = self._lo[rows] = np.maximum(self._lo[rows], results[:, Column.LOSS_LO])
        hi = self._hi[rows] = np.minimum(self._hi[rows], results[:, Column.LOSS_HI])
        self._width[rows] = np.minimum(hi - lo, 1e3)
        self._effort[rows] = np.maximum(results[:, Column.EFFORT], 1)
        self._threshold[rows] = np.where(self._effort[rows] > budgets, math.inf, threshold)
        return self._sample(rows, threshold)

    def _sample(self, rows: AnyArray, threshold: float) -> Sample:
        return Sample(threshold, float(self._width[rows].sum()), max(float(self._effort[rows].sum()), 1))
