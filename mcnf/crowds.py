"""When the bounds that need no decay of correlations pay, and what they leave for the trees to do."""

import math
from functools import partial
from typing import NamedTuple

from mcnf._core.clauses import Clauses
from mcnf.arrays import Ints
from mcnf.coarse import Method, bicliques, chordal, pooled, priced
from mcnf.decay import Factors
from mcnf.enclosure import Enclosure, Span
from mcnf.parcels import PARCEL_PRICE, Parcels
from mcnf.plans import Core
from mcnf.run import Run

_ASIDE = 20  # times the price, if the target is so narrow that only a stopped run would gain
_ROOM = 2  # times the price, for what the limits leave
_BYTES_A_LITERAL = 80


class Terms(NamedTuple):
    """When a step is worth taking."""

    least_width: float  # of the loss; bounds that are narrower are ahead at both ends
    price: float  # ticks a literal; trees that need less are left alone


_CHORDAL_TERMS = Terms(0.04, 20)
_SWEEP_TERMS = Terms(0.15, 40)
_PARCEL_TERMS = Terms(0.04, PARCEL_PRICE)


class Team(NamedTuple):
    """Methods that work side by side."""

    methods: list[Method]
    terms: Terms = _SWEEP_TERMS


def teams_for(clauses: Clauses, roots: Ints) -> list[Team]:
    """No clause may be a unit."""
    process = Method(partial(pooled, roots))
    if clauses.num_literals > 2 * clauses.num_clauses:
        return [Team([process, Method(priced)])]
    return [Team([Method(chordal, sweeps=1)], _CHORDAL_TERMS), Team([process, Method(bicliques)])]


class Crowd:
    """Takes steps in place of the trees, if those would stay wide for long: sweeps at first, and then parcels."""

    def __init__(self, core: Core, first: Factors, run: Run) -> None:
        self._core, self._run, self._scale = core, run, first.loss.hi  # a later cut takes most of the loss away
        self.enclosure, self._loss = Enclosure(), Span(0, math.inf)
        self._teams, self._parcels = teams_for(core.clauses, first.roots), Parcels(core, run)

    def advance(self, trees: Factors, target: float) -> bool:
        """Returns whether it took a step."""
        if self._teams and self._is_due(self._teams[0].terms, trees, target):
            self._sweep(self._teams.pop(0))
        elif self._parcels.are_ready and self._is_due(_PARCEL_TERMS, trees, target):
            self._parcels.advance(self._loss.meet(trees.loss).lo)
            self._loss = self._loss.meet(self._parcels.loss)
        else:
            return False
        self.enclosure = self._core.settled().enclose(self._loss)
        return True

    def _sweep(self, team: Team) -> None:
        core = self._core
        with self._run.attempt():
            self._run.together(*((method.advance, core.clauses, core.chances) for method in team.methods))
        for method in team.methods:
            self._loss = self._loss.meet(method.loss)
        if left := [method for method in team.methods if method.sweeps_left]:
            self._teams.insert(0, team._replace(methods=left))

    def _is_due(self, terms: Terms, trees: Factors, target: float) -> bool:
        run, literals = self._run, self._core.clauses.num_literals
        least, price = terms.least_width * self._scale, terms.price * literals
        fits = run.reach > _ROOM * price and run.memory_limit > _BYTES_A_LITERAL * literals
        if not (fits and trees.has_forecast) or min(trees.width, self._loss.width) <= least:
            return False
        if target > least:
            return trees.forecast(target) > price
        return trees.forecast(least) > min(_ASIDE * price, run.reach)

    def relaxed(self, width: float, by_trees: Enclosure) -> float:
        """The width of ln S that trees need, if one of their ends will do. Both should near the middle."""
        own, (lo, hi) = self.enclosure.log_holds, by_trees.log_holds
        middle = sum(own.meet(by_trees.log_holds)) / 2
        if own.lo == -math.inf or not -math.inf < lo < middle < hi:
            return width
        part = max((own.lo + width - middle) / (hi - middle), (own.hi - width - middle) / (lo - middle))
        return max(width, part * (hi - lo))
