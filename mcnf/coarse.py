"""Methods that bound the loss in a few sweeps over a formula, and need no decay of correlations."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from mcnf._core.bicliques import Bicliques
from mcnf._core.chordal import chordal_loss
from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf._core.simplify import drop_subsumed
from mcnf._core.tilts import PooledProcess, PricedProcess
from mcnf.arrays import Chances, Ints, ints
from mcnf.enclosure import Span

# Each call gives bounds on -ln S, mostly narrower than the last.
type Sweep = Callable[[Meter], tuple[float, float]]

_LEAST_GAIN = 0.005  # of the loss, for a sweep
_MOST_SWEEPS = 16


def pooled(roots: Ints, clauses: Clauses, chances: Chances, meter: Meter) -> Sweep:
    """The roots of the trees go last, and in reverse, so that few variables own all clauses."""
    roots = roots[roots < clauses.num_vars]  # a cut can add variables
    order = np.concatenate([np.setdiff1d(clauses.used(), roots, assume_unique=True), roots[::-1]])
    return PooledProcess(clauses, chances, ints(order)).sweep


def priced(clauses: Clauses, chances: Chances, meter: Meter) -> Sweep:
    """Hubs go first. Their many clauses are then all alive, so one tilt suits them."""
    used = clauses.used()
    return PricedProcess(clauses, chances, used[np.argsort(-clauses.degrees()[used], kind="stable")]).sweep


def bicliques(graph: Clauses, chances: Chances, meter: Meter) -> Sweep:
    return Bicliques(drop_subsumed(graph, False, meter), chances).sweep


def chordal(graph: Clauses, chances: Chances, meter: Meter) -> Sweep:
    return partial(chordal_loss, graph, chances)


class Method:
    def __init__(self, set_up: Callable[[Clauses, Chances, Meter], Sweep], sweeps: int = _MOST_SWEEPS) -> None:
        self._set_up, self.sweeps_left = set_up, sweeps
        self._sweep: Sweep | None = None
        self.loss = Span(0, math.inf)

    def advance(self, clauses: Clauses, chances: Chances, meter: Meter) -> None:
        """It has no sweeps left once one gains little, or meets a limit."""
        left, self.sweeps_left = self.sweeps_left - 1, 0
        self._sweep = self._sweep or self._set_up(clauses, chances, meter)
        before, self.loss = self.loss, self.loss.meet(Span(*self._sweep(meter)))
        if self.loss.lo > (1 + _LEAST_GAIN) * before.lo or self.loss.hi < (1 - _LEAST_GAIN) * before.hi:
            self.sweeps_left = left
