"""What is proved about S, the chance that the formula holds, and about 1 - S. See docs/rigour.md."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from mcnf._core.priors import log_conjunction
from mcnf.arrays import Chances
from mcnf.monotone import LOG_ERROR

STEP_ERROR = 2.0**-48  # relative, for each variable and each step of folding


class Span(NamedTuple):
    lo: float
    hi: float

    def widened(self, error: float) -> Span:
        """Outward by `error`, and by the rounding of the few operations that gave each end."""
        lo = self.lo - error - abs(self.lo) * LOG_ERROR
        hi = self.hi + error + abs(self.hi) * LOG_ERROR if self.hi > -math.inf else -math.inf
        return Span(lo, hi)

    def meet(self, other: Span) -> Span:
        return Span(max(self.lo, other.lo), min(self.hi, other.hi))

    def stretched(self, width: float, room: Span) -> Span:
        """To a width, if it has less, as far as a span around it allows."""
        lo = max(room.lo, min(self.lo, self.hi - width))
        return Span(lo, min(room.hi, max(self.hi, lo + width)))

    @property
    def width(self) -> float:
        return self.hi - self.lo if self.hi > self.lo else 0.0


@dataclass(frozen=True)
class Enclosure:
    log_holds: Span = Span(-math.inf, 0.0)  # noqa: RUF009 (a tuple)
    log_fails: Span = Span(-math.inf, 0.0)  # noqa: RUF009
    count: int | Fraction | None = None  # the exact weighted count

    def meet(self, other: Enclosure) -> Enclosure:
        return Enclosure(self.log_holds.meet(other.log_holds), self.log_fails.meet(other.log_fails), other.count)


class Settled(NamedTuple):
    """A part of S that was computed outright, in floating point. S is this part and the rest.

    If `guard` is given, S is this part and (the guard or the `inner` one).
    """

    log_holds: float
    log_fails: float
    error: float
    guard: Settled | None = None
    inner: Settled | None = None

    @classmethod
    def of(cls, *parts: Chances, steps: int) -> Settled:
        return cls(*log_conjunction(np.concatenate(parts)), (steps + 1) * STEP_ERROR)

    def enclose(self, loss: Span) -> Enclosure:
        """Given bounds on -ln of the rest of S."""
        rest = Enclosure(Span(-loss.hi, -loss.lo), Span(_log_complement(loss.lo), _log_complement(loss.hi)))
        if self.guard and self.inner:
            rest = _opposite(self.guard._negated()._together_with(_opposite(self.inner.enclose(loss))))
        return self._together_with(rest)

    @property
    def enclosure(self) -> Enclosure:
        """If this part is all of S."""
        return self.enclose(Span(0, 0))

    def sensitivity(self, loss: Span) -> float:
        """The most that ln S can change for each unit of the loss."""
        if not (self.guard and self.inner):
            return 1
        behind = self.guard.log_fails + self.inner.log_holds - loss.lo
        return math.exp(behind - np.logaddexp(self.guard.log_holds, behind))

    def _negated(self) -> Settled:
        return Settled(self.log_fails, self.log_holds, self.error)

    def _together_with(self, rest: Enclosure) -> Enclosure:
        holds = Span(*(self.log_holds + end for end in rest.log_holds))
        fails = Span(*(float(np.logaddexp(self.log_fails, self.log_holds + end)) for end in rest.log_fails))
        return Enclosure().meet(Enclosure(holds.widened(self.error), fails.widened(self.error)))


def _opposite(enclosure: Enclosure) -> Enclosure:
    return Enclosure(enclosure.log_fails, enclosure.log_holds)


def _log_complement(loss: float) -> float:
    return math.log(-math.expm1(-loss)) if loss > 0 else -math.inf
