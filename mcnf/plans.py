"""Ways to split S into factors that trees bound and a remainder that is counted outright."""

from typing import NamedTuple

import numpy as np

from mcnf._core.clauses import Clauses, from_csr
from mcnf._core.cliques import gather_cliques
from mcnf._core.fold import fold
from mcnf._core.forest import Forest, Planter, plant_early
from mcnf._core.meter import Meter
from mcnf._core.peel import peeling_order
from mcnf.arrays import Chances, Ints, ints
from mcnf.decay import Factors
from mcnf.enclosure import Settled
from mcnf.monotone import Priors
from mcnf.run import Run

_WORTH_A_THREAD = 2**16  # literals


class Plan(NamedTuple):
    factors: Factors
    settled: Settled


class Peeling:
    """Clauses with priors, ready to have trees grown for some of their variables."""

    def __init__(self, clauses: Clauses, chances: Chances) -> None:
        self.clauses, self.chances = clauses, chances
        self._gates: tuple[Clauses, int] | None = None
        self._planter: Planter | None = None

    def gates(self, meter: Meter) -> tuple[Clauses, int]:
        self._gates = self._gates or gather_cliques(self.clauses, meter)
        return self._gates

    def anticipate(self, meter: Meter) -> None:
        """Do most of the work on the next forest, before its candidates are known. They should be few."""
        self._planter = self._planter or plant_early(*self.gates(meter), self.chances, meter)

    def forest(self, candidates: Ints, meter: Meter) -> Forest:
        if self._gates or self.clauses.num_literals < _WORTH_A_THREAD:
            order = peeling_order(self.clauses, self.chances, candidates, meter)
        else:
            calls = (peeling_order, self.clauses, self.chances, candidates), (self.gates,)
            order, _ = meter.together(calls, [0.5, 0.5])
        planter, self._planter = self._planter, None
        return planter.finish(order, meter) if planter else Forest(*self.gates(meter), self.chances, order, meter)


class Core:
    """What folding leaves of a formula.

    A variable that is in every clause, as in the lineage of many queries, is taken out as a guard.
    """

    def __init__(self, clauses: Clauses, priors: Priors, run: Run) -> None:
        self._run, self._outer = run, None
        self.clauses, self.chances, folded, steps = run.call(fold, clauses, priors.chances, None)
        self._steps, self._folded = steps + clauses.num_vars, [priors.fixed, folded]
        degrees = self.clauses.degrees()
        if 0 < degrees.max(initial=0) == self.clauses.num_clauses:
            guard, (start, members) = degrees.argmax(), self.clauses.csr()
            if np.diff(start).min() > 2:
                self._outer = self.settled()._replace(guard=Settled.of(self.chances[[guard]], steps=1))
                rest = from_csr(ints(start - np.arange(len(start))), members[members != guard], len(degrees))
                self.clauses, self.chances, folded, steps = run.call(fold, rest, self.chances, None)
                self._steps, self._folded = steps + len(degrees), [folded]
        self.whole = Peeling(self.clauses, self.chances)

    def settled(self, *remainder: Chances) -> Settled:
        settled = Settled.of(*self._folded, *remainder, steps=self._steps)
        return settled if self._outer is None else self._outer._replace(inner=settled)

    def trees_alone(self) -> Plan:
        return Plan(Factors(self._run.call(self.whole.forest, self.clauses.used()), self._run), self.settled())
