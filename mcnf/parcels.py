"""An upper bound on S from the clauses that lie within small parcels of the variables, which can be counted."""

import math

from mcnf._core.meter import Stopped
from mcnf._core.partition import within_parcels
from mcnf.enclosure import Settled, Span
from mcnf.exact import gamble_on_chances
from mcnf.plans import Core
from mcnf.run import Run

PARCEL_PRICE = 200  # ticks a literal, for a step at least
_FIRST_SIZE = 24  # variables
_GROWTH = 1.25
_LEAST_DEGREE = 4  # within the parcels; on thinner ones, trees are ahead
_MOST_SHARE = 0.5  # of the work, before a step; the whole formula may be as easy to count
_STAKE = 0.5  # of the work so far
_LEADING_STAKE = 4  # the same, while they are ahead
_PATIENCE = 2  # times the work so far, after a count that failed
_HOPE = 3  # times the latest gain, for all that larger parcels will add


class Parcels:
    """Each step takes larger ones, for as long as they may come out ahead."""

    def __init__(self, core: Core, run: Run) -> None:
        self._core, self._run = core, run
        self.loss = Span(0, math.inf)
        self._count = core.clauses.num_vars // _FIRST_SIZE
        self._spent = self._next_try = 0.0  # in ticks

    @property
    def are_ready(self) -> bool:
        return self._count > 1 and self._run.work >= max(self._next_try, self._spent / _MOST_SHARE)

    def advance(self, least_loss: float) -> None:
        """`least_loss` is the best that is proved so far."""
        run, before = self._run, self._run.work
        try:
            self._count = self._take_step(least_loss)
        except Stopped:
            self._next_try = _PATIENCE * run.work
        self._spent += run.work - before

    def _take_step(self, least_loss: float) -> int:
        """Returns the next number of parcels, or 0."""
        run, clauses, latest = self._run, self._core.clauses, self.loss.lo
        kept = run.call(within_parcels, clauses, self._count)
        if kept.num_literals < _LEAST_DEGREE * clauses.num_vars:
            return 0
        stake = (_LEADING_STAKE if latest >= least_loss else _STAKE) * run.work
        budget = min(max(stake, PARCEL_PRICE * clauses.num_literals), run.reach / 2)
        chances = gamble_on_chances(kept, self._core.chances, run, budget)
        loss = -Settled.of(chances, steps=clauses.num_vars).enclosure.log_holds.hi
        self.loss = Span(max(latest, loss), math.inf)
        has_hope = self.loss.lo + _HOPE * (self.loss.lo - latest) >= least_loss
        return int(self._count / _GROWTH) if has_hope else 0
