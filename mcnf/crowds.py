"""Bounds that need no decay of correlations, for crowded formulas."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from mcnf._core.bicliques import Bicliques
from mcnf._core.chordal import chordal_loss
from mcnf._core.clauses import Clauses
from mcnf._core.meter import Meter
from mcnf._core.simplify import drop_subsumed
from mcnf._core.tilts import PooledProcess, PricedProcess
from mcnf.arrays import Chances, Ints, ints
from mcnf.decay import Factors
from mcnf.enclosure import Enclosure, Span
from mcnf.plans import Core
from mcnf.run import Run

# Each call gives bounds on -ln S, mostly narrower than the last.
type Sweep = Callable[[Meter], tuple[float, float]]

_ASIDE = 20  # times the price, if the target is so narrow that only a stopped run would gain
_ROOM = 2  # times the price, for what the limits leave
_BYTES_A_LITERAL = 80
_LEAST_GAIN = 0.005  # of the loss, for a sweep
_MOST_SWEEPS = 16


def _pooled(roots: Ints, clauses: Clauses, chances: Chances, meter: Meter) -> Sweep:
    """The roots of the trees go last, and in reverse, so that few variables own all clauses."""
    roots = roots[roots < clauses.num_vars]  # a cut can add variables
    order = np.concatenate([np.setdiff1d(clauses.used(), roots, assume_unique=True), roots[::-1]])
    return PooledProcess(clauses, chances, ints(order)).sweep


def _priced(clauses: Clauses, chances: Chances, meter: Meter) -> Sweep:
    """Hubs go first. Their many clauses are then all alive, so one tilt suits them."""
    used = clauses.used()
    return PricedProcess(clauses, chances, used[np.argsort(-clauses.degrees()[used], kind="stable")]).sweep


def _bicliques(graph: Clauses, chances: Chances, meter: Meter) -> Sweep:
    return Bicliques(drop_subsumed(graph, False, meter), chances).sweep


def _chordal(graph: Clauses, chances: Chances, meter: Meter) -> Sweep:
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


class Team(NamedTuple):
    """Methods that work side by side."""

    methods: list[Method]
    least_width: float = 0.15  # of the loss; bounds that are narrower are ahead at both ends
    price: float = 40  # ticks a literal; trees that need less are left alone


def teams_for(clauses: Clauses, roots: Ints) -> list[Team]:
    pooled = Method(partial(_pooled, roots))
    if clauses.num_literals > 2 * clauses.num_clauses:
        return [Team([pooled, Method(_priced)])]
    return [Team([Method(_chordal, sweeps=1)], least_width=0.04, price=20), Team([pooled, Method(_bicliques)])]


class Crowd:
    """Takes a few short steps in place of the trees, if those would stay wide for long."""

    def __init__(self, core: Core, first: Factors, run: Run) -> None:
        self._core, self._run, self._scale = core, run, first.loss.hi  # a later cut takes most of the loss away
        self.enclosure, self._loss = Enclosure(), Span(0, math.inf)
        fits = _BYTES_A_LITERAL * core.clauses.num_literals < run.memory_limit
        self._teams = teams_for(core.clauses, first.roots) if fits else []

    def advance(self, trees: Factors, target: float) -> bool:
        """Returns whether it took a step."""
        if not (self._teams and trees.has_forecast and self._is_due(self._teams[0], trees, target)):
            return False
        core, team = self._core, self._teams.pop(0)
        with self._run.attempt():
            self._run.together(*((method.advance, core.clauses, core.chances) for method in team.methods))
        for method in team.methods:
            self._loss = self._loss.meet(method.loss)
        if left := [method for method in team.methods if method.sweeps_left]:
            self._teams.insert(0, team._replace(methods=left))
        self.enclosure = core.settled().enclose(self._loss)
        return True

    def _is_due(self, team: Team, trees: Factors, target: float) -> bool:
        least, price = team.least_width * self._scale, team.price * self._core.clauses.num_literals
        if min(trees.width, self._loss.width) <= least or self._run.reach < _ROOM * price:
            return False
        if target > least:
            return trees.forecast(target) > price
        return trees.forecast(least) > min(_ASIDE * price, self._run.reach)

    def relaxed(self, width: float, by_trees: Enclosure) -> float:
        """The width of ln S that trees need, if one of their ends will do. Both should near the middle."""
        own, (lo, hi) = self.enclosure.log_holds, by_trees.log_holds
        middle = sum(own.meet(by_trees.log_holds)) / 2
        if own.lo == -math.inf or not -math.inf < lo < middle < hi:
            return width
        part = max((own.lo + width - middle) / (hi - middle), (own.hi - width - middle) / (lo - middle))
        return max(width, part * (hi - lo))
