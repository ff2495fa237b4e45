"""Bounds that need no decay of correlations, for crowded formulas. Each gives one end of the interval."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from mcnf._core.bicliques import Bicliques
from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf._core.simplify import drop_subsumed
from mcnf._core.tilts import PooledProcess, PricedProcess, Process
from mcnf.arrays import Chances, Ints, ints
from mcnf.decay import Factors
from mcnf.enclosure import Enclosure, Span
from mcnf.plans import Core
from mcnf.run import Run

type SetUp = Callable[[Clauses, Chances, Meter], Process | Bicliques]

_LEAST_WIDTH = 0.15  # of the loss; trees that are narrower are ahead at both ends
_PRICE = 40  # ticks a literal; trees that need less are left alone
_ASIDE = 20  # times that, if the target is so narrow that only a stopped run would gain
_ROOM = 2  # times that, for what the limits leave
_BYTES_A_LITERAL = 80
_LEAST_GAIN = 0.005  # of the loss, for a sweep
_MOST_SWEEPS = 16


def pooled_process(roots: Ints, clauses: Clauses, chances: Chances, meter: Meter) -> Process:
    """The roots of the trees go last, and in reverse, so that few variables own all clauses."""
    roots = roots[roots < clauses.num_vars]  # a cut can add variables
    order = np.concatenate([np.setdiff1d(clauses.used(), roots, assume_unique=True), roots[::-1]])
    return PooledProcess(clauses, chances, ints(order))


def priced_process(clauses: Clauses, chances: Chances, meter: Meter) -> Process:
    """Hubs go first. Their many clauses are then all alive, so one tilt suits them."""
    used = clauses.used()
    return PricedProcess(clauses, chances, used[np.argsort(-clauses.degrees()[used], kind="stable")])


def bicliques(graph: Clauses, chances: Chances, meter: Meter) -> Bicliques:
    return Bicliques(drop_subsumed(graph, False, meter), chances)


class _Method:
    """Each sweep narrows its `loss`, by less than the one before."""

    def __init__(self, set_up: SetUp, core: Core) -> None:
        self._set_up, self._core = set_up, core
        self._kernel: Process | Bicliques | None = None
        self.loss, self._sweeps, self.is_spent = Span(0, math.inf), 0, False

    def sweep(self, meter: Meter) -> None:
        self._kernel = self._kernel or self._set_up(self._core.clauses, self._core.chances, meter)
        before, self.loss = self.loss, self.loss.meet(Span(*self._kernel.sweep(meter)))
        has_gained = self.loss.lo > (1 + _LEAST_GAIN) * before.lo or self.loss.hi < (1 - _LEAST_GAIN) * before.hi
        self._sweeps += 1
        self.is_spent = not has_gained or self._sweeps == _MOST_SWEEPS


class Crowd:
    """Takes a few short steps in place of the trees, if those would stay wide for long."""

    def __init__(self, core: Core, roots: Ints, run: Run) -> None:
        self._core, self._run, literals = core, run, core.clauses.num_literals
        self.enclosure, self._price = Enclosure(), _PRICE * literals
        second = bicliques if literals == 2 * core.clauses.num_clauses else priced_process
        self._methods = [_Method(partial(pooled_process, roots), core), _Method(second, core)]
        if _BYTES_A_LITERAL * literals > run.memory_limit:
            self._methods.clear()

    def advance(self, trees: Factors, target: float) -> bool:
        """Returns whether it took a step. Forecasts from the first pass of trees alone can be far too high."""
        if not self._methods or len(trees.plain.samples) < 2:
            return False
        least, reach = _LEAST_WIDTH * trees.loss.hi, self._run.reach
        price = self._price if target > least else min(_ASIDE * self._price, reach)
        if trees.width <= least or trees.forecast(max(target, least)) < price or reach < _ROOM * self._price:
            return False
        methods, self._methods = self._methods, []  # if a limit of its own is met
        with self._run.attempt():
            self._run.together(*((method.sweep,) for method in methods))
            self._methods = [method for method in methods if not method.is_spent]
        for method in methods:
            self.enclosure = self.enclosure.meet(self._core.settled().enclose(method.loss))
        return True

    def relaxed(self, width: float, by_trees: Enclosure) -> float:
        """The width of ln S that trees need, if one of their ends will do. Both should near the middle."""
        own, (lo, hi) = self.enclosure.log_holds, by_trees.log_holds
        middle = sum(own.meet(by_trees.log_holds)) / 2
        if own.lo == -math.inf or not -math.inf < lo < middle < hi:
            return width
        part = max((own.lo + width - middle) / (hi - middle), (own.hi - width - middle) / (lo - middle))
        return max(width, part * (hi - lo)) if part > 0 else width
