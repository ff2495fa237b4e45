"""What passes measured of width and effort against the threshold, and what that foretells."""

import math
from itertools import pairwise
from typing import NamedTuple

LEAST_THRESHOLD = 1e-305
FAST_DECAY = 2  # an elasticity
SLOW_DECAY = 0.15
_BASELINE = 8  # slopes are taken over this much growth of the effort, since regular formulas give stairs
_LONG_FALL = 30  # or over this much fall of the width, if that comes first
_SUM_OF_SLOPES = 1.08  # a threshold is a width over an effort, so they add up to about 1
_LEAST_SWELLING = 0.15
LOW_SWELLING = 0.45  # a lower one is a landing, unless the width falls fast


class Sample(NamedTuple):
    threshold: float
    width: float
    effort: float


class Slopes(NamedTuple):
    """Width goes as threshold**narrowing, and effort as threshold**-swelling."""

    narrowing: float
    swelling: float

    @property
    def elasticity(self) -> float:
        """Width goes as effort**-elasticity."""
        return self.narrowing / self.swelling


USUAL = Slopes(0.4, 0.7)


def _log(value: float) -> float:
    return math.log(min(max(value, 1e-300), 1e300))


def _between(a: Sample, b: Sample, part: float) -> Sample:
    return Sample(*(math.exp(_log(x) + part * (_log(y) - _log(x))) for x, y in zip(a, b, strict=True)))


def is_landing(sample: Sample, lower: Sample) -> bool:
    """Whether a much lower threshold changed next to nothing."""
    return lower.effort < 1.12 * sample.effort and lower.width > 0.7 * sample.width


class Curve:
    def __init__(self, first: Sample, assumed: Slopes, is_guess: bool = False) -> None:
        """A first sample that is a guess gives way to the next."""
        self.samples, self._assumed, self._is_guess = [first], assumed, is_guess  # by falling threshold
        self.slopes = self._fit()

    @property
    def last(self) -> Sample:
        return self.samples[-1]

    def add(self, new: Sample) -> None:
        """It replaces the samples that it contradicts."""
        before = [s for s in self.samples if s.threshold > 1.05 * new.threshold and s.width >= new.width]
        after = [s for s in self.samples if s.threshold < new.threshold / 1.05 and s.width <= new.width]
        self.samples, self._is_guess = [new] if self._is_guess else [*before, new, *after], False
        self.slopes = self._fit()

    def _fit(self) -> Slopes:
        last = self.last
        distant = (
            s for s in self.samples if s.effort * _BASELINE <= last.effort or s.width > _LONG_FALL * last.width
        )
        base = min(distant, default=self.samples[0])  # samples compare by threshold
        run = _log(base.threshold) - _log(last.threshold)
        doubt = max(2 - run, 0)
        narrowing = (_log(base.width) - _log(last.width) + doubt * self._assumed.narrowing) / (run + doubt)
        swelling = (_log(last.effort) - _log(base.effort) + doubt * self._assumed.swelling) / (run + doubt)
        least = min(max(_SUM_OF_SLOPES - narrowing, _LEAST_SWELLING), LOW_SWELLING)
        return Slopes(min(max(narrowing, 0.03), 2), min(max(swelling, least), 1.5))

    def at_width(self, width: float) -> Sample:
        for wide, narrow in pairwise(self.samples):
            if narrow.width <= width < wide.width:
                return _between(wide, narrow, _log(wide.width / width) / (_log(wide.width) - _log(narrow.width)))
        end = self.samples[0] if width >= self.samples[0].width else self.last
        return self._beyond(end, (_log(end.width) - _log(width)) / self.slopes.narrowing)

    def at_effort(self, effort: float) -> Sample:
        for small, large in pairwise(self.samples):
            if small.effort <= effort < large.effort:
                return _between(small, large, _log(effort / small.effort) / _log(large.effort / small.effort))
        end = self.samples[0] if effort < self.samples[0].effort else self.last
        return self._beyond(end, _log(effort / end.effort) / self.slopes.swelling)

    def _beyond(self, end: Sample, log_lowering: float) -> Sample:
        (narrowing, swelling), step = self.slopes, min(max(log_lowering, -100), 100)
        return Sample(
            max(end.threshold * math.exp(-step), LEAST_THRESHOLD),
            end.width * math.exp(-narrowing * step),
            end.effort * math.exp(swelling * step),
        )
